//! What can be wrong with what is stored.

use crate::error::Error;
use crate::git::ObjectId;
use crate::model::TaskName;
use std::path::PathBuf;

#[derive(Debug)]
pub enum StoreError {
    RefMoved(String),
    Symlink(PathBuf),
    NoSuchRemote(String),

    NoSuchTask(TaskName),
    NoSuchCheckpoint { task: TaskName, typed: String },
    UnreadableTask { task: TaskName, why: Error },
    CheckpointMissing,
    CheckpointTooLarge(Error),
    HistoryTooTangled { limit: usize },
    NameTaken(TaskName),
    // Of a commit from outside.
    OfAnotherTask,
    OfPurgedTask,
    UnknownFiles,
    HoldsSecret(&'static str),

    NotASnapshot(ObjectId),
    UnknownSnapshotPart(String),
    SnapshotFileTooLarge(String),
    SnapshotTooLarge,

    BadHolder,
    NewerClaims(TaskName),
    BadClaimTimeout(Error),

    BadSessionId,
    LineageIsSymlink(PathBuf),
    LineageExposed(PathBuf),
    LineageDamaged(PathBuf),
    LineageNotKept,
}
