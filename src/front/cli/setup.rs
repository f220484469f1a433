//! Files that the binary carries for its own installation.

use super::Context;
use crate::error::{Error, Result};
use crate::front::ui::Exit;
use crate::views::schemas;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a JSON Schema
    Schema {
        #[arg(value_parser = ["continuity-state", "handoff", "sync-event"])]
        name: String,
    },
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let Self::Schema { name } = self;
        let (_, schema) = schemas::all()
            .into_iter()
            .find(|(known, _)| *known == name)
            .ok_or_else(|| Error::refused("no such schema"))?;
        context.ui.print(&serde_json::to_string_pretty(&schema).unwrap_or_default());
        Ok(Exit::Done)
    }
}
