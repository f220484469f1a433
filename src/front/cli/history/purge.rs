//! `git continuity purge`: its arguments and its text.

use crate::commands::purge::Purged;
use crate::commands::purge::purge;
use crate::error::{Context as _, Result};
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report, with_hint};
use crate::front::wording::Usage;
use crate::model::TaskName;
use std::io::IsTerminal;

#[derive(clap::Args)]
pub struct Args {
    /// The task's exact name
    #[arg(id = "name", value_name = "TASK")]
    task: TaskName,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let workspace = context.workspace()?;
        if !self.yes {
            self.confirm(context)?;
        }
        context.report(&purge(workspace, &self.task)?)
    }

    fn confirm(&self, context: &Context) -> Result<()> {
        let warning = format!(
            "every checkpoint and snapshot of {}, here and on the remote, for good",
            self.task
        );
        if !std::io::stdin().is_terminal() {
            return Err(Usage::PurgeUnconfirmed(warning).into());
        }
        context.ui.say(&format!(
            "This deletes {warning}. Type the task's name to go on:"
        ));
        let mut answer = String::new();
        std::io::stdin()
            .read_line(&mut answer)
            .context("read the answer")?;
        if *answer.trim() == *self.task {
            Ok(())
        } else {
            Err(Usage::PurgeMistyped.into())
        }
    }
}

impl Report for Purged {
    fn text(&self) -> String {
        let outcome = match (&self.remote, &self.problem) {
            (Some(remote), Some(problem)) => format!(
                "Purged {} here, but not yet on {remote}: {}\nRun this again to finish.",
                self.task,
                with_hint(problem)
            ),
            (Some(remote), None) => format!("Purged {} here and on {remote}.", self.task),
            (None, _) => format!("Purged {}. It had never been sent.", self.task),
        };
        format!(
            "{outcome}\nRotate the secret now: anyone who fetched it may have a copy, and a \
             server keeps unreferenced objects for a while.\n`git gc --prune=now` removes them \
             from this clone."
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
