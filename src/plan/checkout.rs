//! The changes to a worktree that a pickup or restore has decided on. `git/checkout/` makes them.

use crate::model::names::GitId;
use crate::model::tree::{Differences, Edits};
use crate::model::work::{Head, Operation, Unmerged};
use bstr::BString;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Debug, Default)]
pub struct Checkout {
    /// Each working file as it is, and as it is to be.
    pub files: Differences,
    pub index: Edits,
    pub unmerged: Unmerged,
    pub intent_to_add: BTreeSet<BString>,
    pub head: HeadMove,
    /// Replaces the operation under way, if set.
    pub operation: Option<Option<Operation>>,
}

impl Checkout {
    pub fn is_empty(&self) -> bool {
        let is_index_same =
            self.index.is_empty() && self.unmerged.is_empty() && self.intent_to_add.is_empty();
        self.files.is_empty() && is_index_same && self.head.is_empty() && self.operation.is_none()
    }

    /// The working files that change, as they are to be.
    pub fn new_files(&self) -> Edits {
        self.files
            .iter()
            .map(|(path, (_, new))| (path.clone(), *new))
            .collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeadMove {
    pub from: Position,
    pub to: Position,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub branch: Option<String>,
    pub commit: Option<GitId>,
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
