//! What `claim` and `release` share: looking at the remote first, and letting its answer decide.

use crate::error::{Error, Result};
use crate::model::TaskName;
use crate::ops::Workspace;
use crate::ops::everyday::init;
use crate::store::tasks::Task;
use serde::Serialize;

/// How far a change of claims has got.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "standing", rename_all = "snake_case")]
pub enum Standing {
    /// The remote has it.
    Settled {
        remote: String,
    },
    /// It holds among this clone's worktrees, since the task goes nowhere.
    Private,
    NoRemote,
    /// The remote could not be asked, or would not take it.
    Unsent {
        problem: Error,
    },
}

impl Standing {
    pub fn is_provisional(&self) -> bool {
        !matches!(self, Self::Settled { .. })
    }

    /// The current task with the remote's latest claims, and the best that a change to them can come to.
    pub(super) fn look(workspace: &Workspace) -> Result<(Task, Self)> {
        let store = &workspace.store;
        drop(store.lock()?);
        if let Ok(Some(task)) = workspace.current_task()
            && store.is_private(&task.name)
        {
            return Ok((task, Self::Private));
        }
        let Some(remote) = store.choose_remote(None)? else {
            return Ok((workspace.task()?, Self::NoRemote));
        };
        match store.fetch(&remote, &[], false, store.repo.patience()?) {
            Ok(()) => {
                let name = workspace.task()?.name;
                let name = store.integrate(&name)?.renamed.unwrap_or(name);
                Ok((store.require(&name)?, Self::Settled { remote }))
            }
            Err(problem) => Ok((workspace.task()?, Self::Unsent { problem })),
        }
    }

    /// Sends the claims, after any checkpoints: those have the item, and show that its holder is active.
    /// Returns the task, which the remote may have moved on.
    pub(super) fn settle(&mut self, workspace: &Workspace, task: &Task) -> Result<Task> {
        let store = &workspace.store;
        let mut name = task.name.clone();
        if let Self::Settled { remote } = self {
            let patience = store.repo.patience()?;
            if store.remote().is_none() {
                init::connect(workspace, Some(remote))?;
            }
            let mut delivery = if task.is_ahead() {
                store.send(remote, std::slice::from_ref(&name), patience)
            } else {
                Default::default()
            };
            name = delivery.renamed.remove(&name).unwrap_or(name);
            if let Some(problem) = delivery
                .problem
                .or_else(|| store.settle_claims(remote, &name, patience).err())
            {
                *self = Self::Unsent { problem };
            }
        }
        store.require(&name)
    }
}

/// After a push that got through: finishes what the remote has not accepted of this clone's claims.
pub fn settle_claims(workspace: &Workspace, remote: &str, task: &TaskName) {
    let store = &workspace.store;
    if let Err(problem) = store
        .repo
        .patience()
        .and_then(|patience| store.settle_claims(remote, task, patience))
    {
        workspace.notice(format!(
            "The claims on {task} are still provisional, since {problem}"
        ));
    }
}
