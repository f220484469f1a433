//! `git continuity prepare-switch`: its arguments and its text.

use crate::commands::prepare_switch::prepare_switch;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::model::ToolName;
use crate::model::changes::Changes;
use crate::views::brief::Brief;

#[derive(clap::Args)]
pub struct Args {
    /// The tool that takes over
    #[arg(long, visible_alias = "to", value_name = "TOOL")]
    target_tool: ToolName,
    /// Who answers for the task [default: the one on record, or this tool]
    #[arg(long, value_name = "TEXT")]
    owner: Option<String>,
    /// How far back the work may be undone [default: the one on record, or the current commit]
    #[arg(long, alias = "rollback-boundary", value_name = "TEXT")]
    rollback: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let changes = Changes {
            owner: self.owner,
            rollback_boundary: self.rollback,
            ..Changes::default()
        };
        context.report(&prepare_switch(
            context.workspace()?,
            &self.target_tool,
            &changes,
        )?)
    }
}

impl Report for Brief {
    fn text(&self) -> String {
        let task = self.task.as_deref().unwrap_or_default();
        let target = self.target_tool.as_deref().unwrap_or_default();
        format!("{task} is ready for {target}. `git continuity render` prints the launch prompt.")
    }
}
