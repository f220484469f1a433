//! The portable package: a task as plain files under `.continuity/`, for routes that carry only a
//! branch.
//!
//! It holds the task's commits and its snapshots as text that rebuilds to the same ids. So what
//! arrives this way has its ancestors, and merges as a fetched task does.

mod commits;
mod content;
mod find;
mod passing_on;
mod read;
mod receiving;
mod reply;
mod write;

pub use find::{find_all, find_in, find_under};
pub use passing_on::{is_committed, removal_command};

use super::intake::Intake;
use super::{Delivery, Local, Received, Transport, Written};
use crate::error::Result;
use crate::git::ObjectId;
use crate::model::names::GitId;
use crate::model::{TaskName, limits, paths};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

pub const MANIFEST: &str = "manifest.json";
pub const PATCH: &str = "edits.patch";
pub const REPLY: &str = "reply.md";
const HISTORY: &str = "history.jsonl";
const SNAPSHOTS: &str = "snapshots.jsonl";
const ATTRIBUTES: &str = ".gitattributes";

const FORMAT_VERSION: u32 = 1;
/// A bundle, one of a package's large files, or all that such a file expands to, in bytes.
pub const LARGEST: u64 = 2 * limits::SNAPSHOT_BYTES;
/// What else is kept in `.continuity/`, by us and by a tool that we import from.
const TAKEN_NAMES: [&str; 3] = ["launch", "outbox", "continuity.json"];

/// Says enough to tell, without reading the rest, whether a package has anything new.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format_version: u32,
    pub task: TaskName,
    /// The task's first commit.
    pub root: GitId,
    /// The commit of its latest checkpoint.
    pub tip: GitId,
    pub checkpoint_id: String,
    pub snapshots: Vec<GitId>,
}

/// Where a package's files are.
#[derive(Clone)]
pub enum Files {
    Folder(PathBuf),
    Tree(ObjectId),
}

/// A package that was found, and has not been looked into.
#[derive(Clone)]
pub struct Found {
    pub files: Files,
    /// Its place, as the user is told.
    pub label: String,
    /// The commit that it came with: a branch's tip, or HEAD.
    pub carrier: Option<ObjectId>,
    pub branch: Option<String>,
}

/// The package's folder inside `.continuity/`. No task's name starts with `_`.
pub fn folder_of(name: &TaskName) -> String {
    if TAKEN_NAMES.contains(&&**name) {
        format!("_{name}")
    } else {
        name.to_string()
    }
}

/// The package's folder from the top of the worktree.
pub fn path_of(name: &TaskName) -> String {
    format!("{}/{}", paths::OUR_FOLDER, folder_of(name))
}

/// It sends to `.continuity/` in this worktree, and receives from the packages that it is given.
#[derive(Default)]
pub struct ViaPackage {
    pub packages: Vec<Found>,
    /// The name for a task that is new here, instead of its own.
    pub name: Option<TaskName>,
}

impl Transport for ViaPackage {
    fn send(&self, local: &dyn Local, tasks: &[TaskName]) -> Result<Delivery> {
        let mut delivery = Delivery::default();
        for name in tasks {
            let written = write::write(local, name)?;
            delivery.sent.insert(written.task.clone());
            delivery.written.push(written);
        }
        Ok(delivery)
    }

    fn receive(&self, local: &dyn Local) -> Result<Vec<Received>> {
        if self.packages.is_empty() {
            return Ok(Vec::new());
        }
        let mut transaction = local.store().transaction()?;
        let received = receiving::take_in(
            &Intake {
                local,
                name: self.name.as_ref(),
            },
            &mut transaction,
            &self.packages,
        );
        transaction.commit()?;
        Ok(received)
    }
}

/// A package that was written, as a command reports it.
#[derive(Serialize)]
pub struct Package {
    pub task: TaskName,
    pub checkpoint_id: String,
    /// From the repository's top.
    pub folder: String,
    /// The uncommitted files that it carries. Absent if it has no snapshot.
    pub files: Option<Vec<String>>,
    pub changed: bool,
    /// The command that commits it and nothing else, and pushes the branch. Empty if neither is
    /// left to do.
    pub command: String,
}

impl From<Written> for Package {
    fn from(written: Written) -> Self {
        Self {
            folder: path_of(&written.task),
            task: written.task,
            checkpoint_id: written.checkpoint_id,
            files: written.files.map(Vec::from_iter),
            changed: written.changed,
            command: written.command.unwrap_or_default(),
        }
    }
}
