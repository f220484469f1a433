//! Commands for looking back, going back, and letting go.

mod diff;
mod gc;
mod log;
mod purge;
mod report;
mod restore;
mod show;

use super::Context;
use crate::error::Result;
use crate::front::ui::Exit;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the task's checkpoints with their sync events
    Log(log::Args),
    /// Print a checkpoint in full
    Show(show::Args),
    /// Compare two checkpoints, entry by entry
    Diff(diff::Args),
    /// Bring back an earlier checkpoint, or an autosave's files
    Restore(restore::Args),
    /// Write one self-contained HTML page about the task
    Report(report::Args),
    /// Drop old autosaves and spent snapshots
    Gc(gc::Args),
    /// Wipe a task here and on the remote, after a secret got out
    Purge(purge::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Log(args) => args.run(context),
            Self::Show(args) => args.run(context),
            Self::Diff(args) => args.run(context),
            Self::Restore(args) => args.run(context),
            Self::Report(args) => args.run(context),
            Self::Gc(args) => args.run(context),
            Self::Purge(args) => args.run(context),
        }
    }
}
