//! Dropping old autosaves and snapshots. The only copy of waiting work is never among them.

use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::git::network::{PushRef, Pushed};
use crate::git::refs::RefMove;
use crate::model::TaskName;
use crate::model::entries::Handoff;
use crate::model::names::GitId;
use crate::ops::Workspace;
use crate::store::snapshot::{KeptSnapshot, Purpose};
use crate::store::tasks::{Change, Task};
use crate::store::{layout, now};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

const DEFAULT_RETENTION_DAYS: u64 = 30;

#[derive(Default)]
pub struct Gc {
    /// Overrides `continuity.retentionDays`.
    pub older_than_days: Option<u64>,
    pub dry_run: bool,
}

#[derive(Default, Serialize)]
pub struct Collected {
    pub dry_run: bool,
    pub retention_days: u64,
    /// Snapshots dropped here and on the remote.
    pub snapshots: Vec<Dropped>,
    /// Autosaves and other saves that were on this machine only.
    pub local_saves: Vec<Dropped>,
    /// Why snapshots were left alone, or may still be on the remote.
    pub problem: Option<Error>,
}

#[derive(Serialize)]
pub struct Dropped {
    pub task: Option<TaskName>,
    pub id: GitId,
}

pub fn gc(workspace: &Workspace, request: &Gc) -> Result<Collected> {
    let store = &workspace.store;
    let retention_days = request
        .older_than_days
        .or(store.repo.number("continuity.retentionDays")?)
        .unwrap_or(DEFAULT_RETENTION_DAYS);
    let cutoff = now().saturating_sub(
        i64::try_from(retention_days)
            .unwrap_or(i64::MAX)
            .saturating_mul(86_400),
    );
    let mut collected = Collected {
        dry_run: request.dry_run,
        retention_days,
        ..Collected::default()
    };
    let remote = store.remote();
    let patience = store.repo.patience()?;
    // Whether a handoff still waits can only be judged from what the remote has now.
    collected.problem = remote
        .as_deref()
        .filter(|_| !request.dry_run)
        .and_then(|remote| store.fetch(remote, &[], false, patience).err());
    let tasks = store.read_all()?;

    let kept = store.kept_snapshots()?;
    let stale: Vec<&KeptSnapshot> = kept
        .iter()
        .filter(|save| save.entry.time <= cutoff && !is_needed(workspace, save, &kept, &tasks))
        .collect();
    collected.local_saves = stale
        .iter()
        .map(|save| Dropped {
            task: save.task.clone(),
            id: save.entry.commit.into(),
        })
        .collect();
    if !request.dry_run {
        store.repo.keep(
            &[],
            &stale
                .iter()
                .map(|save| save.entry.clone())
                .collect::<Vec<_>>(),
        )?;
        if stale.iter().any(|save| save.purpose == Purpose::Aside) {
            let _ = store.repo.renew_commit_graph();
        }
    }
    if collected.problem.is_some() {
        return Ok(collected);
    }

    let mut expired = Vec::new();
    for task in &tasks {
        let doomed = spent_snapshots(workspace, task, cutoff)?;
        collected.snapshots.extend(doomed.iter().map(|id| Dropped {
            task: Some(task.name.clone()),
            id: (*id).into(),
        }));
        if !request.dry_run && !doomed.is_empty() {
            mark_expired(workspace, task, &doomed)?;
            expired.push(task.name.clone());
        }
    }
    if !request.dry_run {
        collected.problem =
            delete(workspace, remote.as_deref(), &collected.snapshots, &expired).err();
    }
    Ok(collected)
}

fn is_needed(
    workspace: &Workspace,
    save: &KeptSnapshot,
    all: &[KeptSnapshot],
    tasks: &[Task],
) -> bool {
    let task = tasks
        .iter()
        .find(|task| Some(&task.name) == save.task.as_ref());
    let id = GitId::from(save.entry.commit);
    // A handoff whose snapshot was kept back names none, and this is the one that it would have had.
    let is_awaited = |task: &Task| {
        let names_it = |handoff: &&Handoff| {
            handoff
                .snapshot
                .as_ref()
                .map_or(save.purpose == Purpose::Handoff, |snapshot| *snapshot == id)
        };
        workspace.store.waiting_handoffs(task).iter().any(names_it)
    };
    let is_latest = all
        .iter()
        .rfind(|other| other.entry.label == save.entry.label)
        .is_some_and(|latest| latest.entry == save.entry);
    let is_committed = || {
        let store = &workspace.store;
        let head = store.repo.head().ok()?.commit?;
        let snapshot = store.read_snapshot(save.entry.commit).ok()?;
        store.contains_snapshot(head, &snapshot).ok()
    };
    task.is_some_and(is_awaited)
        || (save.purpose == Purpose::Autosave
            && is_latest
            && task.is_none_or(|task| task.checkpoint.is_open())
            && is_committed() != Some(true))
}

