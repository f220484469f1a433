//! Many objects in one pack, without deltas, and its index. Both are of version 2 in gitformat-pack(5).
//! gix makes an index only by inflating and hashing the whole pack again.

use super::{NewObject, Unnamed, arrived, deflate, send_off};
use crate::git::{ObjectId, Repo};
use gix::objs::Kind;
use gix::odb::pack::data::{Version, entry::Header, header};
use gix::zlib::stream::deflate::Compress;
use std::io;

/// A pack is put together in memory, so it is kept to this much content. Its offsets then fit in 31 bits.
const MOST_BYTES: usize = 64 << 20;
const MOST_OBJECTS: usize = 1 << 20;

struct IndexEntry {
    id: ObjectId,
    crc: u32,
    offset: u32,
}

pub fn can_hold(objects: &[NewObject<'_>]) -> bool {
    objects.len() <= MOST_OBJECTS
        && objects
            .iter()
            .map(|object| object.data.len())
            .sum::<usize>()
            <= MOST_BYTES
}

pub fn write_out(repo: &Repo, objects: &[NewObject<'_>]) -> io::Result<Unnamed> {
    let mut compressor = Compress::new(repo.gix.loose_compression());
    let mut pack = header::encode(Version::V2, objects.len() as u32).to_vec();
    let mut entries = Vec::new();
    for NewObject { id, kind, data } in objects {
        let mut entry = Vec::new();
        header_of(*kind).write_to(data.len() as u64, &mut entry)?;
        entry.extend(deflate(&mut compressor, data)?);
        entries.push(IndexEntry {
            id: *id,
            crc: crc32fast::hash(&entry),
            offset: pack.len() as u32,
        });
        pack.extend(entry);
    }
    let checksum = append_checksum(repo, &mut pack)?;
    let pack = send_off(repo.temporary_file("tmp_pack_")?, &pack)?;
    let mut index = index_of(entries, checksum);
    append_checksum(repo, &mut index)?;
    let index = send_off(repo.temporary_file("tmp_idx_")?, &index)?;
    // git finds a pack by its index, so that is named last.
    let name = |extension| {
        repo.objects_dir()
            .join(format!("pack/pack-{checksum}.{extension}"))
    };
    arrived([(pack, name("pack")), (index, name("idx"))])
}

fn header_of(kind: Kind) -> Header {
    match kind {
        Kind::Commit => Header::Commit,
        Kind::Tree => Header::Tree,
        Kind::Blob => Header::Blob,
        Kind::Tag => Header::Tag,
    }
}

fn index_of(mut entries: Vec<IndexEntry>, pack_checksum: ObjectId) -> Vec<u8> {
    entries.sort_by_key(|entry| entry.id);
    let count_up_to = |byte| entries.partition_point(|entry| entry.id.first_byte() <= byte) as u32;
    let mut index = b"\xfftOc\0\0\0\x02".to_vec();
    index.extend((0..=u8::MAX).flat_map(|byte| count_up_to(byte).to_be_bytes()));
    index.extend(entries.iter().flat_map(|entry| entry.id.as_bytes()));
    index.extend(entries.iter().flat_map(|entry| entry.crc.to_be_bytes()));
    index.extend(entries.iter().flat_map(|entry| entry.offset.to_be_bytes()));
    index.extend(pack_checksum.as_bytes());
    index
}

fn append_checksum(repo: &Repo, content: &mut Vec<u8>) -> io::Result<ObjectId> {
    let mut hasher = gix::hash::hasher(repo.gix.object_hash());
    hasher.update(content);
    let checksum = hasher.try_finalize().map_err(io::Error::other)?;
    content.extend(checksum.as_bytes());
    Ok(checksum)
}
