//! The snapshots that have passed screening, here or where they came from, and so may travel.
//!
//! Each has a ref, unless its task is private.

use crate::error::Result;
use crate::git::ObjectId;
use crate::model::TaskName;
use crate::store::saves::{self, Purpose, Save};
use crate::store::tasks::Task;
use crate::store::{Transaction, View, layout, privacy, tracking};
use std::collections::BTreeSet;

fn is_screened_save(save: &Save, task: &TaskName) -> bool {
    save.purpose == Purpose::Screened && save.task.as_ref() == Some(task)
}

/// The task's screened snapshots in this clone, not counting those that were only fetched.
pub fn screened(view: &View<'_>, task: &TaskName) -> Result<BTreeSet<ObjectId>> {
    let saved = saves::all(view)?
        .into_iter()
        .filter(|save| is_screened_save(save, task))
        .map(|save| save.id());
    Ok(view
        .refs_under(&layout::snapshots_of(task))?
        .into_values()
        .chain(saved)
        .collect())
}

pub fn is_screened(view: &View<'_>, task: &TaskName, id: ObjectId) -> Result<bool> {
    Ok(
        tracking::read(view, &layout::snapshot(task, id))? == Some(id)
            || screened(view, task)?.contains(&id),
    )
}

/// Lets a screened snapshot travel whenever its task does.
pub fn publish(transaction: &mut Transaction<'_>, task: &TaskName, id: ObjectId) -> Result<()> {
    let repo = transaction.repo;
    let name = layout::snapshot(task, id);
    let is_private = privacy::is_private(transaction, task);
    // `git lfs prune` does not look at our refs. What the remote has can be downloaded again.
    let may_lose_content = repo.lfs().is_used() && tracking::read(transaction, &name)?.is_none();
    if is_private || may_lose_content {
        let snapshot = super::read(repo, id)?;
        let has_lfs_content = || {
            snapshot
                .blobs()
                .into_iter()
                .any(|blob| matches!(repo.lfs().content_of(blob), Ok(Some(_))))
        };
        if is_private || has_lfs_content() {
            saves::add(transaction, Purpose::Screened, Some(task), &snapshot)?;
        }
    }
    transaction.set_ref(&name, if is_private { None } else { Some(id) })
}

/// The snapshots that someone may still want to pick up.
fn live(view: &View<'_>, task: &Task) -> BTreeSet<ObjectId> {
    let handoffs = task.checkpoint.live_handoffs().into_iter();
    handoffs
        .filter_map(|handoff| view.repo.objects.parse_id(handoff.snapshot.as_ref()?))
        .collect()
}

/// Makes the fetched snapshots that a task still needs our own, so that they stay even if the
/// remote loses them.
pub fn adopt(transaction: &mut Transaction<'_>, task: &Task) -> Result<()> {
    for id in live(transaction, task) {
        if tracking::read(transaction, &layout::snapshot(&task.name, id))? == Some(id) {
            publish(transaction, &task.name, id)?;
        }
    }
    Ok(())
}

/// The snapshots of a task that may travel and that the remote, as last seen, lacks.
pub fn unsent(view: &View<'_>, task: &Task) -> Result<Vec<ObjectId>> {
    let mut unsent = Vec::new();
    for id in live(view, task) {
        let name = layout::snapshot(&task.name, id);
        if view.read_ref(&name)? == Some(id) && tracking::read(view, &name)?.is_none() {
            unsent.push(id);
        }
    }
    Ok(unsent)
}

/// Keeps a task's snapshots from travelling. They stay on this machine. Returns whether it had any.
pub fn withdraw(transaction: &mut Transaction<'_>, task: &TaskName) -> Result<bool> {
    let snapshots = Vec::from_iter(screened(transaction, task)?);
    let mut all = saves::all(transaction)?;
    for save in all.iter_mut().filter(|save| is_screened_save(save, task)) {
        save.purpose = Purpose::Aside;
    }
    saves::replace_all(transaction, &all)?;
    let unsaved: Vec<ObjectId> = snapshots
        .iter()
        .copied()
        .filter(|id| {
            all.iter()
                .all(|save| save.id() != *id || save.purpose != Purpose::Aside)
        })
        .collect();
    saves::set_aside(transaction, task, &unsaved)?;
    transaction.delete_refs_under(&layout::snapshots_of(task))?;
    Ok(!snapshots.is_empty())
}

/// Lets go of all that this clone keeps for a task beside its checkpoints.
pub fn drop_all(transaction: &mut Transaction<'_>, task: &TaskName) -> Result<()> {
    transaction.delete_refs_under(&layout::snapshots_of(task))?;
    saves::remove(transaction, |save| save.task.as_ref() == Some(task))
}
