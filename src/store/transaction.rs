//! Writing to the store, all or nothing.
//!
//! A transaction is a [`View`] that also gathers changes, and reads as if they were made. Dropping
//! it changes nothing. [`Transaction::commit`] stores the new objects, and then has `pending.rs`
//! move the refs and replace the files.

use super::outbox::{self, Outbox};
use super::pending::{Move, Pending};
use super::{Store, StoreError, View, layout, migration, privacy, saves};
use crate::error::Result;
use crate::git::checkout::{self, Prepared};
use crate::git::objects::{Destination, Stored};
use crate::git::{GitError, Lock, ObjectId};
use crate::model::canonical;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[must_use]
pub struct Transaction<'s> {
    view: View<'s>,
    guard: Guard,
    /// The refs that it sets, each with the value that it had before.
    moved: BTreeMap<String, Option<ObjectId>>,
    written: BTreeSet<PathBuf>,
    /// Objects that the repository needs although no ref reaches them.
    loose_ends: Vec<ObjectId>,
    checkout: Option<Prepared<'s>>,
    pub(super) sweep: saves::Sweep,
}

enum Guard {
    Lock(Lock),
    /// The git directory is read-only, and this is the lock of the outbox.
    Outbox {
        _lock: std::fs::File,
    },
    Rehearsal,
}

impl<'s> Deref for Transaction<'s> {
    type Target = View<'s>;

    fn deref(&self) -> &View<'s> {
        &self.view
    }
}

impl<'s> Transaction<'s> {
    fn with(store: &'s Store, guard: Guard) -> Self {
        Self {
            view: store.view(),
            guard,
            moved: BTreeMap::new(),
            written: BTreeSet::new(),
            loose_ends: Vec::new(),
            checkout: None,
            sweep: saves::Sweep::default(),
        }
    }

    /// What others have left unfinished comes first.
    pub(super) fn begin(store: &'s Store) -> Result<Self> {
        if store.is_rehearsing() {
            return Ok(Self::with(store, Guard::Rehearsal));
        }
        let lock = store.repo.lock()?;
        Pending::recover(store)?;
        let mut transaction = Self::with(store, Guard::Lock(lock));
        if migration::is_due(&store.repo) {
            migration::run(&mut transaction)?;
        }
        outbox::take_in(&mut transaction)?;
        Ok(transaction)
    }

    pub(super) fn begin_in_outbox(store: &'s Store) -> Result<Self> {
        let transaction = Self::with(
            store,
            Guard::Outbox {
                _lock: outbox::lock(&store.repo)?,
            },
        );
        // One that cannot be read must not be replaced by an empty one.
        transaction.set_outbox(outbox::read(&store.repo)?);
        Ok(transaction)
    }

    /// Whether checkpoints go to the outbox.
    pub(super) fn is_sandboxed(&self) -> bool {
        matches!(self.guard, Guard::Outbox { .. })
    }

    pub(super) fn set_outbox(&self, outbox: Outbox) {
        self.view.known.borrow_mut().outbox = Some(Arc::new(outbox));
    }

    /// `None` deletes the ref. Which repository has it follows from whether its task is private at
    /// the commit.
    pub fn set_ref(&mut self, name: &str, to: Option<ObjectId>) -> Result<()> {
        let from = self.read_ref(name)?;
        self.moved.entry(name.into()).or_insert(from);
        self.view.known.borrow_mut().refs.insert(name.into(), to);
        Ok(())
    }

    pub fn delete_refs_under(&mut self, prefix: &str) -> Result<()> {
        for rest in self.refs_under(prefix)?.into_keys() {
            self.set_ref(&format!("{prefix}{rest}"), None)?;
        }
        Ok(())
    }

    /// Replaces a file of our own in the git directory. `None` deletes it.
    pub fn set_file(&mut self, path: &Path, text: Option<String>) -> Result<()> {
        let content: Option<Arc<[u8]>> = text.map(|text| text.into_bytes().into());
        if self.file(path)? != content {
            self.written.insert(path.into());
            self.view
                .known
                .borrow_mut()
                .files
                .insert(path.into(), content);
        }
        Ok(())
    }

    pub fn set_state(&mut self, path: &Path, state: &impl Serialize) -> Result<()> {
        self.set_file(path, Some(canonical::to_value(state).to_string()))
    }

