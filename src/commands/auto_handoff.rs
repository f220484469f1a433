//! The handoff that `auto --mode enforce` makes by itself, in a process that a hook has started.

use crate::error::Result;
use crate::files;
use crate::plan::hook::AutoMode;
use crate::steps::agents::activity::Activity;
use crate::steps::agents::auto;
use crate::steps::handing_off::{self, Audience, Packed, Request};
use crate::steps::standing::{Sharing, sharing};
use crate::steps::{Workspace, claiming, connecting};
use crate::store::tasks::Task;
use crate::store::{View, connection, local, privacy};
use crate::transport::Transport;
use crate::transport::remote::ViaRemote;

/// Nobody sees this process, so what goes wrong is kept for `status`.
pub fn hand_off_unattended(workspace: &Workspace) {
    if let Err(error) = hand_off(workspace) {
        let _ = Activity::update(workspace, |activity| {
            activity.problem = Some(format!("automatic handoff: {error}"))
        });
    }
}

fn hand_off(workspace: &Workspace) -> Result<()> {
    let store = &workspace.store;
    let repo = workspace.repo();
    if auto::settings(workspace)?.mode != AutoMode::Enforce {
        return Ok(());
    }
    // One failure can fire several hooks. They take turns, and the later ones find the work handed
    // off.
    let _turn = files::lock(
        &repo.worktree_state_dir().join("handoff.lock"),
        files::PLAIN,
    )?;
    let mut view = store.view();
    let current = workspace
        .current_task(&view)?
        .filter(|task| task.checkpoint.is_open());
    let stays_here = current
        .as_ref()
        .is_some_and(|task| is_private_by_choice(workspace, &view, task));
    let audience = if stays_here {
        Audience::ThisMachine
    } else {
        Audience::Clones
    };
    let request = Request {
        reason: Some("usage limit".into()),
        audience,
        is_stopping: true,
        ..Request::default()
    };
    let packed = handing_off::pack(workspace, &view, &request)?;
    let task = match current {
        // The agent's own handoff, with its reason and target, stays the latest.
        Some(task) if is_handed_off(&view, &task, &packed) => task,
        _ => {
            let mut transaction = store.transaction()?;
            let draft = handing_off::draft(workspace, &transaction, &request, &packed)?;
            let task = handing_off::save(workspace, &mut transaction, &request, &packed, &draft)?;
            claiming::release_own(workspace, &mut transaction, &task);
            view = transaction.commit()?;
            task
        }
    };
    if sharing(&view, &task)? == Sharing::Unsent {
        connecting::connect_once(workspace)?;
        if let Some(remote) = connection::remote(repo) {
            ViaRemote::new(repo, &remote)?.send(workspace, &[task.name])?;
        }
    }
    Ok(())
}

fn is_private_by_choice(workspace: &Workspace, view: &View<'_>, task: &Task) -> bool {
    let is_untouched = Activity::read(workspace).started.as_ref() == Some(&task.name)
        && task.checkpoint.handoffs.is_empty();
    privacy::is_private(view, &task.name) && !is_untouched
}

/// Whether this worktree's last handoff holds the files as they are now.
fn is_handed_off(view: &View<'_>, task: &Task, packed: &Packed<'_>) -> bool {
    let held = local::read(view)
        .held
        .remove(&task.name)
        .filter(|held| !held.was_picked_up);
    let last = held.and_then(|held| task.checkpoint.handoff(held.handoffs.last()?));
    last.is_some_and(|last| last.snapshot == packed.travels.then(|| packed.snapshot.id.into()))
}
