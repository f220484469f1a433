//! Decisions, as functions of their arguments. Nothing here reads the clock, the disk or the
//! network, so each rule can be tested by itself.

pub mod carry;
pub mod checkout;
pub mod handoff;
pub mod hook;
pub mod pickup;
pub mod retention;
pub mod sending;
#[cfg(test)]
mod testing;

use crate::error::Result;
use crate::model::tree::{Differences, Edits, Node, ObjectId};
use bstr::BString;

/// Commits and trees. They never change, so asking about them has no side effect.
pub trait History {
    /// The tree of a commit, or the empty tree of an unborn branch.
    fn tree_of(&self, commit: Option<ObjectId>) -> Result<ObjectId>;
    fn first_parent(&self, commit: ObjectId) -> Result<Option<ObjectId>>;
    fn merge_base(&self, one: ObjectId, other: ObjectId) -> Result<Option<ObjectId>>;
    /// Whether `descendant` is `ancestor` or has it in its history.
    fn is_ancestor(&self, ancestor: ObjectId, descendant: ObjectId) -> Result<bool>;
    fn is_shallow(&self) -> bool;
    /// A folder counts as nothing.
    fn file_at(&self, tree: ObjectId, path: &[u8]) -> Result<Option<Node>>;
    fn diff(&self, old: ObjectId, new: ObjectId) -> Result<Differences>;
    /// The tree that results from `edits`.
    fn edit(&self, tree: ObjectId, edits: &Edits) -> Result<ObjectId>;
    /// The three-way merge of two trees, or else the paths that conflict.
    fn merge(
        &self,
        base: ObjectId,
        ours: ObjectId,
        theirs: ObjectId,
    ) -> Result<Result<ObjectId, Vec<BString>>>;
}