/// The task's snapshots that were taken, are contained in a later one or in the branch, or whose task is closed.
fn spent_snapshots(workspace: &Workspace, task: &Task, cutoff: i64) -> Result<BTreeSet<ObjectId>> {
    let store = &workspace.store;
    let checkpoint = &task.checkpoint;
    let folder = layout::snapshots_of(&task.name);
    let on_remote: BTreeSet<ObjectId> = store
        .repo
        .refs_under(&layout::fetched(&folder))?
        .into_values()
        .collect();
    let mut present: BTreeSet<ObjectId> = store
        .repo
        .refs_under(&folder)?
        .into_values()
        .chain(on_remote.iter().copied())
        .collect();
    if present.is_empty() || task.is_purged() {
        return Ok(present);
    }
    let snapshot_id = |handoff: &Handoff| store.repo.object_id(handoff.snapshot.as_ref()?);
    for latest in checkpoint
        .latest_handoffs()
        .into_iter()
        .filter(|handoff| !handoff.expired)
    {
        let is_waiting = store.waiting_handoffs(task).contains(&latest);
        // Its retention runs from the last sign of life, since whoever took it may have vanished.
        if is_waiting || task.time().is_none_or(|time| time > cutoff) {
            present.retain(|id| Some(*id) != snapshot_id(latest));
        }
        // What came before is only contained in it if everything has been carried, and has arrived.
        let is_whole = checkpoint
            .handoffs
            .iter()
            .all(|handoff| handoff.withheld.is_empty())
            && snapshot_id(latest)
                .is_some_and(|id| on_remote.contains(&id) || on_remote.is_empty());
        if is_waiting && !is_whole {
            present.retain(|id| {
                checkpoint
                    .handoffs
                    .iter()
                    .all(|earlier| snapshot_id(earlier) != Some(*id))
            });
        }
    }
    // A snapshot that no checkpoint names may have arrived just ahead of its own, and stays.
    let mut made: BTreeMap<ObjectId, i64> = BTreeMap::new();
    for record in store.history(task) {
        let Some(id) = record.handoff() else { continue };
        let snapshot = store
            .checkpoint_in(&record)
            .ok()
            .and_then(|(then, _)| snapshot_id(then.handoff(&id)?));
        snapshot.map(|snapshot| made.entry(snapshot).or_insert(record.commit.time));
        if present.iter().all(|id| made.contains_key(id)) {
            break;
        }
    }
    present.retain(|id| made.get(id).is_some_and(|time| *time <= cutoff));
    Ok(present)
}

/// Tells other clones not to offer or resend these snapshots.
fn mark_expired(workspace: &Workspace, task: &Task, doomed: &BTreeSet<ObjectId>) -> Result<()> {
    workspace.store.update(&task.name, |checkpoint| {
        let latest: Vec<_> = checkpoint
            .latest_handoffs()
            .into_iter()
            .map(|handoff| handoff.id.clone())
            .collect();
        for handoff in checkpoint
            .handoffs
            .iter_mut()
            .filter(|handoff| latest.contains(&handoff.id))
        {
            handoff.expired |= doomed
                .iter()
                .any(|id| handoff.snapshot == Some((*id).into()));
        }
        Ok(Change::new("gc", &workspace.tool))
    })?;
    Ok(())
}

fn delete(
    workspace: &Workspace,
    remote: Option<&str>,
    dropped: &[Dropped],
    expired: &[TaskName],
) -> Result<()> {
    let store = &workspace.store;
    let mut here = Vec::new();
    let mut there = Vec::new();
    for name in dropped
        .iter()
        .filter_map(|dropped| Some(layout::snapshot(dropped.task.as_ref()?, &dropped.id)))
    {
        there.extend(
            store
                .repo
                .read_ref(&layout::fetched(&name))?
                .map(|_| PushRef {
                    name: name.clone(),
                    to: None,
                    replacing: None,
                }),
        );
        here.push(RefMove {
            from: store.repo.read_ref(&name)?,
            name,
            to: None,
        });
    }
    if let Some(remote) = remote.filter(|_| !there.is_empty()) {
        let patience = store.repo.patience()?;
        store
            .send(remote, expired, patience)
            .problem
            .map_or(Ok(()), Err)?;
        for some in there.chunks(100) {
            if store
                .push_refs(remote, some, patience)?
                .values()
                .any(|result| *result != Pushed::Accepted)
            {
                return Err(Error::failed(format!(
                    "{remote} refused to delete a snapshot"
                )));
            }
        }
    }
    store.repo.move_refs(&here)
}
