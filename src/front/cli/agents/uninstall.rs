use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};

#[derive(clap::Args)]
pub struct Args {}

#[derive(serde::Serialize)]
struct Uninstalled {
    changed: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        context.report(&Uninstalled { changed: context.workspace()?.store.disconnect()? })
    }
}

impl Report for Uninstalled {
    fn text(&self) -> String {
        if self.changed {
            "Removed the git hooks, refspecs and settings. Tasks and snapshots are kept."
        } else {
            "Nothing was installed."
        }
        .into()
    }
}
