//! Taking an item, so that nobody else starts on it.

use super::reader::Reader;
use super::teamwork::ItemBrief;
use super::{ItemRequest, Standing};
use crate::error::{Error, Result};
use crate::git::paths::is_within;
use crate::model::entries::Item;
use crate::model::evidence::name_some;
use crate::model::lists::Kind;
use crate::model::{Checkpoint, TaskName, canonical};
use crate::ops::workspace::{Workspace, require_open};
use crate::store::claims::{Claim, Claims};
use crate::store::now;
use crate::store::tasks::Task;
use crate::views::words::age;
use serde::Serialize;

/// Each lost race is decided afresh. Only a forced claim, or one of whichever item is free, goes round again.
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
    let timeout = store.claim_timeout()?;
    let (mut task, mut standing) = Standing::look(workspace)?;
    for _ in 0..ATTEMPTS {
        let lock = store.lock()?;
        require_open(&task.name, &task.checkpoint)?;
        let mut claims = store.claims(&task)?;
        let reader = Reader::of(workspace);
        let chosen = choose(&task, &claims, &reader, request);
        let item = chosen
            .or_else(|error| store.save_claims(&task, &claims).and(Err(error)))?
            .clone();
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
            // Renewing only past a quarter of the timeout keeps a repeated command from writing anything.
            Some(own) if now().saturating_sub(own.renewed) <= (timeout / 4).into() => own.clone(),
            Some(own) => Claim {
                renewed: now(),
                timeout,
                ..own.clone()
            },
            None => Claim {
                tool: workspace.tool.clone(),
                holder: store.become_holder()?,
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
        store.save_claims(&task, &claims)?;
        drop(lock);

        task = standing.settle(workspace, &task)?;
        let claims = store.claims(&task)?;
        if !claims
            .held
            .get(&item.id)
            .is_some_and(|held| held.is_same_hold(&claim))
        {
            continue;
        }
        if store.worktree_state().current.is_none() {
            store.set_current(&task.name)?;
        }
        let overlaps = overlaps(&task.checkpoint, &item, &claims, &Reader::of(workspace));
        for Overlap { item, files, claim } in &overlaps {
            workspace.notice(format!(
                "warning: {item}, held by {claim}, also touches {}",
                name_some(files)
            ));
        }
        return Ok(Claimed {
            item: ItemBrief::new(
                &task.checkpoint,
                &item,
                true,
                &store.observe(&task.checkpoint)?,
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
    Err(Error::failed("other clones kept getting there first").hint("run the command again"))
}

pub(super) fn find_item<'c>(checkpoint: &'c Checkpoint, typed: &str) -> Result<&'c Item> {
    let (_, id) = checkpoint.resolve(typed, &[Kind::Items])?;
    checkpoint
        .item(&id)
        .ok_or_else(|| Error::refused(format!("{typed} is not an item")))
}

/// The refusal of an item that someone else holds.
pub(super) fn held_by_other(label: &str, claim: &Claim, claims: &Claims) -> Error {
    let active = claims
        .activity
        .last(claim)
        .map(|time| format!(", last active {}", age(time)))
        .unwrap_or_default();
    Error::refused(format!("{label} is held by {claim}{active}"))
}

fn choose<'t>(
    task: &'t Task,
    claims: &Claims,
    reader: &Reader,
    request: &ItemRequest,
) -> Result<&'t Item> {
    let checkpoint = &task.checkpoint;
    let Some(typed) = &request.item else {
        return reader.item(checkpoint, claims).filter(|item| checkpoint.is_workable(item)).ok_or_else(|| {
            Error::refused(format!("{} has no free item", task.name))
                .hint("`git continuity status` shows who holds what; `git continuity capture --item TEXT` adds one")
        });
    };
    let item = find_item(checkpoint, typed)?;
    let label = checkpoint.label_of(item);
    if item.is_finished() {
        return Err(Error::refused(format!(
            "{label} is {}",
            canonical::variant_name(&item.state)
        ))
        .hint(format!(
            "to open it again: git continuity capture --set {label} state pending"
        )));
    }
    match claims.live(&item.id) {
        _ if request.force => Ok(item),
        Some(claim) if reader.owns(claim) => Ok(item),
        Some(claim) => Err(held_by_other(&label, claim, claims)
            .hint("`git continuity claim` takes the next free item; --force takes this one over")),
        None if checkpoint.is_workable(item) => Ok(item),
        None => {
            let blocker = checkpoint
                .blockers_of(item)
                .first()
                .map(|blocker| checkpoint.label_of(*blocker));
            let (cause, remedy) = blocker.map_or_else(
                || (String::new(), format!("--set {label} state pending")),
                |blocker| (format!(" by {blocker}"), format!("--resolve {blocker}")),
            );
            Err(
                Error::refused(format!("{label} is blocked{cause}")).hint(format!(
                    "unblock it with `git continuity capture {remedy}`, or claim it with --force"
                )),
            )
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
