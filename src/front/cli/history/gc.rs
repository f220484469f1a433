//! `git continuity gc`: its arguments and its text.

use crate::commands::gc::Collected;
use crate::commands::gc::Gc;
use crate::commands::gc::gc;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::views::words::count;

#[derive(clap::Args)]
pub struct Args {
    /// The retention period [default: continuity.retentionDays, or 30]
    #[arg(long, value_name = "DAYS")]
    older_than: Option<u64>,
    /// Say what would go, and drop nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        context.report(&gc(
            context.workspace()?,
            &Gc {
                older_than_days: self.older_than,
                dry_run: self.dry_run,
            },
        )?)
    }
}

impl Report for Collected {
    fn text(&self) -> String {
        let snapshots = count(self.snapshots.len(), "snapshot");
        let saves = count(self.local_saves.len(), "local save");
        let problem = self
            .problem
            .as_ref()
            .map(|problem| format!("\nThe remote's snapshots were left as they are: {problem}"));
        let verb = if self.dry_run {
            "Would drop"
        } else {
            "Dropped"
        };
        format!(
            "{verb} {snapshots} and {saves} older than {} days.{}",
            self.retention_days,
            problem.unwrap_or_default()
        )
    }

    fn exit(&self) -> Exit {
        if self.problem.is_some() {
            Exit::Undelivered
        } else {
            Exit::Done
        }
    }
}
