//! Fitting the target to the edits that the worktree already has. Content that exists nowhere else
//! always stays.

use super::target::{Commits, Target};
use super::{Planner, Refusal};
use crate::error::Result;
use crate::model::paths;
use crate::model::tree::{Differences, Edits, Node, ObjectId};
use crate::model::work::{Operation, Snapshot};
use crate::plan::checkout::Checkout;
use bstr::BString;
use std::collections::BTreeSet;

/// The working files or the index.
struct Layer<'a> {
    /// What is here, against HEAD.
    local: &'a Edits,
    target: ObjectId,
    /// This layer in the snapshot that the worktree held last.
    held: Option<ObjectId>,
}

impl Planner<'_> {
    pub(super) fn reconcile(&self, target: &Target) -> Result<Checkout> {
        let scan = self.receiver.scan;
        let incoming = self.incoming;
        let mut clashes = BTreeSet::new();
        let held = incoming.held.as_ref();
        let working = Layer {
            local: &scan.working_edits(),
            target: target.working_tree,
            held: held.map(|held| held.working_tree),
        };
        let files = self.changes_in(&working, target, &mut clashes)?;
        let index = Layer {
            local: &scan.staged,
            target: target.index_tree,
            held: held.map(|held| held.index_tree),
        };
        let index = self.changes_in(&index, target, &mut clashes)?;
        if !clashes.is_empty() {
            return Err(Refusal::WouldOverwriteEdits(Vec::from_iter(clashes)).into());
        }
        let mut checkout = Checkout {
            files,
            index: index
                .into_iter()
                .map(|(path, (_, new))| (path, new))
                .collect(),
            ..Checkout::default()
        };
        self.reconcile_operation(target, &mut checkout)?;
        let snapshot = &incoming.snapshot;
        let was_intended = |path: &&BString| {
            incoming
                .earlier
                .iter()
                .any(|earlier| earlier.intent_to_add.contains(*path))
        };
        for path in scan
            .intent_to_add
            .difference(&snapshot.intent_to_add)
            .filter(was_intended)
        {
            checkout.index.entry(path.clone()).or_insert(None);
        }
        for path in snapshot.intent_to_add.difference(&scan.intent_to_add) {
            if self.history.file_at(target.index_tree, path)?.is_none()
                && scan.staged.get(path).copied().flatten().is_none()
            {
                checkout.intent_to_add.insert(path.clone());
            }
        }
        Ok(checkout)
    }

    /// What has to change in one layer. Paths where both sides have something of their own go into
    /// `clashes`.
    fn changes_in(
        &self,
        layer: &Layer<'_>,
        target: &Target,
        clashes: &mut BTreeSet<BString>,
    ) -> Result<Differences> {
        let scan = self.receiver.scan;
        let incoming = self.incoming;
        let history = self.history;
        let mut changes = history.diff(scan.head_tree, layer.target)?;
        let mut staying = Edits::new();
        for (path, local) in layer.local {
            let committed = history.file_at(scan.head_tree, path)?;
            let wanted = history.file_at(layer.target, path)?;
            // A submodule's checkout is never touched, so its state is no obstacle.
            let is_submodule = scan
                .unstaged
                .get(path)
                .is_some_and(|node| node.is_some_and(|node| !node.has_blob()));
            if *local == committed || is_submodule {
                continue;
            }
            changes.remove(path);
            if *local == wanted {
                continue;
            }
            let is_as_held = layer
                .held
                .map(|held| history.file_at(held, path))
                .transpose()?
                == Some(wanted);
            let is_unchanged_by_sender = wanted == committed || is_as_held;
            let is_outdated_package = paths::is_generated(path) && !is_unchanged_by_sender;
            // The sender has no say about what it never had, or about what was done here after its
            // version.
            let has_no_say = is_as_held || (wanted == committed && incoming.withheld.covers(path));
            if is_outdated_package || (!has_no_say && self.is_earlier_edit(path, *local)?) {
                changes.insert(path.clone(), (*local, wanted));
            } else if is_unchanged_by_sender
                || *local == history.file_at(target.working_tree, path)?
            {
                staying.insert(path.clone(), *local);
            } else {
                clashes.insert(path.clone());
            }
        }
        // One side may have a file where the other has a folder.
        let result = history.edit(layer.target, &staying)?;
        for (path, node) in staying
            .iter()
            .chain(changes.iter().map(|(path, (_, new))| (path, new)))
        {
            if history.file_at(result, path)? != *node {
                clashes.insert(path.clone());
            }
        }
        Ok(changes)
    }

    /// Whether `local` is an edit that an earlier handoff of this work carried.
    fn is_earlier_edit(&self, path: &BString, local: Option<Node>) -> Result<bool> {
        for earlier in self
            .incoming
            .earlier
            .iter()
            .filter(|earlier| earlier.touches(path))
        {
            if self.history.file_at(earlier.working_tree, path)? == local
                || self.history.file_at(earlier.index_tree, path)? == local
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Brings over a merge, cherry-pick or revert in progress, or ends one that the sender has
    /// taken further.
    fn reconcile_operation(&self, target: &Target, checkout: &mut Checkout) -> Result<()> {
        let scan = self.receiver.scan;
        let incoming = self.incoming;
        let snapshot = &incoming.snapshot;
        let here = scan.operation.clone();
        // The message may have been screened or edited, and is no part of which operation it is.
        let identity = |operation: &Option<Operation>| {
            operation
                .clone()
                .map(|operation| (operation.kind, operation.commits))
        };
        let is_as_in = |snapshot: &Snapshot| {
            identity(&snapshot.operation) == identity(&here) && snapshot.unmerged == scan.unmerged
        };
        let is_idle = here.is_none() && scan.unmerged.is_empty();
        let is_held = incoming
            .held
            .as_ref()
            .is_some_and(|held| held.id == snapshot.id);
        if is_as_in(snapshot)
            || (is_held && !is_idle)
            || (is_idle && target.commits == Commits::Contained)
        {
            return Ok(());
        }
        if !is_idle && !incoming.earlier.iter().any(is_as_in) {
            return Err(Refusal::MergeUnderWay.into());
        }
        for (path, _) in scan.unmerged.keys() {
            checkout
                .index
                .insert(path.clone(), self.history.file_at(target.index_tree, path)?);
        }
        if target.commits == Commits::Contained {
            checkout.operation = Some(None);
        } else {
            checkout.unmerged.clone_from(&snapshot.unmerged);
            checkout.operation = Some(snapshot.operation.clone());
        }
        Ok(())
    }
}
