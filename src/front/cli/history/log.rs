//! `git continuity log`: its arguments and its text.

use crate::commands::log::Logged;
use crate::commands::log::log;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::model::canonical::{abbreviate, variant_name};
use crate::model::event::SyncEvent;
use crate::views::words::age;

#[derive(clap::Args)]
pub struct Args {
    /// Show at most this many
    #[arg(short = 'n', long, value_name = "NUMBER")]
    max_count: Option<usize>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        context.report(&log(context.workspace()?, self.max_count)?)
    }
}

impl Report for Vec<Logged> {
    fn text(&self) -> String {
        let event = |event: &SyncEvent| {
            let target = event
                .target_tool
                .as_ref()
                .map(|tool| format!(" to {tool}"))
                .unwrap_or_default();
            let kind = variant_name(&event.kind);
            let status = variant_name(&event.status);
            format!(
                "{:14}{kind} event: {status}, from {}{target} ({})\n",
                "",
                event.source_tool,
                event.idempotency_key.escape_debug()
            )
        };
        let entry = |entry: &Logged| {
            let id = abbreviate(&entry.checkpoint_id);
            let tool = entry.tool.as_deref().unwrap_or_default();
            format!(
                "{id:12}  {:12}  {tool:11}  {}\n{}",
                age(entry.time),
                entry.subject,
                entry.events.iter().map(event).collect::<String>()
            )
        };
        self.iter().map(entry).collect()
    }
}
