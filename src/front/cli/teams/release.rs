//! `git continuity release`: its arguments and its text.

use crate::commands::release::Released;
use crate::commands::release::release;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};

#[derive(clap::Args)]
#[command(mut_arg("item", |item| item.help(
    "The item's handle or id [default: all that you hold]"
)))]
#[command(mut_arg("force", |force| force.help(
    "Release it although someone else holds it"
)))]
pub struct Args {
    #[command(flatten)]
    request: super::ItemArgs,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        context.report(&release(context.workspace()?, &self.request.into())?)
    }
}

impl Report for Released {
    fn text(&self) -> String {
        let headline = match self.released.as_slice() {
            [] => format!("Nothing to release in {}.", self.task),
            items => format!("Released {} of {}.", items.join(", "), self.task),
        };
        let caveat = if self.provisional {
            super::caveat(&self.standing)
        } else {
            None
        };
        std::iter::once(headline)
            .chain(caveat)
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn exit(&self) -> Exit {
        if self.provisional {
            super::exit(&self.standing)
        } else {
            Exit::Done
        }
    }
}
