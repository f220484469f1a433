//! The handoff that enforce mode makes by itself.

use crate::error::Result;
use crate::files;
use crate::ops::Workspace;
use crate::ops::agents::activity::Activity;
use crate::ops::agents::auto::{self, AutoMode};
use crate::ops::everyday::handoff::{HandOff, Route, handoff};
use crate::ops::everyday::status::{Sharing, sharing};
use crate::store::tasks::Task;

/// Nobody sees this process, so what goes wrong is kept for `status`.
pub fn hand_off_unattended(workspace: &Workspace) {
    if let Err(error) = hand_off(workspace) {
        let _ = Activity::update(workspace, |activity| {
            activity.problem = Some(format!("automatic handoff: {error}"))
        });
    }
}

fn hand_off(workspace: &Workspace) -> Result<()> {
    if auto::settings(workspace)?.mode != AutoMode::Enforce {
        return Ok(());
    }
    // One failure can fire several hooks. They take turns, and the later ones find the work handed off.
    let _turn = files::lock(
        &workspace.repo().worktree_state_dir().join("handoff.lock"),
        files::PLAIN,
    )?;
    let store = &workspace.store;
    let task = workspace
        .current_task()?
        .filter(|task| task.checkpoint.is_open());
    let route = if task
        .as_ref()
        .is_some_and(|task| is_private_by_choice(workspace, task))
    {
        Route::Local
    } else {
        Route::Now
    };
    let request = HandOff {
        reason: Some("usage limit".into()),
        route,
        ..HandOff::default()
    };
    match task {
        // The agent's own handoff, with its reason and target, stays the latest.
        Some(task) if is_handed_off(workspace, &task, &request)? => {
            if sharing(workspace, &task)? == Sharing::Unsent
                && let Some(remote) = store.remote()
            {
                store.send(&remote, &[task.name], store.repo.patience()?);
            }
            Ok(())
        }
        _ => handoff(workspace, &request).map(drop),
    }
}

fn is_private_by_choice(workspace: &Workspace, task: &Task) -> bool {
    let is_untouched = Activity::read(workspace).started.as_ref() == Some(&task.name)
        && task.checkpoint.handoffs.is_empty();
    workspace.store.is_private(&task.name) && !is_untouched
}

/// Whether this worktree's last handoff holds the files as they are now.
fn is_handed_off(workspace: &Workspace, task: &Task, request: &HandOff) -> Result<bool> {
    let held = workspace
        .store
        .worktree_state()
        .held
        .remove(&task.name)
        .filter(|held| !held.was_picked_up);
    let Some(last) = held.and_then(|held| task.checkpoint.handoff(held.handoffs.last()?)) else {
        return Ok(false);
    };
    Ok(handoff(
        workspace,
        &HandOff {
            dry_run: true,
            ..request.clone()
        },
    )?
    .snapshot
        == last.snapshot)
}
