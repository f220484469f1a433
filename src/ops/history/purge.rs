//! Wiping a task that let something out. This is the only operation that forces a push.

use crate::error::{Error, Result};
use crate::files;
use crate::git::network::{Patience, PushRef, Pushed};
use crate::model::TaskName;
use crate::ops::transfer::launch;
use crate::ops::{Workspace, agents, exchange, teams};
use crate::store::layout;
use crate::store::tasks::{Relation, TaskRefs, no_such_task};
use serde::Serialize;

/// Tries against other clones that push the task meanwhile.
const ROUNDS: usize = 5;

#[derive(Serialize)]
pub struct Purged {
    pub task: TaskName,
    /// The remote that it was wiped from. Absent if it never was on one.
    pub remote: Option<String>,
    /// Why the remote may still have it.
    pub problem: Option<Error>,
}

pub fn purge(workspace: &Workspace, name: &TaskName) -> Result<Purged> {
    let store = &workspace.store;
    drop(store.lock()?);
    let remote = store.choose_remote(None)?;
    let patience = store.repo.patience()?;
    let problem = remote
        .as_deref()
        .and_then(|remote| store.fetch(remote, &[], false, patience).err());
    if store.refs_of(name)? == TaskRefs::default() {
        return Err(problem.unwrap_or_else(|| no_such_task(name)));
    }
    // If the remote's task only shares the name, it is someone else's, and ours has never left.
    if store
        .read(name)
        .ok()
        .flatten()
        .is_some_and(|task| task.relation == Relation::Unrelated)
    {
        let own = store
            .integrate(name)?
            .renamed
            .unwrap_or_else(|| name.clone());
        return Err(Error::refused(format!(
            "two different tasks were called {name}, so nothing was purged"
        ))
        .hint(format!("yours is {own} now; purge the one that you mean")));
    }
    store.entomb(name)?;
    launch::void(workspace, name)?;
    agents::forget(workspace, name)?;
    teams::forget_index(workspace, name)?;
    exchange::mention_leftover_package(workspace, name);
    files::remove(&super::report::default_path(workspace, name))?;
    store.update_worktree_state(|state| {
        state.current.take_if(|current| current == name);
        state.held.remove(name);
    })?;
    let snapshots_there = store
        .repo
        .refs_under(&layout::fetched(&layout::snapshots_of(name)))?;
    let was_sent = store.refs_of(name)?.fetched.is_some() || !snapshots_there.is_empty();
    let remote = remote.filter(|_| was_sent || (problem.is_some() && !store.is_private(name)));
    let problem = match &remote {
        // Not even the name goes out.
        None => store.make_private(name).map(|()| None)?,
        Some(remote) => {
            files::remove(&store.privacy_marker(name))?;
            problem.or_else(|| wipe_remote(workspace, name, remote, patience).err())
        }
    };
    // The task is gone whatever comes of this, and `git gc` does it too.
    let _ = store.repo.renew_commit_graph();
    Ok(Purged {
        task: name.clone(),
        remote,
        problem,
    })
}

fn wipe_remote(
    workspace: &Workspace,
    name: &TaskName,
    remote: &str,
    patience: Patience,
) -> Result<()> {
    let store = &workspace.store;
    for _ in 0..ROUNDS {
        let refs = store.refs_of(name)?;
        let mut pushes = Vec::from_iter((refs.local != refs.fetched).then(|| PushRef {
            name: layout::task(name),
            to: refs.local,
            replacing: Some(refs.fetched),
        }));
        let snapshots = store
            .repo
            .refs_under(&layout::fetched(&layout::snapshots_of(name)))?
            .into_keys()
            .map(|id| layout::snapshot(name, id));
        let claims = layout::claims(name);
        let claims = store
            .repo
            .read_ref(&layout::fetched(&claims))?
            .map(|_| claims);
        pushes.extend(snapshots.chain(claims).map(|name| PushRef {
            name,
            to: None,
            replacing: None,
        }));
        if pushes.is_empty() {
            return Ok(());
        }
        let results = store.push_refs(remote, &pushes, patience)?;
        if let Some(Pushed::Refused(reason)) = results
            .values()
            .find(|result| matches!(result, Pushed::Refused(_)))
        {
            return Err(Error::failed(format!("{remote} refused: {reason}"))
                .hint("ask its administrator to allow the forced push, or to delete the refs"));
        }
        // Another clone may have added a snapshot in the meantime.
        store.fetch(remote, &[], false, patience)?;
        store.entomb(name)?;
    }
    Err(Error::failed(format!("{remote} keeps changing")).hint("run the purge again"))
}
