//! The branch, index and files that a clean worktree would have after the pickup.

use super::{Incoming, name_paths, refusal};
use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::git::refs::{Head, is_branch_name};
use crate::git::trees::Edits;
use crate::store::snapshot::Snapshot;
use crate::store::{Store, package};

/// Commits after a snapshot's base that are searched for one with its edits.
const CONTAINMENT_REACH: usize = 200;

/// How the receiving branch stood to the sender's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Commits {
    Same,
    FastForward,
    /// It has newer commits, which the edits were merged onto.
    Ahead,
    /// Both have commits of their own. What the sender's changed arrives staged.
    Diverged,
    /// It is where an earlier handoff left it, and the sender has amended, rebased or dropped those commits since.
    /// The difference arrives staged.
    Rewritten,
    /// Its commits already have the edits.
    Contained,
}

pub struct Target {
    pub head: Head,
    pub commits: Commits,
    pub index_tree: ObjectId,
    pub working_tree: ObjectId,
}

impl Store {
    pub(super) fn target(
        &self,
        head: &Head,
        incoming: &Incoming,
        remote: Option<&str>,
    ) -> Result<Target> {
        let snapshot = &incoming.snapshot;
        let start = self.past_package_commit(
            self.starting_point(head, incoming, remote)?,
            incoming,
            remote,
        )?;
        let exact = |commits| Target {
            head: Head {
                branch: start.branch.clone(),
                commit: snapshot.base,
            },
            commits,
            index_tree: snapshot.index_tree,
            working_tree: snapshot.working_tree,
        };
        let Some(tip) = start.commit.filter(|tip| Some(*tip) != snapshot.base) else {
            return Ok(exact(if start.commit == snapshot.base {
                Commits::Same
            } else {
                Commits::FastForward
            }));
        };
        let fork = snapshot
            .base
            .map(|base| self.fork_point(tip, base, incoming.unpushed_commits))
            .transpose()?;
        if fork == Some(tip) {
            return Ok(exact(Commits::FastForward));
        }
        let tree = self.repo.tree_of(Some(tip))?;
        if self.contains_snapshot(tip, snapshot)? {
            return Ok(Target {
                head: start,
                commits: Commits::Contained,
                index_tree: tree,
                working_tree: tree,
            });
        }
        if snapshot.operation.is_some() || !snapshot.unmerged.is_empty() {
            return Err(refusal(
                "the work is in the middle of a merge, on another commit than this branch's".into(),
                "check out that commit",
            ));
        }
        if start.branch == incoming.branch
            && incoming
                .earlier
                .iter()
                .any(|earlier| earlier.base == Some(tip))
        {
            return Ok(Target {
                head: start.clone(),
                ..exact(Commits::Rewritten)
            });
        }
        let (index_tree, working_tree) =
            self.merge_onto(tree, self.repo.tree_of(fork)?, incoming)?;
        Ok(Target {
            head: start,
            commits: if fork == snapshot.base {
                Commits::Ahead
            } else {
                Commits::Diverged
            },
            index_tree,
            working_tree,
        })
    }

    /// The branch to work on and its commit: the sender's if we are on the default branch, otherwise ours.
    fn starting_point(
        &self,
        head: &Head,
        incoming: &Incoming,
        remote: Option<&str>,
    ) -> Result<Head> {
        if let Some(name) = incoming
            .branch
            .as_ref()
            .filter(|name| !is_branch_name(name))
        {
            return Err(Error::damaged(format!(
                "the handoff names the branch {name:?}, which is not a safe branch name"
            )));
        }
        let base = incoming.snapshot.base;
        let may_switch = head.commit.is_none()
            || (base.is_some() && self.is_default_branch(head.branch.as_deref(), remote)?);
        // Work that left from here and comes back detached belongs on the branch that it left.
        if !may_switch
            || head.branch == incoming.branch
            || (incoming.branch.is_none() && incoming.held.is_some())
        {
            return Ok(head.clone());
        }
        let Some(branch) = &incoming.branch else {
            return Ok(Head {
                branch: None,
                commit: base,
            });
        };
        let mut commit = self.repo.read_ref(&format!("refs/heads/{branch}"))?;
        if let (None, Some(base), Some(remote)) = (commit, base, remote) {
            let pushed = self
                .repo
                .read_ref(&format!("refs/remotes/{remote}/{branch}"))?;
            commit = pushed.filter(|pushed| self.repo.is_ancestor(base, *pushed).unwrap_or(false));
        }
        Ok(Head {
            branch: Some(branch.clone()),
            commit,
        })
    }

