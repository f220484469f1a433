//! Giving items back.

use super::claim::{find_item, held_by_other};
use super::reader::Reader;
use super::{ItemRequest, Standing};
use crate::error::Result;
use crate::git::network::PushRef;
use crate::model::{EntryId, TaskName};
use crate::ops::Workspace;
use crate::store::claims::Claims;
use crate::store::tasks::Task;
use serde::Serialize;

#[derive(Serialize)]
pub struct Released {
    pub task: TaskName,
    /// The handles of the items.
    pub released: Vec<String>,
    /// The remote, as last seen, still has a claim that is released here.
    pub provisional: bool,
    #[serde(flatten)]
    pub standing: Standing,
}

/// With no item named, it releases all that the caller holds.
pub fn release(workspace: &Workspace, request: &ItemRequest) -> Result<Released> {
    let store = &workspace.store;
    let (task, mut standing) = Standing::look(workspace)?;
    let lock = store.lock()?;
    let mut claims = store.claims(&task)?;
    let reader = Reader::of(workspace);
    let items = match &request.item {
        None => own_items(&claims, &reader),
        Some(typed) => {
            let item = find_item(&task.checkpoint, typed)?;
            if let Some(claim) = claims
                .live(&item.id)
                .filter(|claim| !reader.owns(claim) && !request.force)
            {
                return Err(
                    held_by_other(&task.checkpoint.label_of(item), claim, &claims)
                        .hint("--force releases someone else's claim"),
                );
            }
            vec![item.id.clone()]
        }
    };
    let released = remove(&task, &mut claims, &items);
    let needs_push = store.save_claims(&task, &claims)?.is_some();
    drop(lock);
    let task = if needs_push {
        standing.settle(workspace, &task)?
    } else {
        task
    };
    Ok(Released {
        task: task.name,
        released,
        provisional: needs_push && standing.is_provisional(),
        standing,
    })
}

/// Releases the caller's claims here, and returns the ref updates that should ride in the handoff's push.
/// Claims that cannot be read do not cost anyone their handoff.
pub fn release_own_claims(workspace: &Workspace, task: &TaskName) -> Result<Vec<PushRef>> {
    let store = &workspace.store;
    let reader = Reader::of(workspace);
    if !reader.has_ever_claimed() {
        return Ok(Vec::new());
    }
    let release = || -> Result<_> {
        let _lock = store.lock()?;
        let task = store.require(task)?;
        let mut claims = store.claims(&task)?;
        let items = own_items(&claims, &reader);
        let released = remove(&task, &mut claims, &items);
        let push = store.save_claims(&task, &claims)?;
        if !released.is_empty() {
            workspace.notice(format!(
                "Released {} of {}.",
                released.join(", "),
                task.name
            ));
        }
        Ok(Vec::from_iter(push))
    };
    Ok(release()
        .inspect_err(|error| workspace.notice(format!("No claim was released, since {error}")))
        .unwrap_or_default())
}

fn own_items(claims: &Claims, reader: &Reader) -> Vec<EntryId> {
    claims
        .held
        .iter()
        .filter(|(_, claim)| reader.owns(claim))
        .map(|(item, _)| item.clone())
        .collect()
}

/// Returns the handles of those that were held.
fn remove(task: &Task, claims: &mut Claims, items: &[EntryId]) -> Vec<String> {
    let removed: Vec<&EntryId> = items
        .iter()
        .filter(|id| claims.held.remove(*id).is_some())
        .collect();
    let known = task
        .checkpoint
        .items
        .iter()
        .filter(|item| removed.contains(&&item.id));
    known.map(|item| task.checkpoint.label_of(item)).collect()
}
