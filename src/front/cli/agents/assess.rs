//! `git continuity assess`: its arguments and its text.

use super::threshold::add_signals;
use crate::commands::assess::Assessment;
use crate::commands::assess::assess;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::views::text::Table;
use crate::views::words::count;

pub fn run(context: &Context) -> Result<Exit> {
    context.report(&assess(context.workspace()?)?)
}

impl Report for Assessment {
    fn text(&self) -> String {
        let mut table = Table::default();
        add_signals(&mut table, &self.signals);
        if let Some(percent) = self.percent_left {
            let minutes = self
                .minutes_left
                .map(|minutes| format!(", about {minutes:.0} min"))
                .unwrap_or_default();
            table.row("Left", format!("{percent:.0}%{minutes}"));
        }
        if let Some(pace) = self.pace {
            table.row(
                "Pace",
                format!(
                    "{:.0} min an item, over {}",
                    pace.minutes_per_item,
                    count(pace.items_done, "finished item")
                ),
            );
        }
        let needed = self
            .minutes_needed
            .map(|minutes| format!(", about {minutes:.0} min"))
            .unwrap_or_default();
        table.row(
            "Open",
            format!("{}{needed}", count(self.open_items, "item")),
        );
        let verdict = match self.fits {
            Some(true) => "the open items fit",
            Some(false) => "the open items do not fit: finish one, then `git continuity handoff`",
            None if self.task.is_none() => "cannot tell: there is no current task",
            None if self.pace.is_none() => {
                "cannot tell: no item of this task has been finished yet, so it has no pace"
            }
            None if self.signals.is_empty() => "cannot tell: no usage has been reported",
            None => "cannot tell: how fast the window fills is not known yet",
        };
        table.row("Verdict", verdict);
        table.finish()
    }
}
