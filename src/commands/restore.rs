//! `restore`: bringing back an earlier checkpoint as a new one, or an autosave's files.

use crate::error::Result;
use crate::git::checkout::Writer;
use crate::git::worktree::ScanOptions;
use crate::model::names::GitId;
use crate::model::work::Snapshot;
use crate::model::{TaskName, canonical, paths};
use crate::plan::carry::PathSet;
use crate::plan::pickup::Incoming;
use crate::steps::{Refusal, Workspace, autosave, launch, restoring};
use crate::store::saves::{self, Save};
use crate::store::tasks::{self, Change};
use crate::store::{View, local, snapshot};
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

#[derive(Debug, Serialize)]
pub struct Autosave {
    pub id: GitId,
    pub task: Option<TaskName>,
    /// In seconds since 1970.
    pub time: i64,
    pub files: Vec<String>,
}

pub fn restore(workspace: &Workspace, wanted: Option<&str>) -> Result<Restored> {
    let view = &workspace.store.view();
    let Some(wanted) = wanted else {
        return Ok(Restored::Choices {
            autosaves: autosaves(view)?,
        });
    };
    let save = if wanted == "autosave" {
        Some(saves::autosaves(view)?.pop().ok_or(Refusal::NoAutosave)?)
    } else {
        saves::all(view)?
            .into_iter()
            .rfind(|save| wanted.len() >= 4 && save.commit.starts_with(wanted))
    };
    match save {
        Some(save) => restore_files(view, snapshot::read(view.repo, save.id())?),
        None => restore_checkpoint(workspace, wanted),
    }
}

/// This worktree's, newest first.
fn autosaves(view: &View<'_>) -> Result<Vec<Autosave>> {
    let describe = |save: Save| {
        let snapshot = snapshot::read(view.repo, save.id()).ok()?;
        let files = snapshot
            .paths()
            .into_iter()
            .map(|path| paths::to_text(path))
            .collect();
        Some(Autosave {
            id: save.commit,
            task: save.task,
            time: save.time,
            files,
        })
    };
    Ok(saves::autosaves(view)?
        .into_iter()
        .rev()
        .filter_map(describe)
        .collect())
}

fn restore_checkpoint(workspace: &Workspace, wanted: &str) -> Result<Restored> {
    let mut transaction = workspace.store.transaction()?;
    let task = workspace.task(&transaction)?;
    let (earlier, from) = tasks::find_checkpoint(workspace.repo(), &task, wanted)?;
    let change = Change::new(
        format!("restore {}", canonical::abbreviate(&from)),
        &workspace.tool,
    );
    let saved = tasks::save(
        &mut transaction,
        &task.name,
        task.checkpoint.rewound_to(earlier)?,
        &change,
    )?;
    transaction.commit()?;
    launch::void_unless_prepared(workspace, &saved.task, None)?;
    Ok(Restored::Checkpoint {
        task: task.name,
        from,
        checkpoint_id: saved.task.id,
        changed: saved.changed,
    })
}

/// The present edits are autosaved in the same transaction, so that replacing them loses nothing.
fn restore_files(view: &View<'_>, snapshot: Snapshot) -> Result<Restored> {
    let repo = view.repo;
    let id = snapshot.id;
    let writer = Writer::lock(repo)?;
    let scan = repo.worktree().scan(&ScanOptions::for_snapshot())?;
    let present = autosave::snapshot_of(repo, &scan)?;
    let incoming = Incoming {
        snapshot,
        branch: scan.head.branch.clone(),
        earlier: Vec::from_iter(present.clone()),
        held: None,
        withheld: PathSet::default(),
        unpushed_commits: 0,
    };
    let plan = restoring::plan_checkout(view, &scan, &incoming, None)?;
    if plan.head != scan.head {
        return Err(Refusal::AutosaveOfOtherCommits.into());
    }
    let replaced = if plan.checkout.is_empty() {
        None
    } else {
        present
    };
    let mut transaction = restoring::begin(view, writer, &plan.checkout, &scan, None)?;
    if let Some(replaced) = &replaced
        && !autosave::is_latest(&transaction, replaced)?
    {
        let task = local::read(&transaction).current;
        saves::add_autosave(&mut transaction, task.as_ref(), replaced)?;
    }
    transaction.commit()?;
    Ok(Restored::Files {
        autosave: id.into(),
        files: plan.checkout.files.len(),
        previous: replaced.map(|snapshot| snapshot.id.into()),
    })
}
