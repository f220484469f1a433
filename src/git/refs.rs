//! Reading and moving refs. git moves them. gix reads them, except from a reftable.

use super::process::{Call, Runner};
use super::{ObjectId, Repo};
use crate::error::{Context, Result};
use crate::model::work::Head;
use crate::platform::Stamp;
use bstr::ByteSlice;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// git opens every loose ref several times in a fetch or push, at some 10 µs each.
const MANY_LOOSE_REFS: usize = 200;

/// A ref's move from the value that it must have. `None` stands for not existing.
#[derive(Clone, Debug)]
pub struct RefMove {
    pub name: String,
    pub from: Option<ObjectId>,
    pub to: Option<ObjectId>,
}

pub struct Refs {
    runner: Runner,
    common_dir: PathBuf,
    hash: gix::hash::Kind,
    /// Absent for a reftable.
    files: Option<gix::RefStore>,
    /// Every ref of a reftable, as git listed them.
    listing: RefCell<Option<BTreeMap<String, ObjectId>>>,
}

impl Repo {
    /// The refs of our private repository, which need not exist yet.
    pub fn private_refs(&self) -> Refs {
        let git_dir = self.places.private_repo();
        let hash = self.objects.hash();
        Refs {
            files: Some(gix::RefStore::at(git_dir.clone(), hash)),
            runner: Runner {
                git_dir: git_dir.clone(),
                workdir: None,
            },
            common_dir: git_dir,
            hash,
            listing: RefCell::default(),
        }
    }
}

impl Refs {
    pub(super) fn new(gix: &gix::Repository, runner: Runner, common_dir: &Path) -> Self {
        let storage = gix.config_snapshot().string("extensions.refStorage");
        let is_reftable = storage.is_some_and(|kind| kind.starts_with(b"reftable"));
        Self {
            runner,
            common_dir: common_dir.into(),
            hash: gix.object_hash(),
            files: (!is_reftable).then(|| gix.refs.clone()),
            listing: RefCell::default(),
        }
    }

    pub fn read(&self, name: &str) -> Result<Option<ObjectId>> {
        let files = match &self.files {
            Some(files) => files,
            None if name.starts_with("refs/") => {
                return self.with_listing(|listing| listing.get(name).copied());
            }
            None => return Ok(self.resolve_with_git(name)),
        };
        let found =
            self.between_packings(|| files.try_find(name).context(format_args!("read {name}")))?;
        // gix also tries `name` as a tag and as a branch.
        let found = found.filter(|found| found.name.as_bstr() == name);
        Ok(found.and_then(|found| found.target.try_id().map(ToOwned::to_owned)))
    }

    fn resolve_with_git(&self, name: &str) -> Option<ObjectId> {
        let line = self
            .runner
            .git(["rev-parse", "--quiet", "--verify", name])
            .run()
            .ok()?;
        ObjectId::from_hex(line.trim()).ok()
    }

    /// The refs whose names start with `prefix`, which ends in `/`, by the rest of their names.
    pub fn under(&self, prefix: &str) -> Result<BTreeMap<String, ObjectId>> {
        let shorten = |name: &str, id: ObjectId| Some((name.strip_prefix(prefix)?.to_owned(), id));
        let Some(files) = &self.files else {
            return self.with_listing(|listing| {
                listing
                    .iter()
                    .filter_map(|(name, id)| shorten(name, *id))
                    .collect()
            });
        };
        if !self.common_dir.exists() {
            return Ok(BTreeMap::new());
        }
        self.between_packings(|| {
            let refs = files.iter().context("list refs")?;
            let found = refs
                .prefixed(prefix.try_into().context("list refs")?)
                .context("list refs")?;
            // One broken ref must not hide the others.
            let found = found.flatten();
            Ok(found
                .filter_map(|found| {
                    shorten(
                        found.name.as_bstr().to_str().ok()?,
                        found.target.try_id()?.into(),
                    )
                })
                .collect())
        })
    }

