//! `git continuity close`: its arguments and its text.

use crate::commands::close::Close;
use crate::commands::close::Closed;
use crate::commands::close::close;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::cli::transfer::AcceptArgs;
use crate::front::ui::{Exit, Report};
use crate::model::canonical;
use crate::model::checkpoint::Status;

#[derive(clap::Args)]
pub struct Args {
    /// Show and run the checks that are outstanding first
    #[arg(long)]
    run: bool,
    /// Give the task up, whatever its state
    #[arg(long, conflicts_with = "run")]
    abandon: bool,
    #[command(flatten)]
    accept: AcceptArgs,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let request = Close {
            abandon: self.abandon,
            run: self.run,
            accept: self.accept.into(),
        };
        context.report(&close(
            context.workspace()?,
            &request,
            &mut context.ui.clone(),
        )?)
    }
}

impl Report for Closed {
    fn text(&self) -> String {
        match self.status {
            status if !self.changed => format!(
                "{} is already {}.",
                self.task,
                canonical::variant_name(&status)
            ),
            Status::Complete => format!("Closed {} as complete.", self.task),
            Status::Abandoned => format!("Closed {} as abandoned.", self.task),
            _ => format!(
                "Closed {}. It had no criteria, so nothing was verified.",
                self.task
            ),
        }
    }
}
