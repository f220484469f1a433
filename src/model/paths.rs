//! Repository paths: bytes separated by `/`, as git has them, and their form as text.

use bstr::{BString, ByteSlice};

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

/// Whether git checks this path out on every file system. It refuses one that could leave the
/// worktree or reach into a git directory, such as `a/.GIT/config`.
pub fn is_safe(path: &[u8], is_symlink: bool) -> bool {
    use gix::validate::path::component;
    let options = component::Options {
        protect_windows: crate::platform::HAS_RESERVED_NAMES,
        protect_hfs: true,
        protect_ntfs: true,
    };
    let mut names = path.split_str("/").peekable();
    while let Some(name) = names.next() {
        let is_last = names.peek().is_none();
        let mode = (is_symlink && is_last).then_some(component::Mode::Symlink);
        if component(name.as_bstr(), mode, options).is_err() {
            return false;
        }
    }
    true
}

/// Our folder in the worktree. It never counts as part of the work.
pub const OUR_FOLDER: &str = ".continuity";
/// Where a sandboxed command leaves what it could not write to the git directory.
pub const OUTBOX_FOLDER: &str = ".continuity/outbox";
/// Where a pickup prepares files. It is in the worktree, so that moving one in is a rename.
pub const STAGING_FOLDER: &str = ".git-continuity-staging";

/// Whether a path is outside our own folder.
pub fn is_work(path: &[u8]) -> bool {
    !is_within(path, OUR_FOLDER.as_bytes())
}

/// Whether no snapshot may write here, since we would take the file for one of our own.
pub fn is_reserved(path: &[u8]) -> bool {
    let path = path.to_ascii_lowercase();
    is_within(&path, OUTBOX_FOLDER.as_bytes()) || is_within(&path, STAGING_FOLDER.as_bytes())
}

/// Whether writing a package makes this file again, so that its content is nobody's work.
pub fn is_generated(path: &[u8]) -> bool {
    const NAMES: [&str; 7] = [
        "manifest.json",
        "edits.patch",
        "history.jsonl",
        "snapshots.jsonl",
        ".gitattributes",
        "checkpoint.json",
        "handoff.md",
    ];
    match path.split_str("/").collect::<Vec<_>>().as_slice() {
        [ours, _task, name] => {
            *ours == OUR_FOLDER.as_bytes() && NAMES.iter().any(|known| known.as_bytes() == *name)
        }
        _ => false,
    }
}

/// Whether git accepts this as a branch's name, and no command could take it for an option.
pub fn is_branch_name(name: &str) -> bool {
    !name.starts_with('-')
        && !matches!(name, "HEAD" | "@")
        && gix::validate::reference::name(format!("refs/heads/{name}").as_bytes().as_bstr()).is_ok()
}
