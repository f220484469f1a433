//! The names of our refs and files.

use crate::error::{Error, Result};
use crate::git::Repo;
use crate::model::TaskName;
use std::path::PathBuf;

pub const OURS: &str = "refs/continuity/";
pub const TASKS: &str = "refs/continuity/tasks/";
pub const SNAPSHOTS: &str = "refs/continuity/snapshots/";
pub const CLAIMS: &str = "refs/continuity/claims/";
pub const NOTES: &str = "refs/notes/continuity";
/// What was last fetched from, or pushed to, the remote.
pub const FETCHED: &str = "refs/continuity-remote/";

pub const CHECKPOINT_FILE: &str = "checkpoint.json";
pub const HANDOFF_FILE: &str = "handoff.md";
/// Our folder in the worktree. It never counts as part of the work.
pub const WORKTREE_FOLDER: &str = ".continuity";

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

/// Where the remote's value of one of our refs, or of a folder of them, is kept.
pub fn fetched(name: &str) -> String {
    format!(
        "{FETCHED}{}",
        name.strip_prefix(OURS)
            .or(name.strip_prefix("refs/"))
            .unwrap_or(name)
    )
}

/// Each has a `*`: a refspec without one fails every fetch for as long as the remote lacks that ref.
pub fn refspecs() -> Vec<String> {
    [TASKS, SNAPSHOTS, CLAIMS, NOTES]
        .map(|name| format!("+{name}*:{}*", fetched(name)))
        .into()
}

/// A folder or file under `.continuity/`. A branch could make any part of that a symlink, to have us write elsewhere.
pub fn in_worktree_folder(repo: &Repo, inside: &str) -> Result<PathBuf> {
    let path = repo.workdir().join(WORKTREE_FOLDER).join(inside);
    match path
        .ancestors()
        .take_while(|part| *part != repo.workdir())
        .find(|part| part.is_symlink())
    {
        Some(link) => Err(Error::refused(format!("{} is a symlink", link.display()))
            .hint("replace it with a real folder or file")),
        None => Ok(path),
    }
}
