//! `git continuity pickup`: its arguments and its text.

use super::handoff::cargo;
use super::status::{brief, not_carried, origin};
use crate::commands::pickup::PickUp;
use crate::commands::pickup::PickedUp;
use crate::commands::pickup::pickup;
use crate::commands::pickup::send_receipt;
use crate::commands::pickup_all::pickup_all;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::model::canonical;
use crate::plan::pickup::Commits;
use crate::steps::restoring::Restored;
use crate::steps::standing::HandoffState;
use crate::steps::standing::HandoffStatus;
use crate::transport::Delivery;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  git continuity pickup
  git continuity pickup comma decimals --worktree ../commas
  git continuity pickup --all")]
pub struct Args {
    /// A task's name, the start of one, or words of its objective
    #[arg(id = "name", value_name = "TASK")]
    words: Vec<String>,
    /// Which of several waiting handoffs to take
    #[arg(long, value_name = "ID")]
    handoff: Option<String>,
    /// Only show the brief: restore, install and send nothing
    #[arg(long)]
    no_apply: bool,
    /// Take the work into a new worktree
    #[arg(long, value_name = "DIR", conflicts_with = "no_apply")]
    worktree: Option<PathBuf>,
    /// The remote to connect this clone to [default: origin]
    #[arg(long, value_name = "NAME")]
    remote: Option<String>,
    /// Restore nothing; list what can be acted on, what waits, and local-only work under this
    /// folder
    #[arg(long, conflicts_with_all = ["name", "handoff", "worktree", "remote"])]
    all: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        if self.all {
            let agenda = pickup_all(&context.caller)?;
            context.ui.mention(&agenda.notices);
            return context.report(&agenda);
        }
        let workspace = context.workspace()?;
        let task = Some(self.words.join(" ")).filter(|words| !words.is_empty());
        let picked_up = pickup(
            workspace,
            &PickUp {
                task,
                handoff: self.handoff,
                remote: self.remote,
                no_apply: self.no_apply,
                worktree: self.worktree,
            },
        )?;
        let exit = context.report(&picked_up)?;
        let Some(Delivery {
            problem: Some(problem),
            refused,
            ..
        }) = send_receipt(workspace, &picked_up)?
        else {
            return Ok(exit);
        };
        let carrier = if refused {
            "`git continuity handoff --package`"
        } else {
            "push or sync"
        };
        context.ui.say(&format!(
            "The work is here, but the receipt was not sent: {problem}. It goes with the next \
             {carrier}."
        ));
        Ok(Exit::Undelivered)
    }
}

impl Report for PickedUp {
    fn text(&self) -> String {
        let task = self.status.brief.task.as_deref().unwrap_or_default();
        let mut lines = Vec::new();
        match &self.handoff {
            None => {
                let branch = self
                    .status
                    .brief
                    .branch
                    .as_ref()
                    .map(|branch| format!(", made on the branch {branch}"));
                lines.push(format!(
                    "No handoff of {task} waits; this is its latest checkpoint{}.",
                    branch.unwrap_or_default()
                ));
            }
            Some(handoff) => {
                lines.push(format!(
                    "{} {task} {}",
                    if self.applied {
                        "Picked up"
                    } else {
                        "Not applied:"
                    },
                    origin(handoff)
                ));
                if handoff.state == HandoffState::PickedUp
                    && self
                        .restored
                        .as_ref()
                        .is_none_or(|restored| restored.changed || !self.applied)
                {
                    let takers: Vec<_> = handoff.taken_by.iter().map(ToString::to_string).collect();
                    lines.push(format!(
                        "It was already picked up by {}, who may still be working on it.",
                        takers.join(", ")
                    ));
                }
                lines.extend(
                    self.restored
                        .iter()
                        .flat_map(|restored| self.arrival(restored, handoff)),
                );
                lines.extend(not_carried(handoff));
                if self.restored.is_none() {
                    lines.push("No commits or edits came with it.".into());
                }
            }
        }
        lines.extend(
            self.worktree
                .iter()
                .map(|folder| format!("The work is in {}", folder.display())),
        );
        format!("{}\n\n{}", lines.join("\n"), brief(&self.status))
    }

    fn exit(&self) -> Exit {
        if self.applied && self.fetch_problem.is_some() {
            Exit::Undelivered
        } else {
            Exit::Done
        }
    }
}

impl PickedUp {
    fn arrival(&self, restored: &Restored, handoff: &HandoffStatus) -> Vec<String> {
        let cargo = cargo(
            restored.branch.as_deref(),
            restored.unpushed_commits as usize,
            restored.files.len(),
            restored.staged,
        );
        let sender = handoff.branch.as_deref().unwrap_or("a detached HEAD");
        if restored.has_moved_on {
            return vec![
                "It was here already, and the files have changed since. They were left as \
                 they are."
                    .into(),
            ];
        }
        let verb = match restored.commits {
            _ if !self.applied => "Holds",
            Commits::Contained => "Already committed on",
            _ if restored.changed => "Restored",
            _ => "Already here on",
        };
        let mut lines = vec![format!("{verb} {cargo}")];
        match (restored.commits, &restored.base_commit) {
            (Commits::Ahead, _) => {
                lines.push("The edits were merged onto this branch's newer commits.".into())
            }
            (Commits::Diverged, _) => lines.push(format!(
                "This branch and the sender's {sender} have diverged: what its commits changed is \
                 merged in, staged."
            )),
            (Commits::Rewritten, Some(commit)) => lines.push(format!(
                "The sender rewrote this branch's commits; the difference is staged. To take its \
                 commits instead: git reset --soft {}",
                canonical::abbreviate(commit)
            )),
            _ => {}
        }
        if restored.branch != handoff.branch {
            lines.push(match restored.commits {
                Commits::FastForward => format!(
                    "The sender was on {sender}; this branch was fast-forwarded to its commits."
                ),
                _ => format!("The sender was on {sender}."),
            });
        }
        if let Some(kind) = restored.operation {
            let kind = canonical::variant_name(&kind);
            lines.push(format!(
                "A {kind} is under way: finish it with `git {kind} --continue`."
            ));
        }
        lines
    }
}
