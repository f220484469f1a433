//! Uncommitted work as plain data: what a scan finds in a worktree, and what a snapshot holds.

use super::names::GitId;
use super::tree::{Edits, Node, ObjectId};
use super::{limits, paths};
use crate::platform::Stamp;
use bstr::BString;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    /// The branch's short name. Absent when detached.
    pub branch: Option<String>,
    /// Absent on an unborn branch.
    pub commit: Option<ObjectId>,
}

/// The index entries of paths in conflict, by path and stage (1 to 3).
pub type Unmerged = BTreeMap<(BString, u32), Node>;

/// The files and folders that a snapshot leaves out.
pub type LeftOut = BTreeMap<BString, Obstacle>;

/// Why a file or folder is left out of a snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// With what the system said.
    Unreadable(String),
    /// `git add` fails on it, with what git said.
    RefusedByGit(String),
    /// The receiver's git would not check it out.
    UnsafeName,
    PathTooLong,
    TooLarge {
        limit: u64,
    },
    SnapshotFull,
    TooManyFiles,
    /// A folder with so much untracked content that it was most likely meant to be ignored.
    Crowded {
        files: usize,
    },
    Submodule,
    NestedRepository,
    /// It is marked assume-unchanged or skip-worktree.
    Hidden,
    /// With the kind of secret.
    Secret(&'static str),
}

/// Completes "PATH …". Checkpoints store this text, so that any reader can show it.
impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable(reason) => write!(f, "cannot be read: {reason}"),
            Self::RefusedByGit(reason) => write!(f, "is refused by git add: {reason}"),
            Self::UnsafeName => write!(f, "has a name that is not safe to check out"),
            Self::PathTooLong => write!(
                f,
                "is past the limit of {} bytes and {} folders for a path",
                limits::PATH_BYTES,
                limits::PATH_DEPTH
            ),
            Self::TooLarge { limit } => write!(
                f,
                "is larger than the limit of {}",
                limits::in_units(*limit)
            ),
            Self::SnapshotFull => write!(
                f,
                "would take the snapshot past the limit of {}",
                limits::in_units(limits::SNAPSHOT_BYTES)
            ),
            Self::TooManyFiles => write!(
                f,
                "is past the limit of {} changed files",
                limits::SENT_FILES
            ),
            Self::Crowded { files } => write!(
                f,
                "has {files} untracked files, more than is saved unasked; should git ignore it?"
            ),
            Self::Submodule => write!(
                f,
                "is a submodule with changes of its own; hand those off from inside it"
            ),
            Self::NestedRepository => write!(f, "is a repository of its own"),
            Self::Hidden => write!(
                f,
                "has changes that git is told to ignore (assume-unchanged or skip-worktree)"
            ),
            Self::Secret(kind) => write!(f, "holds a secret ({kind})"),
        }
    }
}

/// What differs between HEAD, the index and the working files.
#[derive(Clone, Debug)]
pub struct Scan {
    pub head: Head,
    pub head_tree: ObjectId,
    /// The index against HEAD. A path in conflict counts with our side.
    pub staged: Edits,
    /// Tracked files against the index.
    pub unstaged: Edits,
    pub untracked: Edits,
    pub intent_to_add: BTreeSet<BString>,
    pub unmerged: Unmerged,
    pub operation: Option<Operation>,
    /// A changed file that is left out is listed above all the same, with an id that stands in for
    /// its content.
    pub left_out: LeftOut,
    /// A made-up file `FOLDER/*` for each crowded folder, so that evidence notices changes in it.
    pub stand_ins: Edits,
    /// How each changed file looked when it was read.
    pub stamps: BTreeMap<BString, Stamp>,
    /// When the scan began, in the form of a stamp's times.
    pub started: (i64, i64),
    /// How the index file looked when it was read.
    pub index_stamp: Option<Stamp>,
}

impl Scan {
    /// A worktree in which nothing differs from HEAD.
    pub fn clean(head: Head, head_tree: ObjectId) -> Self {
        Self {
            head,
            head_tree,
            staged: Edits::new(),
            unstaged: Edits::new(),
            untracked: Edits::new(),
            intent_to_add: BTreeSet::new(),
            unmerged: Unmerged::new(),
            operation: None,
            left_out: LeftOut::new(),
            stand_ins: Edits::new(),
            stamps: BTreeMap::new(),
            started: (0, 0),
            index_stamp: None,
        }
    }

    /// All working files against HEAD. It may name a path that is as it was.
    pub fn working_edits(&self) -> Edits {
        self.staged
            .iter()
            .chain(&self.unstaged)
            .chain(&self.untracked)
            .map(|(path, node)| (path.clone(), *node))
            .collect()
    }

    /// Every path that `git status` would list.
    pub fn changed_paths(&self) -> Vec<String> {
        self.working_edits()
            .keys()
            .map(|path| paths::to_text(path))
            .collect()
    }

    pub fn is_clean(&self) -> bool {
        self.staged.is_empty()
            && self.unstaged.is_empty()
            && self.untracked.is_empty()
            && self.unmerged.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OperationKind {
    Merge,
    CherryPick,
    Revert,
}

/// A merge, cherry-pick or revert that has stopped halfway: all that git needs, beside the index,
/// to continue it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Operation {
    pub kind: OperationKind,
    /// The commits being merged, picked or reverted.
    pub commits: Vec<GitId>,
    pub message: String,
}

/// Uncommitted work, read from its stash-shaped commit.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub id: ObjectId,
    /// Absent on an unborn branch.
    pub base: Option<ObjectId>,
    pub base_tree: ObjectId,
    pub index_tree: ObjectId,
    /// Tracked and untracked files together.
    pub working_tree: ObjectId,
    /// The index against the base.
    pub staged: Edits,
    /// The working files against the base.
    pub edits: Edits,
    pub intent_to_add: BTreeSet<BString>,
    pub unmerged: Unmerged,
    pub operation: Option<Operation>,
}

impl Snapshot {
    /// Every path with an uncommitted change.
    pub fn paths(&self) -> BTreeSet<&BString> {
        self.staged.keys().chain(self.edits.keys()).collect()
    }

    pub fn touches(&self, path: &BString) -> bool {
        self.staged.contains_key(path) || self.edits.contains_key(path)
    }

    /// The blobs that it has and its base does not.
    pub fn blobs(&self) -> BTreeSet<ObjectId> {
        let nodes = self
            .staged
            .values()
            .chain(self.edits.values())
            .flatten()
            .chain(self.unmerged.values());
        nodes
            .filter(|node| node.has_blob())
            .map(|node| node.id)
            .collect()
    }

    /// The user's commits that it builds on: its base, and those being merged.
    pub fn foundations(&self) -> Vec<ObjectId> {
        let merging = self
            .operation
            .iter()
            .flat_map(|operation| &operation.commits);
        let merging = merging.filter_map(|id| ObjectId::from_hex(id.as_bytes()).ok());
        self.base.into_iter().chain(merging).collect()
    }

    /// Whether both hold the same work, whoever made them.
    pub fn is_same_work(&self, other: &Self) -> bool {
        self.base == other.base
            && self.index_tree == other.index_tree
            && self.working_tree == other.working_tree
            && self.intent_to_add == other.intent_to_add
            && self.unmerged == other.unmerged
    }
}
