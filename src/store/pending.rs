//! A transaction's changes, on disk while they are being made.
//!
//! git moves the refs of one repository all or none, but a transaction can also reach the private
//! repository, our files and the worktree. So it is written down first. If the command is killed,
//! the next one finds it, and finishes it if any of it has happened, or else forgets it.

use super::Store;
use crate::crash;
use crate::error::{Context, Result};
use crate::files::{self, Durability};
use crate::git::objects::Destination;
use crate::git::refs::{RefMove, Refs};
use crate::git::{ObjectId, Repo, checkout};
use crate::model::names::GitId;
use crate::model::paths;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const DESTINATIONS: [Destination; 2] = [Destination::Repository, Destination::Private];

/// Its paths are relative to the git directory, which may be moved before it is finished.
#[derive(Default, Serialize, Deserialize)]
pub struct Pending {
    pub moves: Vec<Move>,
    files: BTreeMap<String, Option<String>>,
    /// The journal of the checkout that it belongs to. Both happen, or neither.
    checkout: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Move {
    destination: Destination,
    name: String,
    from: Option<GitId>,
    to: Option<GitId>,
}

impl Move {
    /// There is none if the ref is there already.
    pub fn new(
        destination: Destination,
        name: &str,
        from: Option<ObjectId>,
        to: Option<ObjectId>,
    ) -> Option<Self> {
        (from != to).then(|| Self {
            destination,
            name: name.into(),
            from: from.map(Into::into),
            to: to.map(Into::into),
        })
    }
}

fn path_in(repo: &Repo) -> PathBuf {
    repo.clone_state_dir().join("pending.json")
}

pub fn exists(repo: &Repo) -> bool {
    path_in(repo).exists()
}

fn to_relative(repo: &Repo, path: &Path) -> String {
    paths::to_text(
        path.strip_prefix(repo.common_dir())
            .unwrap_or(path)
            .as_os_str()
            .as_encoded_bytes(),
    )
}

fn to_absolute(repo: &Repo, relative: &str) -> Result<PathBuf> {
    Ok(repo.common_dir().join(
        paths::from_text(relative)
            .to_path()
            .context("use a file name")?,
    ))
}

fn refs_of(store: &Store, destination: Destination) -> &Refs {
    match destination {
        Destination::Repository => &store.repo.refs,
        Destination::Private => &store.private_refs,
    }
}

impl Pending {
    pub fn is_empty(&self) -> bool {
        self.moves.is_empty() && self.files.is_empty()
    }

    pub fn set_file(&mut self, repo: &Repo, path: &Path, content: Option<&[u8]>) {
        self.files.insert(
            to_relative(repo, path),
            content.map(|bytes| bytes.to_str_lossy().into_owned()),
        );
    }

    pub fn follow_checkout(&mut self, repo: &Repo, journal: &Path) {
        self.checkout = Some(to_relative(repo, journal));
    }

    pub fn ref_moves(&self, repo: &Repo, destination: Destination) -> Vec<RefMove> {
        let parse = |id: &Option<GitId>| repo.objects.parse_id(id.as_ref()?);
        let moves = self
            .moves
            .iter()
            .filter(|step| step.destination == destination);
        moves
            .map(|step| RefMove {
                name: step.name.clone(),
                from: parse(&step.from),
                to: parse(&step.to),
            })
            .collect()
    }

    /// Whether a private task was shared or purged, so that no ref there reaches its history.
    pub fn abandons_private_objects(&self, repo: &Repo) -> bool {
        let is_root = |id| {
            repo.commits
                .read(id)
                .is_ok_and(|commit| commit.parents.is_empty())
        };
        self.ref_moves(repo, Destination::Private)
            .iter()
            .any(|step| step.from.is_some() && step.to.is_none_or(is_root))
    }

    /// Writes it down.
    pub fn begin(&self, store: &Store) -> Result<()> {
        // A single step happens whole even if this is lost. It then only tells whose a stale lock
        // is.
        let groups = DESTINATIONS.iter().filter(|destination| {
            self.moves
                .iter()
                .any(|step| step.destination == **destination)
        });
        let steps = groups.count() + self.files.len() + usize::from(self.checkout.is_some());
        files::write_state(
            &path_in(&store.repo),
            self,
            if steps > 1 {
                Durability::Flushed
            } else {
                Durability::Cached
            },
        )?;
        crash::point("transaction begun");
        Ok(())
    }

    /// Makes the changes that are not made yet.
    pub fn finish(&self, store: &Store) -> Result<()> {
        self.apply(store)
            .inspect_err(|_| self.forget_unless_begun(store))?;
        files::remove(&path_in(&store.repo))
    }

    fn apply(&self, store: &Store) -> Result<()> {
        let repo = &store.repo;
        let mut order = DESTINATIONS;
        // A ref that changes repository appears in the new one before it leaves the old.
        if self
            .moves
            .iter()
            .any(|step| step.destination == Destination::Private && step.to.is_some())
        {
            order.reverse();
        }
        for destination in order {
            refs_of(store, destination).update(&self.ref_moves(repo, destination))?;
        }
        for (name, content) in &self.files {
            let path = to_absolute(repo, name)?;
            match content {
                Some(text) => {
                    files::write(&path, text.as_bytes(), files::PLAIN, Durability::Flushed)?
                }
                None => files::remove(&path)?,
            }
            crash::point("file written");
        }
        Ok(())
    }

    pub fn forget_unless_begun(&self, store: &Store) {
        if self.has_begun(store).is_ok_and(|has_begun| !has_begun) {
            let _ = files::remove(&path_in(&store.repo));
        }
    }

    fn has_begun(&self, store: &Store) -> Result<bool> {
        let repo = &store.repo;
        if let Some(journal) = &self.checkout
            && checkout::is_past_undoing(&to_absolute(repo, journal)?)?
        {
            return Ok(true);
        }
        for destination in DESTINATIONS {
            let refs = refs_of(store, destination);
            refs.forget();
            for step in self.ref_moves(repo, destination) {
                if refs.read(&step.name)? == step.to {
                    return Ok(true);
                }
            }
        }
        for (name, content) in &self.files {
            if files::read(&to_absolute(repo, name)?)?.as_deref()
                == content.as_ref().map(String::as_bytes)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Deals with what a killed command left. The caller holds the lock.
    pub fn recover(store: &Store) -> Result<()> {
        let repo = &store.repo;
        if !exists(repo) {
            return Ok(());
        }
        // If it cannot be read, it was never flushed, and so was a single step.
        let mut pending: Self = files::read_state(&path_in(repo));
        for destination in DESTINATIONS {
            for step in pending.ref_moves(repo, destination) {
                refs_of(store, destination).remove_lock_of(&step);
            }
        }
        if !pending.has_begun(store)? {
            tracing::debug!("forgetting a transaction that was cut short");
            return files::remove(&path_in(repo));
        }
        tracing::debug!("finishing a transaction that was cut short");
        // A ref that is no longer where it was has been moved, by that command or by hand since.
        let is_due = |step: &Move| {
            refs_of(store, step.destination)
                .read(&step.name)
                .is_ok_and(|now| now.map(GitId::from) == step.from)
        };
        pending.moves.retain(is_due);
        pending.apply(store)?;
        files::remove(&path_in(repo))
    }
}
