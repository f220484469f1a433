//! The text of the commands that cover many repositories.

use crate::commands::handoff_all::HandedOffAll;
use crate::commands::handoff_all::SavedWork;
use crate::commands::list::Everywhere;
use crate::commands::pickup_all::Agenda;
use crate::front::cli::everyday::handoff::{cargo, not_carried};
use crate::front::ui::{Exit, Report};
use crate::views::overview::{Problem, place, section};
use crate::views::words::{count, one_line};

impl Report for HandedOffAll {
    fn text(&self) -> String {
        let overview = &self.overview;
        let saved = |saved: &SavedWork| {
            let headline = format!(
                "{} in {}, {}{}",
                saved.task,
                place(&overview.folder, &saved.folder),
                cargo(
                    saved.branch.as_deref(),
                    saved.commits,
                    saved.files,
                    saved.staged
                ),
                if saved.private { "  [private]" } else { "" }
            );
            let remarks = not_carried(&saved.withheld, saved.left_behind.as_deref());
            std::iter::once(headline)
                .chain(remarks)
                .collect::<Vec<_>>()
                .join("\n      ")
        };
        let is_saved = |task, folder| {
            self.handoffs
                .iter()
                .any(|saved| (&saved.task, &saved.folder) == (task, folder))
        };
        let others = overview
            .tasks
            .iter()
            .filter(|line| !is_saved(&line.task, &line.folder))
            .map(|line| {
                format!(
                    "{} in {}: {}",
                    line.task,
                    place(&overview.folder, &line.folder),
                    one_line(&line.objective, 70)
                )
            });
        let sections = [
            section(
                if self.dry_run { "Would save" } else { "Saved" },
                self.handoffs.iter().map(saved),
            ),
            section("Other open tasks", others),
            section("Checkouts", overview.checkout_lines()),
            section("Problems", overview.problems.iter().map(Problem::describe)),
            overview.tasks.is_empty().then(|| "No task is open.".into()),
            Some(self.outcome()),
            self.index
                .as_ref()
                .map(|index| format!("Index: {} (and index.json)", index.markdown)),
        ];
        sections
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn exit(&self) -> Exit {
        let is_whole = self.overview.problems.is_empty()
            && self.handoffs.iter().all(|saved| saved.withheld.is_empty());
        if is_whole || self.dry_run {
            Exit::Done
        } else {
            Exit::Undelivered
        }
    }
}

impl HandedOffAll {
    fn outcome(&self) -> String {
        match (self.dry_run, self.push) {
            (true, true) => {
                "Nothing was changed. Without --dry-run, the shared tasks are sent too.".into()
            }
            (true, false) => "Nothing was changed.".into(),
            (false, true) => format!("Sent {}.", count(self.sent.len(), "task")),
            (false, false) => {
                "Nothing was sent or released. Shared tasks go with the next `git push`, or now \
                 with --push."
                    .into()
            }
        }
    }
}

impl Report for Agenda {
    fn text(&self) -> String {
        self.overview.to_agenda()
    }
}

impl Report for Everywhere {
    fn text(&self) -> String {
        let listed = self.repositories.iter().map(|repository| {
            format!(
                "{}\n{}",
                one_line(&repository.folder, usize::MAX),
                repository.tasks.text().trim_end()
            )
        });
        let none = self
            .repositories
            .is_empty()
            .then(|| "No such tasks in any repository.".into());
        let problems = section("Problems", self.problems.iter().map(Problem::describe));
        listed
            .chain(none)
            .chain(problems)
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}
