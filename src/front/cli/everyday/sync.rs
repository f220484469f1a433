//! `git continuity sync`: its arguments and its text.

use crate::commands::sync::Synced;
use crate::commands::sync::sync;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report, with_hint};
use crate::model::TaskName;
use crate::model::evidence::name_some;

pub fn run(context: &Context) -> Result<Exit> {
    context.report(&sync(context.workspace()?)?)
}

impl Report for Synced {
    fn text(&self) -> String {
        let named = |verb: &str, tasks: Vec<&TaskName>| {
            (!tasks.is_empty()).then(|| {
                format!(
                    "{verb} {}.",
                    name_some(
                        &tasks
                            .into_iter()
                            .map(ToString::to_string)
                            .collect::<Vec<_>>()
                    )
                )
            })
        };
        let problem = self.delivery.problem.as_ref().map(|problem| {
            format!(
                "Everything is saved here, but not in sync: {}",
                with_hint(problem)
            )
        });
        let package = self
            .delivery
            .refused
            .then(|| "Use the package instead: git continuity handoff --package".to_owned());
        let lines = [
            named("Received", self.received.iter().collect()),
            named("Sent", self.delivery.sent.iter().collect()),
            problem,
            package,
        ];
        let lines: Vec<String> = lines.into_iter().flatten().collect();
        if lines.is_empty() {
            format!("In sync with {}.", self.remote)
        } else {
            lines.join("\n")
        }
    }

    fn exit(&self) -> Exit {
        if self.delivery.problem.is_some() {
            Exit::Undelivered
        } else {
            Exit::Done
        }
    }
}
