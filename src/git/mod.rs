//! Git access: gix for local reads and writes, and the `git` program for the network and for what gix cannot do.
//! Nothing above this module knows which of the two answered.
//!
//! New objects stay in memory until a ref is about to point at them. So a command that only reports writes
//! nothing, and content that screening withholds never reaches the object store.

pub mod bundle;
pub mod checkout;
pub mod checkouts;
pub mod commits;
pub mod config;
pub mod keep;
pub mod lfs;
mod lock;
mod merge;
pub mod network;
pub mod notes;
mod objects;
mod open;
pub mod operation;
pub mod paths;
mod permissions;
mod process;
pub mod refs;
pub mod scan;
mod staged;
mod storing;
pub mod trees;
mod upkeep;

pub use bstr::{BStr, BString, ByteSlice};
pub use gix::ObjectId;
pub use lock::Lock;

use crate::error::{Context, Error, Result};
use crate::model::names::GitId;
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub struct Repo {
    gix: gix::Repository,
    workdir: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    is_reftable: bool,
    is_unattended: Cell<bool>,
    /// The objects that this process made.
    unwritten: RefCell<gix::odb::memory::Storage>,
    /// Those of them that are on disk by now.
    published: RefCell<HashSet<ObjectId>>,
    tree_cache: RefCell<trees::Cache>,
    listed_refs: RefCell<Option<refs::Listing>>,
    lock: RefCell<std::rc::Weak<std::fs::File>>,
}

impl Repo {
    fn new(mut gix: gix::Repository) -> Result<Self> {
        // A push sends the real history, so that is what screening has to see.
        gix.objects.ignore_replacements = true;
        let absolute = |path: &Path| {
            gix::path::realpath(path).context(format_args!("resolve {}", path.display()))
        };
        let workdir = gix.workdir().ok_or_else(|| {
            Error::refused("this repository has no working files")
                .hint("run this in a clone that is not bare")
        })?;
        // gix does not look at it, and a ref to an object that git cannot find breaks every fetch.
        if let Some(elsewhere) = std::env::var_os("GIT_OBJECT_DIRECTORY")
            && absolute(elsewhere.as_ref())? != absolute(gix.objects.store_ref().path())?
        {
            return Err(Error::refused("GIT_OBJECT_DIRECTORY is not supported")
                .hint("run this with it unset"));
        }
        Ok(Self {
            workdir: absolute(workdir)?,
            git_dir: absolute(gix.git_dir())?,
            common_dir: absolute(gix.common_dir())?,
            is_reftable: gix
                .config_snapshot()
                .string("extensions.refStorage")
                .is_some_and(|kind| kind.starts_with(b"reftable")),
            gix,
            is_unattended: Cell::new(false),
            unwritten: RefCell::default(),
            published: RefCell::default(),
            tree_cache: RefCell::default(),
            listed_refs: RefCell::default(),
            lock: RefCell::default(),
        })
    }

    /// Maps `items` in shares on every core, each with a handle of its own, which sees stored objects only.
    pub fn map_shares<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(Self, &[T]) -> R + Sync,
    ) -> Result<Vec<R>> {
        let cores = std::thread::available_parallelism()
            .map_or(1, usize::from)
            .min(8);
        let is_unattended = self.is_unattended();
        let run = |gix, share| {
            Self::new(gix)
                .inspect(|repo| repo.is_unattended.set(is_unattended))
                .map(|repo| work(repo, share))
        };
        std::thread::scope(|scope| {
            let shares = items
                .chunks(items.len().div_ceil(cores).max(1))
                .map(|share| (self.gix.clone(), share));
            let threads: Vec<_> = shares
                .map(|(gix, share)| scope.spawn(move || run(gix, share)))
                .collect();
            threads
                .into_iter()
                .map(|thread| {
                    thread
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect()
        })
    }

    /// The top folder of this worktree.
    pub fn workdir(&self) -> &Path {
        &self.workdir
    }

    /// Where we keep what belongs to this worktree alone.
    pub fn worktree_state_dir(&self) -> PathBuf {
        self.git_dir.join("continuity")
    }

    /// Where we keep what all worktrees of the clone share.
    pub fn clone_state_dir(&self) -> PathBuf {
        self.common_dir.join("continuity")
    }

    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// For hooks: never prompt, sign or fetch a missing object, and wait only briefly for anything.
    pub fn set_unattended(&self) {
        self.is_unattended.set(true);
    }

    pub fn is_unattended(&self) -> bool {
        self.is_unattended.get()
    }

    /// An id that a checkpoint names, unless it comes from a repository with the other hash function.
    pub fn object_id(&self, id: &str) -> Option<ObjectId> {
        ObjectId::from_hex(id.as_bytes())
            .ok()
            .filter(|id| id.kind() == self.gix.object_hash())
    }
}

impl From<ObjectId> for GitId {
    fn from(id: ObjectId) -> Self {
        Self::from_digest(id.as_bytes())
    }
}
