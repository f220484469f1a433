//! Files that the binary carries for its own installation.

mod completions;
mod install;
mod manual;

use super::Context;
use crate::error::Result;
use crate::front::ui::{Exit, Report};
use crate::front::wording::Usage;
use crate::views::schemas;
use serde::Serialize;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Install the manual page and shell completions
    InstallHelp(install::Args),
    /// Print the manual page, as roff
    Manual,
    /// Print a shell's completion script
    Completions {
        /// The shell that it is for
        shell: completions::Shell,
    },
    /// Print a JSON Schema
    Schema {
        /// That of a checkpoint, of the handoff context, or of a sync event
        #[arg(value_parser = ["continuity-state", "handoff", "sync-event"])]
        name: String,
    },
}

/// A file's content.
#[derive(Serialize)]
struct Printed {
    text: String,
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::InstallHelp(args) => args.run(context),
            Self::Manual => context.report(&Printed {
                text: manual::page(),
            }),
            Self::Completions { shell } => context.report(&Printed {
                text: shell.script(),
            }),
            Self::Schema { name } => {
                let found = schemas::all().into_iter().find(|(known, _)| *known == name);
                context.report(&found.ok_or(Usage::NoSuchSchema)?.1)
            }
        }
    }
}

impl Report for Printed {
    fn text(&self) -> String {
        self.text.clone()
    }
}

impl Report for schemars::Schema {
    fn text(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default()
    }
}
