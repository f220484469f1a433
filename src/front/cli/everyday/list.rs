//! `git continuity list`: its arguments and its text.

use crate::commands::list::Selection;
use crate::commands::list::everywhere;
use crate::commands::list::list;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::cli::teams::date;
use crate::front::ui::{Exit, Report};
use crate::model::canonical;
use crate::model::checkpoint::Status;
use crate::steps::listing::Listed;
use crate::views::words::{age, one_line};

#[derive(clap::Args)]
pub struct Args {
    /// Include closed tasks
    #[arg(long)]
    all: bool,
    /// Cover every repository that you have used git continuity in
    #[arg(long)]
    everywhere: bool,
    /// Only tasks that changed since then, such as 2027-01-31, yesterday or "3 days ago"
    #[arg(long, value_name = "DATE", value_parser = date::parse)]
    since: Option<i64>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let selection = Selection {
            include_closed: self.all,
            since: self.since,
        };
        if !self.everywhere {
            let tasks = list(context.workspace()?, selection)?;
            return if self.since.is_some() {
                context.report(&Recent(tasks))
            } else {
                context.report(&tasks)
            };
        }
        let found = everywhere(&context.caller, selection)?;
        context.ui.mention(&found.notices);
        context.report(&found)
    }
}

/// The tasks that changed since a date. When there are none, others may still be open.
#[derive(serde::Serialize)]
struct Recent(Vec<Listed>);

impl Report for Recent {
    fn text(&self) -> String {
        if self.0.is_empty() {
            "No task has changed since then.".into()
        } else {
            self.0.text()
        }
    }
}

impl Report for Vec<Listed> {
    fn text(&self) -> String {
        if self.is_empty() {
            return "No open tasks.".into();
        }
        let width = self
            .iter()
            .map(|entry| entry.task.len())
            .max()
            .unwrap_or_default();
        let line = |entry: &Listed| {
            let marks = [
                (entry.status != Status::Open).then(|| canonical::variant_name(&entry.status)),
                (entry.waiting > 0).then(|| "handoff waiting".into()),
                entry.private.then(|| "private".into()),
            ];
            let marks: String = marks
                .into_iter()
                .flatten()
                .map(|mark| format!("  [{mark}]"))
                .collect();
            let current = if entry.current { '*' } else { ' ' };
            let when = entry.time.map(age).unwrap_or_default();
            format!(
                "{current} {:width$}  {when:12}  {}{marks}\n",
                entry.task,
                one_line(&entry.objective, 70)
            )
        };
        self.iter().map(line).collect()
    }
}

/// The result of `switch`.
impl Report for Listed {
    fn text(&self) -> String {
        let waiting = if self.waiting > 0 {
            "\nA handoff waits; `git continuity pickup` restores its files."
        } else {
            ""
        };
        format!(
            "Now on {}: {}{waiting}",
            self.task,
            one_line(&self.objective, 100)
        )
    }
}
