//! Keeping a Markdown file up to date with a task.

use crate::error::Result;
use crate::files::{self, Durability};
use crate::formats::{self, exported};
use crate::model::{TaskName, input};
use crate::ops::Workspace;
use crate::store::observe::is_in_scope;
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
    let inside = workspace
        .repo()
        .relative(&workspace.caller.folder, &file.to_string_lossy())
        .ok();
    let mut observed = workspace.store.observe(&task.checkpoint)?;
    // Writing the file must not change what it says, so it counts neither against evidence nor against the phase.
    observed.drift.retain(|_, paths| {
        let is_unnamed = paths.is_empty();
        paths.retain(|path| Some(path) != inside.as_ref());
        is_unnamed || !paths.is_empty()
    });
    let brief = Brief {
        phase: task.checkpoint.phase,
        ..Brief::new(Some(&task.name), &task.id, &task.checkpoint, &observed)
    };
    let present = if file.symlink_metadata().is_ok() {
        formats::read_file(file)?
    } else {
        Vec::new()
    };
    let content = input::text(&present)
        .and_then(|present| exported::update(present, &task.name, &brief))
        .map_err(|error| error.about(file.display()))?;
    let changed = content.as_bytes() != present;
    if changed {
        files::write(file, content.as_bytes(), files::PLAIN, Durability::Flushed)?;
        if task.checkpoint.runs().next().is_some()
            && inside.is_some_and(|path| is_in_scope(path.as_bytes(), &Default::default()))
        {
            workspace.notice(
                "Unless git ignores it, this file makes checks read as stale. One under .continuity/ would not.",
            );
        }
    }
    Ok(Written {
        task: task.name,
        checkpoint_id: task.id,
        file: file.into(),
        changed,
    })
}
