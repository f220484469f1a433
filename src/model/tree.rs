//! Git's trees as maps from paths to files. This is only the data: `git/trees.rs` reads it.

use super::names::GitId;
use bstr::BString;
pub use gix::ObjectId;
pub use gix::objs::tree::EntryKind;
use std::collections::BTreeMap;

/// What a tree has at one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub kind: EntryKind,
    pub id: ObjectId,
}

/// New values for paths; `None` deletes.
pub type Edits = BTreeMap<BString, Option<Node>>;

/// The old and the new value of each path that differs.
pub type Differences = BTreeMap<BString, (Option<Node>, Option<Node>)>;

pub type Folder = BTreeMap<BString, Node>;

impl Node {
    pub fn file(id: ObjectId) -> Self {
        Self {
            kind: EntryKind::Blob,
            id,
        }
    }

    pub fn folder(id: ObjectId) -> Self {
        Self {
            kind: EntryKind::Tree,
            id,
        }
    }

    pub fn is_folder(&self) -> bool {
        self.kind == EntryKind::Tree
    }

    /// Whether its id names a blob: a file or symlink, and not a submodule.
    pub fn has_blob(&self) -> bool {
        !matches!(self.kind, EntryKind::Tree | EntryKind::Commit)
    }
}

impl std::fmt::Display for Node {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.kind.as_octal_str(), self.id)
    }
}

impl From<ObjectId> for GitId {
    fn from(id: ObjectId) -> Self {
        Self::from_digest(id.as_bytes())
    }
}
