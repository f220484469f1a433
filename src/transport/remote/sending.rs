//! Sending tasks, against other clones that push at the same time and remotes that refuse some
//! refs.

use super::ViaRemote;
use crate::error::Result;
use crate::git::ObjectId;
use crate::git::remote::{PushRef, Pushed};
use crate::model::TaskName;
use crate::notice::Notice;
use crate::plan::sending::{Cargo, Retries, parts_to_push_alone};
use crate::store::tasks::{self, Relation};
use crate::store::{
    Store, Transaction, claims, contact, events, layout, privacy, saves, snapshot, tracking,
};
use crate::transport::{Delivery, TransportError, ancestry};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// One ref to push.
#[derive(Clone)]
struct Outgoing {
    cargo: Cargo,
    /// Absent for the sync events, which all tasks share.
    task: Option<TaskName>,
    push: PushRef,
}

struct Sending<'s> {
    via: &'s ViaRemote,
    store: &'s Store,
    tasks: &'s [TaskName],
    delivery: Delivery,
    /// Refs that are not tried again.
    given_up: BTreeSet<String>,
    accepted: Vec<Outgoing>,
    /// Whether a task has ever been seen on the remote.
    has_seen_tasks: bool,
}

pub fn send(via: &ViaRemote, store: &Store, tasks: &[TaskName]) -> Delivery {
    let mut sending = Sending {
        via,
        store,
        tasks,
        delivery: Delivery::default(),
        given_up: BTreeSet::new(),
        accepted: Vec::new(),
        has_seen_tasks: false,
    };
    if contact::read(&store.repo).refuses_notes {
        sending.given_up.insert(layout::NOTES.into());
    }
    if let Err(error) = sending
        .until_settled()
        .and_then(|()| sending.confirm_first_delivery())
    {
        sending.delivery.problem = Some(error);
    }
    sending.delivery
}

