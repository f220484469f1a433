//! Moving HEAD and the user's branch, through git, so that reflogs and hooks see it.

use crate::error::{Error, Result};
use crate::git::refs::{Head, RefMove};
use crate::git::{ObjectId, Repo, process};
use crate::model::names::GitId;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeadMove {
    from: Position,
    to: Position,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Position {
    branch: Option<String>,
    commit: Option<GitId>,
}

impl From<&Head> for Position {
    fn from(head: &Head) -> Self {
        Self {
            branch: head.branch.clone(),
            commit: head.commit.map(Into::into),
        }
    }
}

impl HeadMove {
    pub fn new(from: &Head, to: &Head) -> Self {
        Self {
            from: from.into(),
            to: to.into(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.from == self.to
    }
}

impl Repo {
    /// Refuses now what git would refuse after the files have changed.
    pub(super) fn check_head_move(&self, step: &HeadMove) -> Result<()> {
        let Some(branch) = step.to.branch.as_ref().filter(|_| !step.is_empty()) else {
            return Ok(());
        };
        let elsewhere = "use `git continuity pickup --worktree DIR`";
        if let Some(other) = self.branch_in_the_way(branch)? {
            return Err(
                Error::refused(format!("the branch {branch} cannot exist beside {other}"))
                    .hint(format!("rename {other}, or {elsewhere}")),
            );
        }
        if step.from.branch != step.to.branch
            && let Some(folder) = self.worktree_on(branch)?
        {
            return Err(
                Error::refused(format!("{branch} is checked out in {}", folder.display()))
                    .hint(format!("pick it up there, or {elsewhere}")),
            );
        }
        Ok(())
    }

    /// A branch whose name has this one's as a folder, or the other way round.
    pub fn branch_in_the_way(&self, branch: &str) -> Result<Option<String>> {
        let nests = |outer: &str, inner: &str| {
            inner
                .strip_prefix(outer)
                .is_some_and(|rest| rest.starts_with('/'))
        };
        Ok(self
            .refs_under("refs/heads/")?
            .into_keys()
            .find(|other| nests(other, branch) || nests(branch, other)))
    }

    pub(super) fn is_head_move_pending_or_done(&self, step: &HeadMove) -> Result<bool> {
        Ok([&step.from, &step.to].contains(&&Position::from(&self.head()?)))
    }

    pub(super) fn move_head(&self, step: &HeadMove) -> Result<()> {
        if step.is_empty() {
            return Ok(());
        }
        let describe = |position: &Position| {
            position
                .branch
                .clone()
                .or(position.commit.as_deref().map(str::to_owned))
                .unwrap_or_default()
        };
        // In this form, `git switch -` leads back.
        let reason = format!(
            "checkout: moving from {} to {}",
            describe(&step.from),
            describe(&step.to)
        );
        let commit = step.to.commit.as_deref().and_then(|id| self.object_id(id));
        match (&step.to.branch, commit) {
            (Some(branch), _) => {
                commit.map_or(Ok(()), |commit| self.advance_branch(branch, commit))?;
                if step.from.branch != step.to.branch {
                    process::output(&mut self.git([
                        "symbolic-ref",
                        "-m",
                        &reason,
                        "HEAD",
                        &format!("refs/heads/{branch}"),
                    ]))?;
                }
            }
            (None, Some(commit)) => drop(process::output(&mut self.git([
                "update-ref",
                "-m",
                &reason,
                "--no-deref",
                "HEAD",
                &commit.to_string(),
            ]))?),
            (None, None) => {}
        }
        self.forget_refs();
        Ok(())
    }

    /// Creates the branch at `commit`, or fast-forwards it there. Any other move is refused.
    pub fn advance_branch(&self, branch: &str, commit: ObjectId) -> Result<()> {
        let name = format!("refs/heads/{branch}");
        match self.read_ref(&name)? {
            Some(from) if from == commit => Ok(()),
            Some(from) if !self.is_ancestor(from, commit)? => {
                Err(Error::failed(format!("{branch} has moved meanwhile")))
            }
            from => self.move_refs_with_git(
                &[&RefMove {
                    name,
                    from,
                    to: Some(commit),
                }],
                "git continuity pickup",
            ),
        }
    }

    /// Every worktree of this clone, with the branch that it is on.
    pub fn worktrees(&self) -> Result<Vec<(PathBuf, Option<String>)>> {
        if !self.common_dir.join("worktrees").exists() {
            return Ok(vec![(self.workdir.clone(), self.head()?.branch)]);
        }
        let listing = process::output(&mut self.git(["worktree", "list", "--porcelain", "-z"]))?;
        let parse = |record: &[u8]| {
            let field = |key: &str| {
                record
                    .split_str("\0")
                    .find_map(|line| line.strip_prefix(key.as_bytes()))
            };
            let folder = gix::path::from_byte_slice(field("worktree ")?)
                .ok()
                .filter(|_| field("bare").is_none())?;
            Some((
                folder.to_owned(),
                field("branch refs/heads/").map(|name| name.as_bstr().to_string()),
            ))
        };
        Ok(listing.split_str("\0\0").filter_map(parse).collect())
    }

    pub fn worktree_on(&self, branch: &str) -> Result<Option<PathBuf>> {
        Ok(self
            .worktrees()?
            .into_iter()
            .find(|(_, on)| on.as_deref() == Some(branch))
            .map(|(folder, _)| folder))
    }

    /// Adds a worktree with a detached HEAD at `commit`.
    pub fn add_worktree(&self, folder: &Path, commit: ObjectId) -> Result<()> {
        let mut add = self.git(["worktree", "add", "--quiet", "--detach", "--"]);
        process::output(
            add.arg(folder)
                .arg(commit.to_string())
                .env_remove("GIT_WORK_TREE"),
        )
        .map(drop)
    }

    /// Takes back [`Self::add_worktree`]. git refuses if anything in it has changed.
    pub fn remove_worktree(&self, folder: &Path) -> Result<()> {
        process::output(
            self.git(["worktree", "remove", "--"])
                .arg(folder)
                .env_remove("GIT_WORK_TREE"),
        )
        .map(drop)
    }
}
