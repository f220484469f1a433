//! What can go wrong on the way between clones.

use crate::error::Error;
use crate::model::TaskName;
use std::path::PathBuf;

#[derive(Debug)]
pub enum TransportError {
    // A remote.
    NoRemote,
    RefsRefused { remote: String, reason: String },
    SnapshotRefused { remote: String, reason: String },
    ClaimsRefused { remote: String, reason: String },
    RefsHidden { remote: String },
    KeptRejecting { remote: String, reason: String },
    PurgedThere(TaskName),
    PurgedHere(TaskName),
    UnreadableThere(TaskName),
    PurgeRefused { remote: String, reason: String },
    KeepsChanging { remote: String },
    DeletionRefused { remote: String, reason: String },

    // A package or a bundle.
    TellingTaskName,
    NewerFormat,
    OtherHashFunction,
    FileMissing,
    NotAPlainFile,
    TooLarge { limit: u64 },
    ExpandsTooFar,
    CopiesMissingBytes,
    Altered,
    UnsafePath(String),
    LacksCommit(String),
    LacksVersionOf(String),
    LacksLatestCheckpoint,
    LacksSnapshot,
    OnlyCheckpointsArrived(Error),
    ForeignFile(String),
    ReplyWouldBeLost(Error),
    NotABundle(PathBuf),
    NoTaskInBundle,
}
