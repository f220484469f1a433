//! The repositories that this user has worked in: one small file for each worktree, so that no lock
//! is needed.

use super::lineage::user_folder;
use crate::error::Result;
use crate::files::{self, Durability};
use crate::git::Repo;
use crate::model::canonical;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Registered {
    pub worktree: PathBuf,
    /// Outlives a linked worktree, and so do its tasks.
    pub git_dir: PathBuf,
}

fn folder() -> Result<PathBuf> {
    Ok(user_folder()?.join("repositories"))
}

/// Costs one stat when the worktree is known.
pub fn register(repo: &Repo) -> Result<()> {
    let folder = folder()?;
    let digest = canonical::sha256(repo.workdir().as_os_str().as_encoded_bytes());
    let file = folder.join(format!("{}.json", canonical::abbreviate(&digest)));
    if file.exists() {
        return Ok(());
    }
    // The home folder may itself be a repository.
    files::create_ignored_folder(&folder)?;
    let entry = Registered {
        worktree: repo.workdir().into(),
        git_dir: repo.common_dir().into(),
    };
    files::write(
        &file,
        &canonical::to_bytes(&entry),
        files::PRIVATE,
        Durability::Cached,
    )
}

/// In the order of their paths. Some may be gone.
pub fn registered() -> Result<Vec<Registered>> {
    let files = std::fs::read_dir(folder()?).into_iter().flatten().flatten();
    let mut all: Vec<Registered> = files
        .filter_map(|file| files::read_state(&file.path()))
        .collect();
    all.sort();
    Ok(all)
}
