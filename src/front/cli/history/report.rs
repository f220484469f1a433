use crate::error::{Error, Result};
use crate::front::cli::Context;
use crate::front::ui::Exit;

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self, _context: &Context) -> Result<Exit> {
        Err(Error::refused("the report is not built yet"))
    }
}
