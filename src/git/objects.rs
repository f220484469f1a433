//! Reading objects, and holding new ones in memory.

use super::{ObjectId, Repo};
use crate::error::{Context, Error, Result};
use gix::objs::{Find, FindHeader, Kind, WriteTo};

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
        self.find_or_fetch(id, || {
            Ok(self
                .gix
                .try_header(&id)
                .context("read an object")?
                .map(|header| header.size))
        })
    }

    pub(super) fn read(&self, id: ObjectId, expected: Kind) -> Result<Vec<u8>> {
        let held = self.unwritten.borrow().get(&id).cloned();
        let stored = || {
            let mut buffer = Vec::new();
            let found = self
                .gix
                .try_find(&id, &mut buffer)
                .context(format_args!("read object {id}"))?;
            Ok(found.map(|object| (object.kind, object.data.to_vec())))
        };
        let (kind, data) = held.map_or_else(|| self.find_or_fetch(id, stored), Ok)?;
        if kind == expected {
            Ok(data)
        } else {
            Err(Error::damaged(format!(
                "object {id} is a {kind}, not a {expected}"
            )))
        }
    }

    fn find_or_fetch<T>(&self, id: ObjectId, find: impl Fn() -> Result<Option<T>>) -> Result<T> {
        if let Some(found) = find()? {
            return Ok(found);
        }
        self.fetch_omitted([id])?;
        find()?.ok_or_else(|| {
            Error::damaged(format!("object {id} is missing")).hint("run `git continuity sync`")
        })
    }

    /// In a partial clone, gets those of `ids` that it lacks, in one connection.
    pub fn fetch_omitted(&self, ids: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        let Some(remote) = self.promisor_remote().filter(|_| !self.is_unattended()) else {
            return Ok(());
        };
        let wanted: String = ids
            .into_iter()
            .filter(|id| !self.has_object(*id))
            .map(|id| format!("{id}\n"))
            .collect();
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
        let is_inside = self.check_safe_path(path.into(), false).is_ok()
            && self.non_folder_above(path)?.is_none();
        let Some(metadata) = on_disk
            .symlink_metadata()
            .ok()
            .filter(|metadata| is_inside && metadata.is_file())
        else {
            return Ok(None);
        };
        let action = format_args!("read {}", on_disk.display());
        self.hash_stream(
            &mut std::fs::File::open(&on_disk).context(action)?,
            metadata.len(),
        )
        .context(action)
        .map(Some)
    }

    pub(super) fn hash_stream(
        &self,
        content: &mut dyn std::io::Read,
        size: u64,
    ) -> gix::Result<ObjectId> {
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
        let id = gix::objs::compute_hash(self.gix.object_hash(), kind, &data)
            .context("hash a git object")?;
        self.hold(id, kind, data);
        Ok(id)
    }

    pub(super) fn hold(&self, id: ObjectId, kind: Kind, data: Vec<u8>) {
        self.unwritten.borrow_mut().insert(id, (kind, data));
    }
}
