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
pub mod operation;
pub mod paths;
mod process;
pub mod refs;
pub mod scan;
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
    /// The repository that git would use in `folder`, its environment variables included.
    pub fn discover(folder: &Path) -> Result<Self> {
        let discover = |adjust: fn(gix::open::Options) -> gix::open::Options| {
            gix::ThreadSafeRepository::discover_with_environment_overrides_opts(
                folder,
                gix::discover::upwards::Options { match_ceiling_dir_or_error: false, ..Default::default() },
                |options, _| adjust(as_git_would(options)),
            )
        };
        // gix takes `safe.directory` from files alone. Where it may come from `git -c` or the environment, git decides.
        let vouched_for = || {
            let accepted = process::git_dir_accepted_in(folder)?;
            let found = discover(|options| options.with_enforced_trust(gix::sec::Trust::Full)).ok()?;
            (gix::path::realpath(found.git_dir()).ok()? == accepted).then_some(found)
        };
        let has_overrides = || ["GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"].map(std::env::var_os) != [None, None];
        let found =
            discover(|options| options).or_else(|error| has_overrides().then(vouched_for).flatten().ok_or(error));
        let found = found.context("open a git repository here").map_err(|error| {
            Error::refused(error.message)
                .hint("run this inside a git repository that you own or that safe.directory names, or start one with `git init`")
        })?;
        Self::new(found.into())
    }

    /// The repository whose worktree is exactly `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        let options = as_git_would(gix::open::Options::default());
        Self::new(gix::open_opts(folder, options).context(format_args!("open the repository {}", folder.display()))?)
    }

    fn new(mut gix: gix::Repository) -> Result<Self> {
        // A push sends the real history, so that is what screening has to see.
        gix.objects.ignore_replacements = true;
        let absolute = |path: &Path| gix::path::realpath(path).context(format_args!("resolve {}", path.display()));
        let workdir = gix.workdir().ok_or_else(|| {
            Error::refused("this repository has no working files").hint("run this in a clone that is not bare")
        })?;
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
    pub fn map_shares<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(Self, &[T]) -> R + Sync) -> Result<Vec<R>> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(8);
        let is_unattended = self.is_unattended();
        let run = |gix, share| {
            Self::new(gix).inspect(|repo| repo.is_unattended.set(is_unattended)).map(|repo| work(repo, share))
        };
        std::thread::scope(|scope| {
            let shares = items.chunks(items.len().div_ceil(cores).max(1)).map(|share| (self.gix.clone(), share));
            let threads: Vec<_> = shares.map(|(gix, share)| scope.spawn(move || run(gix, share))).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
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
        ObjectId::from_hex(id.as_bytes()).ok().filter(|id| id.kind() == self.gix.object_hash())
    }
}

/// Refuses another user's repository, and honours `git -c KEY=VALUE continuity`, which gix does not look for.
fn as_git_would(options: gix::open::Options) -> gix::open::Options {
    // git quotes each as `'KEY'='VALUE'`, and as `'KEY'=` if it has no value, which means true.
    let quoted = (std::env::var("GIT_CONFIG_PARAMETERS").unwrap_or_default() + " ").replace("'= ", "'=true ");
    // gix sets the number of packs that it can know when it opens a repository, and we may go on to add some.
    let room = gix::odb::store::init::Slots::AsNeededByDiskState { multiplier: 2.0, minimum: 64 };
    options.object_store_slots(room).bail_if_untrusted(true).cli_overrides(shlex::split(&quoted).unwrap_or_default())
}

impl From<ObjectId> for GitId {
    fn from(id: ObjectId) -> Self {
        Self::from_digest(id.as_bytes())
    }
}
