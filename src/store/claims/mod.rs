//! Who holds which item, settled by compare-and-swap.
//!
//! The remote's ref is the truth. What this clone wants changed is one commit on top of it, and an ordinary push
//! takes that commit only if the ref has not moved. If it has, the wishes are tried again on the new value, and those
//! that another holder has overtaken are dropped. So the ref's history is a line, and nothing is ever merged.

mod activity;
mod holder;
mod ledger;

pub use holder::{HOLDER_TRAILER, Holder};
pub use ledger::{Claim, Ledger};

use super::tasks::{Relation, Task};
use super::transport::{IDLE_ROUNDS, ROUNDS, back_off};
use super::{Store, layout};
use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::git::network::{Patience, PushRef, Pushed};
use crate::git::refs::RefMove;
use crate::model::{EntryId, TaskName};
use activity::Activity;

/// A task's claims as this clone knows them.
pub struct Claims {
    /// The remote's, with this clone's wishes applied. Change it and call [`Store::save_claims`].
    pub held: Ledger,
    /// This clone's provisional claims on items that another holder turned out to have.
    pub lost: Ledger,
    pub activity: Activity,
    /// The remote's, as last seen.
    settled: Ledger,
    local: Option<ObjectId>,
    fetched: Option<ObjectId>,
}

impl Claims {
    /// The claim on an item, unless it has lapsed.
    pub fn live(&self, item: &EntryId) -> Option<&Claim> {
        self.held
            .get(item)
            .filter(|claim| !self.activity.has_lapsed(claim))
    }

    /// Whether the remote has yet to accept who holds this item.
    pub fn is_provisional(&self, item: &EntryId) -> bool {
        match (self.held.get(item), self.settled.get(item)) {
            (Some(here), Some(there)) => {
                !here.is_same_hold(there) || (here != there && self.activity.has_lapsed(there))
            }
            (here, there) => here != there,
        }
    }

    /// Does again, on the remote's claims, what turned `before` into `wanted`.
    fn replay(&mut self, before: &Ledger, wanted: Ledger) {
        let is_released = |item: &EntryId, there: &Claim| {
            !wanted.contains_key(item)
                && before
                    .get(item)
                    .is_some_and(|earlier| earlier.is_same_hold(there))
        };
        self.held.retain(|item, there| !is_released(item, there));
        for (item, claim) in wanted
            .into_iter()
            .filter(|(item, claim)| before.get(item) != Some(claim))
        {
            let gives_way = |there: &Claim| {
                // A claim that was forced from ours since we last looked is newer than our wish.
                let is_overridden = claim.taken_from.as_ref() == Some(&there.holder)
                    && before
                        .get(&item)
                        .is_some_and(|earlier| earlier.is_same_hold(there));
                there.is_of(&claim.holder, &claim.tool) || is_overridden
            };
            if self.live(&item).is_none_or(gives_way) {
                &mut self.held
            } else {
                &mut self.lost
            }
            .insert(item, claim);
        }
    }
}

impl Store {
    /// Writes nothing.
    pub fn claims(&self, task: &Task) -> Result<Claims> {
        let name = layout::claims(&task.name);
        let local = self.repo.read_ref(&name)?;
        let fetched = self.repo.read_ref(&layout::fetched(&name))?;
        let settled = self.ledger_in(task, fetched)?;
        let (before, wanted) = match (local, fetched) {
            (Some(local), Some(fetched)) if !self.repo.is_ancestor(local, fetched)? => {
                let parent = self.repo.read_commit(local)?.parents.first().copied();
                (
                    self.ledger_in(task, parent)?,
                    self.ledger_in(task, Some(local))?,
                )
            }
            (Some(_), None) => (Ledger::new(), self.ledger_in(task, local)?),
            _ => Default::default(),
        };
        let is_unfinished = |id| {
            task.checkpoint
                .item(id)
                .is_some_and(|item| !item.is_finished())
        };
        let standing = settled
            .iter()
            .chain(&wanted)
            .filter(|(id, _)| is_unfinished(id))
            .map(|(_, claim)| claim);
        let activity = self.activity(task, standing);
        let mut claims = Claims {
            held: settled.clone(),
            lost: Ledger::new(),
            activity,
            settled,
            local,
            fetched,
        };
        claims.replay(&before, wanted);
        Ok(claims)
    }

