//! Finding packages in the worktree and on fetched branches.

use super::{Files, Found, MANIFEST};
use crate::error::Result;
use crate::files::{self, Durability};
use crate::git::{ObjectId, Repo};
use crate::model::paths;
use crate::model::tree::Node;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

/// For each tip of a fetched branch, the tree of its `.continuity/`. A commit never changes, so it
/// is read once.
type Inspected = BTreeMap<String, Option<String>>;

/// The package in this folder, which may be anywhere.
pub fn find_in(repo: &Repo, folder: &Path, label: String) -> Result<Option<Found>> {
    if folder.join(MANIFEST).symlink_metadata().is_err() {
        return Ok(None);
    }
    let head = repo.refs.head()?;
    Ok(Some(Found {
        files: Files::Folder(folder.into()),
        label,
        carrier: head.commit,
        branch: head.branch,
    }))
}

/// The packages in a `.continuity` folder. No symlink is followed, since a branch could point one
/// anywhere.
pub fn find_under(repo: &Repo, folder: &Path) -> Result<Vec<Found>> {
    if folder.is_symlink() {
        return Ok(Vec::new());
    }
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .collect();
    folders.sort_by_key(std::fs::DirEntry::file_name);
    let package = |entry: &std::fs::DirEntry| {
        let label = format!("{}/{}", paths::OUR_FOLDER, entry.file_name().display());
        find_in(repo, &entry.path(), label).transpose()
    };
    folders.iter().filter_map(package).collect()
}

/// The packages in the worktree, then each different one on the remote's branches.
pub fn find_all(repo: &Repo, remote: Option<&str>, may_write: bool) -> Result<Vec<Found>> {
    let mut found = find_under(repo, &repo.workdir().join(paths::OUR_FOLDER))?;
    let Some(remote) = remote else {
        return Ok(found);
    };
    let mut seen = HashSet::new();
    for (branch, tip, folder) in branches_with_our_folder(repo, remote, may_write)? {
        if !seen.insert(folder) {
            continue;
        }
        for (name, node) in repo.trees.read_folder(folder).unwrap_or_default() {
            let has_manifest = || {
                matches!(
                    repo.trees.node_at(node.id, MANIFEST.as_bytes()),
                    Ok(Some(_))
                )
            };
            if node.is_folder() && seen.insert(node.id) && has_manifest() {
                found.push(Found {
                    files: Files::Tree(node.id),
                    label: format!(
                        "{remote}/{branch}:{}/{}",
                        paths::OUR_FOLDER,
                        paths::to_text(&name)
                    ),
                    carrier: Some(tip),
                    branch: Some(branch.clone()),
                });
            }
        }
    }
    Ok(found)
}

/// Each with its tip and the folder's tree. The oldest is first: a branch that only inherited a
/// package is newer than the one that brought it.
fn branches_with_our_folder(
    repo: &Repo,
    remote: &str,
    may_write: bool,
) -> Result<Vec<(String, ObjectId, ObjectId)>> {
    let path = repo.clone_state_dir().join("packages.json");
    let (known, mut inspected): (Inspected, _) = (files::read_state(&path), Inspected::new());
    let mut branches = Vec::new();
    for (branch, tip) in repo.refs.under(&format!("refs/remotes/{remote}/"))? {
        if branch == "HEAD" {
            continue;
        }
        let key = tip.to_string();
        let answer = inspected
            .get(&key)
            .or(known.get(&key))
            .cloned()
            .or_else(|| inspect(repo, tip));
        let Some(folder) = answer else { continue };
        branches.extend(
            folder
                .as_ref()
                .and_then(|id| Some((branch, tip, repo.objects.parse_id(id)?))),
        );
        inspected.insert(key, folder);
    }
    if may_write && inspected != known {
        // Only a cache.
        let _ = files::write_state(&path, &inspected, Durability::Cached);
    }
    branches
        .sort_by_cached_key(|(_, tip, _)| repo.commits.read(*tip).map_or(0, |commit| commit.time));
    Ok(branches)
}

/// There is no answer for a broken branch, nor where a clone without trees would need a connection
/// to give one.
fn inspect(repo: &Repo, tip: ObjectId) -> Option<Option<String>> {
    let tree = repo
        .commits
        .tree_of(Some(tip))
        .ok()
        .filter(|tree| repo.objects.has(*tree))?;
    let folder = repo
        .trees
        .node_at(tree, paths::OUR_FOLDER.as_bytes())
        .ok()?;
    Some(
        folder
            .filter(Node::is_folder)
            .map(|node| node.id.to_string()),
    )
}
