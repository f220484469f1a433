//! `git continuity install`: its arguments and its text.

use crate::commands::install::install;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::hosts::setup::{Change, FileAction, Level, find_program};
use crate::hosts::table::Host;
use crate::model::canonical;
use crate::steps::Workspace;
use crate::steps::agents::setup::Installed;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  git continuity install
  git continuity install claude-code codex --dry-run")]
pub struct Args {
    /// claude-code, codex, gemini, opencode, copilot, cursor, grok; or, for a skill alone, openclaw
    /// or generic [default: those that are present]
    #[arg(value_name = "HOST")]
    hosts: Vec<Host>,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
pub struct Target {
    /// Edit your own settings, for every repository, instead of this project's
    #[arg(long)]
    pub user: bool,
    /// List the files that would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl Target {
    /// The repository whose settings are edited, unless they are the user's own.
    pub fn project<'c>(&self, context: &'c Context) -> Result<Option<&'c Workspace>> {
        if self.user {
            Ok(None)
        } else {
            context.workspace().map(Some)
        }
    }
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let installed = install(
            self.target.project(context)?,
            &self.hosts,
            self.target.dry_run,
        )?;
        if self.hosts.is_empty() && installed.hosts == [Host::Generic] {
            context.ui.say(
                "No known agent was found, so this is the skill alone. For hooks, name \
                 one: git continuity install HOST",
            );
        }
        if installed.auto.is_some() && find_program("git-continuity").is_none() {
            context
                .ui
                .say("git-continuity is not on PATH. Until it is, the hooks do nothing.");
        }
        context.report(&installed)
    }
}

impl Report for Installed {
    fn text(&self) -> String {
        let verb = if self.changes.is_empty() {
            "Already installed"
        } else if self.dry_run {
            "Would install"
        } else {
            "Installed"
        };
        let mut lines = vec![format!("{verb} for {}.", labels(&self.hosts))];
        lines.extend(self.changes.iter().map(change_line));
        if let Some(mode) = self.auto {
            lines.push(match self.level {
                Level::Project => format!(
                    "Near a usage limit: {}. `git continuity auto` changes that.",
                    canonical::variant_name(&mode)
                ),
                Level::User => {
                    "The hooks act only in repositories where you run `git continuity init` or \
                     `install`."
                        .into()
                }
            });
        }
        if !self.approvals.is_empty() {
            lines.push("Only you can approve it, if you have not yet:".into());
        }
        lines.extend(
            self.approvals
                .iter()
                .map(|approval| format!("  {:12} {}", approval.host, approval.step)),
        );
        lines.join("\n")
    }
}

pub fn labels(hosts: &[Host]) -> String {
    hosts
        .iter()
        .map(|host| host.label())
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn change_line(change: &Change) -> String {
    let sign = match change.action {
        FileAction::Create => '+',
        FileAction::Update => '~',
        FileAction::Delete => '-',
    };
    format!(
        "  {sign} {}   {}",
        change.path,
        change
            .parts
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(", ")
    )
}
