//! Reading objects, holding new ones in memory, and writing them durably.

use super::{ObjectId, Repo};
use crate::error::{Context, Error, Result};
use crate::{crash, platform};
use gix::objs::{Find, FindHeader, Kind, WriteTo};
use gix::zlib::Status;
use gix::zlib::stream::deflate::{Compress, FlushCompress};
use std::collections::HashSet;
use std::fs::File;
use std::io::Write;
use tempfile::TempPath;

/// Objects that the disk is given at once, well within any limit on open files.
const FILES_IN_FLIGHT: usize = 64;

fn await_write_out(files: &mut Vec<File>) -> Result<()> {
    files.drain(..).try_for_each(|file| platform::write_out(&file)).context("write a git object")
}

impl Repo {
    pub fn empty_tree(&self) -> ObjectId {
        ObjectId::empty_tree(self.gix.object_hash())
    }

    /// Whether the object is here, without fetching it.
    pub fn has_object(&self, id: ObjectId) -> bool {
        self.unwritten.borrow().contains_key(&id) || self.gix.has_object(id)
    }

    pub fn read_blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        self.read(id, Kind::Blob)
    }

    /// An object's size, without reading it.
    pub fn size_of(&self, id: ObjectId) -> Result<u64> {
        if let Some((_, data)) = self.unwritten.borrow().get(&id) {
            return Ok(data.len() as u64);
        }
        self.find_or_fetch(id, || Ok(self.gix.try_header(&id).context("read an object")?.map(|header| header.size)))
    }

    pub(super) fn read(&self, id: ObjectId, expected: Kind) -> Result<Vec<u8>> {
        let held = self.unwritten.borrow().get(&id).cloned();
        let stored = || {
            let mut buffer = Vec::new();
            let found = self.gix.try_find(&id, &mut buffer).context(format_args!("read object {id}"))?;
            Ok(found.map(|object| (object.kind, object.data.to_vec())))
        };
        let (kind, data) = held.map_or_else(|| self.find_or_fetch(id, stored), Ok)?;
        if kind == expected {
            Ok(data)
        } else {
            Err(Error::damaged(format!("object {id} is a {kind}, not a {expected}")))
        }
    }

    fn find_or_fetch<T>(&self, id: ObjectId, find: impl Fn() -> Result<Option<T>>) -> Result<T> {
        if let Some(found) = find()? {
            return Ok(found);
        }
        self.fetch_omitted([id])?;
        find()?.ok_or_else(|| Error::damaged(format!("object {id} is missing")).hint("run `git continuity sync`"))
    }

    /// In a partial clone, gets those of `ids` that it lacks, in one connection.
    pub fn fetch_omitted(&self, ids: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        let Some(remote) = self.promisor_remote().filter(|_| !self.is_unattended()) else { return Ok(()) };
        let wanted: String = ids.into_iter().filter(|id| !self.has_object(*id)).map(|id| format!("{id}\n")).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        self.fetch_objects(&remote, &wanted)
    }

    pub fn blob_id(&self, content: &[u8]) -> Result<ObjectId> {
        gix::objs::compute_hash(self.gix.object_hash(), Kind::Blob, content).context("hash a file")
    }

    /// The blob id of a file as it is on disk, without filters. Nothing is read through a symlink.
    pub fn hash_plain_file(&self, path: &[u8]) -> Result<Option<ObjectId>> {
        let on_disk = self.on_disk(path)?;
        let is_inside = self.check_safe_path(path.into(), false).is_ok() && self.non_folder_above(path)?.is_none();
        let Some(metadata) = on_disk.symlink_metadata().ok().filter(|metadata| is_inside && metadata.is_file()) else {
            return Ok(None);
        };
        let action = format_args!("read {}", on_disk.display());
        self.hash_stream(&mut std::fs::File::open(&on_disk).context(action)?, metadata.len()).context(action).map(Some)
    }

    pub(super) fn hash_stream(&self, content: &mut dyn std::io::Read, size: u64) -> gix::Result<ObjectId> {
        let never = std::sync::atomic::AtomicBool::new(false);
        gix::objs::compute_stream_hash(
            self.gix.object_hash(),
            Kind::Blob,
            content,
            size,
            &mut gix::progress::Discard,
            &never,
        )
    }

    pub fn add_blob(&self, content: impl Into<Vec<u8>>) -> Result<ObjectId> {
        self.add(Kind::Blob, content.into())
    }

    pub(super) fn add_object(&self, object: &dyn WriteTo) -> Result<ObjectId> {
        let mut data = Vec::new();
        object.write_to(&mut data).context("encode a git object")?;
        self.add(object.kind(), data)
    }

    pub(super) fn add(&self, kind: Kind, data: Vec<u8>) -> Result<ObjectId> {
        let id = gix::objs::compute_hash(self.gix.object_hash(), kind, &data).context("hash a git object")?;
        self.hold(id, kind, data);
        Ok(id)
    }

    pub(super) fn hold(&self, id: ObjectId, kind: Kind, data: Vec<u8>) {
        self.unwritten.borrow_mut().insert(id, (kind, data));
    }

    /// Hands the new objects that `tips` reach to the disk, under temporary names.
    pub(super) fn write_out(&self, tips: impl IntoIterator<Item = ObjectId>) -> Result<WrittenOut<'_>> {
        let mut written = WrittenOut { repo: self, files: Vec::new() };
        let (mut seen, mut in_flight, mut compressor) = (HashSet::new(), Vec::new(), None);
        // An object comes up twice: to queue what it names, and after those, to be written itself.
        let mut queue: Vec<(ObjectId, bool)> = tips.into_iter().map(|id| (id, false)).collect();
        let unwritten = self.unwritten.borrow();
        while let Some((id, is_due)) = queue.pop() {
            let Some((kind, data)) = unwritten.get(&id) else { continue };
            if is_due {
                // Making a compressor costs more than using it.
                let compressor = compressor.get_or_insert_with(|| Compress::new(self.gix.loose_compression()));
                let (file, path) = self.write_loose(compressor, *kind, data).context("write a git object")?;
                written.files.push((id, path));
                in_flight.push(file);
                if in_flight.len() == FILES_IN_FLIGHT {
                    await_write_out(&mut in_flight)?;
                }
                crash::point("object written out");
            } else if seen.insert(id) {
                if !self.gix.objects.exists_without_refresh(&id) {
                    queue.push((id, true));
                }
                queue.extend(self.named_by(*kind, data)?.into_iter().map(|child| (child, false)));
            }
        }
        await_write_out(&mut in_flight).map(|()| written)
    }

    fn named_by(&self, kind: Kind, data: &[u8]) -> Result<Vec<ObjectId>> {
        use gix::objs::{Data, ObjectRef};
        let object = Data { kind, object_hash: self.gix.object_hash(), data };
        Ok(match object.decode().context("decode a new object")? {
            ObjectRef::Tree(tree) => tree.entries.iter().map(|entry| entry.oid.into()).collect(),
            ObjectRef::Commit(commit) => commit.parents().chain([commit.tree()]).collect(),
            ObjectRef::Blob(_) | ObjectRef::Tag(_) => Vec::new(),
        })
    }

    /// gix cannot flush what it writes, hence this.
    fn write_loose(&self, compressor: &mut Compress, kind: Kind, data: &[u8]) -> std::io::Result<(File, TempPath)> {
        let create = |path: &std::path::Path| platform::with_mode(0o444).write(true).create_new(true).open(path);
        // `git gc` removes leftovers with this prefix.
        let file = tempfile::Builder::new().prefix("tmp_obj_").make_in(self.gix.objects.store_ref().path(), create)?;
        let plain = [&gix::objs::encode::loose_header(kind, data.len() as u64), data].concat();
        // Well above zlib's bound on what it can add.
        let mut packed = vec![0; plain.len() + plain.len() / 4 + 1024];
        if compressor.compress(&plain, &mut packed, FlushCompress::Finish).map_err(std::io::Error::other)?
            != Status::StreamEnd
        {
            return Err(std::io::Error::other("the compressor did not finish"));
        }
        packed.truncate(compressor.total_out() as usize);
        compressor.reset();
        let (mut file, path) = file.into_parts();
        file.write_all(&packed)?;
        platform::begin_write_out(&file);
        self.share(&path).map(|()| (file, path))
    }

    /// Stores the new objects that `tips` reach, for another process to use. No ref keeps them.
    pub fn store_objects(&self, tips: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        let written = self.write_out(tips)?;
        if !written.files.is_empty() {
            self.stage_file(&self.lock()?, self.clone_state_dir().join("barrier"), b"\n")?.flush()?;
        }
        written.publish()
    }
}

/// Objects on their way to the disk, each after those that it names.
pub(super) struct WrittenOut<'r> {
    repo: &'r Repo,
    files: Vec<(ObjectId, TempPath)>,
}

impl WrittenOut<'_> {
    /// Gives the objects their names. Something must have been flushed since they were written out.
    pub fn publish(self) -> Result<()> {
        let objects = self.repo.gix.objects.store_ref().path();
        for (id, file) in self.files {
            let mut folder = id.to_string();
            let name = folder.split_off(2);
            let folder = objects.join(folder);
            self.repo.create_folder(&folder).context("create an object folder")?;
            file.persist(folder.join(name)).context("store a git object")?;
            crash::point("object published");
        }
        Ok(())
    }
}
