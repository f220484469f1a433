//! The portable package: a task as plain files under `.continuity/`, for routes that carry only a branch.
//!
//! It holds the task's commits and its snapshots as text that rebuilds to the same ids. So what arrives this way
//! has its ancestors, and merges as a fetched task does.

mod commits;
mod content;
mod find;
mod snapshots;
mod write;

pub use commits::Noted;
pub use write::Contents;

use super::{Store, layout};
use crate::error::{Context, Error, Result};
use crate::git::trees::EntryKind;
use crate::git::{ByteSlice, ObjectId};
use crate::model::names::GitId;
use crate::model::{TaskName, input, limits};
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
    format!("{}/{}", layout::WORKTREE_FOLDER, folder_of(name))
}

/// Whether this path is one that writing a package makes again, so that its content is nobody's work.
pub fn is_generated(path: &[u8]) -> bool {
    let names = [
        MANIFEST,
        PATCH,
        HISTORY,
        SNAPSHOTS,
        ATTRIBUTES,
        layout::CHECKPOINT_FILE,
        layout::HANDOFF_FILE,
    ];
    let mut parts = path.split_str("/");
    parts.next() == Some(layout::WORKTREE_FOLDER.as_bytes())
        && parts
            .nth(1)
            .is_some_and(|name| names.iter().any(|known| known.as_bytes() == name))
        && parts.next().is_none()
}

impl Store {
    /// Whether the package in HEAD has all of the task's checkpoints, so that pushing the branch delivers them.
    pub fn is_packaged(&self, name: &TaskName) -> bool {
        let answer = || {
            let folder = path_of(name);
            let tree = self.repo.node_at(
                self.repo.tree_of(self.repo.head().ok()?.commit).ok()?,
                folder.as_bytes(),
            );
            let package = Found {
                files: Files::Tree(tree.ok()??.id),
                label: folder,
                carrier: None,
                branch: None,
            };
            Some(self.manifest_of(&package).ok()?.tip == self.refs_of(name).ok()?.local?.into())
        };
        answer().unwrap_or(false)
    }

    pub fn manifest_of(&self, package: &Found) -> Result<Manifest> {
        let read = || {
            let json = input::json(&self.required_file(
                &package.files,
                MANIFEST,
                limits::DOCUMENT_BYTES as u64,
            )?)?;
            if json
                .get("format_version")
                .and_then(|version| version.as_u64())
                > Some(FORMAT_VERSION.into())
            {
                return Err(Error::damaged("it is in a newer format")
                    .hint("install a newer git-continuity"));
            }
            input::typed(json, "a package's manifest")
        };
        read().map_err(|error| error.about(MANIFEST))
    }

    /// An id that a manifest names.
    pub fn id_in_package(&self, id: &GitId) -> Result<ObjectId> {
        self.repo
            .object_id(id)
            .ok_or_else(|| Error::damaged("it comes from a repository with another hash function"))
    }

    /// One of the files that people read and write, if it is there.
    pub fn package_document(&self, package: &Found, name: &str) -> Result<Option<Vec<u8>>> {
        self.package_file(&package.files, name, limits::DOCUMENT_BYTES as u64)
            .map_err(|error| error.about(name))
    }

    fn required_file(&self, files: &Files, name: &str, limit: u64) -> Result<Vec<u8>> {
        self.package_file(files, name, limit)?
            .ok_or_else(|| Error::damaged("the file is missing"))
    }

    fn package_file(&self, files: &Files, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let admit = |is_file: bool, size: u64| match (is_file, size <= limit) {
            (false, _) => Err(Error::damaged(
                "it is a symlink or a folder, not a plain file",
            )),
            (_, false) => Err(Error::damaged(format!(
                "it is larger than the limit of {}",
                limits::in_units(limit)
            ))),
            _ => Ok(()),
        };
        match files {
            Files::Folder(folder) => {
                let path = folder.join(name);
                let Ok(metadata) = path.symlink_metadata() else {
                    return Ok(None);
                };
                admit(metadata.is_file(), metadata.len())?;
                std::fs::read(path).context("read it").map(Some)
            }
            Files::Tree(tree) => {
                let Some(node) = self.repo.node_at(*tree, name.as_bytes())? else {
                    return Ok(None);
                };
                let is_file = matches!(node.kind, EntryKind::Blob | EntryKind::BlobExecutable);
                admit(
                    is_file,
                    if is_file {
                        self.repo.size_of(node.id)?
                    } else {
                        0
                    },
                )?;
                self.repo.read_blob(node.id).map(Some)
            }
        }
    }

    /// Rebuilds the package's checkpoints, in memory, and returns the sync events on them.
    pub fn rebuild_history(&self, package: &Found) -> Result<Noted> {
        self.required_file(&package.files, HISTORY, LARGEST)
            .and_then(|lines| commits::Replay::new(&self.repo).history(&lines))
            .map_err(|error| error.about(HISTORY))
    }
}
