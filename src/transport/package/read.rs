//! Reading a package's files, which may come from anywhere.

use super::{FORMAT_VERSION, Files, Found, MANIFEST, Manifest};
use crate::error::{Context, Result};
use crate::git::{ObjectId, Repo};
use crate::model::names::GitId;
use crate::model::tree::EntryKind;
use crate::model::{input, limits};
use crate::transport::TransportError;

impl Found {
    pub fn manifest(&self, repo: &Repo) -> Result<Manifest> {
        let read = || {
            let json = input::json(&self.files.required(
                repo,
                MANIFEST,
                limits::DOCUMENT_BYTES as u64,
            )?)?;
            if json
                .get("format_version")
                .and_then(|version| version.as_u64())
                > Some(FORMAT_VERSION.into())
            {
                return Err(TransportError::NewerFormat.into());
            }
            input::typed(json, "a package's manifest")
        };
        read().map_err(|error| error.about(MANIFEST))
    }

    /// One of the files that people read and write, if it is there.
    pub(super) fn document(&self, repo: &Repo, name: &str) -> Result<Option<Vec<u8>>> {
        self.files
            .read(repo, name, limits::DOCUMENT_BYTES as u64)
            .map_err(|error| error.about(name))
    }
}

impl Files {
    pub(super) fn required(&self, repo: &Repo, name: &str, limit: u64) -> Result<Vec<u8>> {
        self.read(repo, name, limit)?
            .ok_or_else(|| TransportError::FileMissing.into())
    }

    fn read(&self, repo: &Repo, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let within_limit = |size: u64| {
            if size <= limit {
                Ok(())
            } else {
                Err(TransportError::TooLarge { limit })
            }
        };
        match self {
            Self::Folder(folder) => {
                let path = folder.join(name);
                let Ok(metadata) = path.symlink_metadata() else {
                    return Ok(None);
                };
                if !metadata.is_file() {
                    return Err(TransportError::NotAPlainFile.into());
                }
                within_limit(metadata.len())?;
                std::fs::read(path).context("read it").map(Some)
            }
            Self::Tree(tree) => {
                let Some(node) = repo.trees.node_at(*tree, name.as_bytes())? else {
                    return Ok(None);
                };
                if !matches!(node.kind, EntryKind::Blob | EntryKind::BlobExecutable) {
                    return Err(TransportError::NotAPlainFile.into());
                }
                within_limit(repo.objects.size_of(node.id)?)?;
                repo.objects.read_blob(node.id).map(Some)
            }
        }
    }
}

/// An id that a manifest names.
pub fn parse_id(repo: &Repo, id: &GitId) -> Result<ObjectId> {
    repo.objects
        .parse_id(id)
        .ok_or_else(|| TransportError::OtherHashFunction.into())
}
