//! The prompt file that starts the next tool. We write it and give the command; we never run it.

use super::render;
use crate::error::{Error, Result};
use crate::files::{self, Durability};
use crate::hosts::launch::Launcher;
use crate::model::entries::Handoff;
use crate::model::evidence::Observed;
use crate::model::{TaskName, ToolName, lifecycle};
use crate::ops::Workspace;
use crate::store::layout;
use crate::store::tasks::Task;
use crate::views::words::shell_word;
use serde::Serialize;

const FOLDER: &str = "launch";
/// Names the task that the prompt beside it is for.
const TASK_FILE: &str = "launch/.task";

#[derive(Debug, Serialize)]
pub struct Launch {
    pub tool: ToolName,
    /// The one shell command that starts the tool. Absent if something is missing.
    pub command: Option<String>,
    /// The prompt's path from the top folder.
    pub file: Option<String>,
    pub continues_session: bool,
    pub missing: Vec<String>,
}

/// Writes the prompt if the handoff is for a tool that we can start, is ready, and has verified lineage.
pub fn offer(
    workspace: &Workspace,
    task: &Task,
    handoff: &Handoff,
    observed: &Observed,
    continues_session: bool,
) -> Result<Option<Launch>> {
    void(workspace, &task.name)?;
    let Some((tool, launcher)) = handoff
        .to
        .as_ref()
        .and_then(|tool| Some((tool, Launcher::of(tool)?)))
    else {
        return Ok(None);
    };
    let mut launch = Launch {
        tool: tool.clone(),
        command: None,
        file: None,
        continues_session,
        missing: Vec::new(),
    };
    launch
        .missing
        .extend((!handoff.missing.is_empty()).then(|| "a ready task".into()));
    launch.missing.extend((!handoff.has_lineage).then(|| {
        "verified lineage (no agent session identified itself; see `git continuity lineage -h`)"
            .into()
    }));
    if launch.missing.is_empty() {
        match write(workspace, task, observed, launcher, continues_session) {
            Ok((file, command)) => (launch.file, launch.command) = (Some(file), Some(command)),
            // The handoff itself is saved by now.
            Err(error) => launch.missing.push(format!("a prompt file, since {error}")),
        }
    }
    Ok(Some(launch))
}

fn write(
    workspace: &Workspace,
    task: &Task,
    observed: &Observed,
    launcher: &Launcher,
    continues: bool,
) -> Result<(String, String)> {
    let repo = workspace.repo();
    let prompt = render::prompt(task, observed)?;
    remove_prompts(workspace)?;
    let inside = format!("{FOLDER}/{}", launcher.file);
    let path = layout::in_worktree_folder(repo, &inside)?;
    files::create_ignored_folder(&layout::in_worktree_folder(repo, FOLDER)?)?;
    files::write(
        &layout::in_worktree_folder(repo, TASK_FILE)?,
        task.name.as_bytes(),
        files::PLAIN,
        Durability::Cached,
    )?;
    files::write(&path, prompt.as_bytes(), files::PRIVATE, Durability::Cached)?;
    if files::read(&path)?.as_deref() != Some(prompt.as_bytes()) {
        return Err(Error::failed("it did not read back as written"));
    }
    let file = format!("{}/{inside}", layout::WORKTREE_FOLDER);
    let command = launcher.command(&file, continues);
    if repo.relative(&workspace.caller.folder, ".")? == "." {
        return Ok((file, command));
    }
    let top = repo
        .workdir()
        .to_str()
        .filter(|top| !top.contains(char::is_control));
    let top = top.ok_or_else(|| {
        Error::refused("this folder's name cannot go in a command; run handoff in the top folder")
    })?;
    Ok((file, format!("cd {} && {command}", shell_word(top))))
}

pub fn exists(workspace: &Workspace, name: &TaskName) -> bool {
    let path = workspace
        .repo()
        .workdir()
        .join(layout::WORKTREE_FOLDER)
        .join(TASK_FILE);
    path.symlink_metadata()
        .is_ok_and(|metadata| metadata.is_file())
        && std::fs::read(path).is_ok_and(|named| named == name.as_bytes())
}

/// Removes the task's prompt, so that its launch command has nothing outdated to pass on.
pub fn void(workspace: &Workspace, name: &TaskName) -> Result<()> {
    if exists(workspace, name) {
        remove_prompts(workspace)
    } else {
        Ok(())
    }
}

/// Voids the prompt if the task is no longer prepared. The files are scanned only if there is a prompt at stake.
pub fn void_unless_prepared(
    workspace: &Workspace,
    task: &Task,
    observed: Option<&Observed>,
) -> Result<()> {
    if !exists(workspace, &task.name) {
        return Ok(());
    }
    let observed = observed.map_or_else(
        || workspace.store.observe(&task.checkpoint),
        |observed| Ok(observed.clone()),
    )?;
    if !lifecycle::is_ready(&task.checkpoint, &observed) {
        remove_prompts(workspace)?;
        workspace
            .notice("The task is no longer as it was prepared, so its launch prompt was removed.");
    }
    Ok(())
}

fn remove_prompts(workspace: &Workspace) -> Result<()> {
    let folder = layout::in_worktree_folder(workspace.repo(), FOLDER)?;
    Launcher::files()
        .map(|file| folder.join(file))
        .chain([layout::in_worktree_folder(workspace.repo(), TASK_FILE)?])
        .try_for_each(|path| files::remove(&path))
}
