//! Which tasks are private.
//!
//! A task is private while its marker file exists. Its refs are then in the private repository, its
//! snapshots among the saves, and its sync events in the marker. So `git push --mirror` sends
//! nothing of it, not even its name.

use super::{Transaction, View, events, layout, snapshot};
use crate::error::Result;
use crate::git::Repo;
use crate::model::TaskName;
use std::path::PathBuf;

pub(super) fn markers_dir(repo: &Repo) -> PathBuf {
    repo.clone_state_dir().join("private")
}

pub(super) fn marker(repo: &Repo, name: &TaskName) -> PathBuf {
    markers_dir(repo).join(&**name)
}

pub(super) fn private_tasks(repo: &Repo) -> Vec<TaskName> {
    let markers = std::fs::read_dir(markers_dir(repo))
        .into_iter()
        .flatten()
        .flatten();
    markers
        .filter_map(|item| item.file_name().to_str()?.parse().ok())
        .collect()
}

pub fn is_private(view: &View<'_>, name: &TaskName) -> bool {
    // A marker that cannot be read is one all the same.
    !matches!(view.file(&marker(view.repo, name)), Ok(None))
        || view
            .outbox()
            .tasks
            .get(name)
            .is_some_and(|deferred| deferred.private)
}

pub fn make_private(transaction: &mut Transaction<'_>, name: &TaskName) -> Result<()> {
    let marker = marker(transaction.repo, name);
    if transaction.file(&marker)?.is_none() {
        transaction.set_file(&marker, Some(String::new()))?;
    }
    move_home(transaction, name)
}

/// Lets a task travel from now on, history included. Returns whether it was private.
pub fn share(transaction: &mut Transaction<'_>, name: &TaskName) -> Result<bool> {
    if !is_private(transaction, name) {
        return Ok(false);
    }
    events::publish_private(transaction, name)?;
    forget(transaction, name)?;
    Ok(true)
}

/// Removes the marker, and with it the sync events that waited there.
pub fn forget(transaction: &mut Transaction<'_>, name: &TaskName) -> Result<()> {
    transaction.set_file(&marker(transaction.repo, name), None)?;
    move_home(transaction, name)
}

/// Has the commit put all that the task has where its privacy says.
fn move_home(transaction: &mut Transaction<'_>, name: &TaskName) -> Result<()> {
    // In a sandbox the task is only in the outbox, which notes whether it is private.
    if transaction.is_sandboxed() {
        return Ok(());
    }
    for own in [layout::task(name), layout::claims(name)] {
        transaction.set_ref(&own, transaction.read_ref(&own)?)?;
    }
    for id in snapshot::screened(transaction, name)? {
        snapshot::publish(transaction, name, id)?;
    }
    Ok(())
}
