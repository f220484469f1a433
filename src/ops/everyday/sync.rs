//! Fetching, merging and sending, on demand.

use super::init;
use crate::error::{Error, Result};
use crate::model::TaskName;
use crate::ops::{Workspace, teams};
use crate::store::layout;
use crate::store::transport::Delivery;
use serde::Serialize;

#[derive(Serialize)]
pub struct Synced {
    pub remote: String,
    /// Tasks that took in checkpoints from the remote.
    pub received: Vec<TaskName>,
    #[serde(flatten)]
    pub delivery: Delivery,
}

/// With a task named, that one is shared if it was private, and no other is sent.
pub fn sync(workspace: &Workspace) -> Result<Synced> {
    let store = &workspace.store;
    let remote = store.choose_remote(None)?.ok_or_else(no_remote)?;
    init::connect(workspace, Some(&remote))?;
    // What was only fetched becomes ours first, since pruning drops whatever the remote has lost.
    let mut received = store.integrate_all()?;
    let patience = store.repo.patience()?;
    let fetched = store.fetch(&remote, &[], true, patience);
    if let Some(name) = &workspace.caller.task {
        store.require(name)?;
        if store.share(name)? {
            workspace.notice(format!("{name} is shared now, history included."));
        }
    }
    if let Err(problem) = fetched {
        store.note_contact(|contact| contact.problem = Some(problem.to_string()));
        return Ok(Synced {
            remote,
            received,
            delivery: Delivery {
                problem: Some(problem),
                ..Delivery::default()
            },
        });
    }
    let named = workspace.caller.task.as_ref().map(|name| {
        store
            .integrate(name)
            .map(|integrated| integrated.renamed.unwrap_or_else(|| name.clone()))
    });
    let named = named.transpose()?;
    received.extend(store.integrate_all()?);
    received.sort();
    received.dedup();
    let tasks = named.map_or_else(|| store.unsent_tasks(), |name| Ok(vec![name]))?;
    store.note_contact(|contact| contact.refuses_notes = false);
    let delivery = store.send(&remote, &tasks, patience);
    for name in store
        .repo
        .refs_under(layout::CLAIMS)?
        .into_keys()
        .filter(|_| delivery.problem.is_none())
    {
        name.parse()
            .iter()
            .for_each(|name| teams::settle_claims(workspace, &remote, name));
    }
    Ok(Synced {
        delivery,
        remote,
        received,
    })
}

pub fn no_remote() -> Error {
    Error::refused("this clone has no remote called origin").hint(
        "choose a remote with `git continuity init --remote NAME`, or use `git continuity export`",
    )
}
