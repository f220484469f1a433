//! Which task a handoff is of. Without one, it starts one from the branch.

use crate::error::Result;
use crate::model::{Checkpoint, TaskName};
use crate::steps::{Refusal, Workspace, require_open};
use crate::store::tasks::{self, Task};
use crate::store::{View, connection};

/// The open task meant, or a name for a new one.
pub fn task(workspace: &Workspace, view: &View<'_>) -> Result<(TaskName, Option<Task>)> {
    let repo = view.repo;
    if let Some(name) = &workspace.caller.task {
        workspace.require_harmless("task name", name)?;
        let task = tasks::read_live(view, name)?;
        if let Some(task) = &task {
            require_open(name, &task.checkpoint)?;
        }
        return Ok((name.clone(), task));
    }
    if let Some(task) = workspace
        .chosen_task(view)?
        .filter(|task| task.checkpoint.is_open())
    {
        return Ok((task.name.clone(), Some(task)));
    }
    let branch = repo.refs.head()?.branch;
    // Everyone works on the default branch, so a task that a teammate has there is not this work.
    let is_common_ground = workspace.repo().is_default_branch(
        branch.as_deref(),
        connection::remote(workspace.repo()).as_deref(),
    )?;
    let is_ours = |task: &Task| {
        !is_common_ground
            || (task.refs.local.is_some()
                && task.tips.iter().any(|tip| {
                    Some(&tip.commit.author_email) == repo.commits.user_email().as_ref()
                }))
    };
    if let Some(task) = workspace.task_of_branch(view)?.filter(is_ours) {
        return Ok((task.name.clone(), Some(task)));
    }
    let slug = TaskName::slug(
        &workspace
            .screen()
            .text(branch.as_deref().unwrap_or("detached work"))
            .text,
    );
    let place = format!(
        "{:?} {:?} {:?}",
        repo.commits.user_email(),
        workspace.screen().host_name,
        repo.workdir()
    );
    let mut names = (0..10_000).map(|attempt| slug.suffixed(&format!("{place} {attempt}")));
    let free = names.find(|name| matches!(tasks::read(view, name), Ok(None)));
    Ok((free.ok_or(Refusal::NoFreeName)?, None))
}

pub fn first_checkpoint(workspace: &Workspace) -> Result<Checkpoint> {
    let branch = workspace
        .repo()
        .refs
        .head()?
        .branch
        .unwrap_or_else(|| "a detached HEAD".into());
    Ok(Checkpoint::new(
        workspace.screened(&format!("Continue the work on {branch}"))?,
    ))
}
