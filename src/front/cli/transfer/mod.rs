//! The commands of the verified transfer.

mod audit;
mod lineage;
mod prepare;
mod record_sync;
mod render;
mod review;
mod validate;

use super::Context;
use super::context::read_json;
use crate::commands::recover;
use crate::commands::resume;
use crate::error::Result;
use crate::front::ui::Exit;
use crate::model::input;
use crate::steps::reviewing::Accept;
use std::path::PathBuf;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Take in a recovery result: summary, next action, criteria, checks, artifacts
    Recover {
        /// The result, as JSON ('-' is standard input)
        #[arg(long, value_name = "FILE")]
        input: PathBuf,
    },
    /// Hold the checkpoint against the repository
    Audit(audit::Args),
    /// Check a checkpoint's schema, ids, privacy and size
    Validate(validate::Args),
    /// Freeze the task for another tool, or list what is missing
    PrepareSwitch(prepare::Args),
    /// Print the launch prompt of a prepared task
    Render(render::Args),
    /// Record a sync event from a tracker or other mirror
    RecordSync(record_sync::Args),
    /// Compare what arrived with what was handed off
    Review(review::Args),
    /// Go on after a passed review, and print the next action
    Resume,
    /// Link native agent sessions to the task, on this machine only
    Lineage(lineage::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Recover { input } => {
                let recovery = read_json(&input, |value| input::typed(value, "a recovery result"))?;
                context.report(&recover::recover(context.workspace()?, recovery)?)
            }
            Self::Audit(args) => args.run(context),
            Self::Validate(args) => args.run(context),
            Self::PrepareSwitch(args) => args.run(context),
            Self::Render(args) => args.run(context),
            Self::RecordSync(args) => args.run(context),
            Self::Review(args) => args.run(context),
            Self::Resume => context.report(&resume::resume(context.workspace()?)?),
            Self::Lineage(args) => args.run(context),
        }
    }
}

#[derive(clap::Args)]
pub struct AcceptArgs {
    /// Accept a finding, or a criterion that no command can test, on the record
    #[arg(long, value_name = "ID", requires = "reason")]
    accept: Vec<String>,
    /// Why it is accepted
    #[arg(long, value_name = "TEXT", requires = "accept")]
    reason: Option<String>,
}

impl From<AcceptArgs> for Accept {
    fn from(args: AcceptArgs) -> Self {
        Self {
            ids: args.accept,
            reason: args.reason.unwrap_or_default(),
        }
    }
}
