//! `git continuity init`: its arguments and its text.

use super::capture::changes_from;
use crate::commands::init::Init;
use crate::commands::init::Initialized;
use crate::commands::init::init;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::model::changes::Draft;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  git continuity init \"Accept comma decimals in tide heights\"")]
pub struct Args {
    /// What the task is for. Without it, only the clone is connected
    objective: Option<String>,
    /// The one remote that checkpoints go to [default: origin]
    #[arg(long, value_name = "NAME")]
    remote: Option<String>,
    /// Keep the task on this machine until a plain handoff or `sync --task` shares it
    #[arg(long)]
    private: bool,
    /// What the work may touch
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    scope: Option<String>,
    /// The exact next action
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    next: Option<String>,
    /// Something that must hold when the task is complete
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    criterion: Vec<String>,
    /// Read the task from JSON, as `capture` does ('-' is standard input)
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let mut changes = changes_from(self.input.as_deref())?;
        changes.objective = self.objective.or(changes.objective);
        changes.scope = self.scope.or(changes.scope);
        changes.next_action = self.next.or(changes.next_action);
        changes
            .criteria
            .extend(self.criterion.into_iter().map(Draft::from));
        context.report(&init(
            context.workspace()?,
            &Init {
                changes,
                remote: self.remote,
                private: self.private,
            },
        )?)
    }
}

impl Report for Initialized {
    fn text(&self) -> String {
        let no_remote = "this clone has no remote yet (`git continuity init --remote NAME`)";
        let Some(started) = &self.started else {
            return self.connection.remote.as_ref().map_or_else(
                || format!("Set up, but {no_remote}."),
                |remote| format!("This clone is connected to {remote}."),
            );
        };
        let sharing = match &self.connection.remote {
            _ if self.private => {
                "private: it stays here until a plain handoff or `sync --task`".into()
            }
            Some(remote) => format!("shared: its checkpoints go to {remote} with your next push"),
            None => format!("shared, but {no_remote}"),
        };
        format!(
            "{} {}. It is {sharing}.",
            if started.started {
                "Started"
            } else {
                "Back on"
            },
            started.task
        )
    }
}
