//! Finding and opening a repository as git would.

use super::commits::Commits;
use super::config::Config;
use super::lock::LockFile;
use super::objects::Objects;
use super::process::{Call, Runner};
use super::refs::Refs;
use super::trees::Trees;
use super::{GitError, Presence, Repo, Shared};
use crate::error::{Context, Result};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// A repository's folders, with symlinks resolved.
#[derive(Clone)]
pub struct Places {
    pub workdir: PathBuf,
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
    pub objects_dir: PathBuf,
    pub index: PathBuf,
}

impl Places {
    pub fn state_dir(&self) -> PathBuf {
        self.common_dir.join("continuity")
    }

    /// A bare repository of our own, for what must be on no ref of the user's.
    pub fn private_repo(&self) -> PathBuf {
        self.state_dir().join("private.git")
    }

    /// An object directory of our own, whose packs can be deleted one by one.
    pub fn saves_dir(&self) -> PathBuf {
        self.state_dir().join("saves")
    }
}

impl Repo {
    /// The repository that git would use in `folder`, its environment variables included.
    pub fn discover(folder: &Path, presence: Presence) -> Result<Self> {
        let discover = |options: fn() -> gix::open::Options| {
            gix::ThreadSafeRepository::discover_with_environment_overrides_opts(
                folder,
                gix::discover::upwards::Options {
                    match_ceiling_dir_or_error: false,
                    ..Default::default()
                },
                move |_, _| options(),
            )
        };
        // gix does not see every `safe.directory`, so where it refuses, git has the last word.
        let accepted_by_git = || {
            let line = Call::in_folder(folder, ["rev-parse", "--absolute-git-dir"])
                .run()
                .ok()?;
            let accepted =
                absolute(gix::path::from_byte_slice(line.strip_suffix(b"\n")?).ok()?).ok()?;
            let found = discover(|| options().with_enforced_trust(gix::sec::Trust::Full)).ok()?;
            (absolute(found.git_dir()).ok()? == accepted).then_some(found)
        };
        let found = discover(options).or_else(|error| accepted_by_git().ok_or(error));
        let found = found
            .context("open a git repository here")
            .map_err(GitError::NoRepository)?;
        Self::new(found.into(), presence)
    }

    /// The repository whose worktree is exactly `folder`.
    pub fn open(folder: &Path, presence: Presence) -> Result<Self> {
        let found = gix::open_opts(folder, options());
        Self::new(
            found.context(format_args!("open the repository {}", folder.display()))?,
            presence,
        )
    }

    fn new(mut gix: gix::Repository, presence: Presence) -> Result<Self> {
        // A push sends the real history, so that is what screening has to see.
        gix.objects.ignore_replacements = true;
        let places = Places {
            workdir: absolute(gix.workdir().ok_or(GitError::Bare)?)?,
            git_dir: absolute(gix.git_dir())?,
            common_dir: absolute(gix.common_dir())?,
            objects_dir: absolute(gix.objects.store_ref().path())?,
            index: absolute(&gix.index_path())?,
        };
        // gix does not look at it, so we would read one place while git writes another.
        if let Some(elsewhere) = std::env::var_os("GIT_OBJECT_DIRECTORY")
            && absolute(elsewhere.as_ref())? != places.objects_dir
        {
            return Err(GitError::ObjectDirectoryOverridden.into());
        }
        Ok(Self::assemble(gix, places, None, presence))
    }

    fn assemble(
        gix: gix::Repository,
        places: Places,
        config: Option<Config>,
        presence: Presence,
    ) -> Self {
        let runner = Runner {
            git_dir: places.git_dir.clone(),
            workdir: Some(places.workdir.clone()),
        };
        let config = config.unwrap_or_else(|| Config::new(runner.clone()));
        let lock = LockFile::at(places.state_dir().join("lock"));
        let shared = Rc::new(Shared {
            runner: runner.clone(),
            config: config.clone(),
            presence,
            lock,
        });
        let objects = Rc::new(Objects::new(gix.clone(), &shared, places.clone()));
        Self {
            config,
            trees: Trees::new(&objects),
            commits: Commits::new(&objects),
            ahead: Default::default(),
            refs: Refs::new(&gix, runner, &places.common_dir),
            objects,
            shared,
            gix,
            places,
        }
    }

    /// Maps `items` in shares on every core. Each thread has a handle of its own, which does not
    /// see the objects that this one holds in memory.
    pub fn map_shares<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(Self, &[T]) -> R + Sync,
    ) -> Vec<R> {
        let cores = std::thread::available_parallelism()
            .map_or(1, usize::from)
            .min(8);
        let work = &work;
        std::thread::scope(|scope| {
            let mut threads = Vec::new();
            for share in items.chunks(items.len().div_ceil(cores).max(1)) {
                let gix = self.gix.clone();
                let places = self.places.clone();
                let config = self.config.clone();
                let presence = self.presence();
                threads.push(scope.spawn(move || {
                    work(Self::assemble(gix, places, Some(config), presence), share)
                }));
            }
            let results = threads.into_iter().map(|thread| thread.join());
            results
                .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        })
    }
}

fn absolute(path: &Path) -> Result<PathBuf> {
    gix::path::realpath(path).context(format_args!("resolve {}", path.display()))
}

/// gix fixes how many packs it can know when it opens a store, and a command may add some.
pub const PACK_SLOTS: gix::odb::store::init::Slots =
    gix::odb::store::init::Slots::AsNeededByDiskState {
        multiplier: 2.0,
        minimum: 256,
    };

/// Refuses another user's repository, and honours `git -c KEY=VALUE continuity`.
fn options() -> gix::open::Options {
    // git quotes each as `'KEY'='VALUE'`, and as `'KEY'=` if it has no value, which means true.
    let quoted = std::env::var("GIT_CONFIG_PARAMETERS").unwrap_or_default() + " ";
    let overrides = shlex::split(&quoted.replace("'= ", "'=true ")).unwrap_or_default();
    gix::open::Options::default()
        .object_store_slots(PACK_SLOTS)
        .bail_if_untrusted(true)
        .cli_overrides(overrides)
}
