//! The files in which `handoff --all` leaves its overview.

use super::Survey;
use crate::error::{Context, Result};
use crate::files::{self, Durability};
use crate::model::{TaskName, paths};
use crate::notice::Notice;
use crate::steps::Workspace;
use crate::store::layout;
use crate::views::overview::Overview;
use serde::{Deserialize, Serialize};

/// Under `.continuity/`. No task's name starts like this, so no package can be in the way.
const FOLDER: &str = "_index";
const MARKDOWN: &str = "index.md";
const JSON: &str = "index.json";

#[derive(Serialize)]
pub struct IndexFiles {
    pub markdown: String,
    pub json: String,
}

/// The index names local paths, so its folder ignores itself: git neither lists nor adds it, and no
/// snapshot has it.
pub fn write_index(survey: &Survey, overview: &Overview) -> Result<IndexFiles> {
    let at_top = survey
        .clones
        .iter()
        .flatten()
        .map(Workspace::repo)
        .find(|repo| repo.workdir() == survey.top);
    let folder = match at_top {
        Some(repo) => layout::in_worktree_folder(repo, FOLDER)?,
        None => survey.top.join(paths::OUR_FOLDER).join(FOLDER),
    };
    files::create_ignored_folder(&folder)?;
    let write = |name: &str, content: String| {
        let path = folder.join(name);
        files::write(&path, content.as_bytes(), files::PLAIN, Durability::Cached)
            .map(|()| path.display().to_string())
    };
    Ok(IndexFiles {
        markdown: write(MARKDOWN, overview.to_markdown())?,
        json: write(
            JSON,
            serde_json::to_string_pretty(overview).context("encode the index")? + "\n",
        )?,
    })
}

/// Removes this worktree's index if it lists a task that is purged, since it repeats that task's
/// text.
pub fn forget_index(workspace: &Workspace, purged: &TaskName) -> Result<()> {
    #[derive(Default, Deserialize)]
    struct Index {
        tasks: Vec<Line>,
    }
    #[derive(Deserialize)]
    struct Line {
        task: TaskName,
    }
    // None is ever written through a symlink.
    let Ok(json) = layout::in_worktree_folder(workspace.repo(), &format!("{FOLDER}/{JSON}")) else {
        return Ok(());
    };
    if files::read_state::<Index>(&json)
        .tasks
        .iter()
        .any(|line| line.task == *purged)
    {
        files::remove(&json.with_file_name(MARKDOWN))?;
        files::remove(&json)?;
        workspace.notice(Notice::IndexRemoved);
    }
    Ok(())
}
