//! What can go wrong in a repository.

use super::ObjectId;
use crate::error::Error;
use std::path::PathBuf;

#[derive(Debug)]
pub enum GitError {
    /// A git command failed. `said` is its standard error, or else how it ended.
    Command {
        name: String,
        said: String,
    },

    // Opening.
    NoRepository(Error),
    Bare,
    ObjectDirectoryOverridden,
    BadNumber {
        key: String,
    },
    ReadOnly,
    /// Another command wrote while this one had given up the lock to reach the remote.
    WrittenMeanwhile,

    // Objects.
    MissingObject(ObjectId),
    WrongKind {
        id: ObjectId,
        found: gix::objs::Kind,
        expected: gix::objs::Kind,
    },
    BadTreeEntry {
        tree: ObjectId,
        name: String,
    },
    TooManyChanges {
        limit: usize,
    },
    PathTooLong,
    PathTooDeep,
    Signing(Error),
    BundleLacksCommits(Error),
    BundleDamaged(Error),
    BundleIncomplete(Error),

    // The worktree.
    OutsideRepository {
        typed: String,
    },
    UnsafePath(String),
    ReservedPath(String),
    StagingFolderInTheWay,
    CheckoutUnfinished,
    /// The files are in place, and updating the index or HEAD failed.
    CheckoutInterrupted(Error),
    IndexLocked(PathBuf),
    WorktreeChanged,
    FileChanged(String),
    WouldOverwrite(Vec<String>),
    BranchNameClash {
        branch: String,
        other: String,
    },
    BranchCheckedOut {
        branch: String,
        folder: PathBuf,
    },
    BranchMoved(String),

    // The network.
    NoSuchRemote(String),
    Transfer {
        transfer: super::remote::Transfer,
        remote: String,
        said: String,
    },
    Timeout {
        remote: String,
        seconds: u64,
        said: String,
    },
}