    /// Records `claims.held` in the local ref, and returns the push that would settle it, if one is needed.
    /// The lock must have been held since `claims` was read.
    pub fn save_claims(&self, task: &Task, claims: &Claims) -> Result<Option<PushRef>> {
        let label = |id: &EntryId| {
            task.checkpoint
                .item(id)
                .map_or(id.to_string(), |item| task.checkpoint.label_of(item))
        };
        for (item, winner) in claims
            .lost
            .keys()
            .filter_map(|item| Some((item, claims.held.get(item)?)))
        {
            self.notice(format!(
                "The provisional claim on {} lost: {winner} got there first.",
                label(item)
            ));
        }
        let is_saved = |local: ObjectId| {
            Ok::<_, Error>(
                self.repo.read_commit(local)?.parents == claims.fetched.as_slice()
                    && self.ledger_in(task, Some(local))? == claims.held,
            )
        };
        let to = match claims.local {
            _ if claims.held == claims.settled => claims.fetched.filter(|_| claims.local.is_some()),
            Some(local) if is_saved(local)? => Some(local),
            _ => {
                let taken = claims
                    .held
                    .iter()
                    .filter(|(item, claim)| claims.settled.get(*item) != Some(claim));
                let released = claims
                    .settled
                    .keys()
                    .filter(|item| !claims.held.contains_key(*item));
                let steps = taken
                    .map(|(item, _)| format!("claim {}", label(item)))
                    .chain(released.map(|item| format!("release {}", label(item))));
                let subject = crate::model::evidence::name_some(&steps.collect::<Vec<_>>());
                Some(self.add_ledger(task, claims.held.clone(), claims.fetched, &subject)?)
            }
        };
        let name = layout::claims(&task.name);
        self.repo.move_refs(&[RefMove {
            name: name.clone(),
            from: claims.local,
            to,
        }])?;
        let may_travel = !self.is_private(&task.name)
            && matches!(
                task.relation,
                Relation::Current | Relation::Behind | Relation::Diverged
            );
        Ok(
            (claims.held != claims.settled && may_travel).then_some(PushRef {
                name,
                to,
                replacing: None,
            }),
        )
    }

    /// Pushes this clone's claims and releases until the remote has accepted or overtaken each. With none, there is
    /// no connection. After an error they are still provisional.
    pub fn settle_claims(&self, remote: &str, name: &TaskName, patience: Patience) -> Result<()> {
        let mut idle_rounds = 0;
        let mut seen = None;
        for round in 0..ROUNDS {
            if self.repo.read_ref(&layout::claims(name))?.is_none() {
                return Ok(());
            }
            let lock = self.lock()?;
            let task = self.require(name)?;
            let claims = self.claims(&task)?;
            let Some(push) = self.save_claims(&task, &claims)? else {
                return Ok(());
            };
            drop(lock);
            idle_rounds = if seen.replace(claims.fetched) == Some(claims.fetched) {
                idle_rounds + 1
            } else {
                0
            };
            if idle_rounds == IDLE_ROUNDS {
                break;
            }
            match self
                .push_refs(remote, std::slice::from_ref(&push), patience)?
                .remove(&push.name)
            {
                Some(Pushed::Accepted) => return Ok(()),
                Some(Pushed::Refused(reason)) => {
                    return Err(Error::failed(format!(
                        "{remote} refused the claims: {reason}"
                    )));
                }
                Some(Pushed::Outrun) | None => back_off(round),
            }
            self.fetch(remote, &[], false, patience)?;
        }
        Err(Error::failed(format!(
            "{remote} kept rejecting the claims as out of date"
        )))
    }
}
