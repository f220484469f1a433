//! Works out the new text of every file that `install` or `uninstall` touches, then writes them.
//!
//! Making a [`Plan`] changes nothing, so a file that is refused stops the command before any other
//! is written.

use super::part::{Part, PartKind};
use super::site::{Level, Site};
use crate::error::{Context, Result};
use crate::files::{self, Durability};
use crate::hosts::HostError;
use serde::Serialize;
use sha2::{Digest, Sha256};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug)]
pub struct Plan {
    root: PathBuf,
    edits: Vec<Edit>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// Relative to the worktree, or starting with `~`.
    pub path: String,
    pub action: FileAction,
    pub parts: Vec<PartKind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FileAction {
    Create,
    Update,
    Delete,
}

#[derive(Debug)]
struct Edit {
    change: Change,
    /// With symbolic links followed, so that they stay links.
    target: PathBuf,
    /// `None` deletes the file.
    text: Option<String>,
    original: Option<Original>,
}

/// What to do with our copy of a file as it was before `install`. Removing our parts does not
/// always give that file back: it cannot tell an empty file from none, or put a reflowed object
/// back on one line. So such a file is copied, under a name derived from the text that removal will
/// leave. `uninstall` then finds the copy only if nothing else has changed.
#[derive(Debug)]
enum Original {
    Keep(PathBuf, String),
    Forget(PathBuf),
}

impl Plan {
    pub fn add(site: &Site, parts: &[Part], originals: &Path) -> Result<Self> {
        Self::new(site, parts, |target, parts, before| {
            let text = before.unwrap_or_default();
            let after = parts
                .iter()
                .try_fold(text.to_owned(), |text, part| part.add_to(&text))?;
            let undone = without(parts, &after)?;
            let is_lossy = before.is_some()
                && without(parts, text)? == text
                && (undone != text || text.is_empty());
            if !is_lossy {
                return Ok((Some(after), None));
            }
            let copy = copy_path(originals, target, &undone);
            Ok((Some(after), Some(Original::Keep(copy, text.to_owned()))))
        })
    }

    pub fn remove(site: &Site, parts: &[Part], originals: &Path) -> Result<Self> {
        Self::new(site, parts, |target, parts, before| {
            let after = without(parts, before.unwrap_or_default())?;
            if after == before.unwrap_or_default() {
                return Ok((before.map(str::to_owned), None));
            }
            let copy = copy_path(originals, target, &after);
            if let Some(original) = read_text(&copy)? {
                return Ok((Some(original), Some(Original::Forget(copy))));
            }
            // Deleting the target of a link would leave the link dangling.
            let is_linked = parts.iter().any(|part| part.path.is_symlink());
            if after.is_empty() && !is_linked {
                Ok((None, None))
            } else {
                Ok((Some(after), None))
            }
        })
    }

    /// Calls `edit` once for each file, with its real path, its parts and its present text. `edit`
    /// returns the new text, and what to do with the copy of the original.
    fn new(
        site: &Site,
        parts: &[Part],
        edit: impl Fn(&Path, &[&Part], Option<&str>) -> Result<(Option<String>, Option<Original>)>,
    ) -> Result<Self> {
        let mut files: Vec<(PathBuf, Vec<&Part>)> = Vec::new();
        for part in parts {
            let target = follow_links(&part.path);
            match files.iter_mut().find(|(known, _)| *known == target) {
                Some((_, parts)) => parts.push(part),
                None => files.push((target, vec![part])),
            }
        }

        let mut edits = Vec::new();
        for (target, parts) in files {
            let before = read_text(&target)?;
            let (text, original) = edit(&target, &parts, before.as_deref())?;
            if before == text {
                continue;
            }
            let action = match (&before, &text) {
                (None, _) => FileAction::Create,
                (_, None) => FileAction::Delete,
                _ => FileAction::Update,
            };
            let path = &parts[0].path;
            ensure_writable(site, path, &target)?;
            let mut kinds: Vec<PartKind> = parts.iter().map(|part| part.kind).collect();
            kinds.dedup();
            edits.push(Edit {
                change: Change {
                    path: site.show(path),
                    action,
                    parts: kinds,
                },
                target,
                text,
                original,
            });
        }
        Ok(Self {
            root: follow_links(&site.root),
            edits,
        })
    }

