//! `git continuity diff`: its arguments and its text.

use crate::commands::diff::Compared;
use crate::commands::diff::WordChange;
use crate::commands::diff::diff;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::model::canonical::abbreviate;
use crate::model::diff::Change;
use crate::views::word_diff::Words;

#[derive(clap::Args)]
pub struct Args {
    /// The earlier checkpoint: the start of its id, or ~N for the one N back [default: ~1]
    #[arg(id = "earlier", value_name = "FROM")]
    from: Option<String>,
    /// The later checkpoint [default: the latest]
    to: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        context.report(&diff(
            context.workspace()?,
            self.from.as_deref(),
            self.to.as_deref(),
        )?)
    }
}

impl Report for Compared {
    fn text(&self) -> String {
        let marked = |words: &Words| match words.change {
            Change::Removed => format!("[-{}-]", words.text),
            Change::Added => format!("{{+{}+}}", words.text),
            Change::Changed | Change::Same => words.text.clone(),
        };
        let line = |WordChange { difference, words }: &WordChange| {
            let text = match difference.change {
                Change::Changed => words.iter().map(marked).collect(),
                _ => difference
                    .after
                    .clone()
                    .or(difference.before.clone())
                    .unwrap_or_default(),
            };
            format!(
                "{} {}  {}\n",
                difference.change.sign(),
                difference.name(),
                text.replace('\n', "\n    ")
            )
        };
        let changes: String = self.changes.iter().map(line).collect();
        let from = self.from.as_deref().map_or("nothing", abbreviate);
        format!(
            "{}: {from} to {}\n{}",
            self.task,
            abbreviate(&self.to),
            if changes.is_empty() {
                "No changes."
            } else {
                &changes
            }
        )
    }
}
