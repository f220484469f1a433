//! Writes the brief as plain text.
//!
//! Headings are at the left edge, and stored text is only ever to the right of them. That way, no
//! stored text can pass for a heading.

use super::brief::{Brief, LISTS, standing};
use super::words::count;
use crate::model::canonical;
use crate::model::checkpoint::{Mode, Status};
use crate::model::screen::neutralise;

const HEADING_WIDTH: usize = 11;
/// What one screen shows of each list, in entries and in characters.
const SCREEN_ROWS: usize = 12;
const SCREEN_LENGTH: usize = 1000;

/// Rows under headings. A heading is shown once for a run of rows, and every line of a value is
/// indented.
#[derive(Default)]
pub struct Table {
    text: String,
    heading: String,
}

impl Table {
    pub fn row(&mut self, heading: &str, value: impl AsRef<str>) {
        let mut shown = if heading == self.heading { "" } else { heading };
        for line in neutralise(value.as_ref()).split('\n') {
            self.text
                .push_str(format!("{shown:HEADING_WIDTH$}{line}").trim_end());
            self.text.push('\n');
            shown = "";
        }
        heading.clone_into(&mut self.heading);
    }

    /// An entry's row. Its further lines are indented past the handle, so that they cannot pass for
    /// other entries.
    pub fn entry(&mut self, heading: &str, handle: &str, text: &str, detail: Option<&str>) {
        let detail = detail
            .map(|detail| format!("   {detail}"))
            .unwrap_or_default();
        self.row(
            heading,
            format!("{handle}  {text}{detail}").replace('\n', "\n    | "),
        );
    }

    pub fn finish(self) -> String {
        self.text
    }
}

impl Brief {
    /// As much as fits on one screen.
    pub fn for_screen(&self) -> Self {
        self.limited(SCREEN_ROWS, SCREEN_LENGTH)
    }

    pub fn to_text(&self) -> String {
        let mut table = Table::default();
        table.row("Objective", &self.objective);
        if self.status != Status::Open {
            table.row("Status", canonical::variant_name(&self.status));
        }
        if let Some(action) = &self.next_action {
            table.row("Next", action);
        }
        if self.mode == Mode::Autonomous {
            table.row(
                "Mode",
                "autonomous: go on until the criteria are met or a real blocker is recorded, \
                 and write down your assumptions",
            );
        }
        for (heading, value) in [
            ("Summary", &self.summary),
            ("Scope", &self.scope),
            ("Owner", &self.owner),
            ("Rollback", &self.rollback_boundary),
        ] {
            if let Some(value) = value {
                table.row(heading, value);
            }
        }
        for conflict in &self.conflicts {
            let values: Vec<String> = conflict
                .values
                .iter()
                .map(|value| format!("{value:?}"))
                .collect();
            table.row(
                "Conflicts",
                format!(
                    "{}: {}   settle: git continuity capture {}",
                    conflict.field,
                    values.join(" or "),
                    conflict.settle
                ),
            );
        }
        for criterion in &self.criteria {
            table.entry(
                "Criteria",
                &criterion.handle,
                &criterion.text,
                Some(&criterion.standing()),
            );
        }
        for check in self.checks.iter().filter(|check| !check.is_repeat) {
            let standing = standing(&check.verdict);
            match &check.text {
                Some(text) => table.entry("Checks", &check.handle, text, Some(&standing)),
                None => table.entry("Checks", &check.handle, &standing, None),
            }
        }
        for (kind, heading) in LISTS {
            for row in self.rows(kind) {
                table.entry(heading, &row.handle, &row.text, row.detail.as_deref());
            }
        }
        if self.omitted > 0 {
            table.row(
                "More",
                format!(
                    "{} left out or shortened: git continuity show",
                    count(self.omitted, "entry")
                ),
            );
        }
        table.finish()
    }
}
