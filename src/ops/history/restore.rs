//! Bringing back an earlier checkpoint as a new one, or an autosave's files.

use super::autosave::{Autosave, autosave, autosaves};
use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::git::scan::ScanOptions;
use crate::model::names::GitId;
use crate::model::{TaskName, canonical};
use crate::ops::Workspace;
use crate::ops::transfer::launch;
use crate::store::restore::Incoming;
use crate::store::snapshot::KeptSnapshot;
use crate::store::tasks::Change;
use serde::Serialize;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Restored {
    /// Nothing was named, so these are on offer.
    Choices { autosaves: Vec<Autosave> },
    Checkpoint {
        task: TaskName,
        from: String,
        checkpoint_id: String,
        changed: bool,
    },
    Files {
        autosave: GitId,
        files: usize,
        /// The autosave that holds what was replaced.
        previous: Option<GitId>,
    },
}

pub fn restore(workspace: &Workspace, wanted: Option<&str>) -> Result<Restored> {
    let Some(wanted) = wanted else {
        return Ok(Restored::Choices {
            autosaves: autosaves(workspace)?,
        });
    };
    let mut kept = workspace.store.kept_snapshots()?;
    let is_meant = |kept: &KeptSnapshot| match wanted {
        "autosave" => kept.is_own_autosave(),
        _ => wanted.len() >= 4 && kept.entry.commit.to_string().starts_with(wanted),
    };
    kept.retain(is_meant);
    match kept.pop() {
        Some(kept) => restore_files(workspace, kept.entry.commit),
        None if wanted == "autosave" => Err(Error::refused("this worktree has no autosave")),
        None => restore_checkpoint(workspace, wanted),
    }
}

fn restore_checkpoint(workspace: &Workspace, wanted: &str) -> Result<Restored> {
    let task = workspace.task()?;
    let (_, earlier, from) = workspace.store.find_checkpoint(&task, wanted)?;
    let saved = workspace.store.update(&task.name, |checkpoint| {
        *checkpoint = checkpoint.rewound_to(earlier)?;
        Ok(Change::new(
            format!("restore {}", canonical::abbreviate(&from)),
            &workspace.tool,
        ))
    })?;
    launch::void_unless_prepared(workspace, &saved.task, None)?;
    Ok(Restored::Checkpoint {
        task: task.name,
        from,
        checkpoint_id: saved.task.id,
        changed: saved.changed,
    })
}

/// The present edits are autosaved first, so that replacing them loses nothing.
fn restore_files(workspace: &Workspace, id: ObjectId) -> Result<Restored> {
    let store = &workspace.store;
    let _lock = store.lock()?;
    let snapshot = store.read_snapshot(id)?;
    let scan = store.repo.scan(&ScanOptions {
        keep_content: true,
        is_thorough: true,
        ..ScanOptions::default()
    })?;
    let previous = Some(store.snapshot(&scan, &scan.uncarried)?).filter(|_| !scan.is_clean());
    let mut incoming = Incoming::alone(snapshot, scan.head.branch.clone());
    incoming.earlier.extend(previous);
    let plan = store.plan_restore(&scan, &incoming, None)?;
    if plan.head != scan.head {
        return Err(Error::refused(
            "that autosave was made on commits that this branch does not have",
        )
        .hint("switch to the branch that it was made on"));
    }
    let task = store.worktree_state().current;
    let previous = if plan.checkout.is_empty() {
        None
    } else {
        autosave(workspace, &scan, task.as_ref())?.snapshot
    };
    store.repo.check_out(&plan.checkout, &scan)?;
    Ok(Restored::Files {
        autosave: id.into(),
        files: plan.checkout.files.len(),
        previous: previous.map(|snapshot| snapshot.id.into()),
    })
}