impl Sending<'_> {
    fn until_settled(&mut self) -> Result<()> {
        let mut retries = Retries::default();
        loop {
            let mut outgoing = self.gather()?;
            outgoing.retain(|item| {
                !self.given_up.contains(&item.push.name) && self.upload_lfs_content(item)
            });
            let mut results = self.push(&outgoing)?;
            let mut behind = Vec::new();
            for item in outgoing {
                let result = results
                    .remove(&item.push.name)
                    .unwrap_or(Pushed::NonFastForward(String::new()));
                tracing::debug!(name = item.push.name, ?result, "pushed");
                match result {
                    Pushed::Accepted => self.accept(item),
                    Pushed::Refused(reason) => self.refuse(&item, reason),
                    Pushed::NonFastForward(reason) => behind.push((item, reason)),
                }
            }
            if behind.is_empty() {
                return Ok(());
            }

            let seen = || {
                let view = self.store.view();
                behind
                    .iter()
                    .map(|(item, _)| tracking::read(&view, &item.push.name))
                    .collect::<Result<Vec<_>>>()
            };
            let before = seen()?;
            std::thread::sleep(Duration::from_millis(fastrand::u64(
                ..=retries.longest_pause(),
            )));
            let fetched = self.via.fetch(self.store, &[], false);
            if fetched.is_ok() && retries.go_on(seen()? != before) {
                continue;
            }
            for (item, reason) in behind {
                let kept_rejecting = || {
                    TransportError::KeptRejecting {
                        remote: self.via.name().into(),
                        reason,
                    }
                    .into()
                };
                let problem = fetched.clone().err().unwrap_or_else(kept_rejecting);
                match item.cargo {
                    Cargo::Checkpoint | Cargo::Snapshot => self.delivery.problem = Some(problem),
                    Cargo::Claims => self.delivery.claims_problem = Some(problem),
                    Cargo::Events => self.store.notice(Notice::EventsUnsent),
                }
            }
            return Ok(());
        }
    }

    /// Merges what was fetched, and lists the refs that the remote then lacks.
    fn gather(&mut self) -> Result<Vec<Outgoing>> {
        let mut transaction = self.store.transaction()?;
        let mut outgoing = Vec::new();
        for name in self.tasks {
            outgoing.extend(self.gather_task(&mut transaction, name)?);
        }
        events::integrate(&mut transaction)?;
        let view = transaction.commit()?;
        let notes = view.read_ref(layout::NOTES)?;
        if notes.is_some() && notes != tracking::read(&view, layout::NOTES)? {
            outgoing.push(Outgoing {
                cargo: Cargo::Events,
                task: None,
                push: PushRef::new(layout::NOTES.into(), notes),
            });
        }
        if !self.has_seen_tasks
            && self
                .accepted
                .iter()
                .all(|item| item.cargo != Cargo::Checkpoint)
        {
            self.has_seen_tasks = !tracking::under(&view, layout::TASKS)?.is_empty();
        }
        Ok(outgoing)
    }

    fn gather_task(
        &mut self,
        transaction: &mut Transaction<'_>,
        name: &TaskName,
    ) -> Result<Vec<Outgoing>> {
        let mut outgoing = Vec::new();
        let mut integrated = tasks::integrate(transaction, &self.delivery.name_of(name))?;
        // Only now do we learn that those snapshots went to a purged task, or to someone else's.
        if matches!(
            integrated.relation,
            Relation::PurgedThere | Relation::Unrelated
        ) {
            self.delivery.sent.remove(name);
            let strays = self.accepted.extract_if(.., |item| {
                item.cargo == Cargo::Snapshot && item.task.as_ref() == Some(name)
            });
            outgoing.extend(strays.map(|item| Outgoing {
                push: PushRef::new(item.push.name, None),
                ..item
            }));
        }
        if let Some(renamed) = integrated.renamed {
            integrated = tasks::integrate(transaction, &renamed)?;
            self.delivery.renamed.insert(name.clone(), renamed);
        }
        let Some(task) = integrated
            .task
            .filter(|task| !privacy::is_private(transaction, &task.name))
        else {
            return Ok(outgoing);
        };
        let name = &task.name;
        self.has_seen_tasks |= task.refs.fetched.is_some() && self.accepted.is_empty();
        let obstacle = match integrated.relation {
            Relation::PurgedThere => Some(TransportError::PurgedThere(name.clone())),
            Relation::PurgedHere => Some(TransportError::PurgedHere(name.clone())),
            Relation::Unreadable => Some(TransportError::UnreadableThere(name.clone())),
            _ => None,
        };
        if let Some(obstacle) = obstacle {
            self.delivery.problem = Some(obstacle.into());
            return Ok(outgoing);
        }

        let mut add = |cargo, ref_name, to| {
            outgoing.push(Outgoing {
                cargo,
                task: Some(name.clone()),
                push: PushRef::new(ref_name, to),
            })
        };
        for id in snapshot::unsent(transaction, &task)? {
            add(Cargo::Snapshot, layout::snapshot(name, id), Some(id));
        }
        if task.is_ahead() {
            add(Cargo::Checkpoint, layout::task(name), task.refs.local);
        }
        if transaction.read_ref(&layout::claims(name))?.is_some() {
            // Claims that cannot be read do not cost anyone their handoff.
            match claims::read(transaction, &task)
                .and_then(|claims| claims::save(transaction, &task, &claims))
            {
                Ok(Some(commit)) => add(Cargo::Claims, layout::claims(name), Some(commit)),
                Ok(None) => {}
                Err(error) => self.delivery.claims_problem = Some(error),
            }
        }
        Ok(outgoing)
    }

    /// A push without hooks does not upload LFS content. Returns false if that fails: the snapshot
    /// then stays back, since it could not be restored.
    fn upload_lfs_content(&mut self, item: &Outgoing) -> bool {
        let (Cargo::Snapshot, Some(snapshot)) = (item.cargo, item.push.to) else {
            return true;
        };
        let uploaded = self
            .lfs_objects_of(snapshot)
            .and_then(|ids| self.via.remote.push_lfs(&ids));
        uploaded
            .map_err(|error| self.delivery.problem = Some(error))
            .is_ok()
    }

    fn lfs_objects_of(&self, snapshot: ObjectId) -> Result<Vec<String>> {
        let repo = &self.store.repo;
        saves::reinstate_lfs_content(&self.store.view(), snapshot)?;
        if !repo.lfs().is_used() {
            return Ok(Vec::new());
        }
        let commits = ancestry::unpushed(repo, Some(self.via.name()), &[snapshot])?;
        Ok(Vec::from_iter(repo.lfs().objects_added_by(&commits)?))
    }

    /// Pushes them together, and apart if the remote declines the whole.
    fn push(&self, outgoing: &[Outgoing]) -> Result<BTreeMap<String, Pushed>> {
        let refs_of = |cargo: Option<Cargo>| -> Vec<PushRef> {
            outgoing
                .iter()
                .filter(|item| cargo.is_none_or(|cargo| cargo == item.cargo))
                .map(|item| item.push.clone())
                .collect()
        };
        let mut results = self.via.push(self.store, &refs_of(None))?;
        let is_refused =
            |item: &&Outgoing| matches!(results.get(&item.push.name), Some(Pushed::Refused(_)));
        let refused = outgoing
            .iter()
            .filter(is_refused)
            .map(|item| item.cargo)
            .collect();
        let was_any_accepted = results.values().any(|result| *result == Pushed::Accepted);
        for cargo in parts_to_push_alone(&refused, was_any_accepted) {
            let alone = self.via.push(self.store, &refs_of(Some(cargo)))?;
            // The rest is of no use without the checkpoint.
            let is_hopeless = cargo == Cargo::Checkpoint
                && alone
                    .values()
                    .all(|result| matches!(result, Pushed::Refused(_)));
            results.extend(alone);
            if is_hopeless {
                break;
            }
        }
        Ok(results)
    }

    fn accept(&mut self, item: Outgoing) {
        if item.push.to.is_none() {
            return;
        }
        if matches!(item.cargo, Cargo::Checkpoint | Cargo::Snapshot) {
            self.delivery.sent.extend(item.task.clone());
        }
        self.accepted.push(item);
    }

    fn refuse(&mut self, item: &Outgoing, reason: String) {
        self.given_up.insert(item.push.name.clone());
        let remote = self.via.name().to_owned();
        match item.cargo {
            Cargo::Checkpoint => {
                self.delivery.refused = true;
                self.delivery.problem = Some(TransportError::RefsRefused { remote, reason }.into());
            }
            Cargo::Claims => {
                self.delivery.claims_problem =
                    Some(TransportError::ClaimsRefused { remote, reason }.into())
            }
            // Where the checkpoint is refused, that says it all.
            Cargo::Snapshot | Cargo::Events if self.delivery.refused => {}
            Cargo::Snapshot => {
                self.delivery.problem =
                    Some(TransportError::SnapshotRefused { remote, reason }.into())
            }
            Cargo::Events => {
                contact::note(&self.store.repo, |contact| contact.refuses_notes = true);
                self.store.notice(Notice::EventsRefused { remote });
            }
        }
    }

    /// A server can accept refs that it lets nobody fetch. So the first time that any task goes to
    /// a remote, we look whether it is to be seen there.
    fn confirm_first_delivery(&mut self) -> Result<()> {
        let Some(first) = self
            .accepted
            .iter()
            .find(|item| item.cargo == Cargo::Checkpoint)
        else {
            return Ok(());
        };
        if self.has_seen_tasks
            || self
                .via
                .remote
                .list()
                .map_or(true, |listed| listed.contains_key(&first.push.name))
        {
            return Ok(());
        }
        let mut transaction = self.store.transaction()?;
        tracking::note_gone(
            &mut transaction,
            &self
                .accepted
                .iter()
                .map(|item| item.push.name.clone())
                .collect(),
        )?;
        transaction.commit()?;
        self.delivery.sent.clear();
        self.delivery.refused = true;
        Err(TransportError::RefsHidden {
            remote: self.via.name().into(),
        }
        .into())
    }
}
