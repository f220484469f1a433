//! What a pickup changes in a worktree, or why it must change nothing.
//!
//! `target.rs` works out what a clean worktree would have afterwards, and `reconcile.rs` fits that
//! to the edits that this one has.

mod reconcile;
mod target;
#[cfg(test)]
mod tests;

pub use target::{Commits, contains_snapshot};

use super::History;
use super::carry::PathSet;
use super::checkout::{Checkout, HeadMove};
use crate::error::Result;
use crate::model::paths;
use crate::model::tree::ObjectId;
use crate::model::work::{Head, Scan, Snapshot};
use bstr::BString;

/// The work to bring in.
pub struct Incoming {
    pub snapshot: Snapshot,
    /// The branch that it was on.
    pub branch: Option<String>,
    /// The snapshots that it builds on. A local file that equals theirs exists elsewhere, and may
    /// be replaced.
    pub earlier: Vec<Snapshot>,
    /// The snapshot that this worktree last handed off or picked up, if that is this one or an
    /// earlier one. Local edits came after it.
    pub held: Option<Snapshot>,
    /// What this handoff or an earlier one could not carry. The snapshot says nothing about it.
    pub withheld: PathSet,
    /// How many of the sender's commits were on no branch of the remote.
    pub unpushed_commits: u32,
}

/// The worktree that it comes to.
pub struct Receiver<'s> {
    pub scan: &'s Scan,
    pub is_on_default_branch: bool,
    /// Where the sender's branch is in this clone.
    pub local_tip: Option<ObjectId>,
    /// Where it is on the remote, as last fetched.
    pub pushed_tip: Option<ObjectId>,
    /// A rebase or the like that is under way.
    pub unportable_operation: Option<&'static str>,
}

pub struct Plan {
    pub checkout: Checkout,
    /// Where HEAD is afterwards.
    pub head: Head,
    pub commits: Commits,
}

/// Why nothing is changed.
#[derive(Debug)]
pub enum Refusal {
    ReservedPath(BString),
    UnsafeBranch(String),
    OperationUnderWay(&'static str),
    MergeUnderWay,
    /// The incoming work is in the middle of a merge, on another commit than the branch's.
    MergeOnOtherCommit,
    NoCommonHistory,
    ConflictsWithCommits {
        paths: Vec<BString>,
        base: Option<ObjectId>,
    },
    WouldOverwriteEdits(Vec<BString>),
}

struct Planner<'p> {
    history: &'p dyn History,
    receiver: &'p Receiver<'p>,
    incoming: &'p Incoming,
}

pub fn plan(history: &dyn History, receiver: &Receiver<'_>, incoming: &Incoming) -> Result<Plan> {
    if let Some(path) = incoming
        .snapshot
        .paths()
        .into_iter()
        .find(|path| paths::is_reserved(path))
    {
        return Err(Refusal::ReservedPath(path.clone()).into());
    }
    let planner = Planner {
        history,
        receiver,
        incoming,
    };
    let target = planner.target()?;
    let mut checkout = planner.reconcile(&target)?;
    checkout.head = HeadMove::new(&receiver.scan.head, &target.head);
    if let Some(operation) = receiver.unportable_operation
        && !checkout.is_empty()
    {
        return Err(Refusal::OperationUnderWay(operation).into());
    }
    tracing::debug!(
        commits = ?target.commits,
        files = checkout.files.len(),
        index = checkout.index.len(),
        "planned the checkout"
    );
    Ok(Plan {
        checkout,
        head: target.head,
        commits: target.commits,
    })
}
