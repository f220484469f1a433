//! The prompt file that starts the next tool. We write it and give the command; we never run it.

use super::{Refusal, Workspace};
use crate::error::Result;
use crate::files::{self, Durability};
use crate::hosts::launch::Launcher;
use crate::model::entries::Handoff;
use crate::model::evidence::Observed;
use crate::model::{TaskName, ToolName, lifecycle, paths, screened};
use crate::notice::Notice;
use crate::store::tasks::Task;
use crate::store::{layout, observe};
use crate::views::brief::Brief;
use crate::views::prompt::launch_prompt;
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

/// Writes the prompt if the handoff is for a tool that we can start, is ready, and has verified
/// lineage.
pub fn offer(
    workspace: &Workspace,
    task: &Task,
    handoff: &Handoff,
    observed: &Observed,
    continues_session: bool,
) -> Option<Launch> {
    let tool = handoff.to.as_ref()?;
    let launcher = Launcher::of(tool)?;
    let mut launch = Launch {
        tool: tool.clone(),
        command: None,
        file: None,
        continues_session,
        missing: Vec::new(),
    };
    if !handoff.missing.is_empty() {
        launch.missing.push("a ready task".into());
    }
    if !handoff.has_lineage {
        launch.missing.push(
            "verified lineage (no agent session identified itself; see `git continuity \
             lineage -h`)"
                .into(),
        );
    }
    if launch.missing.is_empty() {
        match write(workspace, task, observed, launcher, continues_session) {
            Ok((file, command)) => {
                launch.file = Some(file);
                launch.command = Some(command);
            }
            // The handoff itself is saved by now.
            Err(error) => launch.missing.push(format!("a prompt file, since {error}")),
        }
    }
    Some(launch)
}

fn write(
    workspace: &Workspace,
    task: &Task,
    observed: &Observed,
    launcher: &Launcher,
    continues: bool,
) -> Result<(String, String)> {
    let repo = workspace.repo();
    let prompt = prompt(task, observed)?;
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
        return Err(Refusal::PromptReadBackWrong.into());
    }
    let file = format!("{}/{inside}", paths::OUR_FOLDER);
    let command = launcher.command(&file, continues);
    if repo.worktree().relative(&workspace.caller.folder, ".")? == "." {
        return Ok((file, command));
    }
    let top = repo
        .workdir()
        .to_str()
        .filter(|top| !top.contains(char::is_control));
    let top = top.ok_or(Refusal::FolderNameUnusable)?;
    Ok((file, format!("cd {} && {command}", shell_word(top))))
}

pub fn exists(workspace: &Workspace, name: &TaskName) -> bool {
    let path = workspace
        .repo()
        .workdir()
        .join(paths::OUR_FOLDER)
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

/// Voids the prompt if the task is no longer prepared. The files are scanned only if there is a
/// prompt at stake.
pub fn void_unless_prepared(
    workspace: &Workspace,
    task: &Task,
    observed: Option<&Observed>,
) -> Result<()> {
    if !exists(workspace, &task.name) {
        return Ok(());
    }
    let observed = observed.map_or_else(
        || observe::observe(workspace.repo(), &task.checkpoint),
        |observed| Ok(observed.clone()),
    )?;
    if !lifecycle::is_ready(&task.checkpoint, &observed) {
        remove_prompts(workspace)?;
        workspace.notice(Notice::PromptRemoved);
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

/// The prompt of a task that is ready.
pub fn prompt(task: &Task, observed: &Observed) -> Result<String> {
    let checkpoint = &task.checkpoint;
    if !lifecycle::is_ready(checkpoint, observed) {
        let missing = lifecycle::missing_to_prepare(checkpoint, observed);
        return Err(Refusal::NotPrepared {
            was_prepared: checkpoint.prepared.is_some(),
            missing,
        }
        .into());
    }
    let brief = Brief::new(Some(&task.name), &task.id, checkpoint, observed);
    // An audit finding about this can be accepted, and a prompt still must not repeat it.
    if let Some(kind) = screened::leaks(checkpoint).first() {
        return Err(Refusal::Unscreened(kind.to_string()).into());
    }
    launch_prompt(&task.name, &brief)
}