    /// Changes the worktree too. `named` are the objects that its HEAD and index will name.
    pub fn check_out(&mut self, prepared: Prepared<'s>, named: impl Iterator<Item = ObjectId>) {
        let objects = &self.view.repo.objects;
        self.loose_ends
            .extend(named.filter(|id| objects.is_ours(*id)));
        self.checkout = Some(prepared);
    }

    /// Writes it all, gives up the lock, and returns the store as this left it.
    pub fn commit(mut self) -> Result<View<'s>> {
        self.write()?;
        Ok(self.view)
    }

    /// Writes what has been gathered so far, and keeps the lock.
    pub(super) fn write(&mut self) -> Result<()> {
        let store = self.view.store;
        let lock = match &self.guard {
            Guard::Lock(lock) => lock,
            Guard::Outbox { .. } if self.moved.is_empty() => {
                return outbox::write(self.repo, &self.outbox());
            }
            Guard::Outbox { .. } => return Err(GitError::ReadOnly.into()),
            Guard::Rehearsal => {
                store
                    .rehearsed
                    .replace(Some(self.view.known.borrow().clone()));
                return Ok(());
            }
        };
        lock.require_held()?;
        let mut pending = Pending::default();
        for (name, from) in &self.moved {
            pending.moves.extend(self.moves_for(name, *from)?);
        }
        for path in &self.written {
            pending.set_file(self.repo, path, self.file(path)?.as_deref());
        }
        if pending.is_empty() && self.checkout.is_none() {
            return Ok(());
        }
        tracing::debug!(
            refs = pending.moves.len(),
            files = self.written.len(),
            checkout = self.checkout.is_some(),
            "committing"
        );
        lock.mark_written();

        let stored = [
            self.store_objects(&pending, Destination::Repository)?,
            self.store_objects(&pending, Destination::Private)?,
        ];
        match self.checkout.take() {
            None => pending.begin(store).and_then(|()| pending.finish(store))?,
            Some(prepared) => {
                pending.follow_checkout(self.repo, &checkout::journal_path(self.repo));
                pending.begin(store)?;
                let outcome = prepared.carry_out(|| pending.finish(store));
                outcome.inspect_err(|_| pending.forget_unless_begun(store))?;
            }
        }
        drop(stored);

        // What is no longer needed goes last. If that fails, it only takes up room.
        if pending.abandons_private_objects(self.repo)
            && let Err(error) = self.repo.objects.prune_private()
        {
            tracing::debug!(?error, "could not prune the private repository");
        }
        if let Err(error) = std::mem::take(&mut self.sweep).run(&self.view) {
            tracing::debug!(?error, "could not sweep the saves");
        }
        self.moved.clear();
        self.written.clear();
        self.loose_ends.clear();
        Ok(())
    }

    /// Sets the ref in the repository that it belongs in, and takes it out of the other.
    fn moves_for(&self, name: &str, expected: Option<ObjectId>) -> Result<Vec<Move>> {
        let to = self.read_ref(name)?;
        let in_repository = self.repo.refs.read(name)?;
        let Some(task) = layout::task_of(name) else {
            return Ok(Vec::from_iter(Move::new(
                Destination::Repository,
                name,
                in_repository,
                to,
            )));
        };
        let in_private = self.store.private_refs.read(name)?;
        if in_private.or(in_repository) != expected {
            return Err(StoreError::RefMoved(name.into()).into());
        }
        let (public, private) = if privacy::is_private(self, &task) {
            (None, to)
        } else {
            (to, None)
        };
        let moves = [
            Move::new(Destination::Repository, name, in_repository, public),
            Move::new(Destination::Private, name, in_private, private),
        ];
        Ok(moves.into_iter().flatten().collect())
    }

    fn store_objects(&self, pending: &Pending, destination: Destination) -> Result<Stored> {
        let moves = pending.ref_moves(self.repo, destination);
        let mut tips: Vec<ObjectId> = moves.iter().filter_map(|step| step.to).collect();
        if destination == Destination::Repository {
            tips.extend(&self.loose_ends);
        }
        if tips.is_empty() {
            return Ok(Stored::default());
        }
        let known: Vec<ObjectId> = moves.iter().filter_map(|step| step.from).collect();
        self.repo.objects.store(destination, &tips, &known)
    }
}
