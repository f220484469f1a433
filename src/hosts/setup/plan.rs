//! Works out every file's new text, then writes them.

use super::part::{Part, PartKind};
use super::site::{Level, Site};
use crate::error::{Context, Error, Result};
use crate::files::{self, Durability};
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
    text: Option<String>,
    original: Option<Original>,
}

/// Taking our parts out cannot tell an empty file from none, or undo the reflowing of a one-line object. For such
/// files we keep a copy, under a name derived from what will be left: it is found only if nothing else has changed.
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
            let original = is_lossy
                .then(|| Original::Keep(copy_path(originals, target, &undone), text.to_owned()));
            Ok((Some(after), original))
        })
    }

    pub fn remove(site: &Site, parts: &[Part], originals: &Path) -> Result<Self> {
        Self::new(site, parts, |target, parts, before| {
            let after = without(parts, before.unwrap_or_default())?;
            if after == before.unwrap_or_default() {
                return Ok((before.map(str::to_owned), None));
            }
            let copy = copy_path(originals, target, &after);
            let is_linked = parts.iter().any(|part| part.path.is_symlink());
            Ok(match read_text(&copy)? {
                Some(original) => (Some(original), Some(Original::Forget(copy))),
                None => (
                    Some(after).filter(|text| !text.is_empty() || is_linked),
                    None,
                ),
            })
        })
    }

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
            let action = match (&before, &text) {
                _ if before == text => continue,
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

fn follow_links(path: &Path) -> PathBuf {
    path.canonicalize()
        .unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
            Some((parent, name)) => follow_links(parent).join(name),
            None => path.to_owned(),
        })
}

fn ensure_writable(site: &Site, path: &Path, target: &Path) -> Result<()> {
    let refuse = |why: &str| {
        Err(Error::refused(format!("{} {why}", site.show(path)))
            .hint("correct or move that file, and run this again"))
    };
    if target.is_symlink() {
        return refuse("is a symbolic link to nothing");
    }
    // A cloned repository chooses its links, and could aim one at a shell's start-up file or a git hook.
    if site.level == Level::Project && target.extension() != path.extension() {
        let inside = target.strip_prefix(follow_links(&site.root));
        if !inside.is_ok_and(|inside| inside.iter().all(|part| !part.eq_ignore_ascii_case(".git")))
        {
            return refuse(&format!(
                "links to {}, another kind of file outside the worktree",
                target.display()
            ));
        }
    }
    if target
        .metadata()
        .is_ok_and(|file| file.permissions().readonly())
    {
        return refuse("is read-only");
    }
    Ok(())
}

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
            return Err(Error::refused(format!("{} is not a file", path.display())));
        }
        _ => {}
    }
    let bytes = fs::read(path).context(format_args!("read {}", path.display()))?;
    let text = String::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'));
    text.map(Some).ok_or_else(|| {
        Error::refused(format!("{} is not UTF-8 text", path.display()))
            .hint("save it as UTF-8, and run this again")
    })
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

/// Folders that this leaves empty go too.
fn delete(path: &Path, root: &Path) -> io::Result<()> {
    fs::remove_file(path)?;
    let mut folders = path
        .ancestors()
        .skip(1)
        .take_while(|folder| *folder != root && folder.starts_with(root));
    let _ = folders.try_for_each(fs::remove_dir);
    Ok(())
}
