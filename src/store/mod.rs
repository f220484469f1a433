//! Where tasks, snapshots and sync events are kept, and how they travel.

pub mod claims;
pub mod connection;
pub mod events;
pub mod git_hooks;
pub mod layout;
pub mod lineage;
pub mod local;
pub mod observe;
mod outbox;
pub mod package;
pub mod registry;
mod remembered;
pub mod restore;
pub mod snapshot;
pub mod tasks;
pub mod transport;
mod waiting;

use crate::error::Result;
use crate::git::{Lock, ObjectId, Repo};
use crate::model::{Checkpoint, TaskName};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

/// One clone's records, seen from one of its worktrees.
pub struct Store {
    pub repo: Repo,
    /// Derives `handoff.md`. Passed in, since views sit above the store.
    render: fn(&Checkpoint) -> String,
    notices: RefCell<Vec<String>>,
    has_taken_outbox: Cell<bool>,
    /// The checkpoint that a writer last read or made, with its tree and its id. Each of its steps reads the task anew.
    at_hand: RefCell<Option<(ObjectId, Checkpoint, String)>>,
    /// Where local task refs would be with the packages that `pickup --no-apply` found.
    previewed: RefCell<BTreeMap<TaskName, ObjectId>>,
}

impl Store {
    pub fn new(repo: Repo, render: fn(&Checkpoint) -> String) -> Self {
        Self {
            repo,
            render,
            notices: RefCell::default(),
            has_taken_outbox: Cell::new(false),
            at_hand: RefCell::default(),
            previewed: RefCell::default(),
        }
    }

    /// The right to write. What a sandboxed command left in the outbox is taken in first.
    pub fn lock(&self) -> Result<Lock> {
        let lock = self.repo.lock()?;
        if !self.has_taken_outbox.replace(true) {
            self.take_in_outbox()?;
        }
        Ok(lock)
    }

    /// Something that the user should be told, beside the result.
    pub fn notice(&self, text: impl Into<String>) {
        let text = text.into();
        let mut notices = self.notices.borrow_mut();
        if !notices.contains(&text) {
            notices.push(text);
        }
    }

    pub fn take_notices(&self) -> Vec<String> {
        self.notices.take()
    }
}

/// The time, in seconds since 1970.
pub fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}
