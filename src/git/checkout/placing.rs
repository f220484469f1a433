//! Moving staged files into place, and back.

use crate::crash;
use crate::error::{Context, Error, Result};
use crate::git::{Repo, paths};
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

impl Repo {
    pub(super) fn place(&self, steps: &[Step]) -> Result<()> {
        let changed = |step: &Step| {
            Error::failed(format!("{} changed meanwhile", step.path)).hint("run the command again")
        };
        // All removals come first, since a file may be giving way to a folder, or a folder to a file.
        for (number, step) in steps
            .iter()
            .enumerate()
            .filter(|(_, step)| step.replaces.is_some())
        {
            let path = paths::from_text(&step.path);
            let on_disk = self.on_disk(&path)?;
            if Stamp::at(&on_disk).map(identity) != step.replaces.map(identity) {
                return Err(changed(step));
            }
            fs::rename(&on_disk, self.staging_dir().join(Step::old_name(number)))
                .context(format_args!("replace {}", step.path))?;
            crash::point("file moved aside");
        }
        for (number, step) in steps
            .iter()
            .enumerate()
            .filter(|(_, step)| step.places.is_some())
        {
            if !self.move_in(
                &self.staging_dir().join(Step::new_name(number)),
                &paths::from_text(&step.path),
            )? {
                return Err(changed(step));
            }
            crash::point("file moved in");
        }
        self.remove_emptied_folders(steps.iter().filter(|step| step.places.is_none()))
    }

    /// Undoes as much of [`Self::place`] as happened. A file that someone has edited since stays as it is.
    pub(super) fn put_back(&self, steps: &[Step]) -> Result<()> {
        for (number, step) in steps
            .iter()
            .enumerate()
            .filter(|(_, step)| step.places.is_some())
        {
            let on_disk = self.on_disk(&paths::from_text(&step.path))?;
            if Stamp::at(&on_disk).map(identity) == step.places.map(identity) {
                fs::rename(&on_disk, self.staging_dir().join(Step::new_name(number)))
                    .context(format_args!("undo {}", step.path))?;
            }
        }
        for (number, step) in steps.iter().enumerate() {
            let old = self.staging_dir().join(Step::old_name(number));
            if old.symlink_metadata().is_ok() {
                self.move_in(&old, &paths::from_text(&step.path))?;
            }
        }
        self.remove_emptied_folders(steps.iter().filter(|step| step.replaces.is_none()))
    }

    /// Moves `from` to `path`, unless anything but empty folders is there.
    fn move_in(&self, from: &Path, path: &[u8]) -> Result<bool> {
        let on_disk = self.on_disk(path)?;
        if self.non_folder_above(path)?.is_some()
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

    fn remove_emptied_folders<'s>(&self, steps: impl Iterator<Item = &'s Step>) -> Result<()> {
        let current = std::env::current_dir().ok();
        for path in steps.map(|step| paths::from_text(&step.path)) {
            for folder in paths::folders_above(&path).rev() {
                let folder = self.on_disk(folder)?;
                if self.non_folder_above(&path)?.is_some()
                    || Some(&folder) == current.as_ref()
                    || fs::remove_dir(folder).is_err()
                {
                    break;
                }
            }
        }
        Ok(())
    }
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