    pub fn is_default_branch(&self, branch: Option<&str>, remote: Option<&str>) -> Result<bool> {
        Ok(self
            .default_branches(remote)?
            .iter()
            .any(|default| Some(default.as_str()) == branch))
    }

    /// The remote's default branch, or the usual names for one if this clone was never told.
    pub(in crate::store) fn default_branches(&self, remote: Option<&str>) -> Result<Vec<String>> {
        let folder = format!("refs/remotes/{}/", remote.unwrap_or("origin"));
        Ok(
            match self.repo.read_symbolic_ref(&format!("{folder}HEAD"))? {
                Some(default) => default
                    .strip_prefix(&folder)
                    .map(str::to_owned)
                    .into_iter()
                    .collect(),
                None => ["main".into(), "master".into()]
                    .into_iter()
                    .chain(self.repo.setting("init.defaultBranch"))
                    .collect(),
            },
        )
    }

    fn fork_point(&self, tip: ObjectId, base: ObjectId, unpushed: u32) -> Result<ObjectId> {
        if let Some(fork) = self.repo.merge_bases(tip, &[base])?.first() {
            return Ok(*fork);
        }
        if !self.repo.is_shallow() {
            return Err(refusal(
                "this branch shares no history with the work".into(),
                "switch to the default branch",
            ));
        }
        // The history that would tell is cut off, so the sender's last published commit stands in.
        (0..unpushed).try_fold(base, |commit, _| {
            Ok(self
                .repo
                .read_commit(commit)?
                .parents
                .first()
                .copied()
                .unwrap_or(commit))
        })
    }

    /// The index and the working files that result from merging the incoming ones onto `ours`.
    fn merge_onto(
        &self,
        ours: ObjectId,
        fork: ObjectId,
        incoming: &Incoming,
    ) -> Result<(ObjectId, ObjectId)> {
        let repo = &self.repo;
        let snapshot = &incoming.snapshot;
        // Earlier edits that this branch has committed are common ground, however the sender went on with them.
        let mut common = Edits::new();
        let mut outdated = Edits::new();
        for earlier in &incoming.earlier {
            for (path, node) in earlier
                .edits
                .iter()
                .filter(|(path, _)| !incoming.withheld.contains(*path))
            {
                if repo.file_at(ours, path)? == *node {
                    common.insert(path.clone(), *node);
                    let staged = repo.file_at(snapshot.index_tree, path)?;
                    if staged == repo.file_at(fork, path)?
                        || staged == repo.file_at(earlier.index_tree, path)?
                    {
                        outdated.insert(path.clone(), *node);
                    }
                }
            }
        }
        let base = repo.edit_tree(fork, &common)?;
        let merge = |theirs| {
            // Both sides' packages have been taken in, so their files need no merging.
            let mut packages = repo.edits_between(theirs, base)?;
            packages.retain(|path, _| package::is_generated(path));
            repo.merge_trees(base, ours, repo.edit_tree(theirs, &packages)?)?
                .map_err(|paths| {
                    refusal(
                        format!(
                            "the work conflicts with this branch's commits in {}",
                            name_paths(&paths)
                        ),
                        &format!(
                            "merge the sender's commit {} yourself first",
                            snapshot
                                .base
                                .map(|id| id.to_hex_with_len(12).to_string())
                                .unwrap_or_default()
                        ),
                    )
                })
        };
        let working_tree = merge(snapshot.working_tree)?;
        Ok((
            merge(repo.edit_tree(snapshot.index_tree, &outdated)?)?,
            working_tree,
        ))
    }

    /// Whether `tip` comes after the snapshot's base, and it or a commit between them has all the edits.
    pub fn contains_snapshot(&self, tip: ObjectId, snapshot: &Snapshot) -> Result<bool> {
        if snapshot
            .base
            .is_some_and(|base| base == tip || !self.repo.is_ancestor(base, tip).unwrap_or(false))
        {
            return Ok(false);
        }
        let mut commit = Some(tip);
        for _ in 0..CONTAINMENT_REACH {
            let Some(found) = commit
                .filter(|id| Some(*id) != snapshot.base)
                .and_then(|id| self.repo.read_commit(id).ok())
            else {
                break;
            };
            let has_edit = |(path, node): (&crate::git::BString, _)| {
                self.repo.file_at(found.tree, path).ok().as_ref() == Some(node)
            };
            let index_only = snapshot
                .staged
                .iter()
                .filter(|(path, _)| !snapshot.edits.contains_key(*path));
            if snapshot.edits.iter().chain(index_only).all(has_edit) {
                return Ok(true);
            }
            commit = found.parents.first().copied();
        }
        Ok(false)
    }
}
