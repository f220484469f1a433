//! The words for what is wrong with what is stored.

use super::{damaged, failed, refused};
use crate::error::{Cause, ErrorKind, Explanation};
use crate::model::limits::{FILE_BYTES, SNAPSHOT_BYTES, in_units};
use crate::store::StoreError;
use crate::store::layout::CHECKPOINT_FILE;

impl Cause for StoreError {
    fn explain(&self) -> Explanation {
        match self {
            Self::RefMoved(name) => {
                failed(format!("{name} moved meanwhile")).hint("run the command again")
            }
            Self::Symlink(path) => refused(format!("{} is a symlink", path.display()))
                .hint("replace it with a real folder or file"),
            Self::NoSuchRemote(name) => refused(format!("there is no remote called {name}")).hint(
                "add it with `git remote add`, or choose another with `git continuity init \
                 --remote NAME`",
            ),

            Self::NoSuchTask(name) => refused(format!("there is no task called {name}")).hint(
                "`git continuity list` shows the tasks; `git continuity sync` fetches new ones",
            ),
            Self::NoSuchCheckpoint { task, typed } => refused(format!(
                "{task} has no checkpoint {typed}"
            ))
            .hint(
                "give four or more digits of an id from `git continuity log`, or ~N for the one \
                 N back",
            ),
            Self::UnreadableTask { task, why } => Explanation {
                kind: ErrorKind::Damaged,
                message: format!("task {task}: {why}"),
                hint: why.explain().hint,
            },
            Self::CheckpointMissing => damaged(format!("its commit has no {CHECKPOINT_FILE}")),
            Self::CheckpointTooLarge(error) => error
                .clone()
                .about("the checkpoint")
                .explain()
                .hint("remove entries with `git continuity capture --remove`"),
            Self::HistoryTooTangled { limit } => damaged(format!(
                "its history crosses more than the limit of {limit} times"
            )),
            Self::NameTaken(name) => {
                refused(format!("another task is called {name}")).hint("import it with --task NAME")
            }
            Self::OfAnotherTask => damaged("it belongs to another task"),
            Self::OfPurgedTask => damaged("it is a purged task's"),
            Self::UnknownFiles => damaged("it has unknown files"),
            Self::HoldsSecret(kind) => refused(format!("it holds a secret ({kind})"))
                .hint("purge the task where it came from, and hand the work off in a new one"),

            Self::NotASnapshot(id) => damaged(format!("commit {id} is not a snapshot")),
            Self::UnknownSnapshotPart(path) => {
                damaged(format!("the snapshot has the unknown part {path}"))
            }
            Self::SnapshotFileTooLarge(path) => damaged(format!(
                "the snapshot's file {path} is larger than the limit of {}",
                in_units(FILE_BYTES)
            )),
            Self::SnapshotTooLarge => damaged(format!(
                "the snapshot is larger than the limit of {}",
                in_units(SNAPSHOT_BYTES)
            )),

            Self::BadHolder => damaged("a holder is 12 hexadecimal digits"),
            Self::NewerClaims(task) => {
                damaged(format!("the claims on {task} are in a newer format"))
                    .hint("install a newer git-continuity")
            }
            Self::BadClaimTimeout(error) => error.explain().hint("set it to a number of seconds"),

            Self::BadSessionId => refused("a session id is one word of up to 256 characters"),
            Self::LineageIsSymlink(file) => refused("the lineage store is a symlink")
                .hint(format!("put a real folder and file at {}", file.display())),
            Self::LineageExposed(file) => refused("the lineage store can be read by others")
                .hint(format!("run chmod 600 {}", file.display())),
            Self::LineageDamaged(file) => {
                refused("the lineage store is damaged").hint(format!("remove {}", file.display()))
            }
            Self::LineageNotKept => failed("the lineage store did not keep the entry"),
        }
    }
}
