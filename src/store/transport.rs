//! Sending to and fetching from the one remote.

use super::tasks::{Relation, Task};
use super::{Store, layout, now};
use crate::error::{Error, Result};
use crate::files::{self, Durability};
use crate::git::ObjectId;
use crate::git::network::{Patience, PushRef, Pushed};
use crate::git::refs::RefMove;
use crate::model::{TaskName, canonical};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// Rounds of fetch, merge and push against other clones that push at the same time.
pub(super) const ROUNDS: u32 = 40;
/// Rounds in a row in which the remote says that it moved on, and a fetch shows nothing new.
pub(super) const IDLE_ROUNDS: u32 = 4;
/// Refs in one push, which keeps the command line within every system's limit.
const REFS_PER_PUSH: usize = if cfg!(windows) { 100 } else { 2000 };

/// What became of a send.
#[derive(Debug, Default, Serialize)]
pub struct Delivery {
    /// Tasks of which something went.
    pub sent: BTreeSet<TaskName>,
    /// Why a checkpoint or snapshot is still only here.
    pub problem: Option<Error>,
    /// The remote does not take our refs at all.
    pub refused: bool,
    /// Local tasks that had to take another name.
    pub renamed: BTreeMap<TaskName, TaskName>,
}

/// The last dealings with the remote, for `status`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Contact {
    /// When a command of ours last fetched, in seconds since 1970.
    pub fetched: Option<i64>,
    /// Why the last send failed.
    pub problem: Option<String>,
}

struct Outgoing {
    /// Absent for the notes.
    task: Option<TaskName>,
    push: PushRef,
}

impl Store {
    pub fn contact(&self) -> Contact {
        let mut contact: Contact = files::read_state(&self.repo.clone_state_dir().join("contact.json"));
        contact.fetched = contact.fetched.max(self.repo.last_plain_fetch());
        contact
    }

    /// Only for the record, so a failure to write it is not one of the transfer.
    pub fn note_contact(&self, change: impl FnOnce(&mut Contact)) {
        let path = self.repo.clone_state_dir().join("contact.json");
        let mut contact = files::read_state(&path);
        change(&mut contact);
        let _ = files::write_state(&path, &contact, Durability::Cached);
    }

    /// Fetches our refs, and `also` these refspecs in the same connection.
    pub fn fetch(&self, remote: &str, also: &[String], prune: bool, patience: Patience) -> Result<()> {
        let refspecs = [&layout::refspecs(), also].concat();
        let mut outcome = self.repo.fetch(remote, &refspecs, prune, patience);
        // Another fetch in this clone is at the same refs, or a killed one left its locks.
        for _ in 0..3 {
            if outcome
                .as_ref()
                .is_err_and(|error| error.message.contains("lock") || error.message.contains("incorrect old value"))
            {
                self.repo.remove_abandoned_locks(layout::FETCHED);
                outcome = self.repo.fetch(remote, &refspecs, prune, patience);
            }
        }
        outcome.inspect(|()| self.note_contact(|contact| contact.fetched = Some(now())))
    }

    /// Takes everything fetched into the local refs, so that it stays even if the remote loses it.
    /// Returns the tasks that changed.
    pub fn integrate_all(&self) -> Result<Vec<TaskName>> {
        let _lock = self.lock()?;
        let mut changed = Vec::new();
        for (name, _) in
            self.task_refs()?.into_iter().filter(|(_, refs)| refs.fetched.is_some() && refs.fetched != refs.local)
        {
            match self.integrate(&name) {
                Ok(integrated)
                    if matches!(
                        integrated.relation,
                        Relation::Current | Relation::PurgedHere | Relation::Unreadable
                    ) => {}
                Ok(integrated) => {
                    integrated.task.iter().try_for_each(|task| self.adopt_snapshots(task))?;
                    changed.push(name);
                }
                Err(error) => self.notice(format!("Skipped {error}")),
            }
        }
        self.add_notes(BTreeMap::new())?;
        Ok(changed)
    }

    /// Gives the fetched snapshots that a task still needs refs of their own.
    pub fn adopt_snapshots(&self, task: &Task) -> Result<()> {
        for id in self.live_snapshots(task) {
            if self.repo.read_ref(&layout::fetched(&layout::snapshot(&task.name, id)))? == Some(id) {
                self.publish_snapshot(&task.name, id)?;
            }
        }
        Ok(())
    }

    /// The snapshots that someone may still want to pick up.
    fn live_snapshots(&self, task: &Task) -> Vec<ObjectId> {
        let handoffs = task
            .checkpoint
            .latest_handoffs()
            .into_iter()
            .filter(|handoff| task.checkpoint.is_open() && !handoff.local && !handoff.expired);
        handoffs.filter_map(|handoff| self.repo.object_id(handoff.snapshot.as_ref()?)).collect()
    }

