//! One file for each object.

use super::{NewObject, Unnamed, arrived, deflate, send_off};
use crate::git::Repo;
use gix::zlib::stream::deflate::Compress;
use std::io::{self, Cursor};

/// Objects that the disk is given at once, well within any limit on open files.
const FILES_IN_FLIGHT: usize = 64;
/// A smaller object is stored as it is, until git packs it. Setting up a compressor takes a tenth of a capture.
const COMPRESSED_FROM: usize = 16 << 10;

pub fn write_out(repo: &Repo, objects: &[NewObject<'_>]) -> io::Result<Unnamed> {
    let mut compressor = None;
    let mut files = Unnamed::new();
    for some in objects.chunks(FILES_IN_FLIGHT) {
        let mut in_flight = Vec::new();
        for NewObject { id, kind, data } in some {
            let plain = [
                &gix::objs::encode::loose_header(*kind, data.len() as u64),
                *data,
            ]
            .concat();
            let stream = if plain.len() < COMPRESSED_FROM {
                uncompressed(&plain)?
            } else {
                deflate(
                    compressor.get_or_insert_with(|| Compress::new(repo.gix.loose_compression())),
                    &plain,
                )?
            };
            let file = send_off(repo.temporary_file("tmp_obj_")?, &stream)?;
            let mut folder = id.to_string();
            let name = folder.split_off(2);
            in_flight.push((file, repo.objects_dir().join(folder).join(name)));
        }
        files.extend(arrived(in_flight)?);
    }
    Ok(files)
}

fn uncompressed(plain: &[u8]) -> io::Result<Vec<u8>> {
    let mut stream = fdeflate::StoredOnlyCompressor::new(Cursor::new(Vec::new()))?;
    stream.write_data(plain)?;
    Ok(stream.finish()?.into_inner())
}
