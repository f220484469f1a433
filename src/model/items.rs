//! Which items can be worked on.
//!
//! An item is held up by its own state or by an open blocker that names it. Who has claimed it is
//! not in the checkpoint, so callers pass that in.

use super::Checkpoint;
use super::entries::{Blocker, Item, ItemState};
use super::names::EntryId;

impl Item {
    pub fn is_finished(&self) -> bool {
        matches!(self.state, ItemState::Done | ItemState::Skipped)
    }
}

impl Checkpoint {
    pub fn item(&self, id: &EntryId) -> Option<&Item> {
        self.items.iter().find(|item| item.id == *id)
    }

    /// The open blockers that name this item. A blocker that names no item is not among them.
    pub fn blockers_of(&self, item: &Item) -> Vec<&Blocker> {
        self.blockers
            .iter()
            .filter(|blocker| !blocker.resolved && blocker.items.contains(&item.id))
            .collect()
    }

    /// Whether it is neither finished nor blocked.
    pub fn is_workable(&self, item: &Item) -> bool {
        !item.is_finished() && item.state != ItemState::Blocked && self.blockers_of(item).is_empty()
    }

    /// The item to take next. Work that someone began and left comes before new work.
    pub fn next_item(&self, is_free: impl Fn(&Item) -> bool) -> Option<&Item> {
        let free = self
            .items
            .iter()
            .filter(|item| is_free(item) && self.is_workable(item));
        free.min_by_key(|item| item.state != ItemState::InProgress)
    }

    /// The blockers that still stand in the way: unresolved, and not only about items that are
    /// finished.
    pub fn standing_blockers(&self) -> impl Iterator<Item = &Blocker> {
        let is_unfinished = |id| self.item(id).is_some_and(|item| !item.is_finished());
        self.blockers.iter().filter(move |blocker| {
            !blocker.resolved
                && (blocker.items.is_empty() || blocker.items.iter().any(is_unfinished))
        })
    }
}
