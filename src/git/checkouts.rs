//! Finding checkouts on disk, and what one has that its remotes do not.

use super::Repo;
use super::scan::Scan;
use crate::error::Result;
use serde::Serialize;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Serialize)]
pub struct LocalWork {
    /// Absent when detached.
    pub branch: Option<String>,
    /// As `remote/branch`.
    pub upstream: Option<String>,
    pub uncommitted_files: usize,
    /// Commits of HEAD that no remote-tracking branch has.
    pub unpushed_commits: usize,
}

impl LocalWork {
    /// A detached HEAD, such as a submodule's, needs none.
    pub fn lacks_upstream(&self) -> bool {
        self.branch.is_some() && self.upstream.is_none()
    }

    pub fn has_changes(&self) -> bool {
        self.uncommitted_files + self.unpushed_commits > 0
    }
}

impl Repo {
    pub fn local_work(&self, scan: &Scan) -> Result<LocalWork> {
        let pushed: Vec<_> = self.refs_under("refs/remotes/")?.into_values().collect();
        let upstream = |branch: &String| {
            let setting = |key| self.setting(&format!("branch.{branch}.{key}"));
            let remote = setting("remote")?;
            let merged = setting("merge")?;
            // `.` is this repository. A URL in place of a name may hold a password.
            let remote = if self.remote_names().contains(&remote) {
                remote
            } else {
                (remote != ".").then_some("URL")?.into()
            };
            Some(format!(
                "{remote}/{}",
                merged.trim_start_matches("refs/heads/")
            ))
        };
        Ok(LocalWork {
            branch: scan.head.branch.clone(),
            upstream: scan.head.branch.as_ref().and_then(upstream),
            uncommitted_files: scan.working_edits().len(),
            unpushed_commits: self
                .commits_beyond(scan.head.commit.as_slice(), &pushed)?
                .len(),
        })
    }

    /// Whether this is a worktree that `git worktree add` made.
    pub fn is_linked_worktree(&self) -> bool {
        self.git_dir != self.common_dir
    }
}

/// Every folder at or under `top` that has a `.git`, in the order of their paths. Ignored folders are searched too,
/// since that is where nested repositories usually are; symlinks, `node_modules` and tagged caches are not.
pub fn find_under(top: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        let entries: Vec<_> = std::fs::read_dir(&folder)
            .into_iter()
            .flatten()
            .flatten()
            .collect();
        let has = |name: &str| entries.iter().any(|entry| entry.file_name() == name);
        if has(".git") {
            found.push(folder);
        } else if folder != top && has("CACHEDIR.TAG") {
            continue;
        }
        let is_searched = |entry: &&std::fs::DirEntry| {
            entry.file_type().is_ok_and(|kind| kind.is_dir())
                && ![".git", "node_modules"]
                    .iter()
                    .any(|skipped| entry.file_name() == *skipped)
        };
        folders.extend(
            entries
                .iter()
                .filter(is_searched)
                .map(std::fs::DirEntry::path),
        );
    }
    found.sort();
    found
}
