//! The ways in which tasks travel between clones: a remote's refs, a package of plain files, a
//! bundle.
//!
//! Each is a [`Transport`]. A new one gets a module here and an implementation of that trait. It
//! takes what goes out from `outgoing.rs`, and passes what comes in to `intake.rs`, which checks
//! and merges it. A command then picks it, as `commands/export.rs` and `commands/import.rs` do.

pub mod ancestry;
pub mod bundle;
mod error;
mod intake;
mod outgoing;
pub mod package;
pub mod remote;

pub use error::TransportError;

use crate::error::{Error, Result};
use crate::model::changes::Changes;
use crate::model::entries::Handoff;
use crate::model::screen::Screen;
use crate::model::{TaskName, ToolName};
use crate::store::Store;
use crate::store::tasks::Task;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

pub trait Transport {
    /// Sends these tasks with their snapshots. They are saved here already, and stay so whatever
    /// comes of it.
    fn send(&self, local: &dyn Local, tasks: &[TaskName]) -> Result<Delivery>;

    /// Makes what the other end holds readable in this clone. One task's failure stops no other.
    fn receive(&self, local: &dyn Local) -> Result<Vec<Received>>;
}

/// This end of a transfer. What a transport needs from the layers above it comes through here.
pub trait Local {
    fn store(&self) -> &Store;

    /// Screening that knows this machine.
    fn screen(&self) -> &Screen;

    /// The text in a package that tells a reader without this program how to go on.
    fn package_document(&self, task: &Task, handoff: Option<&Handoff>, has_patch: bool) -> String;

    /// What such a reader wrote back, screened, and which tool they are.
    fn read_reply(&self, text: &str) -> Result<(ToolName, Changes)>;
}

/// What became of a send.
#[derive(Debug, Default, Serialize)]
pub struct Delivery {
    /// Tasks of which something went.
    pub sent: BTreeSet<TaskName>,
    /// Why a checkpoint or snapshot is still only here.
    pub problem: Option<Error>,
    /// The other end does not take our refs.
    pub refused: bool,
    /// Local tasks that had to take another name.
    pub renamed: BTreeMap<TaskName, TaskName>,
    /// Why claims or releases are still provisional.
    #[serde(skip)]
    pub claims_problem: Option<Error>,
    /// From a transport that writes files, which the user then has to pass on.
    #[serde(skip)]
    pub written: Vec<Written>,
}

impl Delivery {
    pub fn failed(problem: Error) -> Self {
        Self {
            problem: Some(problem),
            ..Self::default()
        }
    }

    /// What a task that was sent is called now.
    pub fn name_of(&self, task: &TaskName) -> TaskName {
        self.renamed.get(task).unwrap_or(task).clone()
    }
}

/// One task as it went into files.
#[derive(Debug)]
pub struct Written {
    pub task: TaskName,
    pub checkpoint_id: String,
    /// The uncommitted files that it carries. Absent if it has no snapshot.
    pub files: Option<BTreeSet<String>>,
    /// False if the files were like this already.
    pub changed: bool,
    /// The shell command that passes it on, if one is needed.
    pub command: Option<String>,
    /// The remote whose commits it builds on and leaves out.
    pub builds_on: Option<String>,
}

/// One task that was offered to this clone.
pub struct Received {
    /// Where it came from, as the user is told.
    pub source: String,
    pub outcome: Result<Arrived>,
}

pub struct Arrived {
    /// Its name in this clone.
    pub task: TaskName,
    pub changed: bool,
    /// It was purged here, so nothing was taken in.
    pub is_purged: bool,
}
