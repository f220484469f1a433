//! `gc`: dropping old autosaves and snapshots. The only copy of waiting work is never among them.

use crate::error::{Error, Result};
use crate::git::checkout::overwritten;
use crate::git::{ObjectId, Repo};
use crate::model::TaskName;
use crate::model::entries::Handoff;
use crate::model::names::GitId;
use crate::plan::pickup::contains_snapshot;
use crate::steps::Workspace;
use crate::store::saves::{self, Purpose, Save};
use crate::store::tasks::{self, Change, Task};
use crate::store::{Transaction, View, connection, handoffs, layout, now, snapshot, tracking};
use crate::transport::Transport;
use crate::transport::remote::ViaRemote;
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
    let repo = workspace.repo();
    let retention_days = request
        .older_than_days
        .or(repo.config.number("continuity.retentionDays")?)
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
    let via = connection::remote(repo)
        .map(|remote| ViaRemote::new(repo, &remote))
        .transpose()?;
    if request.dry_run {
        store.rehearse();
    } else if let Some(via) = &via {
        // Whether a handoff still waits can only be judged from what the remote has now.
        collected.problem = via.receive(workspace).err();
    }

    let mut transaction = store.transaction()?;
    let tasks = tasks::read_all(&transaction)?;
    let all = saves::all(&transaction)?;
    let stale: Vec<&Save> = all
        .iter()
        .filter(|save| save.time <= cutoff && !is_needed(&transaction, save, &all, &tasks))
        .collect();
    collected.local_saves = stale
        .iter()
        .map(|save| Dropped {
            task: save.task.clone(),
            id: save.commit.clone(),
        })
        .collect();
    saves::remove(&mut transaction, |save| stale.contains(&save))?;
    let mut expired = Vec::new();
    let mut names = Vec::new();
    if collected.problem.is_none() {
        for task in &tasks {
            let spent = spent_snapshots(&transaction, task, cutoff)?;
            if spent.is_empty() {
                continue;
            }
            collected.snapshots.extend(spent.iter().map(|id| Dropped {
                task: Some(task.name.clone()),
                id: (*id).into(),
            }));
            names.extend(spent.iter().map(|id| layout::snapshot(&task.name, id)));
            expired.push(task.name.clone());
            if !request.dry_run {
                mark_expired(workspace, &mut transaction, task, &spent)?;
            }
        }
    }
    transaction.commit()?;
    if !request.dry_run {
        drop_old_copies(repo, cutoff);
        collected.problem = collected
            .problem
            .or(delete(workspace, via.as_ref(), &names, &expired).err());
    }
    Ok(collected)
}

/// The copies that pickups made of files which they overwrote.
fn drop_old_copies(repo: &Repo, cutoff: i64) {
    for item in std::fs::read_dir(overwritten::folder(repo))
        .into_iter()
        .flatten()
        .flatten()
    {
        if crate::platform::Stamp::at(&item.path()).is_some_and(|stamp| stamp.modified.0 <= cutoff)
        {
            let _ = std::fs::remove_dir_all(item.path());
        }
    }
}

fn is_needed(view: &View<'_>, save: &Save, all: &[Save], tasks: &[Task]) -> bool {
    let task = tasks
        .iter()
        .find(|task| Some(&task.name) == save.task.as_ref());
    // It stands in for a snapshot's ref, and goes when that would.
    if save.purpose == Purpose::Screened {
        return task.is_some();
    }
    // A handoff whose snapshot was kept back names none, and this is the one that it would have
    // had.
    let names_it = |handoff: &&Handoff| {
        handoff
            .snapshot
            .as_ref()
            .map_or(save.purpose == Purpose::Handoff, |snapshot| {
                *snapshot == save.commit
            })
    };
    if task.is_some_and(|task| handoffs::waiting(view, task).iter().any(names_it)) {
        return true;
    }
    let is_latest = all.iter().rfind(|other| other.is_in_series_with(save)) == Some(save);
    let is_committed = || {
        let head = view.repo.refs.head().ok()?.commit?;
        contains_snapshot(view.repo, head, &snapshot::read(view.repo, save.id()).ok()?).ok()
    };
    save.purpose == Purpose::Autosave
        && is_latest
        && task.is_none_or(|task| task.checkpoint.is_open())
        && is_committed() != Some(true)
}

/// The task's snapshots that were taken, are contained in a later one or in the branch, or whose
/// task is closed.
fn spent_snapshots(view: &View<'_>, task: &Task, cutoff: i64) -> Result<BTreeSet<ObjectId>> {
    let checkpoint = &task.checkpoint;
    let folder = layout::snapshots_of(&task.name);
    let on_remote: BTreeSet<ObjectId> = tracking::under(view, &folder)?.into_values().collect();
    let mut present = snapshot::screened(view, &task.name)?;
    present.extend(&on_remote);
    if present.is_empty() || task.is_purged() {
        return Ok(present);
    }
    let snapshot_id = |handoff: &Handoff| view.repo.objects.parse_id(handoff.snapshot.as_ref()?);
    for latest in checkpoint
        .latest_handoffs()
        .into_iter()
        .filter(|handoff| !handoff.expired)
    {
        let is_waiting = handoffs::waiting(view, task).contains(&latest);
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
    for record in tasks::history(view.repo, task) {
        let Some(id) = record.handoff() else { continue };
        let snapshot = record
            .checkpoint(view.repo)
            .ok()
            .and_then(|(then, _)| snapshot_id(then.handoff(&id)?));
        if let Some(snapshot) = snapshot {
            made.entry(snapshot).or_insert(record.commit.time);
        }
        if present.iter().all(|id| made.contains_key(id)) {
            break;
        }
    }
    present.retain(|id| made.get(id).is_some_and(|time| *time <= cutoff));
    Ok(present)
}

/// Tells other clones not to offer or resend these snapshots.
fn mark_expired(
    workspace: &Workspace,
    transaction: &mut Transaction<'_>,
    task: &Task,
    doomed: &BTreeSet<ObjectId>,
) -> Result<()> {
    tasks::update(transaction, &task.name, |checkpoint| {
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

/// The refs here go last, so that the next `gc` tries again if the remote refuses.
fn delete(
    workspace: &Workspace,
    via: Option<&ViaRemote>,
    names: &[String],
    expired: &[TaskName],
) -> Result<()> {
    let store = &workspace.store;
    let view = store.view();
    let there: Vec<String> = names
        .iter()
        .filter(|name| tracking::read(&view, name).is_ok_and(|id| id.is_some()))
        .cloned()
        .collect();
    if let Some(via) = via
        && !there.is_empty()
    {
        if let Some(problem) = via.send(workspace, expired)?.problem {
            return Err(problem);
        }
        via.delete(store, there)?;
    }
    let mut transaction = store.transaction()?;
    for name in names {
        transaction.set_ref(name, None)?;
    }
    saves::remove(&mut transaction, |save| {
        let is_named = |task| names.contains(&layout::snapshot(task, save.id()));
        save.purpose == Purpose::Screened && save.task.as_ref().is_some_and(is_named)
    })?;
    transaction.commit()?;
    Ok(())
}
