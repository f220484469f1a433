//! Finding packages in the worktree and on fetched branches.

use super::{Files, Found, MANIFEST};
use crate::error::Result;
use crate::files::{self, Durability};
use crate::git::trees::Node;
use crate::git::{ObjectId, paths};
use crate::store::{Store, layout};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

/// For each tip of a fetched branch, the tree of its `.continuity/`. A commit never changes, so it is read once.
type Inspected = BTreeMap<String, Option<String>>;

impl Store {
    /// The package in this folder, which may be anywhere.
    pub fn package_in(&self, folder: &Path, label: String) -> Result<Option<Found>> {
        if folder.join(MANIFEST).symlink_metadata().is_err() {
            return Ok(None);
        }
        let head = self.repo.head()?;
        Ok(Some(Found {
            files: Files::Folder(folder.into()),
            label,
            carrier: head.commit,
            branch: head.branch,
        }))
    }

    /// The packages in a `.continuity` folder. No symlink is followed, since a branch could point one anywhere.
    pub fn packages_under(&self, folder: &Path) -> Result<Vec<Found>> {
        let entries = std::fs::read_dir(folder)
            .ok()
            .filter(|_| !folder.is_symlink())
            .into_iter()
            .flatten()
            .flatten();
        let mut folders: Vec<_> = entries
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
            .collect();
        folders.sort_by_key(std::fs::DirEntry::file_name);
        let package = |entry: &std::fs::DirEntry| {
            let label = format!(
                "{}/{}",
                layout::WORKTREE_FOLDER,
                entry.file_name().display()
            );
            self.package_in(&entry.path(), label).transpose()
        };
        folders.iter().filter_map(package).collect()
    }

    /// The packages in the worktree, then each different one on the remote's branches.
    pub fn find_packages(&self, remote: Option<&str>, may_write: bool) -> Result<Vec<Found>> {
        let mut found = self.packages_under(&self.repo.workdir().join(layout::WORKTREE_FOLDER))?;
        let Some(remote) = remote else {
            return Ok(found);
        };
        let mut seen = HashSet::new();
        for (branch, tip, folder) in self.branches_with_our_folder(remote, may_write)? {
            if !seen.insert(folder) {
                continue;
            }
            for (name, node) in self.repo.read_folder(folder).unwrap_or_default() {
                let has_manifest =
                    || matches!(self.repo.node_at(node.id, MANIFEST.as_bytes()), Ok(Some(_)));
                if node.is_folder() && seen.insert(node.id) && has_manifest() {
                    found.push(Found {
                        files: Files::Tree(node.id),
                        label: format!(
                            "{remote}/{branch}:{}/{}",
                            layout::WORKTREE_FOLDER,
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

    /// Each with its tip and the folder's tree. The oldest is first: a branch that only inherited a package is newer
    /// than the one that brought it.
    fn branches_with_our_folder(
        &self,
        remote: &str,
        may_write: bool,
    ) -> Result<Vec<(String, ObjectId, ObjectId)>> {
        let path = self.repo.clone_state_dir().join("packages.json");
        let (known, mut inspected): (Inspected, _) = (files::read_state(&path), Inspected::new());
        let mut branches = Vec::new();
        for (branch, tip) in self.repo.refs_under(&format!("refs/remotes/{remote}/"))? {
            let key = tip.to_string();
            let answer = inspected
                .get(&key)
                .or(known.get(&key))
                .cloned()
                .or_else(|| self.inspect(tip));
            let Some(folder) = answer.filter(|_| branch != "HEAD") else {
                continue;
            };
            branches.extend(
                folder
                    .as_ref()
                    .and_then(|id| Some((branch, tip, self.repo.object_id(id)?))),
            );
            inspected.insert(key, folder);
        }
        if may_write && inspected != known {
            // Only a cache.
            let _ = files::write_state(&path, &inspected, Durability::Cached);
        }
        branches.sort_by_cached_key(|(_, tip, _)| {
            self.repo.read_commit(*tip).map_or(0, |commit| commit.time)
        });
        Ok(branches)
    }

    /// There is no answer for a broken branch, nor where a clone without trees would need a connection to give one.
    fn inspect(&self, tip: ObjectId) -> Option<Option<String>> {
        let tree = self
            .repo
            .tree_of(Some(tip))
            .ok()
            .filter(|tree| self.repo.has_object(*tree))?;
        let folder = self
            .repo
            .node_at(tree, layout::WORKTREE_FOLDER.as_bytes())
            .ok()?;
        Some(
            folder
                .filter(Node::is_folder)
                .map(|node| node.id.to_string()),
        )
    }
}
