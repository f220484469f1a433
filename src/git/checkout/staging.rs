//! Writing the new files aside, as git would write them, and making sure that nothing is in their way.

use super::placing::Step;
use crate::error::{Context, Error, Result};
use crate::git::scan::Scan;
use crate::git::trees::{Differences, EntryKind, Node};
use crate::git::{Repo, paths};
use crate::model::evidence::name_some;
use crate::platform::{self, Stamp};
use crate::{crash, files};
use bstr::{BString, ByteSlice};
use gix::filter::plumbing::driver::apply::Delay;
use gix::filter::plumbing::pipeline::convert::to_worktree;
use gix::worktree::stack::state::attributes::Source;
use std::path::Path;

impl Repo {
    pub(super) fn stage_files(&self, changes: &Differences, scan: &Scan) -> Result<Vec<Step>> {
        self.fetch_omitted(
            changes
                .values()
                .filter_map(|(_, new)| new.filter(Node::has_blob))
                .map(|node| node.id),
        )?;
        let mut filters = self.filters_after(changes, scan)?;
        let mut steps = Vec::new();
        let mut obstacles = Vec::new();
        for (path, (old, new)) in changes {
            let on_disk = self.on_disk(path)?;
            let is_submodule =
                |node: &Option<Node>| node.is_some_and(|node| node.kind == EntryKind::Commit);
            // As in git, a submodule's folder is left to `git submodule update`.
            if is_submodule(old) && (new.is_none() || is_submodule(new)) {
                continue;
            }
            let staged = self.staging_dir().join(Step::new_name(steps.len()));
            if let Some(node) = new {
                self.write_file(&mut filters, path, *node, &staged)?;
                crash::point("file staged for checkout");
            }
            let above = self.non_folder_above(path)?;
            let present = on_disk.symlink_metadata().ok().filter(|_| above.is_none());
            let is_leaving = |path: &[u8]| {
                changes
                    .get(path.as_bstr())
                    .is_some_and(|(old, _)| old.is_some_and(|node| node.has_blob()))
            };
            let mut replaces = None;
            match (above, present) {
                (Some(above), _) if new.is_some() && !is_leaving(above) => {
                    obstacles.push(paths::to_text(above))
                }
                (_, Some(metadata)) if metadata.is_dir() && is_submodule(new) => continue,
                (_, Some(metadata)) if metadata.is_dir() && new.is_some() => {
                    obstacles.extend(
                        self.files_under(path)?
                            .iter()
                            .filter(|path| !is_leaving(path))
                            .map(|path| paths::to_text(path)),
                    );
                }
                (_, Some(metadata)) if metadata.is_dir() => {}
                (_, Some(metadata)) if old.is_some() => {
                    let stamp = platform::stamp(&metadata);
                    if scan
                        .stamps
                        .get(path)
                        .map_or(stamp.changed > scan.started, |scanned| *scanned != stamp)
                    {
                        obstacles.push(paths::to_text(path));
                    }
                    replaces = Some(stamp);
                }
                // An ignored file, which exists nowhere else unless it is the very one that arrives.
                (_, Some(metadata)) if is_same_content(&on_disk, &staged) => {
                    replaces = Some(platform::stamp(&metadata))
                }
                (_, Some(_)) => obstacles.push(paths::to_text(path)),
                (_, None) => {}
            }
            steps.push(Step {
                path: paths::to_text(path),
                replaces,
                places: Stamp::at(&staged),
            });
        }
        obstacles.dedup();
        if obstacles.is_empty() {
            return Ok(steps);
        }
        Err(Error::refused(format!(
            "this would overwrite {}, which git does not have",
            name_some(&obstacles)
        ))
        .hint("move that away, or use `git continuity pickup --worktree DIR`"))
    }

    /// Filters under the attributes that apply once the changes are made.
    fn filters_after(
        &self,
        changes: &Differences,
        scan: &Scan,
    ) -> Result<gix::filter::Pipeline<'_>> {
        let mut attribute_files = scan.attribute_files.clone();
        let incoming = changes.iter().map(|(path, (_, new))| (path.clone(), *new));
        attribute_files.extend(
            scan.working_edits()
                .into_iter()
                .chain(incoming)
                .filter(|(path, _)| path.ends_with(b".gitattributes")),
        );
        let mut index = gix::index::State::new(self.gix.object_hash());
        for (path, node) in attribute_files
            .iter()
            .filter_map(|(path, node)| Some((path, (*node)?)))
        {
            self.fetch_omitted([node.id])?;
            self.store_objects([node.id])?;
            index.dangerously_push_entry(
                Default::default(),
                node.id,
                gix::index::entry::Flags::empty(),
                node.kind.into(),
                path.as_bstr(),
            );
        }
        let attributes = self
            .gix
            .attributes_only(&index, Source::IdMapping)
            .context("read .gitattributes")?;
        gix::filter::Pipeline::new(&self.gix, attributes.detach()).context("set up git's filters")
    }

    fn write_file(
        &self,
        filters: &mut gix::filter::Pipeline<'_>,
        path: &BString,
        node: Node,
        staged: &Path,
    ) -> Result<()> {
        let action = format_args!("write {path}");
        if node.kind == EntryKind::Commit {
            return std::fs::create_dir(staged).context(action);
        }
        let content = self.read_blob(node.id)?;
        if node.kind == EntryKind::Link && self.flag_or("core.symlinks", true) {
            return platform::symlink(
                gix::path::from_byte_slice(&content).context(action)?,
                staged,
            )
            .context(action);
        }
        let mode = if node.kind == EntryKind::BlobExecutable {
            files::EXECUTABLE
        } else {
            files::PLAIN
        };
        let mut file = platform::with_mode(mode)
            .write(true)
            .create_new(true)
            .open(staged)
            .context(action)?;
        let options = to_worktree::Options {
            can_delay: Delay::Forbid,
            ..Default::default()
        };
        let mut converted = filters
            .convert_to_worktree(&content, path.as_bstr(), options)
            .context(action)?;
        std::io::copy(&mut converted, &mut file)
            .map(drop)
            .context(action)
    }

    fn files_under(&self, folder: &BString) -> Result<Vec<BString>> {
        let mut files = Vec::new();
        let mut folders = vec![folder.clone()];
        while let Some(folder) = folders.pop() {
            for item in std::fs::read_dir(self.on_disk(&folder)?)
                .context(format_args!("read {folder}"))?
                .flatten()
            {
                let list = if item.file_type().is_ok_and(|kind| kind.is_dir()) {
                    &mut folders
                } else {
                    &mut files
                };
                list.push(paths::join(&folder, item.file_name().as_encoded_bytes()));
            }
        }
        Ok(files)
    }
}

fn is_same_content(one: &Path, other: &Path) -> bool {
    let size = |path: &Path| {
        path.symlink_metadata()
            .ok()
            .filter(|metadata| metadata.is_file())
            .map(|metadata| metadata.len())
    };
    let is_same_file = || {
        size(one).is_some()
            && size(one) == size(other)
            && std::fs::read(one).is_ok_and(|bytes| std::fs::read(other).ok() == Some(bytes))
    };
    one.read_link().map_or_else(
        |_| is_same_file(),
        |target| other.read_link().ok() == Some(target),
    )
}
