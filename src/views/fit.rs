//! Makes a brief fit a size limit.
//!
//! The objective, the next action, the criteria and their evidence are never cut. Other entries are
//! dropped or shortened, and the brief counts them so that the reader knows to ask for the rest.

use super::ViewError;
use super::brief::{Brief, Row};
use super::words::clip;
use crate::error::Result;
use crate::model::limits;
use crate::model::lists::Kind;
use std::collections::HashSet;

/// How long an entry that gives way may be, in characters: at first, and as a last resort.
const LENGTHS: [usize; 2] = [2000, SHORTEST];
const SHORTEST: usize = 200;
/// How many of the paths that made a verdict stale are named.
const CHANGED_PATHS: usize = 10;

impl Brief {
    /// This brief with at most `rows` entries in each list that gives way, and none of them longer
    /// than `length` characters.
    #[must_use]
    pub fn limited(&self, rows: usize, length: usize) -> Self {
        let mut brief = self.clone();
        let mut omitted = self.omitted;
        let mut shorten = |text: &mut String| {
            let clipped = clip(text, length);
            omitted += usize::from(clipped != *text);
            *text = clipped;
        };
        let mut dropped = brief.conflicts.len().saturating_sub(rows.max(1));
        brief.conflicts.truncate(rows.max(1));
        for (key, list) in &mut brief.lists {
            dropped += list.len().saturating_sub(rows);
            keep_most_useful(list, rows, *key == Kind::Items.key());
            for row in list {
                shorten(&mut row.text);
                if let Some(detail) = &mut row.detail {
                    shorten(detail);
                }
            }
        }
        let fields = [
            &mut brief.summary,
            &mut brief.scope,
            &mut brief.owner,
            &mut brief.rollback_boundary,
        ];
        for text in fields.into_iter().flatten() {
            shorten(text);
        }
        for conflict in &mut brief.conflicts {
            for value in &mut conflict.values {
                shorten(value);
            }
        }
        for criterion in &mut brief.criteria {
            criterion.verdict.changed.truncate(CHANGED_PATHS);
        }
        for check in &mut brief.checks {
            check.verdict.changed.truncate(CHANGED_PATHS);
        }
        brief.omitted = omitted + dropped;
        brief
    }

    /// As much of this brief as fits in `limit` bytes, as measured by `size`.
    pub fn fit(&self, limit: usize, size: impl Fn(&Self) -> usize) -> Result<Self> {
        if size(self) <= limit {
            return Ok(self.clone());
        }
        let most = self
            .lists
            .values()
            .map(Vec::len)
            .chain([self.conflicts.len()])
            .max()
            .unwrap_or(0)
            .min(limit / 8);
        for length in LENGTHS {
            // A binary search for the most rows that fit.
            let fitting = (0..=most)
                .collect::<Vec<_>>()
                .partition_point(|rows| size(&self.limited(*rows, length)) <= limit);
            if let Some(rows) = fitting.checked_sub(1) {
                return Ok(self.limited(rows, length));
            }
        }
        Err(ViewError::BriefTooLarge {
            limit,
            excess: size(&self.limited(0, SHORTEST)).saturating_sub(limit),
            objective_bytes: self.objective.len(),
            next_action_bytes: self.next_action.as_ref().map_or(0, String::len),
            criteria: self.criteria.len(),
            criteria_bytes: self.criteria.iter().map(|row| row.text.len()).sum(),
            checks: self.checks.len(),
            checks_bytes: self.checks.iter().map(|row| row.verdict.detail.len()).sum(),
        }
        .into())
    }

    /// Writes `document` with as much of this brief as fits in `limit` bytes. If nothing fits, it
    /// is written with the shortest form, and exceeds the limit.
    pub fn written_within(&self, limit: usize, document: impl Fn(&Self) -> String) -> String {
        let brief = self
            .fit(limit, |brief| document(brief).len())
            .unwrap_or_else(|_| self.limited(0, SHORTEST));
        document(&brief)
    }

    /// The handoff context: this brief within the size that its JSON may have.
    pub fn context(&self) -> Result<Self> {
        self.fit(limits::CONTEXT_BYTES, |brief| {
            serde_json::to_vec(brief).map_or(usize::MAX, |bytes| bytes.len())
        })
    }
}

/// Cuts `list` down to `count` rows, which keep their order. Finished rows are dropped first, then
/// the oldest. Unfinished items are the exception: the first of them are due next, so they stay.
fn keep_most_useful(list: &mut Vec<Row>, count: usize, is_items: bool) {
    let (finished, mut unfinished): (Vec<usize>, Vec<usize>) = (0..list.len())
        .rev()
        .partition(|place| list[*place].is_finished);
    if is_items {
        unfinished.reverse();
    }
    let kept: HashSet<usize> = unfinished.into_iter().chain(finished).take(count).collect();
    for (place, row) in std::mem::take(list).into_iter().enumerate() {
        if kept.contains(&place) {
            list.push(row);
        }
    }
}
