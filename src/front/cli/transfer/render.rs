//! `git continuity render`: its arguments and its text.

use crate::commands::render::Rendered;
use crate::commands::render::render;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::model::ToolName;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Refuse unless the task is prepared for this tool
    #[arg(long, visible_alias = "to", value_name = "TOOL")]
    target_tool: Option<ToolName>,
    /// Write the prompt to this file instead
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let rendered = render(context.workspace()?, self.target_tool.as_ref())?;
        let Some(path) = &self.output else {
            return context.report(&rendered);
        };
        context.write_output(path, &rendered.prompt)?;
        context.ui.say(&format!(
            "Wrote {} bytes to {}.",
            rendered.bytes,
            path.display()
        ));
        if context.ui.json {
            context.report(&rendered)
        } else {
            Ok(Exit::Done)
        }
    }
}

impl Report for Rendered {
    fn text(&self) -> String {
        self.prompt.clone()
    }
}
