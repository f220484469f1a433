//! `git continuity record-sync`: its arguments and its text.

use crate::commands::record_sync::Recorded;
use crate::commands::record_sync::record_sync;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::cli::context::read_json;
use crate::front::ui::{Exit, Report};
use crate::model::{canonical, input};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The event as JSON: source_tool, target_tool, status, summary ('-' is standard input)
    #[arg(long, value_name = "FILE")]
    input: PathBuf,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let reported = read_json(&self.input, |value| input::typed(value, "a sync event"))?;
        context.report(&record_sync(context.workspace()?, &reported)?)
    }
}

impl Report for Recorded {
    fn text(&self) -> String {
        let key = &self.idempotency_key;
        let target = &self.target_tool;
        let status = canonical::variant_name(&self.status);
        let meaning = if self.status.is_applied() {
            "as reported".into()
        } else {
            format!("which does not mean that {target} applied anything")
        };
        format!(
            "{} {key}: the sync to {target} is {status}, {meaning}.",
            if self.changed { "Noted" } else { "Already had" }
        )
    }
}
