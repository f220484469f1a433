//! A task and its work as one git bundle.

use super::intake::{Arrivals, Arrived};
use super::{outgoing_snapshots, outgoing_task};
use crate::error::{Context, Error, Result};
use crate::files::{self, Durability};
use crate::git::bundle::is_bundle;
use crate::git::{ByteSlice, ObjectId, paths};
use crate::model::entries::Withheld;
use crate::model::evidence::name_some;
use crate::model::{TaskName, limits};
use crate::ops::Workspace;
use crate::ops::everyday::handoff::{HandOff, Route, handoff};
use crate::store::layout;
use crate::store::package::LARGEST;
use crate::store::tasks::Task;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

#[derive(Serialize)]
pub struct Bundled {
    pub task: TaskName,
    pub checkpoint_id: String,
    pub file: PathBuf,
    /// The uncommitted files that it carries.
    pub files: BTreeSet<String>,
    pub withheld: Vec<Withheld>,
    /// The remote whose commits it builds on and leaves out.
    pub builds_on: Option<String>,
}

/// The start of a file, which in a bundle lists its refs.
fn header_of(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if path.is_file() {
        let _ =
            std::fs::File::open(path).and_then(|file| file.take(1 << 16).read_to_end(&mut start));
    }
    start
}

pub(super) fn is_bundle_file(path: &Path) -> bool {
    is_bundle(&header_of(path))
}

pub(super) fn holds_task(path: &Path) -> bool {
    let header = header_of(path);
    is_bundle(&header) && header.contains_str(layout::TASKS)
}

pub fn export_bundle(workspace: &Workspace, file: &Path) -> Result<Bundled> {
    let store = &workspace.store;
    let repo = workspace.repo();
    let task = workspace.task()?;
    if file
        .metadata()
        .is_ok_and(|present| !present.is_file() || present.len() > 0)
        && !holds_task(file)
    {
        return Err(Error::refused(format!(
            "{} exists and is not a task's bundle",
            file.display()
        ))
        .hint("give another file"));
    }
    let withheld = hand_off_work(workspace, &task, file)?;
    let _lock = store.lock()?;
    let remote = store.choose_remote(None).ok().flatten();
    let task = outgoing_task(workspace, &task.name)?;
    let snapshots = outgoing_snapshots(workspace, &task, remote.as_deref())?;
    let mut refs = vec![layout::task(&task.name)];
    refs.extend(
        snapshots
            .iter()
            .map(|snapshot| layout::snapshot(&task.name, snapshot.id)),
    );
    let published = remote
        .as_ref()
        .map(|remote| repo.refs_under(&format!("refs/remotes/{remote}/")))
        .transpose()?;
    let published: Vec<ObjectId> = published.unwrap_or_default().into_values().collect();
    files::write(
        file,
        &repo.bundle(&refs, &published)?,
        files::PLAIN,
        Durability::Flushed,
    )?;
    Ok(Bundled {
        task: task.name,
        checkpoint_id: task.id,
        file: file.into(),
        files: snapshots
            .iter()
            .flat_map(|snapshot| snapshot.paths())
            .map(|path| paths::to_text(path))
            .collect(),
        withheld,
        builds_on: remote.filter(|_| !published.is_empty() && !snapshots.is_empty()),
    })
}

/// Records a handoff of this worktree's files, unless they are not this task's, or its work waits elsewhere.
fn hand_off_work(workspace: &Workspace, task: &Task, file: &Path) -> Result<Vec<Withheld>> {
    let mut state = workspace.store.worktree_state();
    let held = state
        .held
        .remove(&task.name)
        .map(|held| held.handoffs)
        .unwrap_or_default();
    let waiting = workspace.store.waiting_handoffs(task);
    let own = waiting.iter().find(|handoff| held.contains(&handoff.id));
    let is_worked_on_here =
        workspace.caller.task.is_none() || state.current.as_ref() == Some(&task.name);
    if !task.checkpoint.is_open() || !is_worked_on_here || (own.is_none() && !waiting.is_empty()) {
        return Ok(Vec::new());
    }
    // An earlier bundle in the worktree would otherwise be carried inside this one.
    let inside = workspace
        .repo()
        .relative(&workspace.caller.folder, &file.to_string_lossy())
        .is_ok();
    let earlier = if inside { files::read(file)? } else { None };
    earlier.iter().try_for_each(|_| files::remove(file))?;
    let request = HandOff {
        reason: own.and_then(|handoff| handoff.reason.clone()),
        to: own.and_then(|handoff| handoff.to.clone()),
        route: Route::Package,
        is_incidental: true,
        is_export: true,
        ..HandOff::default()
    };
    let handed_off = handoff(workspace, &request);
    earlier
        .iter()
        .try_for_each(|bytes| files::write(file, bytes, files::PLAIN, Durability::Flushed))?;
    Ok(handed_off?.withheld)
}

/// Takes in each task of a bundle.
pub(super) fn import_bundle(arrivals: &Arrivals<'_>, file: &Path) -> Result<Vec<Result<Arrived>>> {
    let workspace = arrivals.workspace;
    if file.metadata().context("read the bundle")?.len() > LARGEST {
        return Err(Error::refused(format!(
            "it is larger than the limit of {}",
            limits::in_units(LARGEST)
        )));
    }
    let _lock = workspace.store.lock()?;
    let refs = workspace.repo().unbundle(file)?;
    let tasks: Vec<(TaskName, ObjectId)> = refs
        .iter()
        .filter_map(|(name, tip)| Some((name.strip_prefix(layout::TASKS)?.parse().ok()?, *tip)))
        .collect();
    if tasks.is_empty() {
        return Err(Error::refused("the bundle holds no task")
            .hint("make one with `git continuity export --bundle FILE`"));
    }
    let is_foreign =
        |name: &&String| !name.starts_with(layout::TASKS) && !name.starts_with(layout::SNAPSHOTS);
    let others: Vec<&String> = refs.keys().filter(is_foreign).collect();
    if !others.is_empty() {
        workspace.notice(format!(
            "Left for `git fetch`, since they are no tasks: {}.",
            name_some(&others)
        ));
    }
    Ok(tasks
        .iter()
        .map(|(name, tip)| import_task(arrivals, name, *tip, &refs))
        .collect())
}

fn import_task(
    arrivals: &Arrivals<'_>,
    name: &TaskName,
    tip: ObjectId,
    refs: &BTreeMap<String, ObjectId>,
) -> Result<Arrived> {
    let root = arrivals.workspace.store.record(tip)?.root();
    let mut arrived = arrivals.history(name, root, tip, || Ok(()))?;
    if arrived.is_purged {
        return Ok(arrived);
    }
    for id in arrivals.wanted_snapshots(&arrived.task)? {
        if refs.get(&layout::snapshot(name, id)) == Some(&id) {
            arrivals.admit(&arrived.task, id, true)?;
            arrived.changed = true;
        }
    }
    Ok(arrived)
}