    /// The snapshots of a task that may travel and that the remote, as last seen, lacks.
    pub fn unsent_snapshots(&self, task: &Task) -> Result<Vec<ObjectId>> {
        let mut unsent = Vec::new();
        for id in self.live_snapshots(task) {
            let name = layout::snapshot(&task.name, id);
            if self.repo.read_ref(&name)? == Some(id) && self.repo.read_ref(&layout::fetched(&name))?.is_none() {
                unsent.push(id);
            }
        }
        Ok(unsent)
    }

    /// The shared tasks with a checkpoint or snapshot that the remote, as last seen, lacks.
    pub fn unsent_tasks(&self) -> Result<Vec<TaskName>> {
        let fetched = self.repo.refs_under(&layout::fetched(layout::SNAPSHOTS))?;
        let snapshots = self.repo.refs_under(layout::SNAPSHOTS)?.into_keys().filter(|name| !fetched.contains_key(name));
        let mut names: BTreeSet<TaskName> = snapshots.filter_map(|name| name.split_once('/')?.0.parse().ok()).collect();
        names.extend(
            self.task_refs()?
                .into_iter()
                .filter(|(_, refs)| refs.local.is_some() && refs.local != refs.fetched)
                .map(|(name, _)| name),
        );
        let is_unsent =
            |task: Task| task.is_ahead() || self.unsent_snapshots(&task).is_ok_and(|unsent| !unsent.is_empty());
        Ok(names
            .into_iter()
            .filter(|name| !self.is_private(name) && self.read_stored(name).ok().flatten().is_some_and(is_unsent))
            .collect())
    }

    /// Sends what the remote lacks of these tasks, with the sync events. It takes one connection, unless another
    /// clone got there first. A failure is kept for `status`, and everything stays saved here.
    pub fn send(&self, remote: &str, tasks: &[TaskName], patience: Patience) -> Delivery {
        self.send_with(remote, tasks, &[], patience)
    }

    /// Like [`Self::send`], with other refs in the first push. Their fetched refs show whether they were accepted.
    pub fn send_with(&self, remote: &str, tasks: &[TaskName], riders: &[PushRef], patience: Patience) -> Delivery {
        let mut delivery = Delivery::default();
        if let Err(error) = self.send_until_settled(remote, tasks, riders, patience, &mut delivery) {
            delivery.problem = Some(error);
        }
        self.note_contact(|contact| contact.problem = delivery.problem.as_ref().map(ToString::to_string));
        delivery
    }

    fn send_until_settled(
        &self,
        remote: &str,
        tasks: &[TaskName],
        riders: &[PushRef],
        patience: Patience,
        delivery: &mut Delivery,
    ) -> Result<()> {
        let mut riders = riders.to_vec();
        // Refs that are not tried again, and snapshots that went ahead of their task.
        let (mut given_up, mut gone_ahead) = (BTreeSet::new(), Vec::new());
        let mut idle_rounds = 0;
        for round in 0..ROUNDS {
            let mut outgoing = self.outgoing(tasks, &gone_ahead, delivery)?;
            outgoing.retain(|item| !given_up.contains(&item.push.name));
            self.upload_lfs(remote, &mut outgoing, patience, delivery);
            let mut outrun = Vec::new();
            for some in outgoing.chunks(REFS_PER_PUSH) {
                let refs: Vec<PushRef> = some.iter().map(|item| item.push.clone()).chain(riders.drain(..)).collect();
                let results = self.push_refs(remote, &refs, patience)?;
                for item in some {
                    match (results.get(&item.push.name), &item.task) {
                        (Some(Pushed::Accepted), Some(task)) if item.push.to.is_some() => {
                            gone_ahead.extend(
                                item.push
                                    .name
                                    .starts_with(layout::SNAPSHOTS)
                                    .then(|| (task.clone(), item.push.clone())),
                            );
                            delivery.sent.insert(task.clone());
                        }
                        (Some(Pushed::Accepted), _) => {}
                        (Some(Pushed::Outrun) | None, _) => outrun.push(item),
                        (Some(Pushed::Refused(reason)), task) => {
                            given_up.insert(item.push.name.clone());
                            self.report_refusal(remote, task.as_ref(), reason, delivery);
                        }
                    }
                }
            }
            if outrun.is_empty() {
                return Ok(());
            }
            let are_notes_alone = outrun.iter().all(|item| item.task.is_none());
            let seen = || {
                outrun
                    .iter()
                    .map(|item| self.repo.read_ref(&layout::fetched(&item.push.name)))
                    .collect::<Result<Vec<_>>>()
            };
            let before = seen()?;
            back_off(round);
            match self.fetch(remote, &[], false, patience) {
                Err(_) if are_notes_alone => return Ok(()),
                fetched => fetched?,
            }
            idle_rounds = if seen()? == before { idle_rounds + 1 } else { 0 };
            if are_notes_alone && (idle_rounds == IDLE_ROUNDS || round + 1 == ROUNDS) {
                self.notice("The sync events could not be sent; the next sync tries again.");
                return Ok(());
            }
            if idle_rounds == IDLE_ROUNDS {
                break;
            }
        }
        Err(Error::failed(format!("{remote} kept rejecting the push as out of date"))
            .hint("run `git continuity sync` again later"))
    }

