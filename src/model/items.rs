//! Which items can be worked on.

use super::Checkpoint;
use super::entries::{Blocker, Item};

impl Checkpoint {
    /// The open blockers that name an item. One that names none stops none.
    pub fn blockers_of(&self, item: &Item) -> Vec<&Blocker> {
        self.blockers.iter().filter(|blocker| !blocker.resolved && blocker.items.contains(&item.id)).collect()
    }
}
