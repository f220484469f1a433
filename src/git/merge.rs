//! Three-way merges of files, in memory.

use super::{ObjectId, Repo};
use crate::error::{Context, Result};
use bstr::BString;
use gix::merge::tree::TreatAsUnresolved;

impl Repo {
    /// The merged tree, or the paths that conflict.
    pub fn merge_trees(
        &self,
        base: ObjectId,
        ours: ObjectId,
        theirs: ObjectId,
    ) -> Result<Result<ObjectId, Vec<BString>>> {
        if ours == theirs || base == theirs {
            return Ok(Ok(ours));
        }
        if base == ours {
            return Ok(Ok(theirs));
        }
        if self.is_partial() {
            let changed = self
                .diff_trees(base, ours)?
                .into_values()
                .chain(self.diff_trees(base, theirs)?.into_values());
            self.fetch_omitted(
                changed
                    .flat_map(|(old, new)| [old, new])
                    .flatten()
                    .filter(|node| node.has_blob())
                    .map(|node| node.id),
            )?;
        }
        let mut merger = self.gix.clone();
        merger.objects.set_object_memory(self.unwritten.take());
        let merge = |merger: &gix::Repository| -> gix::Result<_> {
            let mut outcome = merger.merge_trees(
                base,
                ours,
                theirs,
                Default::default(),
                merger.tree_merge_options()?,
            )?;
            let unresolved = outcome
                .conflicts
                .iter()
                .filter(|conflict| conflict.is_unresolved(TreatAsUnresolved::git()));
            let mut conflicts: Vec<BString> = unresolved
                .map(|conflict| conflict.ours.location().to_owned())
                .collect();
            conflicts.dedup();
            Ok(if conflicts.is_empty() {
                Ok(outcome.tree.write()?.detach())
            } else {
                Err(conflicts)
            })
        };
        let merged = merge(&merger);
        self.unwritten
            .replace(merger.objects.take_object_memory().unwrap_or_default());
        merged.context("merge the edits")
    }
}
