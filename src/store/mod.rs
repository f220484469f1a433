//! Where a clone keeps tasks, snapshots, sync events and its own local state.
//!
//! A command reads through one [`View`], and writes through one [`Transaction`]. Those two know
//! only refs and files. Each other module here knows one kind of record, as functions that take a
//! view to read it and a transaction to write it.

pub mod claims;
pub mod connection;
pub mod contact;
mod error;
pub mod events;
pub mod git_hooks;
pub mod handoffs;
pub mod layout;
pub mod lineage;
pub mod local;
mod migration;
pub mod observe;
pub mod outbox;
mod pending;
pub mod privacy;
pub mod registry;
pub mod remembered;
pub mod saves;
pub mod snapshot;
pub mod tasks;
pub mod tracking;
mod transaction;
mod view;

pub use error::StoreError;
pub use transaction::Transaction;
pub use view::View;

use crate::error::{Error, Result};
use crate::git::checkout::{self, Recovered, Writer};
use crate::git::refs::Refs;
use crate::git::{GitError, Repo};
use crate::model::Checkpoint;
use crate::notice::Notice;
use std::cell::RefCell;

/// One clone's records, seen from one of its worktrees.
pub struct Store {
    pub repo: Repo,
    private_refs: Refs,
    /// Derives `handoff.md`. It is passed in, since `views/` sits above the store.
    render: fn(&Checkpoint) -> String,
    notices: RefCell<Vec<Notice>>,
    /// What has been committed since [`Self::rehearse`], if that was called.
    rehearsed: RefCell<Option<view::Known>>,
}

impl Store {
    pub fn new(repo: Repo, render: fn(&Checkpoint) -> String) -> Self {
        Self {
            private_refs: repo.private_refs(),
            repo,
            render,
            notices: RefCell::default(),
            rehearsed: RefCell::default(),
        }
    }

    /// Starts reading. This takes no lock.
    pub fn view(&self) -> View<'_> {
        View::new(self)
    }

    /// Starts writing. It waits for the clone's lock, and what it reads is from after that.
    pub fn transaction(&self) -> Result<Transaction<'_>> {
        Transaction::begin(self)
    }

    /// Like [`Self::transaction`], but where a sandbox makes the git directory read-only,
    /// checkpoints and the choice of task go to the outbox.
    pub fn transaction_or_outbox(&self) -> Result<Transaction<'_>> {
        match self.transaction() {
            Err(error) if is_read_only(&error) => Transaction::begin_in_outbox(self),
            begun => begun,
        }
    }

    /// From now on transactions write nothing, and only this process sees them. It is for commands
    /// that show what would happen.
    pub fn rehearse(&self) {
        self.rehearsed.borrow_mut().get_or_insert_default();
    }

    pub fn is_rehearsing(&self) -> bool {
        self.rehearsed.borrow().is_some()
    }

    /// Finishes what a killed command or an earlier version left. Usually that costs three stats.
    pub fn recover(&self) {
        if pending::exists(&self.repo) || migration::is_due(&self.repo) {
            match self.transaction() {
                Err(error) if !is_read_only(&error) => self.notice(Notice::WriteUnfinished(error)),
                _ => {}
            }
        }
        // A hook must not change the user's files.
        if self.repo.is_unattended() || !checkout::journal_path(&self.repo).exists() {
            return;
        }
        match Writer::lock(&self.repo).and_then(|writer| writer.recover()) {
            Ok(Some(Recovered::Finished)) => self.notice(Notice::PickupFinished),
            Ok(Some(Recovered::Undone)) => self.notice(Notice::PickupUndone),
            Ok(None) => {}
            Err(error) => self.notice(Notice::PickupUnfinished(error)),
        }
    }

    /// Something that the user should be told, beside the result.
    pub fn notice(&self, notice: Notice) {
        self.notices.borrow_mut().push(notice);
    }

    pub fn take_notices(&self) -> Vec<Notice> {
        self.notices.take()
    }
}

fn is_read_only(error: &Error) -> bool {
    matches!(error.cause(), Some(GitError::ReadOnly))
}

/// The time, in seconds since 1970.
pub fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}
