//! Claims and the reader's item as rows of the brief.

use super::{ClaimRow, ItemBrief, Teamwork};
use crate::views::text::Table;
use crate::views::words::{age, clip, count, one_line};

/// What the text shows of each list, in entries and in characters. Hooks have little room, and JSON
/// has it all.
const ROWS: usize = 8;
const LENGTH: usize = 300;

impl Teamwork {
    pub fn rows(&self) -> String {
        let mut table = Table::default();
        if self.is_all_taken {
            table.row(
                "Free item",
                "none: each unfinished item is claimed or blocked",
            );
        }
        if let Some(item) = &self.item {
            item.add_to(&mut table);
        }
        let mut claims: Vec<&ClaimRow> = self.claims.iter().collect();
        claims.sort_by_key(|row| !(row.mine || row.displaced_mine));
        for row in claims.iter().take(ROWS) {
            table.entry("Claims", &row.item, &row.describe(), None);
        }
        if claims.len() > ROWS {
            table.row(
                "Claims",
                format!(
                    "and {}: git continuity status --json",
                    count(claims.len() - ROWS, "other")
                ),
            );
        }
        table.finish()
    }
}

impl ClaimRow {
    fn describe(&self) -> String {
        let facts = [
            Some(if self.mine {
                format!("you, as {}", self.claim.tool)
            } else {
                self.claim.to_string()
            }),
            self.last_activity
                .map(|time| format!("active {}", age(time))),
            self.lapsed.then(|| "lapsed".into()),
            self.provisional.then(|| "provisional".into()),
            self.displaced_mine
                .then(|| "your claim lost to this one".into()),
        ];
        facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

impl ItemBrief {
    pub fn add_to(&self, table: &mut Table) {
        let heading = if self.claimed {
            "Your item"
        } else {
            "Free item"
        };
        let detail = match self {
            Self { blocked: true, .. } => Some("blocked".into()),
            Self { claimed: false, .. } => {
                Some(format!("take it: git continuity claim {}", self.handle))
            }
            _ => None,
        };
        table.entry(
            heading,
            &self.handle,
            &clip(&self.text, LENGTH),
            detail.as_deref(),
        );
        let mut line = |name: &str, text: &str, detail: Option<&str>| {
            table.entry(
                heading,
                &format!("    {name:5}"),
                &clip(text, LENGTH),
                detail,
            );
        };
        if let Some(action) = &self.next_action {
            line("next", action, None);
        }
        for criterion in self.criteria.iter().take(ROWS) {
            line(
                &criterion.handle,
                &criterion.text,
                Some(&one_line(&criterion.standing(), LENGTH / 3)),
            );
        }
        if let Some(others @ [_, ..]) = self.criteria.get(ROWS..) {
            line(
                "also",
                &others
                    .iter()
                    .map(|other| other.handle.as_str())
                    .collect::<Vec<_>>()
                    .join(", "),
                None,
            );
        }
        if !self.files.is_empty() {
            line("files", &self.files.join(", "), None);
        }
        if let Some(test) = &self.test {
            line("test", test, None);
        }
    }
}
