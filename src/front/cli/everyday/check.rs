//! `git continuity check`: its arguments and its text.

use crate::commands::check::Check;
use crate::commands::check::check;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::model::evidence::State;
use crate::steps::checking::Checked;
use crate::views::brief::standing;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  git continuity check --for c1 -- cargo test
  git continuity check --path docs -- 'make docs && test -s out/index.html'")]
pub struct Args {
    /// A criterion that a pass verifies, or an item that it finishes
    #[arg(long = "for", value_name = "ID")]
    subjects: Vec<String>,
    /// Bind the result to these files or folders only, instead of all
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    /// The program and its arguments; a single argument with spaces is given to `sh`
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    words: Vec<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let request = Check {
            words: self.words,
            subjects: self.subjects,
            paths: self.paths,
        };
        context.report(&check(
            context.workspace()?,
            &request,
            &mut context.ui.clone(),
        )?)
    }
}

impl Report for Checked {
    fn text(&self) -> String {
        let settled = self
            .subjects
            .iter()
            .filter(|handle| !self.outweighed.contains_key(*handle));
        let subjects: String = settled.map(|handle| format!("{handle} ")).collect();
        let others: String = self
            .outweighed
            .iter()
            .map(|(handle, verdict)| format!("\n{handle} still reads {}", standing(verdict)))
            .collect();
        let advice = if self.verdict.state == State::Stale {
            "\nRun it again. If it writes those files itself, have git ignore them, or use --path."
        } else {
            ""
        };
        format!("{subjects}{}{others}{advice}", standing(&self.verdict))
    }

    fn exit(&self) -> Exit {
        if self.verdict.exit_code == Some(0) {
            Exit::Done
        } else {
            Exit::Refused
        }
    }
}
