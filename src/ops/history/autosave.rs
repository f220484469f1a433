//! Saving the uncommitted work on this machine, without a model or a network.

use crate::error::Result;
use crate::git::paths;
use crate::git::scan::Scan;
use crate::model::TaskName;
use crate::model::entries::Withheld;
use crate::model::names::GitId;
use crate::ops::Workspace;
use crate::store::snapshot::{KeptSnapshot, Purpose, Snapshot};
use serde::Serialize;

/// Autosaves kept for each worktree, unless `continuity.autosaves` says otherwise.
const KEPT: u64 = 20;

#[derive(Debug, Serialize)]
pub struct Autosave {
    pub id: GitId,
    pub task: Option<TaskName>,
    /// In seconds since 1970.
    pub time: i64,
    pub files: Vec<String>,
}

pub struct Autosaved {
    /// Absent when there was no uncommitted work.
    pub snapshot: Option<Snapshot>,
    /// False when the latest autosave has this work already.
    pub written: bool,
    /// Files that are too large, or otherwise not to be had.
    pub omitted: Vec<Withheld>,
}

/// Saves what a scan that kept content found. It is not screened, since it never travels.
pub fn autosave(workspace: &Workspace, scan: &Scan, task: Option<&TaskName>) -> Result<Autosaved> {
    let store = &workspace.store;
    let omitted = scan
        .uncarried
        .iter()
        .map(|(path, reason)| workspace.withheld(path, reason))
        .collect();
    let snapshot = if scan.is_clean() {
        None
    } else {
        Some(store.snapshot(scan, &scan.uncarried)?).filter(|snapshot| !snapshot.paths().is_empty())
    };
    let Some(id) = snapshot.as_ref().map(|snapshot| snapshot.id) else {
        return Ok(Autosaved {
            snapshot,
            written: false,
            omitted,
        });
    };
    if store
        .autosaves()?
        .last()
        .is_some_and(|kept| kept.entry.commit == id)
    {
        return Ok(Autosaved {
            snapshot,
            written: false,
            omitted,
        });
    }
    let _lock = store.lock()?;
    let (same, others): (Vec<_>, Vec<_>) = store
        .autosaves()?
        .into_iter()
        .map(|kept| kept.entry)
        .partition(|kept| kept.commit == id);
    let room = usize::try_from(store.repo.number("continuity.autosaves")?.unwrap_or(KEPT))
        .unwrap_or(usize::MAX)
        .saturating_sub(1);
    let dropped: Vec<_> = others.into_iter().rev().skip(room).chain(same).collect();
    store.keep_here(Purpose::Autosave, task, id, &dropped)?;
    Ok(Autosaved {
        snapshot,
        written: true,
        omitted,
    })
}

/// This worktree's autosaves, newest first.
pub fn autosaves(workspace: &Workspace) -> Result<Vec<Autosave>> {
    let describe = |kept: KeptSnapshot| {
        let snapshot = workspace.store.read_snapshot(kept.entry.commit).ok()?;
        let files = snapshot
            .paths()
            .into_iter()
            .map(|path| paths::to_text(path))
            .collect();
        Some(Autosave {
            id: snapshot.id.into(),
            task: kept.task,
            time: kept.entry.time,
            files,
        })
    };
    Ok(workspace
        .store
        .autosaves()?
        .into_iter()
        .rev()
        .filter_map(describe)
        .collect())
}
