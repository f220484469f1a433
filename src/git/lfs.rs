//! Content that Git LFS keeps outside of git's objects.

use super::Repo;
use super::commits::{Author, FIXED_TIME};
use super::trees::{Edits, Node};
use crate::error::Result;
use bstr::ByteSlice;
use std::path::PathBuf;

/// Pointer files are never larger.
pub const POINTER_BYTES: u64 = 1024;

/// The id of the LFS object that a blob points to.
pub fn pointed_to(blob: &[u8]) -> Option<String> {
    let lines = blob
        .strip_prefix(b"version https://git-lfs.github.com/spec/")
        .filter(|_| blob.len() as u64 <= POINTER_BYTES)?;
    let id = lines
        .lines()
        .find_map(|line| line.strip_prefix(b"oid sha256:"))?
        .to_str()
        .ok()?;
    (id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| id.to_owned())
}

impl Repo {
    fn lfs_objects_dir(&self) -> PathBuf {
        self.common_dir
            .join(self.setting("lfs.storage").unwrap_or_else(|| "lfs".into()))
            .join("objects")
    }

    pub fn uses_lfs(&self) -> bool {
        self.lfs_objects_dir().is_dir()
    }

    /// Gets from `remote` the content that these files point to. Left to itself, LFS would ask the branch's upstream,
    /// which may be another remote, and would leave out what is only staged.
    pub fn fetch_lfs_content(&self, remote: &str, layers: [Edits; 2]) -> Result<()> {
        if self.setting("filter.lfs.smudge").is_none()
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
            self.fetch_omitted(blobs().map(|(_, node)| node.id))?;
            let mut missing = Edits::new();
            for (path, node) in blobs() {
                if self.size_of(node.id)? <= POINTER_BYTES
                    && pointed_to(&self.read_blob(node.id)?)
                        .is_some_and(|id| self.lfs_object(&id).is_none())
                {
                    missing.insert(path.clone(), Some(node));
                }
            }
            // LFS fetches by commit, so this one has just the missing files.
            if !missing.is_empty() {
                let tree = self.edit_tree(self.empty_tree(), &missing)?;
                commits.push(self.add_commit(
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
        self.store_objects(commits.iter().copied())?;
        self.fetch_lfs(remote, &commits)
    }

    /// The file of an LFS object, if this clone has it.
    pub fn lfs_object(&self, id: &str) -> Option<PathBuf> {
        Some(
            self.lfs_objects_dir()
                .join(id.get(..2)?)
                .join(id.get(2..4)?)
                .join(id),
        )
        .filter(|path| path.is_file())
    }
}
