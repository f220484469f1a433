//! Keeping a Markdown file up to date with a task.

use crate::error::Result;
use crate::files::{self, Durability};
use crate::formats::{self, exported};
use crate::model::{TaskName, input};
use crate::ops::Workspace;
use crate::views::brief::Brief;
use serde::Serialize;
use std::path::{Path, PathBuf};

#[derive(Serialize)]
pub struct Written {
    pub task: TaskName,
    pub checkpoint_id: String,
    pub file: PathBuf,
    pub changed: bool,
}

pub fn export_markdown(workspace: &Workspace, file: &Path) -> Result<Written> {
    let task = workspace.task()?;
    let brief = Brief::new(Some(&task.name), &task.id, &task.checkpoint, &workspace.store.observe(&task.checkpoint)?);
    let present = if file.symlink_metadata().is_ok() { formats::read_file(file)? } else { Vec::new() };
    let content = input::text(&present)
        .and_then(|present| exported::update(present, &task.name, &brief))
        .map_err(|error| error.about(file.display()))?;
    let changed = content.as_bytes() != present;
    if changed {
        files::write(file, content.as_bytes(), files::PLAIN, Durability::Flushed)?;
    }
    Ok(Written { task: task.name, checkpoint_id: task.id, file: file.into(), changed })
}
