//! Making a brief fit. The objective, the next action, the criteria and their evidence are never cut.

use super::brief::Brief;
use super::words::clip;
use crate::error::{Error, Result};
use crate::model::limits;
use crate::model::lists::Kind;

/// How long an entry that gives way may be, in characters: at first, and as a last resort.
const LENGTHS: [usize; 2] = [2000, SHORTEST];
const SHORTEST: usize = 200;
/// Paths named of those that made one verdict stale.
const CHANGED_PATHS: usize = 10;

impl Brief {
    /// This brief with at most `rows` entries in each list that gives way, none longer than `length`.
    /// Finished entries go first, then the oldest; of unfinished items, the last.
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
            let mut order: Vec<(usize, bool)> =
                list.iter().map(|row| row.is_finished).enumerate().collect();
            order.sort_by_key(|(place, is_finished)| {
                (
                    *is_finished,
                    if *key == Kind::Items.key() && !is_finished {
                        *place
                    } else {
                        usize::MAX - place
                    },
                )
            });
            let kept: std::collections::HashSet<usize> = order
                .into_iter()
                .take(rows)
                .map(|(place, _)| place)
                .collect();
            dropped += list.len() - kept.len();
            *list = std::mem::take(list)
                .into_iter()
                .enumerate()
                .filter(|(place, _)| kept.contains(place))
                .map(|(_, row)| row)
                .collect();
            list.iter_mut()
                .flat_map(|row| [Some(&mut row.text), row.detail.as_mut()])
                .flatten()
                .for_each(&mut shorten);
        }
        [
            &mut brief.summary,
            &mut brief.scope,
            &mut brief.owner,
            &mut brief.rollback_boundary,
        ]
        .into_iter()
        .flatten()
        .for_each(&mut shorten);
        brief
            .conflicts
            .iter_mut()
            .flat_map(|conflict| &mut conflict.values)
            .for_each(&mut shorten);
        brief
            .criteria
            .iter_mut()
            .map(|row| &mut row.verdict)
            .chain(brief.checks.iter_mut().map(|row| &mut row.verdict))
            .for_each(|verdict| verdict.changed.truncate(CHANGED_PATHS));
        brief.omitted = omitted + dropped;
        brief
    }

    /// As much of this brief as `size` finds to be at most `limit` bytes.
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
            let fitting = (0..=most)
                .collect::<Vec<_>>()
                .partition_point(|rows| size(&self.limited(*rows, length)) <= limit);
            if let Some(rows) = fitting.checked_sub(1) {
                return Ok(self.limited(rows, length));
            }
        }
        let excess = size(&self.limited(0, SHORTEST)).saturating_sub(limit);
        let checks = self.checks.iter().map(|row| row.verdict.detail.len());
        Err(Error::refused(format!("what a receiver must read is {excess} bytes over the limit of {limit}")).hint(format!(
            "trim the objective ({} bytes), the next action ({} bytes), the {} criteria ({} bytes) or the {} checks ({} bytes)",
            self.objective.len(),
            self.next_action.as_ref().map_or(0, String::len),
            self.criteria.len(),
            self.criteria.iter().map(|row| row.text.len()).sum::<usize>(),
            self.checks.len(),
            checks.sum::<usize>(),
        )))
    }

    /// What `document` makes of as much of this brief as fits in `limit` bytes, or of its shortest form if none does.
    pub fn written_within(&self, limit: usize, document: impl Fn(&Self) -> String) -> String {
        document(
            &self
                .fit(limit, |brief| document(brief).len())
                .unwrap_or_else(|_| self.limited(0, SHORTEST)),
        )
    }

    /// The handoff context: this brief within the size that its JSON may have.
    pub fn context(&self) -> Result<Self> {
        self.fit(limits::CONTEXT_BYTES, |brief| {
            serde_json::to_vec(brief).map_or(usize::MAX, |bytes| bytes.len())
        })
    }
}