    pub fn changes(&self) -> Vec<Change> {
        self.edits.iter().map(|edit| edit.change.clone()).collect()
    }

    pub fn apply(&self) -> Result<()> {
        for Edit {
            change,
            target,
            text,
            original,
        } in &self.edits
        {
            if let Some(Original::Keep(copy, text)) = original {
                files::write(copy, text.as_bytes(), files::PRIVATE, Durability::Flushed)?;
            }
            match text {
                Some(text) => replace(target, text)?,
                None => {
                    delete(target, &self.root).context(format_args!("delete {}", change.path))?
                }
            }
            if let Some(Original::Forget(copy)) = original {
                files::remove(copy)?;
            }
        }
        Ok(())
    }
}

fn without(parts: &[&Part], text: &str) -> Result<String> {
    parts
        .iter()
        .try_fold(text.to_owned(), |text, part| part.remove_from(&text))
}

fn copy_path(originals: &Path, target: &Path, remainder: &str) -> PathBuf {
    let digest = Sha256::new()
        .chain_update(target.as_os_str().as_encoded_bytes())
        .chain_update([0])
        .chain_update(remainder);
    originals.join(hex::encode(digest.finalize()))
}

/// The real path of a file that need not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => follow_links(parent).join(name),
        _ => path.to_owned(),
    }
}

fn ensure_writable(site: &Site, path: &Path, target: &Path) -> Result<()> {
    let shown = site.show(path);
    // `target` has had its links followed, so one that remains leads nowhere.
    if target.is_symlink() {
        return Err(HostError::DanglingLink { shown }.into());
    }
    // A cloned repository chooses its links, and could aim one at a shell's start-up file or at a
    // git hook.
    if site.level == Level::Project
        && target.extension() != path.extension()
        && !is_working_file(site, target)
    {
        let target = target.to_owned();
        return Err(HostError::UnsafeLink { shown, target }.into());
    }
    if target
        .metadata()
        .is_ok_and(|file| file.permissions().readonly())
    {
        return Err(HostError::ReadOnlyFile { shown }.into());
    }
    Ok(())
}

/// Whether `target` is inside the worktree, and outside any git directory.
fn is_working_file(site: &Site, target: &Path) -> bool {
    match target.strip_prefix(follow_links(&site.root)) {
        Ok(inside) => !inside.iter().any(|name| name.eq_ignore_ascii_case(".git")),
        Err(_) => false,
    }
}

/// A file's text, or `None` if there is no such file.
pub(super) fn read_text(path: &Path) -> Result<Option<String>> {
    match fs::metadata(path) {
        Err(cause)
            if matches!(
                cause.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            return Ok(None);
        }
        Ok(found) if !found.is_file() => {
            return Err(HostError::NotAFile { path: path.into() }.into());
        }
        _ => {}
    }
    let bytes = fs::read(path).context(format_args!("read {}", path.display()))?;
    match String::from_utf8(bytes) {
        // UTF-16 can pass for UTF-8, but is full of zero bytes.
        Ok(text) if !text.contains('\0') => Ok(Some(text)),
        _ => Err(HostError::NotUtf8 { path: path.into() }.into()),
    }
}

/// Settings may hold keys, so a file that is replaced is never open to more readers than before.
fn replace(path: &Path, text: &str) -> Result<()> {
    let Ok(existing) = path.metadata() else {
        return files::write(path, text.as_bytes(), files::PLAIN, Durability::Flushed);
    };
    files::write(path, text.as_bytes(), files::PRIVATE, Durability::Flushed)?;
    fs::set_permissions(path, existing.permissions())
        .context(format_args!("keep the permissions of {}", path.display()))
}

/// Deletes a file, and the folders below `root` that this leaves empty.
fn delete(path: &Path, root: &Path) -> io::Result<()> {
    fs::remove_file(path)?;
    for folder in path.ancestors().skip(1) {
        let is_below_root = folder != root && folder.starts_with(root);
        if !is_below_root || fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}
