//! Joining the small packs that we wrote. Left alone, a pack for each of an agent's turns would slow every git
//! command, and after fifty, `git gc --auto` would repack the whole repository. No other pack is ever touched.

use crate::error::{Context, Result};
use crate::git::{ByteSlice, Repo, process};
use crate::{crash, files};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const JOINED_AT: usize = 10;
/// A larger pack is not rewritten again.
const SMALL_BYTES: u64 = 1 << 20;

/// Has one name a line. Losing it only leaves those packs to `git gc`.
fn list_path(repo: &Repo) -> PathBuf {
    repo.clone_state_dir().join("packs")
}

pub fn note_as_ours(repo: &Repo, pack: &Path) -> Result<()> {
    let list = list_path(repo);
    files::append(
        &list,
        format!("{}\n", pack.file_name().unwrap_or_default().display()).as_bytes(),
    )?;
    repo.share(&list).context("share the list of packs")
}

pub fn join_if_many(repo: &Repo) -> Result<()> {
    let _lock = repo.lock()?;
    let list = list_path(repo);
    let names = files::read(&list)?.unwrap_or_default();
    if names.lines().count() < JOINED_AT {
        return Ok(());
    }
    // Emptied first, so that a join which fails is not tried on every save.
    files::remove(&list)?;
    let folder = repo.objects_dir().join("pack");
    // A multi-pack index names its packs, and where there is one, `git maintenance` joins them.
    let is_managed = || {
        ["multi-pack-index", "multi-pack-index.d"]
            .iter()
            .any(|name| folder.join(name).exists())
    };
    let mut packs: BTreeSet<PathBuf> = names
        .lines()
        .map(|name| folder.join(&*name.to_str_lossy()))
        .collect();
    packs.retain(|pack| is_joinable(pack));
    if packs.len() < 2 || is_managed() || repo.flag("extensions.preciousObjects") {
        return Ok(());
    }
    let joined = join(repo, &folder, &packs)?;
    crash::point("packs joined");
    for pack in packs.difference(&joined).take_while(|_| !is_managed()) {
        ["idx", "rev", "pack"]
            .iter()
            .try_for_each(|extension| files::remove(&pack.with_extension(extension)))?;
        crash::point("joined pack removed");
    }
    joined.iter().try_for_each(|pack| note_as_ours(repo, pack))
}

/// `git gc` may have taken it since, and someone may have asked git to keep it.
fn is_joinable(pack: &Path) -> bool {
    pack.metadata()
        .is_ok_and(|metadata| metadata.len() <= SMALL_BYTES)
        && pack.with_extension("idx").exists()
        && !pack.with_extension("keep").exists()
}

/// Has git write every object of `packs` anew, reachable or not, and returns the packs that it made.
fn join(repo: &Repo, folder: &Path, packs: &BTreeSet<PathBuf>) -> Result<BTreeSet<PathBuf>> {
    let mut ids = String::new();
    for pack in packs {
        let index =
            gix::odb::pack::index::File::at(pack.with_extension("idx"), repo.gix.object_hash());
        ids.extend(
            index
                .context("read a pack's index")?
                .iter()
                .map(|entry| format!("{}\n", entry.oid)),
        );
    }
    let mut pack_objects = repo.git(["pack-objects", "--quiet", "--delta-base-offset"]);
    let prefix = std::path::absolute(folder.join("pack")).context("find the packs")?;
    let checksums = process::output_with(pack_objects.arg(prefix), ids.as_bytes())?;
    Ok(checksums
        .lines()
        .map(|checksum| folder.join(format!("pack-{}.pack", checksum.as_bstr())))
        .collect())
}
