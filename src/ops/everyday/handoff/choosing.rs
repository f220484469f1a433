//! Which task a handoff is of. Without one, it starts one from the branch.

use crate::error::{Error, Result};
use crate::model::{Checkpoint, TaskName};
use crate::ops::workspace::{Workspace, require_open};
use crate::store::tasks::Task;

/// The open task meant, or a name for a new one.
pub fn task(workspace: &Workspace) -> Result<(TaskName, Option<Task>)> {
    let store = &workspace.store;
    let repo = workspace.repo();
    if let Some(name) = &workspace.caller.task {
        workspace.require_harmless("task name", name)?;
        let task = store.read(name)?.filter(|task| !task.is_purged());
        task.iter()
            .try_for_each(|task| require_open(name, &task.checkpoint))?;
        return Ok((name.clone(), task));
    }
    if let Some(task) = workspace
        .chosen_task()?
        .filter(|task| task.checkpoint.is_open())
    {
        return Ok((task.name.clone(), Some(task)));
    }
    let branch = repo.head()?.branch;
    // Everyone works on the default branch, so a task that a teammate has there is not this work.
    let is_common_ground = store.is_default_branch(branch.as_deref(), store.remote().as_deref())?;
    let is_ours = |task: &Task| {
        !is_common_ground
            || (task.refs.local.is_some()
                && task
                    .tips
                    .iter()
                    .any(|tip| Some(&tip.commit.author_email) == repo.user_email().as_ref()))
    };
    if let Some(task) = workspace.task_of_branch()?.filter(is_ours) {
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
        repo.user_email(),
        workspace.screen().host_name,
        repo.workdir()
    );
    let mut names = (0..10_000).map(|attempt| slug.suffixed(&format!("{place} {attempt}")));
    let free = names.find(|name| matches!(store.read(name), Ok(None)));
    Ok((
        free.ok_or_else(|| {
            Error::refused("could not find a free task name").hint("give one with --task")
        })?,
        None,
    ))
}

pub fn first_checkpoint(workspace: &Workspace) -> Result<Checkpoint> {
    let branch = workspace
        .repo()
        .head()?
        .branch
        .unwrap_or_else(|| "a detached HEAD".into());
    Ok(Checkpoint::new(
        workspace.screened(&format!("Continue the work on {branch}"))?,
    ))
}
