//! `release`: giving items back.

use crate::error::Result;
use crate::model::TaskName;
use crate::steps::Workspace;
use crate::steps::claiming::{self, ItemRequest, Reader, Standing};
use crate::store::claims;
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
    let mut standing = Standing::fetch(workspace)?;
    let mut transaction = workspace.store.transaction()?;
    let task = standing.task(workspace, &mut transaction)?;
    let mut claims = claims::read(&transaction, &task)?;
    let reader = Reader::of(workspace, &transaction);
    let items = match &request.item {
        None => claiming::own_items(&claims, &reader),
        Some(typed) => {
            let item = claiming::find_item(&task.checkpoint, typed)?;
            if !request.force
                && let Some(claim) = claims.live(&item.id).filter(|claim| !reader.owns(claim))
            {
                return Err(claiming::held_by_other(
                    task.checkpoint.label_of(item),
                    claim,
                    &claims,
                    true,
                ));
            }
            vec![item.id.clone()]
        }
    };
    let released = claiming::remove(&task, &mut claims, &items);
    let needs_push = claims::save(&mut transaction, &task, &claims)?.is_some();
    transaction.commit()?;
    let name = if needs_push {
        standing.settle(workspace, &task.name)?
    } else {
        task.name
    };
    Ok(Released {
        task: name,
        released,
        provisional: needs_push && standing.is_provisional(),
        standing,
    })
}