    fn report_refusal(&self, remote: &str, task: Option<&TaskName>, reason: &str, delivery: &mut Delivery) {
        if task.is_none() {
            if !delivery.refused {
                self.notice(format!("{remote} does not take sync events (git notes); handoffs work without them."));
            }
            return;
        }
        delivery.refused = true;
        delivery.problem = Some(Error::failed(format!("{remote} refused our refs: {reason}")));
    }

    /// Pushes, and records what the remote accepted as its state.
    pub fn push_refs(&self, remote: &str, refs: &[PushRef], patience: Patience) -> Result<BTreeMap<String, Pushed>> {
        let results = self.repo.push(remote, refs, patience)?;
        let _lock = self.lock()?;
        let mut moves = Vec::new();
        for accepted in refs.iter().filter(|push| results.get(&push.name) == Some(&Pushed::Accepted)) {
            let name = layout::fetched(&accepted.name);
            moves.push(RefMove { from: self.repo.read_ref(&name)?, name, to: accepted.to });
        }
        self.repo.move_refs(&moves)?;
        Ok(results)
    }

    fn outgoing(
        &self,
        tasks: &[TaskName],
        gone_ahead: &[(TaskName, PushRef)],
        delivery: &mut Delivery,
    ) -> Result<Vec<Outgoing>> {
        let _lock = self.lock()?;
        let mut outgoing = Vec::new();
        for name in tasks {
            let mut integrated = self.integrate(delivery.renamed.get(name).unwrap_or(name))?;
            // Only now do we learn that those snapshots went to a purged task, or to someone else's.
            if matches!(integrated.relation, Relation::PurgedThere | Relation::Unrelated) {
                delivery.sent.remove(name);
                let strays = gone_ahead.iter().filter(|(task, _)| task == name);
                outgoing.extend(strays.map(|(_, push)| Outgoing {
                    task: Some(name.clone()),
                    push: PushRef { to: None, ..push.clone() },
                }));
            }
            if let Some(renamed) = integrated.renamed {
                integrated = self.integrate(&renamed)?;
                delivery.renamed.insert(name.clone(), renamed);
            }
            let Some(task) = integrated.task.filter(|task| !self.is_private(&task.name)) else { continue };
            if let Some(problem) = obstacle(&task.name, integrated.relation) {
                delivery.problem = Some(problem);
                continue;
            }
            let snapshots =
                self.unsent_snapshots(&task)?.into_iter().map(|id| (layout::snapshot(&task.name, id), Some(id)));
            let refs = snapshots.chain(task.is_ahead().then(|| (layout::task(&task.name), task.refs.local)));
            outgoing.extend(refs.map(|(name, to)| Outgoing {
                task: Some(task.name.clone()),
                push: PushRef { name, to, replacing: None },
            }));
        }
        self.add_notes(BTreeMap::new())?;
        let notes = self.repo.read_ref(layout::NOTES)?;
        if notes.is_some() && notes != self.repo.read_ref(&layout::fetched(layout::NOTES))? {
            outgoing.push(Outgoing {
                task: None,
                push: PushRef { name: layout::NOTES.into(), to: notes, replacing: None },
            });
        }
        Ok(outgoing)
    }

    /// A snapshot whose LFS content did not arrive stays back, since it could not be restored.
    fn upload_lfs(&self, remote: &str, outgoing: &mut Vec<Outgoing>, patience: Patience, delivery: &mut Delivery) {
        outgoing.retain(|item| {
            let Some(snapshot) =
                item.push.to.filter(|_| item.push.name.starts_with(layout::SNAPSHOTS) && self.repo.uses_lfs())
            else {
                return true;
            };
            let uploaded =
                self.lfs_objects_of(remote, snapshot).and_then(|ids| self.repo.push_lfs(remote, &ids, patience));
            uploaded.map_err(|error| delivery.problem = Some(error)).is_ok()
        });
    }
}

fn obstacle(name: &TaskName, relation: Relation) -> Option<Error> {
    let (cause, next_step) = match relation {
        Relation::PurgedThere => ("was purged on the remote", "start a new task with `git continuity init`".into()),
        Relation::PurgedHere => {
            ("is purged here but not yet on the remote", format!("run `git continuity purge {name}` again"))
        }
        Relation::Unreadable => {
            ("cannot be read as the remote has it", "upgrade git-continuity, or go on in a new task".into())
        }
        _ => return None,
    };
    Some(Error::refused(format!("{name} {cause}")).hint(next_step))
}

/// Waits a while that differs between processes, so that clones which collided do not collide again.
pub(super) fn back_off(round: u32) {
    let spread = canonical::sha256(format!("{} {round}", std::process::id()).as_bytes())
        .bytes()
        .take(4)
        .fold(0, |sum, digit| sum * 31 + u32::from(digit));
    std::thread::sleep(Duration::from_millis((spread % (1 + 40 * round.min(10))).into()));
}
