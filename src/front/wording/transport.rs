//! The words for what goes wrong on the way between clones.

use super::{damaged, failed, refused};
use crate::error::{Cause, Explanation};
use crate::model::limits::in_units;
use crate::transport::TransportError;
use crate::transport::package::{LARGEST, REPLY};

impl Cause for TransportError {
    fn explain(&self) -> Explanation {
        match self {
            Self::NoRemote => refused("this clone has no remote called origin").hint(
                "choose a remote with `git continuity init --remote NAME`, or use `git \
                 continuity export`",
            ),
            Self::RefsRefused { remote, reason } => {
                failed(format!("{remote} refused our refs: {reason}"))
            }
            Self::SnapshotRefused { remote, reason } => {
                failed(format!("{remote} refused the edits: {reason}"))
            }
            Self::ClaimsRefused { remote, reason } => {
                failed(format!("{remote} refused the claims: {reason}"))
            }
            Self::RefsHidden { remote } => failed(format!(
                "{remote} takes our refs but hides them, so no other clone can fetch them"
            )),
            Self::KeptRejecting { remote, reason } => {
                failed(format!("{remote} kept rejecting the push: {reason}"))
                    .hint("run `git continuity sync` again later")
            }
            Self::PurgedThere(task) => refused(format!("{task} was purged on the remote"))
                .hint("start a new task with `git continuity init`"),
            Self::PurgedHere(task) => {
                refused(format!("{task} is purged here but not yet on the remote"))
                    .hint(format!("run `git continuity purge {task}` again"))
            }
            Self::UnreadableThere(task) => {
                refused(format!("{task} cannot be read as the remote has it"))
                    .hint("upgrade git-continuity, or go on in a new task")
            }
            Self::PurgeRefused { remote, reason } => failed(format!("{remote} refused: {reason}"))
                .hint("ask its administrator to allow the forced push, or to delete the refs"),
            Self::KeepsChanging { remote } => {
                failed(format!("{remote} keeps changing")).hint("run the purge again")
            }
            Self::DeletionRefused { remote, reason } => {
                failed(format!("{remote} refused to delete a snapshot: {reason}"))
            }

            Self::TellingTaskName => {
                refused("the task name looks like a secret or a session id").hint("choose another")
            }
            Self::NewerFormat => {
                damaged("it is in a newer format").hint("install a newer git-continuity")
            }
            Self::OtherHashFunction => {
                damaged("it comes from a repository with another hash function")
            }
            Self::FileMissing => damaged("the file is missing"),
            Self::NotAPlainFile => damaged("it is a symlink or a folder, not a plain file"),
            Self::TooLarge { limit } => damaged(format!(
                "it is larger than the limit of {}",
                in_units(*limit)
            )),
            Self::ExpandsTooFar => damaged(format!(
                "it expands past the limit of {}",
                in_units(LARGEST)
            )),
            Self::CopiesMissingBytes => {
                damaged("it copies bytes that the earlier file does not have")
            }
            Self::Altered => damaged("it is not as it was written")
                .hint("write the package again with `git continuity export`"),
            Self::UnsafePath(path) => damaged(format!("the path {path} is unsafe")),
            Self::LacksCommit(commit) => refused(format!(
                "this clone lacks the commit {commit} that it builds on"
            ))
            .hint("fetch the sender's branch, with its history"),
            Self::LacksVersionOf(path) => refused(format!(
                "this clone lacks the version of {path} that it builds on"
            ))
            .hint("fetch the sender's branch, with its history"),
            Self::LacksLatestCheckpoint => damaged("its history lacks the latest checkpoint")
                .hint("write it again with `git continuity export`"),
            Self::LacksSnapshot => damaged("the handoff's snapshot is not in it"),
            Self::OnlyCheckpointsArrived(error) => error
                .clone()
                .about("its checkpoints are here, but not its edits")
                .explain(),
            Self::ForeignFile(path) => {
                refused(format!("{path} is not part of a package")).hint("move it elsewhere")
            }
            Self::ReplyWouldBeLost(error) => error.explain().hint(format!(
                "its {REPLY} would be lost: mend the package, or move that file"
            )),
            Self::NotABundle(file) => refused(format!(
                "{} exists and is not a task's bundle",
                file.display()
            ))
            .hint("give another file"),
            Self::NoTaskInBundle => refused("the bundle holds no task")
                .hint("make one with `git continuity export --bundle FILE`"),
        }
    }
}
