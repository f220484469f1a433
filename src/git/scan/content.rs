//! What git would store for a working file: line endings converted, filters applied.

use super::{Scan, ScanOptions};
use crate::error::{Context, Result};
use crate::git::trees::{EntryKind, Node};
use crate::git::{ObjectId, Repo, paths};
use crate::model::limits;
use crate::platform;
use bstr::BString;
use gix::filter::plumbing::pipeline::convert::ToGitOutcome;
use gix::index::State;
use gix::worktree::stack::state::attributes::Source;
use std::fs::{File, Metadata};
use std::io::Read;
use std::path::Path;

pub struct Reader<'a> {
    repo: &'a Repo,
    index: &'a State,
    options: &'a ScanOptions,
    /// Made for the first file that needs it, since a clean worktree has none.
    filters: Option<gix::filter::Pipeline<'a>>,
    size_limit: u64,
    kept_bytes: u64,
    has_executable_bit: bool,
    has_symlinks: bool,
}

impl<'a> Reader<'a> {
    pub fn new(repo: &'a Repo, index: &'a State, options: &'a ScanOptions) -> Result<Self> {
        Ok(Self {
            repo,
            index,
            options,
            filters: None,
            size_limit: repo.file_size_limit()?,
            kept_bytes: 0,
            has_executable_bit: repo.flag_or("core.fileMode", true),
            has_symlinks: repo.flag_or("core.symlinks", true),
        })
    }

    /// The node for what is at `path`. Content that cannot be carried is noted in the scan, and gets a stand-in id.
    pub fn read(
        &mut self,
        path: &BString,
        metadata: &Metadata,
        indexed: Option<Node>,
        scan: &mut Scan,
    ) -> Result<Option<Node>> {
        let on_disk = self.repo.on_disk(path)?;
        if metadata.is_dir() {
            return self.read_submodule(path, &on_disk, indexed, scan);
        }
        scan.stamps.insert(path.clone(), platform::stamp(metadata));
        if metadata.is_symlink() {
            let target =
                std::fs::read_link(&on_disk).context(format_args!("read the symlink {path}"))?;
            return Ok(Some(Node {
                kind: EntryKind::Link,
                id: self
                    .repo
                    .add_blob(target.into_os_string().into_encoded_bytes())?,
            }));
        }
        if !metadata.is_file() {
            return Ok(None);
        }
        let kind = match indexed.map(|node| node.kind) {
            Some(EntryKind::Link) if !self.has_symlinks => EntryKind::Link,
            Some(EntryKind::BlobExecutable) if !self.has_executable_bit => {
                EntryKind::BlobExecutable
            }
            _ if self.has_executable_bit && gix_fs::is_executable(metadata) => {
                EntryKind::BlobExecutable
            }
            _ => EntryKind::Blob,
        };
        let size = metadata.len();
        let is_allowed = self
            .options
            .allowed
            .iter()
            .any(|allowed| paths::is_within(path, allowed));
        let limit = if is_allowed {
            limits::FILE_BYTES
        } else {
            self.size_limit
        };
        let mut obstacle = match size {
            _ if size > limit => Some(format!(
                "is larger than the limit of {}",
                limits::in_units(limit)
            )),
            _ if self.kept_bytes + size > limits::SNAPSHOT_BYTES => Some(format!(
                "would take the snapshot past the limit of {}",
                limits::in_units(limits::SNAPSHOT_BYTES)
            )),
            _ => None,
        };
        // A tracked file of the size that the index has may only have been touched.
        let may_be_unchanged = self
            .index
            .entry_by_path(path.as_ref())
            .is_some_and(|entry| [0, size as u32].contains(&entry.stat.size));
        let id = match File::open(&on_disk) {
            Ok(_) if size > limit && !self.options.hash_large_files && !may_be_unchanged => {
                self.stand_in(size)?
            }
            Ok(file) => self.hash(
                path,
                file,
                size,
                self.options.keep_content && obstacle.is_none(),
                indexed,
            )?,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            Err(error) => {
                obstacle = Some(format!("cannot be read: {error}"));
                self.stand_in(size)?
            }
        };
        if indexed.is_none_or(|node| node.id != id) {
            scan.uncarried
                .extend(obstacle.map(|reason| (path.clone(), reason)));
        }
        Ok(Some(Node { kind, id }))
    }

    fn stand_in(&self, size: u64) -> Result<ObjectId> {
        self.repo
            .blob_id(format!("an unread file of {size} bytes").as_bytes())
    }

    fn hash(
        &mut self,
        path: &BString,
        file: File,
        size: u64,
        keep: bool,
        indexed: Option<Node>,
    ) -> Result<ObjectId> {
        let gix = &self.repo.gix;
        let filters = match &mut self.filters {
            Some(filters) => filters,
            unmade => {
                let attributes = gix
                    .attributes_only(self.index, Source::WorktreeThenIdMapping)
                    .context("read .gitattributes")?;
                unmade.insert(
                    gix::filter::Pipeline::new(gix, attributes.detach())
                        .context("set up git's filters")?,
                )
            }
        };
        let action = format_args!("read {path}");
        let relative = gix::path::from_byte_slice(path).context(action)?;
        let mut content = Vec::new();
        match filters
            .convert_to_git(file, relative, self.index)
            .context(action)?
        {
            ToGitOutcome::Unchanged(mut file) if size > self.size_limit && !keep => {
                return self.repo.hash_stream(&mut file, size).context(action);
            }
            ToGitOutcome::Unchanged(mut file) => {
                drop(file.read_to_end(&mut content).context(action)?)
            }
            ToGitOutcome::Process(mut filtered) => {
                drop(filtered.read_to_end(&mut content).context(action)?)
            }
            ToGitOutcome::Buffer(converted) => content.extend(converted),
        }
        let id = self.repo.blob_id(&content)?;
        if keep && indexed.is_none_or(|node| node.id != id) {
            self.kept_bytes += size;
            self.repo.hold(id, gix::objs::Kind::Blob, content);
        }
        Ok(id)
    }

    /// A submodule counts as its commit, or as its working files when it has edits.
    fn read_submodule(
        &self,
        path: &BString,
        folder: &Path,
        indexed: Option<Node>,
        scan: &mut Scan,
    ) -> Result<Option<Node>> {
        if !folder.join(".git").exists() {
            return Ok(indexed);
        }
        let submodule = Repo::open(folder)?;
        let inside = submodule.scan(&ScanOptions {
            keep_content: false,
            allowed: Vec::new(),
            ..*self.options
        })?;
        scan.stamps.extend(
            inside
                .stamps
                .iter()
                .map(|(name, stamp)| (paths::join(path, name), *stamp)),
        );
        let id = if inside.is_clean() {
            inside.head.commit
        } else {
            Some(submodule.edit_tree(inside.head_tree, &inside.working_edits())?)
        };
        let node = id
            .map(|id| Node {
                kind: EntryKind::Commit,
                id,
            })
            .or(indexed);
        if node != indexed {
            scan.uncarried.insert(
                path.clone(),
                "is a submodule with changes of its own; hand those off from inside it".into(),
            );
        }
        Ok(node)
    }
}
