//! The branch, index and files that a clean worktree would have after the pickup.

use super::{Planner, Refusal};
use crate::error::Result;
use crate::model::paths::{self, is_branch_name};
use crate::model::tree::{Edits, ObjectId};
use crate::model::work::{Head, Snapshot};
use crate::plan::History;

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
    /// It is where an earlier handoff left it, and the sender has amended, rebased or dropped those
    /// commits since. The difference arrives staged.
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

impl Planner<'_> {
    pub(super) fn target(&self) -> Result<Target> {
        let incoming = self.incoming;
        let snapshot = &incoming.snapshot;
        let start = self.past_package_commit(self.starting_point()?)?;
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
            .map(|base| self.fork_point(tip, base))
            .transpose()?;
        if fork == Some(tip) {
            return Ok(exact(Commits::FastForward));
        }
        let tree = self.history.tree_of(Some(tip))?;
        if contains_snapshot(self.history, tip, snapshot)? {
            return Ok(Target {
                head: start,
                commits: Commits::Contained,
                index_tree: tree,
                working_tree: tree,
            });
        }
        if snapshot.operation.is_some() || !snapshot.unmerged.is_empty() {
            return Err(Refusal::MergeOnOtherCommit.into());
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
        let (index_tree, working_tree) = self.merge_onto(tree, self.history.tree_of(fork)?)?;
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

    /// The branch to work on and its commit: the sender's if we are on the default branch,
    /// otherwise ours.
    fn starting_point(&self) -> Result<Head> {
        let receiver = self.receiver;
        let incoming = self.incoming;
        if let Some(name) = incoming
            .branch
            .as_ref()
            .filter(|name| !is_branch_name(name))
        {
            return Err(Refusal::UnsafeBranch(name.clone()).into());
        }
        let head = &receiver.scan.head;
        let base = incoming.snapshot.base;
        let may_switch = head.commit.is_none() || (base.is_some() && receiver.is_on_default_branch);
        // Work that left from here and comes back detached belongs on the branch that it left.
        if !may_switch
            || head.branch == incoming.branch
            || (incoming.branch.is_none() && incoming.held.is_some())
        {
            return Ok(head.clone());
        }
        if incoming.branch.is_none() {
            return Ok(Head {
                branch: None,
                commit: base,
            });
        }
        let follows_base = |pushed: &ObjectId| {
            base.is_some_and(|base| self.history.is_ancestor(base, *pushed).unwrap_or(false))
        };
        Ok(Head {
            branch: incoming.branch.clone(),
            commit: receiver
                .local_tip
                .or_else(|| receiver.pushed_tip.filter(follows_base)),
        })
    }

    /// A package is committed after its snapshot was made. Work that went on from before that
    /// commit could not be pushed, and its own package would conflict.
    fn past_package_commit(&self, start: Head) -> Result<Head> {
        let history = self.history;
        let snapshot = &self.incoming.snapshot;
        let (Some(base), Some(here), Some(pushed)) =
            (snapshot.base, start.commit, self.receiver.pushed_tip)
        else {
            return Ok(start);
        };
        if pushed == base
            || snapshot.operation.is_some()
            || !history.is_ancestor(base, pushed)?
            || !history.is_ancestor(here, pushed)?
        {
            return Ok(start);
        }
        let added = history.diff(snapshot.base_tree, history.tree_of(Some(pushed))?)?;
        let is_only_package = !added.is_empty() && !added.keys().any(|path| paths::is_work(path));
        Ok(if is_only_package {
            Head {
                commit: Some(pushed),
                ..start
            }
        } else {
            start
        })
    }

    fn fork_point(&self, tip: ObjectId, base: ObjectId) -> Result<ObjectId> {
        if let Some(fork) = self.history.merge_base(tip, base)? {
            return Ok(fork);
        }
        if !self.history.is_shallow() {
            return Err(Refusal::NoCommonHistory.into());
        }
        // The history that would tell is cut off, so the sender's last published commit stands in.
        let mut commit = base;
        for _ in 0..self.incoming.unpushed_commits {
            commit = self.history.first_parent(commit)?.unwrap_or(commit);
        }
        Ok(commit)
    }

    /// The index and the working files that result from merging the incoming ones onto `ours`.
    fn merge_onto(&self, ours: ObjectId, fork: ObjectId) -> Result<(ObjectId, ObjectId)> {
        let history = self.history;
        let incoming = self.incoming;
        let snapshot = &incoming.snapshot;
        // Earlier edits that this branch has committed are common ground, however the sender went
        // on with them.
        let mut common = Edits::new();
        let mut outdated = Edits::new();
        for earlier in &incoming.earlier {
            for (path, node) in earlier
                .edits
                .iter()
                .filter(|(path, _)| !incoming.withheld.covers(path))
            {
                if history.file_at(ours, path)? == *node {
                    common.insert(path.clone(), *node);
                    let staged = history.file_at(snapshot.index_tree, path)?;
                    if staged == history.file_at(fork, path)?
                        || staged == history.file_at(earlier.index_tree, path)?
                    {
                        outdated.insert(path.clone(), *node);
                    }
                }
            }
        }
        let base = history.edit(fork, &common)?;
        let merge = |theirs| -> Result<ObjectId> {
            // Both sides' packages have been taken in, so their files need no merging.
            let packages = history
                .diff(theirs, base)?
                .into_iter()
                .filter(|(path, _)| paths::is_generated(path));
            let theirs = history.edit(
                theirs,
                &packages.map(|(path, (_, node))| (path, node)).collect(),
            )?;
            let merged = history.merge(base, ours, theirs)?;
            merged.map_err(|paths| {
                Refusal::ConflictsWithCommits {
                    paths,
                    base: snapshot.base,
                }
                .into()
            })
        };
        let working_tree = merge(snapshot.working_tree)?;
        Ok((
            merge(history.edit(snapshot.index_tree, &outdated)?)?,
            working_tree,
        ))
    }
}

/// Whether `tip` comes after the snapshot's base, and it or a commit between them has all the
/// edits.
pub fn contains_snapshot(
    history: &dyn History,
    tip: ObjectId,
    snapshot: &Snapshot,
) -> Result<bool> {
    if snapshot
        .base
        .is_some_and(|base| base == tip || !history.is_ancestor(base, tip).unwrap_or(false))
    {
        return Ok(false);
    }
    let mut edits = snapshot.staged.clone();
    edits.extend(snapshot.edits.clone());
    let commits = std::iter::successors(Some(tip), |commit| history.first_parent(*commit).ok()?);
    let mut commits = commits
        .take(CONTAINMENT_REACH)
        .take_while(|commit| Some(*commit) != snapshot.base);
    let has_edits = |tree| {
        edits.iter().all(|(path, node)| {
            history
                .file_at(tree, path)
                .is_ok_and(|found| found == *node)
        })
    };
    Ok(commits.any(|commit| history.tree_of(Some(commit)).is_ok_and(has_edits)))
}
