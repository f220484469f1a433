//! Other tools' formats, each read into the changes that a `capture` would make. Nothing here screens or stores.

mod continuity_handoff;
pub mod exported;
mod foreign;
mod json;
pub mod markdown;
pub mod package_document;
mod runtime_continuity;
mod specweave;
mod swarm;

pub use foreign::Foreign;

use crate::error::{Context, Error, Result};
use crate::model::{input, limits};
use std::io::Read;
use std::path::{Path, PathBuf};

const MARKDOWN_FILES: [&str; 2] = ["HANDOFF.md", "CONTEXT.md"];
const STATE_FILES: [&str; 2] = [".continuity/continuity.json", ".handoff/state.json"];

/// The places under a project's top folder where some tool has left its state.
pub fn discover(top: &Path) -> Vec<PathBuf> {
    let is_markdown = |path: &PathBuf| {
        path.file_name().is_some_and(|name| {
            MARKDOWN_FILES
                .iter()
                .any(|known| name.eq_ignore_ascii_case(known))
        })
    };
    let mut found: Vec<PathBuf> = children(top).into_iter().filter(is_markdown).collect();
    found.extend(
        STATE_FILES
            .iter()
            .chain([&runtime_continuity::FOLDER])
            .map(|place| top.join(place)),
    );
    found.extend(children(&top.join(specweave::INCREMENTS)));
    // A branch could make any part a symlink, to have us read a file from elsewhere into a shared task.
    found.retain(|path| {
        path.ancestors()
            .take_while(|part| *part != top)
            .all(|part| !part.is_symlink())
    });
    found.retain(|path| path.is_file() || is_state_folder(path));
    found
}

/// Whether the folder is one tool's state as a whole.
pub fn is_state_folder(folder: &Path) -> bool {
    specweave::is_increment(folder) || runtime_continuity::is_state(folder)
}

/// Reads a file or folder of any of the formats, told by its content.
pub fn read(path: &Path) -> Result<Foreign> {
    let folder = if path.is_dir() {
        path
    } else {
        path.parent().unwrap_or(path)
    };
    if specweave::is_increment(folder) && (path == folder || specweave::is_own_file(path)) {
        return specweave::read(folder);
    }
    if path == folder {
        return runtime_continuity::read_folder(folder);
    }
    let bytes = read_file(path)?;
    let text = input::text(&bytes)?;
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    if extension != "json" && !text.trim_start().starts_with('{') {
        let is_markdown = ["md", "markdown", "txt"]
            .iter()
            .any(|known| extension == *known)
            || text.starts_with('#');
        let part = path.file_name().map(|name| name.display().to_string());
        return if is_markdown {
            Ok(Foreign {
                part,
                ..markdown::read(text)?
            })
        } else {
            Err(unknown_format())
        };
    }
    let state = input::json(&bytes)?;
    let has = |key| state.get(key).is_some();
    match () {
        () if state.get("kind").is_some_and(|kind| kind == swarm::KIND) => swarm::read(state),
        () if has("schema_version") && has("goal") => continuity_handoff::read(state),
        () if has("archive_id") || has("event_id") => runtime_continuity::read_file(path, state),
        () => Err(unknown_format()),
    }
}

fn unknown_format() -> Error {
    Error::refused("it is in none of the formats that can be imported")
        .hint("`git continuity import -h` lists them; `capture --input` takes evidence and recovery results")
}

/// What a folder holds, by name, without symlinks.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder)
        .ok()
        .filter(|_| !folder.is_symlink())
        .into_iter()
        .flatten()
        .flatten();
    let mut paths: Vec<PathBuf> = entries
        .map(|entry| entry.path())
        .filter(|path| !path.is_symlink())
        .collect();
    paths.sort();
    paths
}

/// A plain file's bytes. Reading stops just past the limit on a document's size.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let name = path.file_name().unwrap_or_default().display();
    let action = format_args!("read {name}");
    if !path.symlink_metadata().context(action)?.is_file() {
        return Err(Error::refused(format!("{name} is not a plain file"))
            .hint("give the file that it stands for"));
    }
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).context(action)?;
    file.take(limits::DOCUMENT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .context(action)?;
    Ok(bytes)
}
