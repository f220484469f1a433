//! `claim`: taking an item, so that nobody else starts on it.

use crate::error::Result;
use crate::model::entries::Item;
use crate::model::paths::is_within;
use crate::model::{Checkpoint, TaskName};
use crate::notice::Notice;
use crate::steps::claiming::{ItemRequest, Reader, Standing, find_item, held_by_other};
use crate::steps::teamwork::ItemBrief;
use crate::steps::{Refusal, Workspace, require_open};
use crate::store::claims::{self, Claim, Claims};
use crate::store::tasks::{self, Task};
use crate::store::{local, now, observe};
use serde::Serialize;

/// Each lost race is decided afresh. Only a forced claim, or one of whichever item is free, goes
/// round again.
const ATTEMPTS: usize = 100;

#[derive(Serialize)]
pub struct Claimed {
    pub task: TaskName,
    pub item: ItemBrief,
    #[serde(flatten)]
    pub claim: Claim,
    /// False if the caller held it already.
    pub changed: bool,
    /// The claim that this one replaced: lapsed, or overridden by force.
    pub replaced: Option<Claim>,
    pub overlaps: Vec<Overlap>,
    pub provisional: bool,
    #[serde(flatten)]
    pub standing: Standing,
}

/// Files of the claimed item that someone else's item has too.
#[derive(Serialize)]
pub struct Overlap {
    pub item: String,
    pub files: Vec<String>,
    #[serde(flatten)]
    pub claim: Claim,
}

/// With no item named, it takes the caller's own, or the next free one.
pub fn claim(workspace: &Workspace, request: &ItemRequest) -> Result<Claimed> {
    let store = &workspace.store;
    workspace.require_harmless("tool name", &workspace.tool)?;
    let timeout = claims::timeout(&store.repo)?;
    let mut standing = Standing::fetch(workspace)?;
    for _ in 0..ATTEMPTS {
        let mut transaction = store.transaction()?;
        let task = standing.task(workspace, &mut transaction)?;
        require_open(&task.name, &task.checkpoint)?;
        let mut claims = claims::read(&transaction, &task)?;
        let reader = Reader::of(workspace, &transaction);
        let item = match choose(&task, &claims, &reader, request) {
            Ok(item) => item.clone(),
            Err(refusal) => {
                // A claim of ours that has lost is dropped all the same.
                claims::save(&mut transaction, &task, &claims)?;
                transaction.commit()?;
                return Err(refusal);
            }
        };
        let own = claims
            .live(&item.id)
            .filter(|claim| reader.owns(claim))
            .cloned();
        let replaced = claims
            .held
            .get(&item.id)
            .filter(|claim| !reader.owns(claim))
            .cloned();
        let claim = match &own {
            // Renewing only past a quarter of the timeout keeps a repeated command from writing
            // anything.
            Some(own) if now().saturating_sub(own.renewed) <= (timeout / 4).into() => own.clone(),
            Some(own) => Claim {
                renewed: now(),
                timeout,
                ..own.clone()
            },
            None => Claim {
                tool: workspace.tool.clone(),
                holder: claims::become_holder(&mut transaction)?,
                since: now(),
                renewed: now(),
                timeout,
                taken_from: claims.live(&item.id).map(|claim| claim.holder.clone()),
            },
        };
        claims.held.retain(|id, _| {
            task.checkpoint
                .item(id)
                .is_none_or(|item| !item.is_finished())
        });
        claims.held.insert(item.id.clone(), claim.clone());
        claims::save(&mut transaction, &task, &claims)?;
        local::update(&mut transaction, |state| {
            state.current.get_or_insert_with(|| task.name.clone());
        })?;
        transaction.commit()?;

        let name = standing.settle(workspace, &task.name)?;
        let view = &store.view();
        let task = tasks::require(view, &name)?;
        let claims = claims::read(view, &task)?;
        if !claims
            .held
            .get(&item.id)
            .is_some_and(|held| held.is_same_hold(&claim))
        {
            continue;
        }

        let overlaps = overlaps(
            &task.checkpoint,
            &item,
            &claims,
            &Reader::of(workspace, view),
        );
        for Overlap { item, files, claim } in &overlaps {
            workspace.notice(Notice::ItemsOverlap {
                item: item.clone(),
                holder: claim.to_string(),
                files: files.clone(),
            });
        }
        return Ok(Claimed {
            item: ItemBrief::new(
                &task.checkpoint,
                &item,
                true,
                &observe::observe(workspace.repo(), &task.checkpoint)?,
            ),
            task: task.name,
            claim,
            changed: own.is_none(),
            replaced,
            overlaps,
            provisional: standing.is_provisional() && claims.is_provisional(&item.id),
            standing,
        });
    }
    Err(Refusal::AlwaysOvertaken.into())
}

fn choose<'t>(
    task: &'t Task,
    claims: &Claims,
    reader: &Reader,
    request: &ItemRequest,
) -> Result<&'t Item> {
    let checkpoint = &task.checkpoint;
    let Some(typed) = &request.item else {
        return reader
            .item(checkpoint, claims)
            .filter(|item| checkpoint.is_workable(item))
            .ok_or_else(|| Refusal::NoFreeItem(task.name.clone()).into());
    };
    let item = find_item(checkpoint, typed)?;
    let label = checkpoint.label_of(item);
    if item.is_finished() {
        return Err(Refusal::ItemFinished {
            item: label,
            state: item.state,
        }
        .into());
    }
    match claims.live(&item.id) {
        _ if request.force => Ok(item),
        Some(claim) if reader.owns(claim) => Ok(item),
        Some(claim) => Err(held_by_other(label, claim, claims, false)),
        None if checkpoint.is_workable(item) => Ok(item),
        None => {
            let blocker = checkpoint
                .blockers_of(item)
                .first()
                .map(|blocker| checkpoint.label_of(*blocker));
            Err(Refusal::ItemBlocked {
                item: label,
                blocker,
            }
            .into())
        }
    }
}

fn overlaps(checkpoint: &Checkpoint, own: &Item, claims: &Claims, reader: &Reader) -> Vec<Overlap> {
    let overlap = |other: &Item| {
        let claim = claims
            .live(&other.id)
            .filter(|claim| !reader.owns(claim) && !other.is_finished())?;
        let within = |inner: &Item, outer: &Item| -> Vec<String> {
            let is_covered = |path: &&String| {
                outer
                    .files
                    .iter()
                    .any(|scope| is_within(path.as_bytes(), scope.as_bytes()))
            };
            inner.files.iter().filter(is_covered).cloned().collect()
        };
        let mut files = [within(own, other), within(other, own)].concat();
        files.sort();
        files.dedup();
        (!files.is_empty()).then(|| Overlap {
            item: checkpoint.label_of(other),
            files,
            claim: claim.clone(),
        })
    };
    checkpoint.items.iter().filter_map(overlap).collect()
}
