//! Sending tasks, against other clones that push at the same time and remotes that refuse some refs.

use crate::error::{Error, Result};
use crate::git::network::{Patience, PushRef, Pushed};
use crate::model::TaskName;
use crate::platform;
use crate::store::tasks::Relation;
use crate::store::{Store, layout};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// Rounds of fetch, merge and push against other clones that push at the same time.
pub const ROUNDS: u32 = 40;
/// Rounds in a row in which the remote says that it moved on, and a fetch shows nothing new.
pub const IDLE_ROUNDS: u32 = 4;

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

pub(super) struct Outgoing {
    /// Absent for the notes.
    task: Option<TaskName>,
    pub push: PushRef,
}

/// What one send has learnt so far.
#[derive(Default)]
struct Attempt {
    /// Refs that are not tried again.
    given_up: BTreeSet<String>,
    /// Snapshots that the remote accepted, perhaps ahead of their task.
    gone_ahead: Vec<(TaskName, PushRef)>,
}

impl Store {
    /// Sends what the remote lacks of these tasks, with the sync events. It takes one connection, unless another
    /// clone got there first. A failure is kept for `status`, and everything stays saved here.
    pub fn send(&self, remote: &str, tasks: &[TaskName], patience: Patience) -> Delivery {
        self.send_with(remote, tasks, &[], patience)
    }

    /// Like [`Self::send`], with other refs in the first push. Their fetched refs show whether they were accepted.
    pub fn send_with(
        &self,
        remote: &str,
        tasks: &[TaskName],
        riders: &[PushRef],
        patience: Patience,
    ) -> Delivery {
        let mut delivery = Delivery::default();
        if let Err(error) = self.send_until_settled(remote, tasks, riders, patience, &mut delivery)
        {
            delivery.problem = Some(error);
        }
        self.note_contact(|contact| {
            contact.problem = delivery.problem.as_ref().map(ToString::to_string)
        });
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
        let mut attempt = Attempt::default();
        let mut riders = riders.to_vec();
        let mut idle_rounds = 0;
        attempt
            .given_up
            .extend(self.contact().refuses_notes.then(|| layout::NOTES.into()));
        for round in 0..ROUNDS {
            let mut outgoing = self.outgoing(tasks, &attempt.gone_ahead, delivery)?;
            outgoing.retain(|item| !attempt.given_up.contains(&item.push.name));
            self.upload_lfs(remote, &mut outgoing, patience, delivery);
            let mut outrun = Vec::new();
            for some in outgoing.chunks(platform::REFS_PER_COMMAND) {
                let results =
                    self.push_with_fallback(remote, some, std::mem::take(&mut riders), patience)?;
                for item in some {
                    match results.get(&item.push.name) {
                        Some(Pushed::Outrun) | None => outrun.push(item),
                        Some(Pushed::Accepted) => attempt.accept(item, delivery),
                        Some(Pushed::Refused(reason)) => {
                            self.give_up(remote, item, reason, &mut attempt, delivery)
                        }
                    }
                }
            }
            if outrun.is_empty() {
                return Ok(());
            }
            // A failure of the notes alone is not a failed send.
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
            idle_rounds = if seen()? == before {
                idle_rounds + 1
            } else {
                0
            };
            if are_notes_alone && (idle_rounds == IDLE_ROUNDS || round + 1 == ROUNDS) {
                self.notice("The sync events could not be sent; the next sync tries again.");
                return Ok(());
            }
            if idle_rounds == IDLE_ROUNDS {
                break;
            }
        }
        Err(
            Error::failed(format!("{remote} kept rejecting the push as out of date"))
                .hint("run `git continuity sync` again later"),
        )
    }

    /// A server that objects to one ref may decline the whole push, so the tasks get a second try by themselves.
    fn push_with_fallback(
        &self,
        remote: &str,
        items: &[Outgoing],
        riders: Vec<PushRef>,
        patience: Patience,
    ) -> Result<BTreeMap<String, Pushed>> {
        let all: Vec<PushRef> = items
            .iter()
            .map(|item| item.push.clone())
            .chain(riders)
            .collect();
        let mut results = self.push_refs(remote, &all, patience)?;
        let is_refused = |item: &&Outgoing| {
            item.task.is_some() && matches!(results.get(&item.push.name), Some(Pushed::Refused(_)))
        };
        let refused: Vec<PushRef> = items
            .iter()
            .filter(is_refused)
            .map(|item| item.push.clone())
            .collect();
        if !refused.is_empty()
            && refused.len() < all.len()
            && !results.values().any(|result| *result == Pushed::Accepted)
        {
            results.extend(self.push_refs(remote, &refused, patience)?);
        }
        Ok(results)
    }

