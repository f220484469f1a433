//! Working out what a pickup has to change. Nothing here writes: the plan goes to git access as a whole.

mod reconcile;
mod target;

pub use target::Commits;

use super::snapshot::Snapshot;
use super::{Store, layout};
use crate::error::{Error, Result};
use crate::git::checkout::{Checkout, HeadMove};
use crate::git::refs::Head;
use crate::git::scan::Scan;
use crate::git::{BString, paths};
use crate::model::evidence::name_some;
use std::collections::BTreeSet;

/// Work to bring into this worktree.
pub struct Incoming {
    pub snapshot: Snapshot,
    /// The branch that it was on.
    pub branch: Option<String>,
    /// Snapshots that it builds on. Local content equal to theirs exists elsewhere, and may be replaced.
    pub earlier: Vec<Snapshot>,
    /// The one of those, or the snapshot itself, that this worktree had last. Local edits came after it.
    pub held: Option<Snapshot>,
    /// Paths that this handoff or one before it could not carry, about which the snapshot says nothing.
    pub withheld: BTreeSet<BString>,
    /// How many of the sender's commits were on no branch of the remote.
    pub unpushed_commits: u32,
}

impl Incoming {
    /// A snapshot that builds on nothing known, for the branch that is checked out.
    pub fn alone(snapshot: Snapshot, branch: Option<String>) -> Self {
        Self {
            snapshot,
            branch,
            earlier: Vec::new(),
            held: None,
            withheld: BTreeSet::new(),
            unpushed_commits: 0,
        }
    }
}

pub struct Plan {
    pub checkout: Checkout,
    /// Where HEAD is afterwards.
    pub head: Head,
    pub commits: Commits,
}

impl Store {
    /// `remote` tells which branch is the default one, and where the sender's has got to since.
    pub fn plan_restore(
        &self,
        scan: &Scan,
        incoming: &Incoming,
        remote: Option<&str>,
    ) -> Result<Plan> {
        self.check_snapshot_size(&incoming.snapshot)?;
        let outbox = format!("{}/outbox", layout::WORKTREE_FOLDER);
        // What is in the outbox is taken in as this clone's own writing.
        if incoming
            .snapshot
            .paths()
            .iter()
            .any(|path| paths::is_within(&path.to_ascii_lowercase(), outbox.as_bytes()))
        {
            return Err(Error::damaged(format!("the path {outbox} is reserved")));
        }
        let target = self.target(&scan.head, incoming, remote)?;
        let mut checkout = self.reconcile(scan, incoming, &target)?;
        checkout.head = HeadMove::new(&scan.head, &target.head);
        if let Some(operation) = self
            .repo
            .unportable_operation()
            .filter(|_| !checkout.is_empty())
        {
            return Err(refusal(
                format!("a {operation} is under way here"),
                "finish or abort it",
            ));
        }
        Ok(Plan {
            checkout,
            head: target.head,
            commits: target.commits,
        })
    }
}

fn refusal(cause: String, remedy: &str) -> Error {
    Error::refused(format!("{cause}, so nothing was changed")).hint(format!(
        "{remedy}, or take the work into a new worktree with `git continuity pickup --worktree DIR`"
    ))
}

fn name_paths<'p>(paths: impl IntoIterator<Item = &'p BString>) -> String {
    name_some(
        &paths
            .into_iter()
            .map(|path| paths::to_text(path))
            .collect::<Vec<_>>(),
    )
}
