//! Tasks by way of a remote's refs. This is the transport of every day.

mod sending;
mod wiping;

use super::{Arrived, Delivery, Local, Received, Transport, TransportError};
use crate::error::{Error, Result};
use crate::git::remote::{PushRef, Pushed, Remote, tells_of_race};
use crate::git::{GitError, Repo};
use crate::model::TaskName;
use crate::store::tracking::{self, DIRECT};
use crate::store::{Store, connection, contact, layout, now, tasks};
use std::collections::{BTreeMap, BTreeSet};

/// Fetches that are tried again because another of ours in this clone was at the same refs.
const FETCH_RETRIES: usize = 8;

pub struct ViaRemote {
    pub remote: Remote,
    pub reach: Reach,
}

/// What receiving takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Our refs. Reads see them at once, so no task is changed.
    OurRefs,
    /// The remote's branches too, which say where a sender's has got to and may hold packages.
    WithBranches,
    /// Our refs, merged into the local ones. What the remote has lost counts as unsent again.
    Everything,
}

impl ViaRemote {
    pub fn new(repo: &Repo, name: &str) -> Result<Self> {
        Ok(Self {
            remote: repo.remote(name)?,
            reach: Reach::OurRefs,
        })
    }

    /// The remote that the clone is connected to, or would be.
    pub fn chosen(repo: &Repo) -> Result<Self> {
        Self::new(
            repo,
            &connection::choose_remote(repo, None)?.ok_or(TransportError::NoRemote)?,
        )
    }

    #[must_use]
    pub fn reaching(self, reach: Reach) -> Self {
        Self { reach, ..self }
    }

    pub fn name(&self) -> &str {
        self.remote.name()
    }

    /// Fetches our refs, and `also` these refspecs in the same connection.
    fn fetch(&self, store: &Store, also: &[String], prune: bool) -> Result<()> {
        let refspecs = [&tracking::refspecs(DIRECT), also].concat();
        let before = tracking::plain_values(&store.view())?;
        let mut outcome = self.remote.fetch(&refspecs, prune);
        for _ in 0..FETCH_RETRIES {
            if !outcome
                .as_ref()
                .is_err_and(|error| said_by_git(error).is_some_and(tells_of_race))
            {
                break;
            }
            store.repo.refs.remove_abandoned_locks(tracking::PLAIN);
            outcome = self.remote.fetch(&refspecs, prune);
        }
        outcome?;

        let mut transaction = store.transaction()?;
        tracking::note_seen(&mut transaction, &before, |_| true)?;
        if prune {
            let mut gone = BTreeSet::new();
            for name in before.into_keys() {
                if transaction
                    .read_ref(&tracking::name_in(DIRECT, &name))?
                    .is_none()
                {
                    gone.insert(name);
                }
            }
            tracking::note_gone(&mut transaction, &gone)?;
        }
        transaction.commit()?;
        contact::note(&store.repo, |contact| contact.fetched = Some(now()));
        keep_transfers_quick(&store.repo);
        Ok(())
    }

    fn fetch_with_branches(&self, store: &Store) -> Result<()> {
        let is_for_branches = |refspec: &String| {
            refspec.trim_start_matches('+').starts_with("refs/heads/")
                && refspec.contains('*')
                && refspec.contains(":refs/remotes/")
        };
        let mut branches = store
            .repo
            .config
            .all(&format!("remote.{}.fetch", self.name()));
        branches.retain(is_for_branches);
        match self.fetch(store, &branches, false) {
            // A branch that cannot be fetched, because of a clash of names, is no reason to go
            // without the work.
            Err(error)
                if said_by_git(&error).is_some_and(|said| said.contains("refs/remotes/")) =>
            {
                self.fetch(store, &[], false)
            }
            fetched => fetched,
        }
    }

    /// Pushes, and records what the remote accepted as its state.
    fn push(&self, store: &Store, refs: &[PushRef]) -> Result<BTreeMap<String, Pushed>> {
        keep_transfers_quick(&store.repo);
        let mut results = BTreeMap::new();
        for some in refs.chunks(crate::platform::REFS_PER_COMMAND) {
            let before =
                tracking::plain_values_of(&store.view(), some.iter().map(|push| &push.name))?;
            results.extend(self.remote.push(some, &tracking::refspecs(DIRECT))?);
            let is_accepted = |name: &str| results.get(name) == Some(&Pushed::Accepted);
            let deleted = some
                .iter()
                .filter(|push| push.to.is_none() && is_accepted(&push.name));
            let mut transaction = store.transaction()?;
            tracking::note_seen(&mut transaction, &before, is_accepted)?;
            tracking::note_gone(
                &mut transaction,
                &deleted.map(|push| push.name.clone()).collect(),
            )?;
            transaction.commit()?;

            let mut transaction = store.transaction()?;
            let accepted = some
                .iter()
                .map(|push| &push.name)
                .filter(|name| is_accepted(name));
            tracking::fill_in(&mut transaction, accepted)?;
            // It fails if the user's fetch has just created one of them, which is as good.
            let _ = transaction.commit();
        }
        Ok(results)
    }
}

impl Transport for ViaRemote {
    /// It takes one connection, unless another clone got there first. A failure is in the result,
    /// and is kept for `status`.
    fn send(&self, local: &dyn Local, tasks: &[TaskName]) -> Result<Delivery> {
        let store = local.store();
        let delivery = sending::send(self, store, tasks);
        contact::note(&store.repo, |contact| {
            contact.problem = delivery.problem.as_ref().map(ToString::to_string)
        });
        Ok(delivery)
    }

    fn receive(&self, local: &dyn Local) -> Result<Vec<Received>> {
        let store = local.store();
        let integrate = || -> Result<Vec<TaskName>> {
            let mut transaction = store.transaction()?;
            let changed = tasks::integrate_all(&mut transaction)?;
            transaction.commit()?;
            Ok(changed)
        };
        let mut changed = BTreeSet::new();
        match self.reach {
            Reach::OurRefs => self.fetch(store, &[], false)?,
            Reach::WithBranches => self.fetch_with_branches(store)?,
            Reach::Everything => {
                // What was only fetched becomes ours first, since pruning drops what the remote has
                // lost.
                changed.extend(integrate()?);
                self.fetch(store, &[], true)?;
                changed.extend(integrate()?);
            }
        }
        let received = |task| Received {
            source: self.name().into(),
            outcome: Ok(Arrived {
                task,
                changed: true,
                is_purged: false,
            }),
        };
        Ok(changed.into_iter().map(received).collect())
    }
}

fn said_by_git(error: &Error) -> Option<&str> {
    match error.cause()? {
        GitError::Transfer { said, .. } => Some(said),
        _ => None,
    }
}

/// Only a speed-up, so a failure is none of the transfer.
fn keep_transfers_quick(repo: &Repo) {
    if !repo.is_unattended() && repo.config.flag_or("gc.packRefs", true) {
        let _ = repo.refs.pack_if_many(&[layout::OURS, tracking::PLAIN]);
    }
}
