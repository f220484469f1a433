//! Copying files before they are overwritten, where git could not write them again.
//!
//! A clean filter can hide part of a file from git, such as a notebook's output. The file then
//! counts as unchanged, and yet those bytes exist nowhere else.

use super::staging::{convert, inside, is_same_content};
use super::staging_dir;
use crate::error::{Context, Result};
use crate::files;
use crate::git::Repo;
use crate::model::tree::{Differences, Node};
use crate::model::work::Scan;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Has a folder for each content, with the file at its path inside.
pub fn folder(repo: &Repo) -> PathBuf {
    repo.clone_state_dir().join("overwritten")
}

/// Returns where the copies are.
pub fn copy_hidden_bytes(repo: &Repo, changes: &Differences, scan: &Scan) -> Result<Vec<PathBuf>> {
    let mut converted = BTreeMap::new();
    let mut raw_ids = Vec::new();
    for (path, (old, _)) in changes {
        if let Some(old) = old.filter(Node::has_blob)
            && let Some(raw) = repo.worktree().hash_plain_file(path)?
            && raw != old.id
        {
            converted.insert(path.clone(), old);
            raw_ids.push((path, raw));
        }
    }
    // Most conversions, such as of line endings, lose nothing. If this fails, all are copied.
    let rewritten = staging_dir(repo).join("old");
    let _ = convert(repo, scan, &converted, &Differences::new(), &rewritten);

    let mut copies = Vec::new();
    for (path, raw) in raw_ids {
        let on_disk = repo.worktree().on_disk(path)?;
        if is_same_content(&on_disk, &inside(&rewritten, path)?) {
            continue;
        }
        let copy = inside(
            &folder(repo).join(raw.to_hex_with_len(12).to_string()),
            path,
        )?;
        let content = std::fs::read(&on_disk).context(format_args!("read {path}"))?;
        files::write(&copy, &content, files::PRIVATE, files::Durability::Flushed)?;
        copies.push(copy);
    }
    Ok(copies)
}
