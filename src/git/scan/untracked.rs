//! Finding the untracked files that git would not ignore.

use crate::error::{Context, Result};
use crate::git::{Repo, paths};
use bstr::{BString, ByteSlice};
use gix::index::{State, entry::Mode};
use gix::worktree::stack::state::ignore::Source;
use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::Path;

/// The files among `strangers` and under those that are folders.
pub fn files(
    repo: &Repo,
    index: &State,
    mut strangers: Vec<(BString, bool)>,
    uncarried: &mut BTreeMap<BString, String>,
) -> Result<BTreeMap<BString, Metadata>> {
    let mut files = BTreeMap::new();
    if strangers.is_empty() {
        return Ok(files);
    }
    let mut excludes = repo
        .gix
        .excludes(index, None, Source::WorktreeThenIdMappingIfNotSkipped)
        .context("read the ignore rules")?;
    // The rules of a folder are loaded on entering it, so neighbours go together.
    strangers.sort();
    while let Some((path, is_folder)) = strangers.pop() {
        let mode = if is_folder { Mode::DIR } else { Mode::FILE };
        if excludes
            .at_entry(path.as_bstr(), Some(mode))
            .context("read the ignore rules")?
            .is_excluded()
        {
            continue;
        }
        let on_disk = repo.on_disk(&path)?;
        if !is_folder {
            files.extend(
                on_disk
                    .symlink_metadata()
                    .ok()
                    .map(|metadata| (path, metadata)),
            );
        } else if on_disk.join(".git").exists() {
            if !is_own_worktree(repo, &on_disk) {
                uncarried.insert(path, "is a repository of its own".into());
            }
        } else {
            match std::fs::read_dir(&on_disk) {
                Ok(listing) => strangers.extend(listing.flatten().map(|item| {
                    (
                        paths::join(&path, item.file_name().as_encoded_bytes()),
                        item.file_type().is_ok_and(|kind| kind.is_dir()),
                    )
                })),
                Err(error) => drop(uncarried.insert(path, format!("cannot be read: {error}"))),
            }
        }
    }
    Ok(files)
}

/// Agents put linked worktrees inside the main one. Each has a task of its own, and is no loss to this one.
fn is_own_worktree(repo: &Repo, folder: &Path) -> bool {
    Repo::open(folder).is_ok_and(|nested| nested.common_dir == repo.common_dir)
}
