//! Paths as git has them (bytes), as the system has them, and as text.

use super::Repo;
use crate::error::{Context, Error, Result};
use bstr::{BStr, BString, ByteSlice};
use std::path::{Path, PathBuf};

/// A path as text: itself if it is plain UTF-8, otherwise quoted as git quotes it.
pub fn to_text(path: &[u8]) -> String {
    match path.to_str() {
        Ok(text) if !text.starts_with('"') && !text.contains(char::is_control) => text.to_owned(),
        _ => gix::quote::ansi_c::quote(path.as_bstr()).to_string(),
    }
}

/// The reverse of [`to_text`].
pub fn from_text(text: &str) -> BString {
    gix::quote::ansi_c::undo(text.into())
        .map_or_else(|_| text.into(), |(path, _)| path.into_owned())
}

/// Whether `path` is `scope` or lies under it. The scope `.` is everything.
pub fn is_within(path: &[u8], scope: &[u8]) -> bool {
    scope == b"."
        || path
            .strip_prefix(scope)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(b"/"))
}

pub fn join(folder: &[u8], name: &[u8]) -> BString {
    if folder.is_empty() {
        name.into()
    } else {
        [folder, b"/", name].concat().into()
    }
}

/// The folders above `path`, outermost first.
pub fn folders_above(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.iter()
        .enumerate()
        .filter(|(_, byte)| **byte == b'/')
        .filter_map(|(end, _)| path.get(..end))
}

impl Repo {
    /// Where a repository path is on disk.
    pub fn on_disk(&self, path: &[u8]) -> Result<PathBuf> {
        on_disk(&self.workdir, path)
    }

    /// The repository path of what someone in `folder` typed.
    pub fn relative(&self, folder: &Path, typed: &str) -> Result<String> {
        let outside = || Error::refused(format!("{typed:?} is not a path inside the repository"));
        let folder = gix::path::realpath(folder).context("resolve the current folder")?;
        let path = gix::path::normalize(folder.join(typed).into(), &folder)
            .ok_or_else(outside)?
            .into_owned();
        let resolved = || {
            Some(
                gix::path::realpath(path.parent()?)
                    .ok()?
                    .join(path.file_name()?),
            )
        };
        let path = if path.starts_with(&self.workdir) {
            path
        } else {
            resolved().ok_or_else(outside)?
        };
        let inside = gix::path::into_bstr(path.strip_prefix(&self.workdir).map_err(|_| outside())?)
            .context("read a path")?;
        Ok(if inside.is_empty() {
            ".".into()
        } else {
            to_text(&gix::path::to_unix_separators_on_windows(inside))
        })
    }

    /// The first thing above `path` that is not a real folder. Writing through a symlink could land anywhere.
    pub(super) fn non_folder_above<'p>(&self, path: &'p [u8]) -> Result<Option<&'p [u8]>> {
        for folder in folders_above(path) {
            match self.on_disk(folder)?.symlink_metadata() {
                Ok(metadata) if metadata.is_dir() => {}
                Ok(_) => return Ok(Some(folder)),
                Err(_) => break,
            }
        }
        Ok(None)
    }

    /// Refuses a path that would leave the worktree or reach into a git directory, on any file system.
    pub fn check_safe_path(&self, path: &BStr, is_symlink: bool) -> Result<()> {
        use gix::validate::path::component;
        let options = component::Options {
            protect_windows: crate::platform::HAS_RESERVED_NAMES,
            protect_hfs: true,
            protect_ntfs: true,
        };
        let mut names = path.split_str("/").peekable();
        while let Some(name) = names.next() {
            let mode = (is_symlink && names.peek().is_none()).then_some(component::Mode::Symlink);
            component(name.as_bstr(), mode, options).map_err(|cause| {
                Error::damaged(format!("the path {} is unsafe: {cause}", to_text(path)))
            })?;
        }
        Ok(())
    }
}

pub(super) fn on_disk(workdir: &Path, path: &[u8]) -> Result<PathBuf> {
    Ok(workdir.join(gix::path::from_byte_slice(path).context("use a file name")?))
}
