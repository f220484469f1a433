//! Asking git what changed, where a file system monitor or the untracked cache spares it most of the walk.

use super::Scan;
use super::walk::Found;
use crate::error::{Error, Result};
use crate::git::{Repo, process};
use bstr::{BString, ByteSlice};
use gix::index::State;
use gix::index::entry::{Flags, Stat};

/// With a smaller index, in bytes, our own walk is over before git has started.
const WORTHWHILE_INDEX: u64 = 200_000;

pub fn is_worthwhile(repo: &Repo, scan: &Scan) -> bool {
    // The setting is a boolean or the path of a hook.
    let has_monitor = repo
        .setting("core.fsmonitor")
        .is_some_and(|value| !value.is_empty())
        && repo.flag_or("core.fsmonitor", true);
    let has_cache = repo.flag_or("core.untrackedCache", repo.flag("feature.manyFiles"));
    (has_monitor || has_cache)
        && scan
            .index_stamp
            .is_some_and(|stamp| stamp.size >= WORTHWHILE_INDEX)
}

/// Fills in what the index says, and returns the files to read with an index of just their entries.
pub fn ask_git(repo: &Repo, scan: &mut Scan) -> Result<(State, Found)> {
    let mut status = repo.git([
        "status",
        "--porcelain=v2",
        "-z",
        "--no-renames",
        "--untracked-files=normal",
        "--ignore-submodules=none",
    ]);
    let listing = process::output(status.env("GIT_OPTIONAL_LOCKS", "0"))?;
    let mut index = State::new(repo.gix.object_hash());
    let mut found = Found::default();
    for record in listing.split_str("\0").filter(|record| !record.is_empty()) {
        let unreadable =
            || Error::failed(format!("could not read git status: {}", record.as_bstr()));
        let columns = match record.first() {
            Some(b'1') => 9,
            Some(b'u') => 11,
            Some(b'?') => 2,
            _ => continue,
        };
        let mut fields: Vec<&[u8]> = record.splitn_str(columns, " ").collect();
        let path = BString::from(fields.pop().ok_or_else(unreadable)?);
        let node = |mode: &[u8], id: &[u8]| {
            repo.parse_node(&format!("{} {}", mode.as_bstr(), id.as_bstr()))
                .filter(|node| !node.id.is_null())
        };
        let indexed = match fields.as_slice() {
            [_] => {
                found.strangers.push(
                    path.strip_suffix(b"/")
                        .map_or((path.clone(), false), |folder| (folder.into(), true)),
                );
                continue;
            }
            [_, b".A" | b"DA", ..] => {
                scan.intent_to_add.insert(path.clone());
                None
            }
            [_, _, _, _, mode, _, _, id] => node(mode, id),
            [
                _,
                _,
                _,
                base_mode,
                our_mode,
                their_mode,
                _,
                base,
                ours,
                theirs,
            ] => {
                let stages = [
                    (1, node(base_mode, base)),
                    (2, node(our_mode, ours)),
                    (3, node(their_mode, theirs)),
                ];
                scan.unmerged.extend(
                    stages
                        .into_iter()
                        .filter_map(|(stage, node)| Some(((path.clone(), stage), node?))),
                );
                node(our_mode, ours)
            }
            _ => return Err(unreadable()),
        };
        if indexed != repo.file_at(scan.head_tree, &path)? {
            scan.staged.insert(path.clone(), indexed);
        }
        if let Some(node) = indexed {
            // A size that no file is taken to match, since git has seen the change already.
            let stat = Stat {
                size: u32::MAX,
                ..Stat::default()
            };
            index.dangerously_push_entry(
                stat,
                node.id,
                Flags::empty(),
                node.kind.into(),
                path.as_bstr(),
            );
        }
        if fields.get(1).is_some_and(|state| !state.ends_with(b".")) {
            let is_submodule = indexed.is_some_and(|node| !node.has_blob());
            let metadata = repo
                .on_disk(&path)?
                .symlink_metadata()
                .ok()
                .filter(|metadata| is_submodule || !metadata.is_dir());
            // git lists nothing inside a folder that has taken a tracked file's place.
            if metadata.is_none()
                && repo.on_disk(&path)?.is_dir()
                && repo.non_folder_above(&path)?.is_none()
            {
                found.strangers.push((path.clone(), true));
            }
            found.suspects.insert(
                path.clone(),
                metadata.filter(|_| matches!(repo.non_folder_above(&path), Ok(None))),
            );
        }
    }
    index.sort_entries();
    Ok((index, found))
}