    fn give_up(
        &self,
        remote: &str,
        item: &Outgoing,
        reason: &str,
        attempt: &mut Attempt,
        delivery: &mut Delivery,
    ) {
        attempt.given_up.insert(item.push.name.clone());
        if item.task.is_some() {
            delivery.refused = true;
            delivery.problem = Some(Error::failed(format!(
                "{remote} refused our refs: {reason}"
            )));
        } else if !delivery.refused {
            self.note_contact(|contact| contact.refuses_notes = true);
            self.notice(format!(
                "{remote} does not take sync events (git notes); handoffs work without them."
            ));
        }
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
            if matches!(
                integrated.relation,
                Relation::PurgedThere | Relation::Unrelated
            ) {
                delivery.sent.remove(name);
                let strays = gone_ahead.iter().filter(|(task, _)| task == name);
                outgoing.extend(strays.map(|(_, push)| Outgoing {
                    task: Some(name.clone()),
                    push: PushRef {
                        to: None,
                        ..push.clone()
                    },
                }));
            }
            if let Some(renamed) = integrated.renamed {
                integrated = self.integrate(&renamed)?;
                delivery.renamed.insert(name.clone(), renamed);
            }
            let Some(task) = integrated.task.filter(|task| !self.is_private(&task.name)) else {
                continue;
            };
            if let Some(problem) = obstacle(&task.name, integrated.relation) {
                delivery.problem = Some(problem);
                continue;
            }
            let snapshots = self
                .unsent_snapshots(&task)?
                .into_iter()
                .map(|id| (layout::snapshot(&task.name, id), Some(id)));
            let refs = snapshots.chain(
                task.is_ahead()
                    .then(|| (layout::task(&task.name), task.refs.local)),
            );
            outgoing.extend(refs.map(|(name, to)| Outgoing {
                task: Some(task.name.clone()),
                push: PushRef {
                    name,
                    to,
                    replacing: None,
                },
            }));
        }
        self.add_notes(BTreeMap::new())?;
        let notes = self.repo.read_ref(layout::NOTES)?;
        if notes.is_some() && notes != self.repo.read_ref(&layout::fetched(layout::NOTES))? {
            outgoing.push(Outgoing {
                task: None,
                push: PushRef {
                    name: layout::NOTES.into(),
                    to: notes,
                    replacing: None,
                },
            });
        }
        Ok(outgoing)
    }
}

impl Attempt {
    fn accept(&mut self, item: &Outgoing, delivery: &mut Delivery) {
        let Some(task) = item.task.as_ref().filter(|_| item.push.to.is_some()) else {
            return;
        };
        if item.push.name.starts_with(layout::SNAPSHOTS) {
            self.gone_ahead.push((task.clone(), item.push.clone()));
        }
        delivery.sent.insert(task.clone());
    }
}

fn obstacle(name: &TaskName, relation: Relation) -> Option<Error> {
    let (cause, next_step) = match relation {
        Relation::PurgedThere => (
            "was purged on the remote",
            "start a new task with `git continuity init`".into(),
        ),
        Relation::PurgedHere => (
            "is purged here but not yet on the remote",
            format!("run `git continuity purge {name}` again"),
        ),
        Relation::Unreadable => (
            "cannot be read as the remote has it",
            "upgrade git-continuity, or go on in a new task".into(),
        ),
        _ => return None,
    };
    Some(Error::refused(format!("{name} {cause}")).hint(next_step))
}

/// Waits a while that differs between processes, so that clones which collided do not collide again.
pub fn back_off(round: u32) {
    std::thread::sleep(Duration::from_millis(fastrand::u64(
        ..=40 * u64::from(round.min(10)),
    )));
}
