//! Content that Git LFS keeps outside of git's objects.

use super::commits::{Author, FIXED_TIME};
use super::objects::Destination;
use super::remote::Remote;
use super::{ObjectId, Repo};
use crate::error::{Context, Result};
use crate::files;
use crate::model::tree::{Edits, Node};
use bstr::ByteSlice;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Pointer files are never larger.
const POINTER_BYTES: u64 = 1024;

/// The id of the LFS object that a pointer file names.
fn parse_pointer(blob: &[u8]) -> Option<String> {
    let lines = blob.strip_prefix(b"version https://git-lfs.github.com/spec/")?;
    let id = lines
        .lines()
        .find_map(|line| line.strip_prefix(b"oid sha256:"))?
        .to_str()
        .ok()?;
    (id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| id.to_owned())
}

/// A clone's store of LFS objects.
pub struct Lfs<'r> {
    repo: &'r Repo,
}

impl<'r> Lfs<'r> {
    pub(super) fn of(repo: &'r Repo) -> Self {
        Self { repo }
    }

    fn folder(&self) -> PathBuf {
        let storage = self
            .repo
            .config
            .text("lfs.storage")
            .unwrap_or_else(|| "lfs".into());
        self.repo.common_dir().join(storage).join("objects")
    }

    fn place_of(&self, id: &str) -> Option<PathBuf> {
        Some(
            self.folder()
                .join(id.get(..2)?)
                .join(id.get(2..4)?)
                .join(id),
        )
    }

    pub fn is_used(&self) -> bool {
        self.folder().is_dir()
    }

    /// The file of an LFS object, if this clone has it.
    pub fn object(&self, id: &str) -> Option<PathBuf> {
        self.place_of(id).filter(|path| path.is_file())
    }

    /// The id of the LFS object that a blob points to.
    pub fn pointed_to(&self, blob: ObjectId) -> Result<Option<String>> {
        if self.repo.objects.size_of(blob)? > POINTER_BYTES {
            return Ok(None);
        }
        Ok(parse_pointer(&self.repo.objects.read_blob(blob)?))
    }

    /// The file with the content that a blob points to, if this clone has it.
    pub fn content_of(&self, blob: ObjectId) -> Result<Option<PathBuf>> {
        if !self.is_used() {
            return Ok(None);
        }
        Ok(self.pointed_to(blob)?.and_then(|id| self.object(&id)))
    }

    /// The LFS objects here that these commits bring in.
    pub fn objects_added_by(&self, commits: &[ObjectId]) -> Result<BTreeSet<String>> {
        let repo = self.repo;
        let mut ids = BTreeSet::new();
        for id in commits {
            let commit = repo.commits.read(*id)?;
            let parent = commit
                .parents
                .first()
                .copied()
                .filter(|parent| repo.objects.has(*parent));
            let edits = repo
                .trees
                .edits_between(repo.commits.tree_of(parent)?, commit.tree)?;
            for node in edits.into_values().flatten().filter(Node::has_blob) {
                ids.extend(
                    self.pointed_to(node.id)?
                        .filter(|id| self.object(id).is_some()),
                );
            }
        }
        Ok(ids)
    }

    /// Puts an object back that `git lfs prune` has taken, from our copy of it.
    pub fn reinstate(&self, id: &str, copy: &Path) -> Result<()> {
        match self.place_of(id) {
            Some(place) if !place.exists() => {
                files::link_or_copy(copy, &place).context("put an LFS object back")
            }
            _ => Ok(()),
        }
    }

    /// Gets from `remote` the content that these files point to. Left to itself, LFS would ask the
    /// branch's upstream, which may be another remote, and would leave out what is only staged.
    pub fn download(&self, remote: &Remote, layers: [Edits; 2]) -> Result<()> {
        let repo = self.repo;
        if repo.config.text("filter.lfs.smudge").is_none()
            || std::env::var_os("GIT_LFS_SKIP_SMUDGE").is_some()
        {
            return Ok(());
        }
        let mut commits = Vec::new();
        for layer in layers {
            let blobs = || {
                layer
                    .iter()
                    .filter_map(|(path, node)| Some((path, node.filter(Node::has_blob)?)))
            };
            repo.objects
                .fetch_omitted(blobs().map(|(_, node)| node.id))?;
            let mut missing = Edits::new();
            for (path, node) in blobs() {
                if self
                    .pointed_to(node.id)?
                    .is_some_and(|id| self.object(&id).is_none())
                {
                    missing.insert(path.clone(), Some(node));
                }
            }
            // LFS fetches by commit, so this one has just the missing files.
            if !missing.is_empty() {
                let tree = repo.trees.edit(repo.trees.empty(), &missing)?;
                commits.push(repo.commits.add(
                    tree,
                    &[],
                    "continuity: LFS content",
                    Author::Neutral(FIXED_TIME),
                )?);
            }
        }
        if commits.is_empty() {
            return Ok(());
        }
        let _stored = repo.objects.store(Destination::Repository, &commits, &[])?;
        remote.fetch_lfs(&commits)
    }
}
