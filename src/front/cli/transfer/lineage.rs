//! `git continuity lineage`: its arguments and its text.

use crate::commands::lineage;
use crate::commands::lineage::LineageReport;
use crate::commands::lineage::LineageState;
use crate::commands::lineage::Query;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::cli::context::read_input;
use crate::front::ui::{Exit, Report};
use crate::model::{ToolName, canonical, input};
use crate::store::lineage::Receipt;
use std::path::Path;

#[derive(clap::Args)]
#[command(
    after_help = "A session id comes from the agent's own variables or hooks, or from standard \
        input. It is never an argument, and never printed."
)]
pub struct Args {
    action: Action,
    /// The agent whose session it is [default: the one detected]
    #[arg(long, value_name = "TOOL")]
    provider: Option<ToolName>,
    /// The session's part in the task [default for capture: source]
    #[arg(long, value_parser = ["source", "successor", "reviewer"])]
    relation: Option<String>,
    /// Read the native session id from standard input
    #[arg(long)]
    session_id_stdin: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    /// Link the session to the task
    Capture,
    /// Check that the session is linked
    Verify,
    /// List the links
    Status,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let query = Query {
            provider: self.provider,
            relation: self
                .relation
                .map(|relation| input::typed(relation.into(), "a relation"))
                .transpose()?,
            piped_id: self
                .session_id_stdin
                .then(|| input::text(&read_input(Path::new("-"))?).map(str::to_owned))
                .transpose()?,
        };
        let workspace = context.workspace()?;
        match self.action {
            Action::Capture => context.report(&lineage::capture(workspace, &query)?),
            Action::Verify => context.report(&lineage::verify(workspace, &query)?),
            Action::Status => context
                .report(&lineage::status(workspace, &query)?)
                .map(|_| Exit::Done),
        }
    }
}

impl Report for LineageReport {
    fn text(&self) -> String {
        let headline = match self.state {
            LineageState::Verified => "verified",
            LineageState::Unavailable => "unavailable: no agent session has identified itself",
            LineageState::Mismatch => "a mismatch: this session is not one that is on record",
        };
        let line = |link: &Receipt| {
            format!(
                "\n  {:10} {:12} {}",
                canonical::variant_name(&link.relation),
                link.provider,
                link.receipt.as_deref().unwrap_or("unavailable")
            )
        };
        format!(
            "The lineage of {} is {headline}.{}",
            self.task,
            self.receipts.iter().map(line).collect::<String>()
        )
    }

    fn exit(&self) -> Exit {
        if self.state == LineageState::Verified {
            Exit::Done
        } else {
            Exit::Refused
        }
    }
}
