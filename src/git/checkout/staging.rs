//! Having git write the new files aside, and making sure that nothing is in their way.

use super::placing::Step;
use super::staging_dir;
use crate::error::{Context, Result};
use crate::git::process::records;
use crate::git::worktree::{attribute_files, attribute_paths, write_index};
use crate::git::{GitError, Repo};
use crate::model::paths;
use crate::model::tree::{Differences, EntryKind, Node};
use crate::model::work::Scan;
use crate::platform::{self, Stamp};
use crate::{crash, files};
use bstr::{BString, ByteSlice};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Returns what is to happen at each path.
pub fn stage(repo: &Repo, changes: &Differences, scan: &Scan) -> Result<Vec<Step>> {
    let worktree = repo.worktree();
    let written = staging_dir(repo).join("new");
    let incoming = changes
        .iter()
        .filter_map(|(path, (_, new))| Some((path.clone(), (*new)?)))
        .collect();
    convert(repo, scan, &incoming, changes, &written)?;

    let is_submodule =
        |node: &Option<Node>| node.is_some_and(|node| node.kind == EntryKind::Commit);
    let is_leaving = |path: &[u8]| {
        changes
            .get(path.as_bstr())
            .is_some_and(|(old, _)| old.is_some_and(|node| node.has_blob()))
    };
    let mut steps = Vec::new();
    let mut obstacles = Vec::new();
    for (path, (old, new)) in changes {
        let on_disk = worktree.on_disk(path)?;
        let above = worktree.non_folder_above(path)?;
        let present = if above.is_none() {
            on_disk.symlink_metadata().ok()
        } else {
            None
        };
        let is_folder = present.as_ref().is_some_and(|metadata| metadata.is_dir());
        // As in git, a submodule's folder is left to `git submodule update`.
        if (is_submodule(old) && (new.is_none() || is_submodule(new)))
            || (is_folder && is_submodule(new))
        {
            continue;
        }
        let staged = staging_dir(repo).join(Step::new_name(steps.len()));
        if new.is_some() {
            std::fs::rename(inside(&written, path)?, &staged)
                .context(format_args!("write {path}"))?;
            crash::point("file staged for checkout");
        }
        let mut replaces = None;
        match (above, present.as_ref().map(platform::stamp)) {
            (Some(above), _) if new.is_some() && !is_leaving(above) => {
                obstacles.push(paths::to_text(above))
            }
            (_, None) => {}
            _ if is_folder && new.is_none() => {}
            _ if is_folder => {
                let staying = files_under(repo, path)?
                    .into_iter()
                    .filter(|path| !is_leaving(path));
                obstacles.extend(staying.map(|path| paths::to_text(&path)));
            }
            (_, Some(stamp)) if old.is_some() => {
                let has_changed_since_scan = scan
                    .stamps
                    .get(path)
                    .map_or(stamp.changed > scan.started, |scanned| *scanned != stamp);
                if has_changed_since_scan {
                    obstacles.push(paths::to_text(path));
                }
                replaces = Some(stamp);
            }
            // An ignored file, which exists nowhere else unless it is the very one that arrives.
            (_, Some(stamp)) if is_same_content(&on_disk, &staged) => replaces = Some(stamp),
            (_, Some(_)) => obstacles.push(paths::to_text(path)),
        }
        steps.push(Step {
            path: paths::to_text(path),
            replaces,
            places: Stamp::at(&staged),
        });
    }
    obstacles.dedup();
    if !obstacles.is_empty() {
        return Err(GitError::WouldOverwrite(obstacles).into());
    }
    Ok(steps)
}

/// Has git write `files` into `folder` as a checkout would, under the attributes that apply once
/// `changes` are made.
pub fn convert(
    repo: &Repo,
    scan: &Scan,
    files: &BTreeMap<BString, Node>,
    changes: &Differences,
    folder: &Path,
) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let mut entries = attribute_files(repo, scan, files.keys())?;
    entries.retain(|path, _| !changes.contains_key(path));
    entries.extend(files.clone());
    let blobs: Vec<_> = entries
        .values()
        .filter(|node| node.has_blob())
        .map(|node| node.id)
        .collect();
    repo.objects.fetch_omitted(blobs.iter().copied())?;
    let index = folder.with_extension("index");
    write_index(repo, &entries, &index)?;
    std::fs::create_dir_all(folder).context("make the staging folder")?;

    let mut checkout = repo
        .git(["checkout-index", "--force", "-z", "--stdin"])
        .on_index(&index);
    let (changing, staying): (Vec<_>, Vec<_>) = attribute_paths(files.keys())
        .into_iter()
        .partition(|path| changes.contains_key(path));
    if changing.is_empty() {
        checkout = checkout.arg("--prefix").arg(folder.join(""));
    } else {
        // git prefers the worktree's attributes to the index's, so it must not see the old ones.
        // This is not done always, since a filter's command may be a script in the worktree.
        for path in staying {
            let on_disk = repo.worktree().on_disk(&path)?;
            if on_disk
                .symlink_metadata()
                .is_ok_and(|metadata| metadata.is_file())
            {
                files::link_or_copy(&on_disk, &inside(folder, &path)?)
                    .context(format_args!("read {path}"))?;
            }
        }
        checkout = checkout.in_worktree(folder);
    }
    let checkout = checkout
        .with(["core.fsmonitor=false", "core.sparseCheckout=false"])
        .input(records(files.keys()));
    repo.objects.showing(blobs, checkout)?.run()?;
    Ok(())
}

/// Where a repository path is under another top folder.
pub fn inside(folder: &Path, path: &[u8]) -> Result<PathBuf> {
    Ok(folder.join(gix::path::from_byte_slice(path).context("use a file name")?))
}

fn files_under(repo: &Repo, folder: &BString) -> Result<Vec<BString>> {
    let mut files = Vec::new();
    let mut folders = vec![folder.clone()];
    while let Some(folder) = folders.pop() {
        for item in std::fs::read_dir(repo.worktree().on_disk(&folder)?)
            .context(format_args!("read {folder}"))?
            .flatten()
        {
            let list = if item.file_type().is_ok_and(|kind| kind.is_dir()) {
                &mut folders
            } else {
                &mut files
            };
            list.push(paths::join(&folder, item.file_name().as_encoded_bytes()));
        }
    }
    Ok(files)
}

pub fn is_same_content(one: &Path, other: &Path) -> bool {
    let size = |path: &Path| {
        path.symlink_metadata()
            .ok()
            .filter(|metadata| metadata.is_file())
            .map(|metadata| metadata.len())
    };
    let is_same_file = || {
        size(one).is_some()
            && size(one) == size(other)
            && std::fs::read(one).is_ok_and(|bytes| std::fs::read(other).ok() == Some(bytes))
    };
    one.read_link().map_or_else(
        |_| is_same_file(),
        |target| other.read_link().ok() == Some(target),
    )
}