    /// gix reads the packed refs before the loose ones, and would miss a ref that is packed in
    /// between.
    fn between_packings<T>(&self, read: impl Fn() -> Result<T>) -> Result<T> {
        let packed = self.common_dir.join("packed-refs");
        loop {
            let before = Stamp::at(&packed);
            let outcome = read();
            if Stamp::at(&packed) == before {
                return outcome;
            }
        }
    }

    /// The full name that a symbolic ref points to.
    pub fn symbolic(&self, name: &str) -> Result<Option<String>> {
        let Some(files) = &self.files else {
            let target = self
                .runner
                .git(["symbolic-ref", "--quiet", name])
                .run()
                .ok();
            return Ok(target.map(|target| target.trim().as_bstr().to_string()));
        };
        let found = files.try_find(name).context(format_args!("read {name}"))?;
        Ok(found.and_then(|found| Some(found.target.try_name()?.to_string())))
    }

    pub fn head(&self) -> Result<Head> {
        let target = self.symbolic("HEAD")?;
        // A branch whose name is not UTF-8 cannot be recorded, and counts as detached.
        if target
            .as_ref()
            .is_some_and(|name| name.contains(char::REPLACEMENT_CHARACTER))
        {
            return Ok(Head {
                branch: None,
                commit: self.resolve_with_git("HEAD"),
            });
        }
        Ok(Head {
            commit: self.read(target.as_deref().unwrap_or("HEAD"))?,
            branch: target.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned())),
        })
    }

    /// A branch whose name has this one's as a folder, or the other way round.
    pub fn branch_in_the_way(&self, branch: &str) -> Result<Option<String>> {
        let nests = |outer: &str, inner: &str| {
            inner
                .strip_prefix(outer)
                .is_some_and(|rest| rest.starts_with('/'))
        };
        Ok(self
            .under("refs/heads/")?
            .into_keys()
            .find(|other| nests(other, branch) || nests(branch, other)))
    }

    fn with_listing<T>(&self, read: impl FnOnce(&BTreeMap<String, ObjectId>) -> T) -> Result<T> {
        let mut cached = self.listing.borrow_mut();
        if let Some(listing) = &*cached {
            return Ok(read(listing));
        }
        let lines = self
            .runner
            .git(["for-each-ref", "--format=%(objectname) %(refname)"])
            .run()?;
        Ok(read(cached.insert(parse_listing(&lines.to_string()))))
    }

    /// To be called when another process may have moved refs.
    pub fn forget(&self) {
        self.listing.take();
    }

    /// Something that changes whenever a ref directly in one of `folders` does, at no listing's
    /// cost.
    pub fn stamps(&self, folders: &[String]) -> Vec<Option<Stamp>> {
        let places = folders
            .iter()
            .map(String::as_str)
            .chain(["packed-refs", "reftable/tables.list"]);
        places
            .map(|path| Stamp::at(&self.common_dir.join(path)))
            .collect()
    }

    /// Moves refs of ours, all or none. They get no reflog, which would keep a purged task alive.
    pub fn update(&self, moves: &[RefMove]) -> Result<()> {
        self.transact(
            self.update_ref()
                .without_hooks()
                .with(["core.logAllRefUpdates=false"]),
            moves,
        )
    }

    /// Moves refs of the user's, so that their reflogs and hooks see it.
    pub(super) fn update_for_user(&self, moves: &[RefMove], reason: &str) -> Result<()> {
        self.transact(self.update_ref().args(["-m", reason]), moves)
    }

    fn update_ref(&self) -> Call {
        // We wait longer than git would for a lock that its upkeep holds.
        let patient = [
            "core.filesRefLockTimeout=2000",
            "core.packedRefsTimeout=5000",
            "reftable.lockTimeout=2000",
        ];
        self.runner
            .git(["update-ref", "--no-deref", "--stdin"])
            .with(patient)
            .flushed()
            .shielded()
    }

    fn transact(&self, update_ref: Call, moves: &[RefMove]) -> Result<()> {
        if moves.is_empty() {
            return Ok(());
        }
        let value = |id: Option<ObjectId>| id.unwrap_or(ObjectId::null(self.hash));
        let line = |step: &RefMove| {
            format!(
                "update {} {} {}\n",
                step.name,
                value(step.to),
                value(step.from)
            )
        };
        // With `start` and `commit` around them, git does nothing if the input is cut short.
        let script = format!(
            "start\n{}commit\n",
            moves.iter().map(line).collect::<String>()
        );
        self.forget();
        update_ref.input(script).run()?;
        crate::crash::point("refs moved");
        Ok(())
    }

    /// Removes the lock that a killed git left while it made this move for us. That lock holds the
    /// new value, which tells it from anyone else's.
    pub fn remove_lock_of(&self, step: &RefMove) {
        let lock = self.common_dir.join(format!("{}.lock", step.name));
        let is_ours = || {
            std::fs::read(&lock)
                .is_ok_and(|content| ObjectId::from_hex(content.trim()).ok() == step.to)
        };
        if step.to.is_some() && is_ours() {
            // git outlives us, and may still be at it.
            std::thread::sleep(Duration::from_millis(500));
            if is_ours() {
                let _ = std::fs::remove_file(lock);
            }
        }
    }

    /// Removes the locks that a killed fetch of ours left under `prefix`. A running one holds each
    /// for an instant, so one that outlasts a pause has no owner.
    pub fn remove_abandoned_locks(&self, prefix: &str) {
        let mut locks = files_under(&self.common_dir.join(prefix));
        locks.retain(|path| {
            path.extension()
                .is_some_and(|extension| extension == "lock")
        });
        let stamps: Vec<_> = locks.iter().map(|path| Stamp::at(path)).collect();
        std::thread::sleep(Duration::from_millis(if locks.is_empty() {
            20
        } else {
            1500
        }));
        for (path, stamp) in locks.iter().zip(stamps) {
            if Stamp::at(path) == stamp {
                let _ = std::fs::remove_file(path);
            }
        }
    }

    /// Has git pack the refs under `prefixes` if many are loose. This takes git 2.42.
    pub fn pack_if_many(&self, prefixes: &[&str]) -> Result<()> {
        let loose: usize = prefixes
            .iter()
            .map(|prefix| files_under(&self.common_dir.join(prefix)).len())
            .sum();
        if loose >= MANY_LOOSE_REFS {
            let patterns = prefixes.iter().map(|prefix| format!("--include={prefix}*"));
            self.runner
                .git(["pack-refs"])
                .args(patterns)
                .flushed()
                .without_hooks()
                .shielded()
                .run()?;
        }
        Ok(())
    }
}

