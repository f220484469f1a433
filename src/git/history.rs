//! A repository as the history that plans ask about.

use super::{ObjectId, Repo};
use crate::error::Result;
use crate::model::tree::{Differences, Edits, Node};
use crate::plan::History;
use bstr::BString;

impl History for Repo {
    fn tree_of(&self, commit: Option<ObjectId>) -> Result<ObjectId> {
        self.commits.tree_of(commit)
    }

    fn first_parent(&self, commit: ObjectId) -> Result<Option<ObjectId>> {
        Ok(self.commits.read(commit)?.parents.first().copied())
    }

    fn merge_base(&self, one: ObjectId, other: ObjectId) -> Result<Option<ObjectId>> {
        Ok(self.commits.merge_bases(one, &[other])?.first().copied())
    }

    fn is_ancestor(&self, ancestor: ObjectId, descendant: ObjectId) -> Result<bool> {
        self.commits.is_ancestor(ancestor, descendant)
    }

    fn is_shallow(&self) -> bool {
        self.commits.is_shallow()
    }

    fn file_at(&self, tree: ObjectId, path: &[u8]) -> Result<Option<Node>> {
        self.trees.file_at(tree, path)
    }

    fn diff(&self, old: ObjectId, new: ObjectId) -> Result<Differences> {
        self.trees.diff(old, new)
    }

    fn edit(&self, tree: ObjectId, edits: &Edits) -> Result<ObjectId> {
        self.trees.edit(tree, edits)
    }

    fn merge(
        &self,
        base: ObjectId,
        ours: ObjectId,
        theirs: ObjectId,
    ) -> Result<Result<ObjectId, Vec<BString>>> {
        self.trees.merge(base, ours, theirs)
    }
}
