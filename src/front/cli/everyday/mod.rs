//! The commands of every day.

pub mod capture;
mod check;
mod close;
pub mod handoff;
mod init;
pub mod list;
pub mod pickup;
pub mod status;
mod sync;

use super::Context;
use crate::commands::switch;
use crate::error::Result;
use crate::front::ui::Exit;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Start a task, and connect this clone to its remote
    Init(Box<init::Args>),
    /// Record progress: decisions, criteria, the next action
    Capture(Box<capture::Args>),
    /// Run a command, and record its result as evidence
    Check(check::Args),
    /// Show where the current task stands
    Status,
    /// Save and send the task with its uncommitted work
    Handoff(Box<handoff::Args>),
    /// Fetch a handoff, restore its work, and print the brief
    Pickup(pickup::Args),
    /// Fetch, merge and send checkpoints now; with --task, share that one
    Sync,
    /// List the tasks
    List(list::Args),
    /// Make another task the current one; no file changes
    Switch {
        /// A task's name, the start of one, or words of its objective
        #[arg(id = "name", value_name = "TASK", required = true)]
        words: Vec<String>,
    },
    /// End the task, as complete only if its evidence says so
    Close(close::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Init(args) => args.run(context),
            Self::Capture(args) => args.run(context),
            Self::Check(args) => args.run(context),
            Self::Status => status::run(context),
            Self::Handoff(args) => args.run(context),
            Self::Pickup(args) => args.run(context),
            Self::Sync => sync::run(context),
            Self::List(args) => args.run(context),
            Self::Switch { words } => {
                context.report(&switch::switch(context.workspace()?, &words.join(" "))?)
            }
            Self::Close(args) => args.run(context),
        }
    }
}
