//! `git continuity handoff`: its arguments and its text.

use super::capture::changes_from;
use crate::commands::handoff::HandOff;
use crate::commands::handoff::HandedOff;
use crate::commands::handoff::Route;
use crate::commands::handoff::handoff;
use crate::commands::handoff_all::HandOffAll;
use crate::commands::handoff_all::handoff_all;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report, with_hint};
use crate::model::ToolName;
use crate::model::entries::Withheld;
use crate::views::words::{count, one_line};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  git continuity handoff --reason \"usage limit\" --next \"Handle a leading minus sign\"
  git continuity handoff --local --to claude-code
  git continuity handoff --all --push")]
pub struct Args {
    /// Why the work stops here
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    /// The exact next action
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    next: Option<String>,
    /// Where the work stands
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    summary: Option<String>,
    /// Capture these changes too ('-' is standard input)
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The tool that takes over; for a known agent, a ready task ends with the command that starts
    /// it
    #[arg(long, value_name = "TOOL")]
    to: Option<ToolName>,
    /// Give that command for the tool's latest session instead of a new one
    #[arg(long = "continue", requires = "to")]
    continues: bool,
    /// Leave the sending to the next `git push`
    #[arg(long, group = "route")]
    no_push: bool,
    /// For another tool on this machine: send nothing, and make the task private
    #[arg(long, group = "route")]
    local: bool,
    /// Write it as files to commit on the working branch, for a remote that refuses our refs
    #[arg(long, group = "route")]
    package: bool,
    /// List what would travel, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Send this path or commit even if screening objects
    #[arg(long, value_name = "PATH")]
    allow: Vec<String>,
    /// Send the last prompt and reply along, screened, as a claim
    #[arg(long)]
    recap: bool,
    /// Keep your claims on items
    #[arg(long)]
    keep_claims: bool,
    /// Save every task, worktree and nested repository under this folder, and write an index of
    /// them
    #[arg(long, conflicts_with_all = ["next", "summary", "input", "to", "route", "allow", "recap"])]
    all: bool,
    /// With --all: also send the shared tasks, and release your claims
    #[arg(long, requires = "all")]
    push: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        if self.all {
            let request = HandOffAll {
                reason: self.reason,
                dry_run: self.dry_run,
                push: self.push,
                keeps_claims: self.keep_claims,
            };
            let handed_off = handoff_all(&context.caller, &request)?;
            context.ui.mention(&handed_off.notices);
            return context.report(&handed_off);
        }
        let mut changes = changes_from(self.input.as_deref())?;
        changes.next_action = self.next.or(changes.next_action);
        changes.summary = self.summary.or(changes.summary);
        let routes = [
            (self.no_push, Route::NextPush),
            (self.local, Route::Local),
            (self.package, Route::Package),
        ];
        let request = HandOff {
            reason: self.reason,
            changes,
            to: self.to,
            route: routes
                .into_iter()
                .find_map(|(is_chosen, route)| is_chosen.then_some(route))
                .unwrap_or_default(),
            dry_run: self.dry_run,
            allowed: self.allow,
            continues_session: self.continues,
            sends_recap: self.recap,
            keeps_claims: self.keep_claims,
        };
        context.report(&handoff(context.workspace()?, &request)?)
    }
}

impl Report for HandedOff {
    fn text(&self) -> String {
        let mut lines = vec![self.headline()];
        if self.snapshot.is_some() {
            lines.push(format!(
                "{} {}",
                if self.dry_run {
                    "Would carry"
                } else {
                    "Carries"
                },
                cargo(
                    self.branch.as_deref(),
                    self.commits.len(),
                    self.files.len(),
                    self.staged
                )
            ));
        }
        if self.dry_run {
            lines.push("  the task's checkpoints, history included".into());
            lines.extend(
                self.commits
                    .iter()
                    .map(|commit| format!("  commit {commit}"))
                    .chain(self.files.iter().map(|file| format!("  file   {file}"))),
            );
        }
        lines.extend(not_carried(&self.withheld, self.left_behind.as_deref()));
        if self.snapshot.is_none() {
            lines.push(
                "So no commit or edit travels, only the checkpoint. Take the secret out of \
                 the history, and hand off again."
                    .into(),
            );
        }
        if self.withheld.iter().any(|withheld| {
            withheld.reason.contains("secret") || withheld.reason.contains("larger")
        }) {
            lines.push("To send one anyway: git continuity handoff --allow PATH-OR-COMMIT".into());
        }
        lines.push(if self.ready {
            "Ready: the receiver can check everything.".into()
        } else {
            format!(
                "Not ready (it can be picked up all the same). Missing: {}",
                self.missing.join("; ")
            )
        });
        lines.extend(self.next_step());
        lines.join("\n")
    }

