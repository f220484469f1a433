//! Commands of this group.

use super::Context;
use crate::error::Result;
use crate::front::ui::Exit;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _context: &Context) -> Result<Exit> {
        match self {}
    }
}
