//! The names of our refs and files.

use super::StoreError;
use crate::error::Result;
use crate::git::Repo;
use crate::model::{TaskName, paths};
use std::path::PathBuf;

pub const OURS: &str = "refs/continuity/";
pub const TASKS: &str = "refs/continuity/tasks/";
pub const SNAPSHOTS: &str = "refs/continuity/snapshots/";
pub const CLAIMS: &str = "refs/continuity/claims/";
pub const NOTES: &str = "refs/notes/continuity";

pub const CHECKPOINT_FILE: &str = "checkpoint.json";
pub const HANDOFF_FILE: &str = "handoff.md";

pub fn task(name: &TaskName) -> String {
    format!("{TASKS}{name}")
}

pub fn claims(name: &TaskName) -> String {
    format!("{CLAIMS}{name}")
}

pub fn snapshots_of(name: &TaskName) -> String {
    format!("{SNAPSHOTS}{name}/")
}

pub fn snapshot(name: &TaskName, id: impl std::fmt::Display) -> String {
    format!("{SNAPSHOTS}{name}/{id}")
}

/// The task that one of our own refs belongs to.
pub fn task_of(name: &str) -> Option<TaskName> {
    name.strip_prefix(OURS)?.split('/').nth(1)?.parse().ok()
}

/// A folder or file under `.continuity/`. A branch could make any part of that a symlink, to have
/// us write elsewhere.
pub fn in_worktree_folder(repo: &Repo, inside: &str) -> Result<PathBuf> {
    let path = repo.workdir().join(paths::OUR_FOLDER).join(inside);
    match path
        .ancestors()
        .take_while(|part| *part != repo.workdir())
        .find(|part| part.is_symlink())
    {
        Some(link) => Err(StoreError::Symlink(link.into()).into()),
        None => Ok(path),
    }
}