/// Reads lines of an id and a ref's name.
pub(super) fn parse_listing(lines: &str) -> BTreeMap<String, ObjectId> {
    let parse = |line: &str| {
        let (id, name) = line.split_once([' ', '\t'])?;
        Some((name.to_owned(), ObjectId::from_hex(id.as_bytes()).ok()?))
    };
    lines.lines().filter_map(parse).collect()
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for item in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if item.file_type().is_ok_and(|kind| kind.is_dir()) {
            files.extend(files_under(&item.path()));
        } else {
            files.push(item.path());
        }
    }
    files
}

impl Repo {
    /// The remote's default branch, or the usual names for one if this clone was never told.
    pub fn default_branches(&self, remote: Option<&str>) -> Result<Vec<String>> {
        let folder = format!("refs/remotes/{}/", remote.unwrap_or("origin"));
        Ok(match self.refs.symbolic(&format!("{folder}HEAD"))? {
            Some(default) => default
                .strip_prefix(&folder)
                .map(str::to_owned)
                .into_iter()
                .collect(),
            None => ["main".into(), "master".into()]
                .into_iter()
                .chain(self.config.text("init.defaultBranch"))
                .collect(),
        })
    }

    pub fn is_default_branch(&self, branch: Option<&str>, remote: Option<&str>) -> Result<bool> {
        Ok(self
            .default_branches(remote)?
            .iter()
            .any(|default| Some(default.as_str()) == branch))
    }
}
