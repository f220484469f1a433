//! Commands for working inside coding agents.

mod uninstall;

use super::Context;
use crate::error::Result;
use crate::front::ui::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Take our hooks and settings back out, and keep the data
    Uninstall(uninstall::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Uninstall(args) => args.run(context),
        }
    }
}
