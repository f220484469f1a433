//! Commands for routes other than the remote's refs, and for other tools' states.

mod export;
mod import;

use super::Context;
use crate::error::Result;
use crate::front::ui::Exit;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Write the task as files to commit, as a git bundle, or as Markdown
    Export(export::Args),
    /// Take in packages, bundles and other tools' states
    Import(import::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Export(args) => args.run(context),
            Self::Import(args) => args.run(context),
        }
    }
}
