//! `git continuity validate`: its arguments and its text.

use crate::commands::validate::Validated;
use crate::commands::validate::validate_bytes;
use crate::commands::validate::validate_task;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::cli::context::read_input;
use crate::front::ui::{Exit, Report};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Check this checkpoint instead of the current task's ('-' is standard input)
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        context.report(&match &self.input {
            Some(path) => validate_bytes(&read_input(path)?),
            None => validate_task(context.workspace()?)?,
        })
    }
}

impl Report for Validated {
    fn text(&self) -> String {
        match &self.checkpoint_id {
            Some(id) if self.valid => format!("Valid: {id}"),
            _ => format!("Invalid:\n- {}", self.problems.join("\n- ")),
        }
    }

    fn exit(&self) -> Exit {
        if self.valid {
            Exit::Done
        } else {
            Exit::Refused
        }
    }
}
