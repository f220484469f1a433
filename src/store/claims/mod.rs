//! Who holds which item, settled by compare-and-swap.
//!
//! The remote's ref is the truth. What this clone wants changed is one commit on top of it, and an
//! ordinary push takes that commit only if the ref has not moved. If it has, the wishes are tried
//! again on the new value, and those that another holder has overtaken are dropped. So the ref's
//! history is a line, and nothing is ever merged.

mod activity;
mod holder;
mod ledger;

pub use activity::timeout;
pub use holder::{HOLDER_TRAILER, Holder, become_holder, holder};
pub use ledger::{Claim, Ledger};

use super::tasks::Task;
use super::{Transaction, View, layout, privacy, tracking};
use crate::error::Result;
use crate::git::ObjectId;
use crate::model::evidence::name_some;
use crate::model::{EntryId, TaskName};
use crate::notice::Notice;
use activity::Activity;

/// A task's claims as this clone knows them.
pub struct Claims {
    /// The remote's, with this clone's wishes applied. Change it and call [`save`].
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
                self.held.insert(item, claim);
            } else {
                self.lost.insert(item, claim);
            }
        }
    }
}

pub fn read(view: &View<'_>, task: &Task) -> Result<Claims> {
    let name = layout::claims(&task.name);
    let local = view.read_ref(&name)?;
    let fetched = tracking::read(view, &name)?;
    let settled = ledger::read(view, task, fetched)?;
    let (before, wanted) = match (local, fetched) {
        (Some(local), Some(fetched)) if !view.repo.commits.is_ancestor(local, fetched)? => {
            let parent = view.repo.commits.read(local)?.parents.first().copied();
            (
                ledger::read(view, task, parent)?,
                ledger::read(view, task, Some(local))?,
            )
        }
        (Some(_), None) => (Ledger::new(), ledger::read(view, task, local)?),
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
    let activity = activity::activity(view.repo, task, standing);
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

/// Records `claims.held` in the local ref. Returns the commit that the remote has to accept for
/// them to be settled, if there is one and it may travel.
pub fn save(
    transaction: &mut Transaction<'_>,
    task: &Task,
    claims: &Claims,
) -> Result<Option<ObjectId>> {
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
        transaction.notice(Notice::ClaimLost {
            item: label(item),
            winner: winner.to_string(),
        });
    }
    let name = layout::claims(&task.name);
    if claims.held == claims.settled {
        transaction.set_ref(&name, claims.local.and(claims.fetched))?;
        return Ok(None);
    }
    let is_saved = |local: ObjectId| -> Result<bool> {
        Ok(
            transaction.repo.commits.read(local)?.parents == claims.fetched.as_slice()
                && ledger::read(transaction, task, Some(local))? == claims.held,
        )
    };
    let commit = match claims.local {
        Some(local) if is_saved(local)? => local,
        _ => {
            let taken = claims
                .held
                .iter()
                .filter(|(item, claim)| claims.settled.get(*item) != Some(claim));
            let released = claims
                .settled
                .keys()
                .filter(|item| !claims.held.contains_key(*item));
            let mut steps: Vec<String> = taken
                .map(|(item, _)| format!("claim {}", label(item)))
                .collect();
            steps.extend(released.map(|item| format!("release {}", label(item))));
            ledger::make(
                transaction,
                task,
                claims.held.clone(),
                claims.fetched,
                &name_some(&steps),
            )?
        }
    };
    transaction.set_ref(&name, Some(commit))?;
    let may_travel =
        !privacy::is_private(transaction, &task.name) && task.relation.is_one_history();
    Ok(may_travel.then_some(commit))
}

/// The tasks on which this clone has ever claimed anything.
pub fn claimed_tasks(view: &View<'_>) -> Result<Vec<TaskName>> {
    Ok(view
        .refs_under(layout::CLAIMS)?
        .into_keys()
        .filter_map(|name| name.parse().ok())
        .collect())
}

/// Those of them whose claims differ from the remote's, as last seen.
pub fn unsettled_tasks(view: &View<'_>) -> Result<Vec<TaskName>> {
    let there = tracking::under(view, layout::CLAIMS)?;
    let differing = view
        .refs_under(layout::CLAIMS)?
        .into_iter()
        .filter(|(name, id)| there.get(name) != Some(id));
    Ok(differing
        .filter_map(|(name, _)| name.parse().ok())
        .collect())
}
