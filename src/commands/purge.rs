//! `purge`: wiping a task that let something out.

use crate::error::{Error, Result};
use crate::files;
use crate::model::TaskName;
use crate::steps::{Refusal, Workspace, agents, importing, launch, report, survey};
use crate::store::tasks::{self, Relation, TaskRefs};
use crate::store::{StoreError, connection, layout, local, privacy, tracking};
use crate::transport::Transport;
use crate::transport::remote::ViaRemote;
use serde::Serialize;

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
    let repo = workspace.repo();
    let via = connection::choose_remote(repo, None)?
        .map(|remote| ViaRemote::new(repo, &remote))
        .transpose()?;
    let problem = via.as_ref().and_then(|via| via.receive(workspace).err());

    let mut transaction = store.transaction()?;
    let refs = tasks::refs_of(&transaction, name)?;
    if refs == TaskRefs::default() {
        return Err(problem.unwrap_or_else(|| StoreError::NoSuchTask(name.clone()).into()));
    }
    // If the remote's task only shares the name, it is someone else's, and ours has never left.
    if tasks::read(&transaction, name)
        .ok()
        .flatten()
        .is_some_and(|task| task.relation == Relation::Unrelated)
    {
        let own = tasks::integrate(&mut transaction, name)?
            .renamed
            .unwrap_or_else(|| name.clone());
        transaction.commit()?;
        return Err(Refusal::TwoTasksOfOneName {
            name: name.clone(),
            own,
        }
        .into());
    }
    let was_sent = refs.fetched.is_some()
        || !tracking::under(&transaction, &layout::snapshots_of(name))?.is_empty();
    let may_have_been_sent = problem.is_some() && !privacy::is_private(&transaction, name);
    let via = if was_sent || may_have_been_sent {
        via
    } else {
        None
    };
    tasks::entomb(&mut transaction, name)?;
    privacy::forget(&mut transaction, name)?;
    if via.is_none() {
        // Not even the name goes out.
        privacy::make_private(&mut transaction, name)?;
    }
    local::update(&mut transaction, |state| {
        state.current.take_if(|current| current == name);
        state.held.remove(name);
    })?;
    transaction.commit()?;

    // These repeat the task's text.
    launch::void(workspace, name)?;
    agents::forget(workspace, name)?;
    survey::forget_index(workspace, name)?;
    files::remove(&report::default_path(workspace, name))?;
    importing::mention_leftover_package(workspace, name);

    let problem = via
        .as_ref()
        .and_then(|via| problem.or_else(|| via.wipe(store, name).err()));
    Ok(Purged {
        task: name.clone(),
        remote: via.map(|via| via.name().into()),
        problem,
    })
}
