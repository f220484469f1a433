//! Access to one git repository, as a type for each of its parts.
//!
//! gix reads objects, refs and the index. Whatever decides the content of a user's files or the
//! safety of their repository is done by the `git` program: configuration, status, filters,
//! writing objects and refs, and the network. Nothing here prints.

pub mod bundle;
pub mod checkout;
pub mod checkouts;
pub mod commits;
pub mod config;
mod error;
mod history;
pub mod lfs;
mod lock;
pub mod notes;
pub mod objects;
mod open;
pub mod pins;
mod process;
pub mod refs;
pub mod remote;
pub mod trees;
pub mod worktree;

pub use error::GitError;
pub use gix::ObjectId;
pub use lock::Lock;

use crate::error::Result;
use config::Config;
use process::Runner;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Who waits for the command. That decides whether git may prompt, and how long we wait for it.
#[derive(Clone, Copy, Debug, Default)]
pub enum Presence {
    /// A hook: never prompt, sign or fetch a missing object, and wait only briefly.
    Hook,
    /// A script or an agent: never prompt.
    #[default]
    Script,
    /// A person, who can answer prompts. The function shows them what a slow remote says.
    Terminal(fn(&str)),
}

/// What all parts of a repository share.
struct Shared {
    runner: Runner,
    config: Config,
    presence: Presence,
    lock: lock::LockFile,
}

impl Shared {
    fn is_unattended(&self) -> bool {
        matches!(self.presence, Presence::Hook)
    }
}

/// A repository, seen from one of its worktrees.
pub struct Repo {
    pub config: Config,
    pub objects: Rc<objects::Objects>,
    pub trees: trees::Trees,
    pub commits: commits::Commits,
    pub refs: refs::Refs,
    shared: Rc<Shared>,
    gix: gix::Repository,
    places: open::Places,
    ahead: std::cell::Cell<Option<worktree::ahead::Ahead>>,
}

impl Repo {
    pub fn worktree(&self) -> worktree::Worktree<'_> {
        worktree::Worktree::of(self)
    }

    pub fn worktrees(&self) -> checkouts::Worktrees<'_> {
        checkouts::Worktrees::of(self)
    }

    pub fn lfs(&self) -> lfs::Lfs<'_> {
        lfs::Lfs::of(self)
    }

    /// The remote of this name. A hook's time to wait for it starts now.
    pub fn remote(&self, name: &str) -> Result<remote::Remote> {
        remote::Remote::new(&self.shared, name)
    }

    /// Waits for the right to write our data in this clone.
    pub fn lock(&self) -> Result<Lock> {
        Lock::take(&self.shared)
    }

    /// The top folder of this worktree.
    pub fn workdir(&self) -> &Path {
        &self.places.workdir
    }

    /// The git directory that all worktrees of the clone share.
    pub fn common_dir(&self) -> &Path {
        &self.places.common_dir
    }

    /// Where we keep what belongs to this worktree alone.
    pub fn worktree_state_dir(&self) -> PathBuf {
        self.places.git_dir.join("continuity")
    }

    /// Where we keep what all worktrees of the clone share.
    pub fn clone_state_dir(&self) -> PathBuf {
        self.places.state_dir()
    }

    /// Whether `git worktree add` made this worktree.
    pub fn is_linked_worktree(&self) -> bool {
        self.places.git_dir != self.places.common_dir
    }

    pub fn presence(&self) -> Presence {
        self.shared.presence
    }

    pub fn is_unattended(&self) -> bool {
        self.shared.is_unattended()
    }

    /// When an ordinary `git fetch` or `git pull` last ran in this worktree, in seconds since 1970.
    pub fn last_plain_fetch(&self) -> Option<i64> {
        let stamp = crate::platform::Stamp::at(&self.places.git_dir.join("FETCH_HEAD"))?;
        (stamp.size > 0).then_some(stamp.modified.0)
    }

    /// The installed git's major and minor version.
    pub fn git_version(&self) -> Option<(u32, u32)> {
        let line = self.shared.runner.git(["version"]).run().ok()?.to_string();
        let mut numbers = line.split_whitespace().nth(2)?.split('.').map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    }

    fn git<S: AsRef<std::ffi::OsStr>>(&self, words: impl IntoIterator<Item = S>) -> process::Call {
        self.shared.runner.git(words)
    }
}