    fn exit(&self) -> Exit {
        if self.is_whole() {
            Exit::Done
        } else {
            Exit::Undelivered
        }
    }
}

impl HandedOff {
    fn headline(&self) -> String {
        let task = &self.task;
        let remote = self
            .remote
            .as_deref()
            .unwrap_or("a remote, once there is one");
        match (
            self.route,
            self.delivery
                .as_ref()
                .and_then(|delivery| delivery.problem.as_ref()),
        ) {
            (Route::Local, _) if self.dry_run => format!("Would hand off {task} on this machine."),
            _ if self.dry_run => format!("Would hand off {task} to {remote}."),
            (_, Some(problem)) => format!(
                "Saved {task} here, but it was not sent: {}",
                with_hint(problem)
            ),
            (Route::Now, None) => format!("Handed off {task} to {remote}."),
            (Route::NextPush, None) => {
                format!("Saved the handoff of {task}; your next `git push` takes it to {remote}.")
            }
            (Route::Local, None) => {
                format!("Handed off {task} on this machine. It is private until a plain handoff.")
            }
            (Route::Package, None) => format!("Wrote the handoff of {task} as a package."),
        }
    }

    /// What to do now. A command to run is the very last line.
    fn next_step(&self) -> Vec<String> {
        let mut lines = Vec::new();
        match self
            .delivery
            .as_ref()
            .filter(|delivery| delivery.problem.is_some())
        {
            Some(delivery) if delivery.refused => {
                lines.push("Use the package instead: git continuity handoff --package".into())
            }
            Some(_) => {
                lines.push("The next `git push` or `git continuity sync` delivers it.".into())
            }
            None => {}
        }
        if let Some(package) = &self.package {
            lines.extend(["Commit and push it with:".into(), package.command.clone()]);
        }
        match self.launch.as_ref().map(|launch| (launch, &launch.command)) {
            Some((launch, Some(command))) if launch.continues_session => {
                let note = format!(
                    "This continues {}'s own latest session; it imports no other tool's \
                     conversation:",
                    launch.tool
                );
                lines.extend([note, command.clone()]);
            }
            Some((launch, Some(command))) => {
                lines.extend([format!("Start {} with:", launch.tool), command.clone()])
            }
            Some((launch, None)) => lines.push(format!(
                "No launch command for {0}; it needs {1}. `git continuity pickup` in {0} works \
                 anyway.",
                launch.tool,
                launch.missing.join(" and ")
            )),
            None if lines.is_empty() && !self.dry_run => {
                lines.push("Pick it up with: git continuity pickup".into())
            }
            None => {}
        }
        lines
    }
}

/// "feature/commas: 2 unpushed commits, 3 uncommitted files (1 staged)".
pub fn cargo(branch: Option<&str>, commits: usize, files: usize, staged: usize) -> String {
    let commits = if commits > 0 {
        format!("{}, ", count(commits, "unpushed commit"))
    } else {
        String::new()
    };
    let files = if files > 0 {
        count(files, "uncommitted file")
    } else {
        "no uncommitted files".into()
    };
    let staged = if staged > 0 {
        format!(" ({staged} staged)")
    } else {
        String::new()
    };
    format!(
        "{}: {commits}{files}{staged}",
        branch.unwrap_or("a detached HEAD")
    )
}

pub fn not_carried(withheld: &[Withheld], left_behind: Option<&str>) -> Vec<String> {
    let withheld = withheld.iter().map(|withheld| {
        format!(
            "Withheld: {} {}",
            one_line(&withheld.path, 300),
            one_line(&withheld.reason, 300)
        )
    });
    withheld
        .chain(left_behind.map(|operation| {
            format!(
                "Not carried: the {} under way; only its files travel",
                one_line(operation, 100)
            )
        }))
        .collect()
}
