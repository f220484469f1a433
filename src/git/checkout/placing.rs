//! Moving staged files into place, and back.

use super::staging_dir;
use crate::crash;
use crate::error::{Context, Result};
use crate::git::{GitError, Repo};
use crate::model::paths;
use crate::platform::Stamp;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::Path;

/// What happens at one path. Its number names its files in the staging folder.
#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    pub path: String,
    /// The file that is there now.
    pub replaces: Option<Stamp>,
    /// The staged file that takes its place.
    pub places: Option<Stamp>,
}

impl Step {
    pub fn new_name(number: usize) -> String {
        format!("{number}.new")
    }

    fn old_name(number: usize) -> String {
        format!("{number}.old")
    }
}

pub fn place(repo: &Repo, steps: &[Step]) -> Result<()> {
    let changed = |step: &Step| GitError::FileChanged(step.path.clone()).into();
    // All removals come first, since a file may be giving way to a folder, or a folder to a file.
    for (number, step) in steps
        .iter()
        .enumerate()
        .filter(|(_, step)| step.replaces.is_some())
    {
        let path = paths::from_text(&step.path);
        let on_disk = repo.worktree().on_disk(&path)?;
        if Stamp::at(&on_disk).map(identity) != step.replaces.map(identity) {
            return Err(changed(step));
        }
        fs::rename(&on_disk, staging_dir(repo).join(Step::old_name(number)))
            .context(format_args!("replace {}", step.path))?;
        crash::point("file moved aside");
    }
    for (number, step) in steps
        .iter()
        .enumerate()
        .filter(|(_, step)| step.places.is_some())
    {
        if !move_in(
            repo,
            &staging_dir(repo).join(Step::new_name(number)),
            &paths::from_text(&step.path),
        )? {
            return Err(changed(step));
        }
        crash::point("file moved in");
    }
    remove_emptied_folders(repo, steps.iter().filter(|step| step.places.is_none()))
}

/// Undoes as much of [`place`] as happened. A file that someone has edited since stays as it is.
pub fn put_back(repo: &Repo, steps: &[Step]) -> Result<()> {
    for (number, step) in steps
        .iter()
        .enumerate()
        .filter(|(_, step)| step.places.is_some())
    {
        let on_disk = repo.worktree().on_disk(&paths::from_text(&step.path))?;
        if Stamp::at(&on_disk).map(identity) == step.places.map(identity) {
            fs::rename(&on_disk, staging_dir(repo).join(Step::new_name(number)))
                .context(format_args!("undo {}", step.path))?;
        }
    }
    for (number, step) in steps.iter().enumerate() {
        let old = staging_dir(repo).join(Step::old_name(number));
        if old.symlink_metadata().is_ok() {
            move_in(repo, &old, &paths::from_text(&step.path))?;
        }
    }
    remove_emptied_folders(repo, steps.iter().filter(|step| step.replaces.is_none()))
}

/// Moves `from` to `path`, unless anything but empty folders is there.
fn move_in(repo: &Repo, from: &Path, path: &[u8]) -> Result<bool> {
    let on_disk = repo.worktree().on_disk(path)?;
    if repo.worktree().non_folder_above(path)?.is_some()
        || (on_disk.symlink_metadata().is_ok() && remove_empty_tree(&on_disk).is_err())
    {
        return Ok(false);
    }
    let moved = fs::create_dir_all(on_disk.parent().unwrap_or(&on_disk))
        .and_then(|()| fs::rename(from, &on_disk));
    moved
        .map(|()| true)
        .context(format_args!("write {}", paths::to_text(path)))
}

fn remove_emptied_folders<'s>(repo: &Repo, steps: impl Iterator<Item = &'s Step>) -> Result<()> {
    let current = std::env::current_dir().ok();
    for path in steps.map(|step| paths::from_text(&step.path)) {
        for folder in paths::folders_above(&path).rev() {
            let folder = repo.worktree().on_disk(folder)?;
            if repo.worktree().non_folder_above(&path)?.is_some()
                || Some(&folder) == current.as_ref()
                || fs::remove_dir(folder).is_err()
            {
                break;
            }
        }
    }
    Ok(())
}

/// What a rename leaves of a stamp.
fn identity(stamp: Stamp) -> Stamp {
    Stamp {
        changed: (0, 0),
        ..stamp
    }
}

fn remove_empty_tree(folder: &Path) -> std::io::Result<()> {
    if folder.symlink_metadata()?.is_dir() {
        fs::read_dir(folder)?.try_for_each(|item| remove_empty_tree(&item?.path()))?;
    }
    fs::remove_dir(folder)
}
