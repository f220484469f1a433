//! Reads the files in which other tools keep unfinished work, and writes Markdown for such tools.
//!
//! Each reader turns its format into a [`Foreign`]: the changes that a `capture` would make.
//! Nothing here screens or stores them, which is left to `import`.
//!
//! # Adding a format
//!
//! 1. Write a module with a `read` function that fills in `Foreign::new("the-tool")`. `swarm.rs` is
//!    the shortest example. For JSON, take each value out with the functions in `json.rs` and give
//!    what remains to `Foreign::keep_rest`, so that nothing is lost. Results that the tool reports
//!    go through `Foreign::claim`, since nothing here has verified them.
//! 2. Make [`read`] recognise the format by its content, and call the module.
//! 3. If the tool keeps its state in a fixed place, add that to `STATE_FILES` or [`discover`], so
//!    that a bare `import` finds it. If the state is a whole folder, add it to [`is_state_folder`].
//! 4. For a new way to fail, add a [`FormatError`], and its words in `front/wording/formats.rs`.
//! 5. Name the format in the help of `import` and in `docs/exchange.md`, and test it in
//!    `tests/exchange/`.

mod continuity_handoff;
mod error;
pub mod exported;
mod foreign;
mod json;
pub mod markdown;
pub mod package_document;
mod runtime_continuity;
mod specweave;
mod swarm;

pub use error::FormatError;
pub use foreign::Foreign;

use crate::error::{Context, Result};
use crate::model::{input, limits};
use serde_json::Value;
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
    found.extend(STATE_FILES.map(|file| top.join(file)));
    found.push(top.join(runtime_continuity::FOLDER));
    found.extend(children(&top.join(specweave::INCREMENTS)));
    // A branch could make any part of a path a symlink, so that we would read a file from elsewhere
    // into a shared task.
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
    if extension == "json" || text.trim_start().starts_with('{') {
        return read_json(path, input::json(&bytes)?);
    }
    let has_markdown_name = ["md", "markdown", "txt"]
        .iter()
        .any(|known| extension == *known);
    if !has_markdown_name && !text.starts_with('#') {
        return Err(FormatError::UnknownFormat.into());
    }
    let mut foreign = markdown::read(text)?;
    foreign.part = path.file_name().map(|name| name.display().to_string());
    Ok(foreign)
}

fn read_json(path: &Path, state: Value) -> Result<Foreign> {
    let has = |key| state.get(key).is_some();
    if state["kind"] == swarm::KIND {
        swarm::read(state)
    } else if has("schema_version") && has("goal") {
        continuity_handoff::read(state)
    } else if has("archive_id") || has("event_id") {
        runtime_continuity::read_file(path, state)
    } else {
        Err(FormatError::UnknownFormat.into())
    }
}

/// The paths in a folder, sorted and without symlinks. A folder that cannot be read has none.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    if folder.is_symlink() {
        return Vec::new();
    }
    let Ok(entries) = std::fs::read_dir(folder) else {
        return Vec::new();
    };
    let mut paths: Vec<PathBuf> = entries
        .flatten()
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
        return Err(FormatError::NotPlainFile {
            name: name.to_string(),
        }
        .into());
    }
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).context(action)?;
    file.take(limits::DOCUMENT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .context(action)?;
    Ok(bytes)
}
