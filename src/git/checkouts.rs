//! The worktrees of a clone, the checkouts under a folder, and what one has that its remotes lack.

use super::{ObjectId, Repo};
use crate::error::Result;
use crate::model::work::Scan;
use bstr::ByteSlice;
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

impl LocalWork {
    pub fn of(repo: &Repo, scan: &Scan) -> Result<Self> {
        let pushed: Vec<_> = repo.refs.under("refs/remotes/")?.into_values().collect();
        Ok(Self {
            branch: scan.head.branch.clone(),
            upstream: scan
                .head
                .branch
                .as_ref()
                .and_then(|branch| upstream_of(repo, branch)),
            uncommitted_files: scan.working_edits().len(),
            unpushed_commits: repo
                .commits
                .beyond(scan.head.commit.as_slice(), &pushed)?
                .len(),
        })
    }
}

fn upstream_of(repo: &Repo, branch: &str) -> Option<String> {
    let setting = |key| repo.config.text(&format!("branch.{branch}.{key}"));
    let remote = match setting("remote")? {
        name if repo.config.remote_names().contains(&name) => name,
        this_repository if this_repository == "." => return None,
        // A URL in place of a name may hold a password.
        _ => "URL".into(),
    };
    Some(format!(
        "{remote}/{}",
        setting("merge")?.trim_start_matches("refs/heads/")
    ))
}

/// All worktrees of a clone.
pub struct Worktrees<'r> {
    repo: &'r Repo,
}

impl<'r> Worktrees<'r> {
    pub(super) fn of(repo: &'r Repo) -> Self {
        Self { repo }
    }

    /// Each with the branch that it is on.
    pub fn list(&self) -> Result<Vec<(PathBuf, Option<String>)>> {
        if !self.repo.common_dir().join("worktrees").exists() {
            return Ok(vec![(
                self.repo.workdir().into(),
                self.repo.refs.head()?.branch,
            )]);
        }
        let listing = self
            .repo
            .git(["worktree", "list", "--porcelain", "-z"])
            .run()?;
        let parse = |record: &[u8]| {
            let field = |key: &str| {
                record
                    .split_str("\0")
                    .find_map(|line| line.strip_prefix(key.as_bytes()))
            };
            if field("bare").is_some() {
                return None;
            }
            let folder = gix::path::from_byte_slice(field("worktree ")?).ok()?;
            Some((
                folder.to_owned(),
                field("branch refs/heads/").map(|name| name.as_bstr().to_string()),
            ))
        };
        Ok(listing.split_str("\0\0").filter_map(parse).collect())
    }

    pub fn on_branch(&self, branch: &str) -> Result<Option<PathBuf>> {
        Ok(self
            .list()?
            .into_iter()
            .find(|(_, on)| on.as_deref() == Some(branch))
            .map(|(folder, _)| folder))
    }

    /// Adds a worktree with a detached HEAD at `commit`.
    pub fn add(&self, folder: &Path, commit: ObjectId) -> Result<()> {
        let add = self
            .repo
            .git(["worktree", "add", "--quiet", "--detach", "--"])
            .arg(folder)
            .arg(commit.to_string());
        add.without_env(&["GIT_WORK_TREE"]).shielded().run()?;
        Ok(())
    }

    /// Takes back [`Self::add`]. git refuses if anything in the worktree has changed.
    pub fn remove(&self, folder: &Path) -> Result<()> {
        self.repo
            .git(["worktree", "remove", "--"])
            .arg(folder)
            .without_env(&["GIT_WORK_TREE"])
            .shielded()
            .run()?;
        Ok(())
    }
}

/// Every folder at or under `top` that has a `.git`, in the order of their paths. Ignored folders
/// are searched too, since that is where nested repositories usually are; symlinks, `node_modules`
/// and tagged caches are not.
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
