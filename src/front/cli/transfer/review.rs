//! `git continuity review` and `git continuity resume`: its arguments and its text.

use super::AcceptArgs;
use crate::commands::resume::Resumed;
use crate::commands::review::Review;
use crate::commands::review::Reviewed;
use crate::commands::review::review;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::views::text::Table;

#[derive(clap::Args)]
pub struct Args {
    /// Show and run the task's declared commands, which the sender wrote
    #[arg(long)]
    run: bool,
    #[command(flatten)]
    accept: AcceptArgs,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let request = Review {
            run: self.run,
            accept: self.accept.into(),
        };
        context.report(&review(
            context.workspace()?,
            &request,
            &mut context.ui.clone(),
        )?)
    }
}

impl Report for Reviewed {
    fn text(&self) -> String {
        let mut table = Table::default();
        table.row(
            "Review",
            format!(
                "{} {}",
                self.task,
                if self.passed {
                    "passed; go on with `git continuity resume`"
                } else {
                    "did not pass"
                }
            ),
        );
        self.reruns.iter().for_each(|rerun| {
            table.row(
                "Ran",
                format!("{} exited {}", rerun.command, rerun.exit_code),
            )
        });
        for found in &self.discrepancies {
            table.entry(
                "Found",
                &found.id,
                &found.text,
                Some(&format!("next: {}", found.next_action)),
            );
        }
        table.finish()
    }

    fn exit(&self) -> Exit {
        if self.passed {
            Exit::Done
        } else {
            Exit::Refused
        }
    }
}

impl Report for Resumed {
    fn text(&self) -> String {
        let mut table = Table::default();
        table.row("Resumed", &*self.task);
        table.row(
            "Next",
            self.next_action.as_deref().unwrap_or("(none was recorded)"),
        );
        table.finish()
    }
}
