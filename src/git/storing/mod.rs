//! Writing new objects durably. gix flushes nothing that it writes, hence this.
//!
//! Objects go to the disk under temporary names, one flush makes them durable, and only then do they get their names.

mod loose;
mod pack;
mod roll_up;

use super::{ObjectId, Repo};
use crate::error::{Context, Result};
use crate::{crash, platform};
use gix::objs::{Data, Kind, ObjectRef};
use gix::zlib::Status;
use gix::zlib::stream::deflate::{Compress, FlushCompress};
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempPath};

/// From this many objects on, the two files of a pack are quicker to write than one file for each.
const PACKED_FROM: usize = 8;

struct NewObject<'a> {
    id: ObjectId,
    kind: Kind,
    data: &'a [u8],
}

/// Files on their way to the disk, each with the name that it is to get, in the order in which they may get them.
type Unnamed = Vec<(TempPath, PathBuf)>;

/// Objects that the disk has been given, and that nothing can find yet.
pub(super) struct WrittenOut<'r> {
    repo: &'r Repo,
    ids: Vec<ObjectId>,
    files: Unnamed,
}

impl Repo {
    pub(super) fn objects_dir(&self) -> &Path {
        self.gix.objects.store_ref().path()
    }

    /// Stores the new objects that `tips` reach, for another process to use. No ref keeps them.
    pub fn store_objects(&self, tips: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        let written = self.write_out(tips)?;
        if written.files.is_empty() {
            return Ok(());
        }
        let lock = self.lock()?;
        self.stage_file(&lock, self.clone_state_dir().join("barrier"), b"\n")?
            .flush()?;
        written.publish()
    }

    /// Hands the new objects that `tips` reach to the disk, under temporary names.
    pub(super) fn write_out(
        &self,
        tips: impl IntoIterator<Item = ObjectId>,
    ) -> Result<WrittenOut<'_>> {
        let unwritten = self.unwritten.borrow();
        let objects = self.unstored(&unwritten, tips)?;
        let files = if objects.len() >= PACKED_FROM && pack::can_hold(&objects) {
            // No save depends on this, and `git gc` joins packs too.
            let _ = roll_up::join_if_many(self);
            pack::write_out(self, &objects)
        } else {
            loose::write_out(self, &objects)
        };
        let ids = objects.iter().map(|object| object.id).collect();
        Ok(WrittenOut {
            repo: self,
            ids,
            files: files.context("write a git object")?,
        })
    }

    /// The objects that `tips` reach and only memory has, each after those that it names.
    fn unstored<'m>(
        &self,
        unwritten: &'m gix::odb::memory::Storage,
        tips: impl IntoIterator<Item = ObjectId>,
    ) -> Result<Vec<NewObject<'m>>> {
        let mut objects = Vec::new();
        let mut seen = HashSet::new();
        // An object comes up twice: to queue what it names, and after those, to be listed itself.
        let mut queue: Vec<(ObjectId, bool)> = tips.into_iter().map(|id| (id, false)).collect();
        while let Some((id, is_due)) = queue.pop() {
            let Some((kind, data)) = unwritten.get(&id) else {
                continue;
            };
            let object = NewObject {
                id,
                kind: *kind,
                data,
            };
            if is_due {
                objects.push(object);
            } else if !self.published.borrow().contains(&id) && seen.insert(id) {
                if !self.gix.objects.exists_without_refresh(&id) {
                    queue.push((id, true));
                }
                queue.extend(object.children()?.into_iter().map(|child| (child, false)));
            }
        }
        Ok(objects)
    }

    /// A read-only file for objects. `git gc` removes leftovers whose names start with `tmp_`.
    fn temporary_file(&self, prefix: &str) -> io::Result<NamedTempFile> {
        let create = |path: &Path| {
            platform::with_mode(0o444)
                .write(true)
                .create_new(true)
                .open(path)
        };
        let file = tempfile::Builder::new()
            .prefix(prefix)
            .make_in(self.objects_dir(), create)?;
        self.share(file.path()).map(|()| file)
    }
}

impl NewObject<'_> {
    fn children(&self) -> Result<Vec<ObjectId>> {
        let object = Data {
            kind: self.kind,
            object_hash: self.id.kind(),
            data: self.data,
        };
        Ok(match object.decode().context("decode a new object")? {
            ObjectRef::Tree(tree) => tree.entries.iter().map(|entry| entry.oid.into()).collect(),
            ObjectRef::Commit(commit) => commit.parents().chain([commit.tree()]).collect(),
            ObjectRef::Blob(_) | ObjectRef::Tag(_) => Vec::new(),
        })
    }
}

impl WrittenOut<'_> {
    /// Gives the objects their names. Something must have been flushed since they were written out.
    pub fn publish(self) -> Result<()> {
        for (file, name) in self.files {
            self.repo
                .create_folder(name.parent().unwrap_or(&name))
                .context("create an object folder")?;
            file.persist(&name).context("store a git object")?;
            crash::point("object published");
            if name.extension() == Some("pack".as_ref()) {
                let _ = roll_up::note_as_ours(self.repo, &name);
            }
        }
        self.repo.published.borrow_mut().extend(self.ids);
        Ok(())
    }
}

/// One compressor serves for many objects, since making it costs more than using it.
fn deflate(compressor: &mut Compress, plain: &[u8]) -> io::Result<Vec<u8>> {
    // Well above zlib's bound on what it can add.
    let mut packed = vec![0; plain.len() + plain.len() / 4 + 1024];
    if compressor
        .compress(plain, &mut packed, FlushCompress::Finish)
        .map_err(io::Error::other)?
        != Status::StreamEnd
    {
        return Err(io::Error::other("the compressor did not finish"));
    }
    packed.truncate(compressor.total_out() as usize);
    compressor.reset();
    Ok(packed)
}

/// Starts a file on its way to the disk. [`platform::write_out`] waits for it.
fn send_off(mut file: NamedTempFile, content: &[u8]) -> io::Result<NamedTempFile> {
    io::Write::write_all(&mut file, content)?;
    platform::begin_write_out(file.as_file());
    crash::point("object written out");
    Ok(file)
}

/// Waits for files that were sent off, and closes them.
fn arrived(files: impl IntoIterator<Item = (NamedTempFile, PathBuf)>) -> io::Result<Unnamed> {
    let wait = |(file, name): (NamedTempFile, _)| {
        platform::write_out(file.as_file()).map(|()| (file.into_temp_path(), name))
    };
    files.into_iter().map(wait).collect()
}
