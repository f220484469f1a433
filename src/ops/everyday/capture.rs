//! Recording what was typed.

use super::init;
use crate::error::{Error, Result};
use crate::model::changes::Changes;
use crate::model::diff::{self, Difference};
use crate::model::evidence::Observed;
use crate::model::{Checkpoint, TaskName};
use crate::ops::transfer::launch;
use crate::ops::workspace::{Workspace, no_current_task, require_open};
use crate::store::tasks::{Change, no_such_task};
use crate::views::brief::Brief;
use serde::Serialize;

/// Room kept in the handoff context for what commands add later: tools, the branch, verdicts.
const RESERVED_BYTES: usize = 512;

#[derive(Serialize)]
pub struct Captured {
    pub task: TaskName,
    pub checkpoint_id: String,
    /// The task did not exist before.
    pub started: bool,
    pub changed: bool,
    pub changes: Vec<Difference>,
}

/// Changes the current task. With an objective and no task to change, it starts one.
pub fn capture(workspace: &Workspace, changes: &Changes) -> Result<Captured> {
    if *changes == Changes::default() {
        return Err(Error::refused("there is nothing to capture")
            .hint("`git continuity capture -h` lists what can be given"));
    }
    let changes = workspace.screened(changes)?;
    let name = match &workspace.caller.task {
        Some(name) => Some(name.clone()).filter(|name| {
            changes.objective.is_none() || !matches!(workspace.store.read(name), Ok(None))
        }),
        // The checkpoint is read once, under the lock.
        None => match workspace
            .store
            .worktree_state()
            .current
            .filter(|_| changes.objective.is_none())
        {
            Some(name) => Some(name),
            None => workspace
                .current_task()?
                .filter(|task| task.checkpoint.is_open() || changes.reopen)
                .map(|task| task.name),
        },
    };
    match name {
        Some(name) => apply(workspace, &name, &changes, false),
        None if changes.objective.is_some() => init::start(workspace, &changes, false),
        None => Err(no_current_task()),
    }
}

/// Applies screened changes to a task, which is created if it does not exist and they have an objective.
pub fn apply(
    workspace: &Workspace,
    name: &TaskName,
    changes: &Changes,
    private_if_new: bool,
) -> Result<Captured> {
    let mut differences = Vec::new();
    let mut started = false;
    let saved = workspace.store.upsert(name, private_if_new, |stored| {
        let blank = Checkpoint::new("");
        let before = stored.or(changes.objective.as_ref().map(|_| &blank)).ok_or_else(|| no_such_task(name))?;
        started = stored.is_none();
        let mut checkpoint = before.clone();
        let applied = changes.apply(&mut checkpoint, &workspace.tool)?;
        require_open(name, &checkpoint)?;
        if applied.downgraded > 0 {
            workspace
                .notice("Evidence that calls itself verified is stored as claimed; only `check` and `audit` verify.");
        }
        differences = diff::between(before, &checkpoint);
        if checkpoint != *before {
            require_readable(name, before, &checkpoint)?;
            workspace.stamp(name, &mut checkpoint)?;
        }
        let subject = if started { format!("start: {}", checkpoint.objective) } else { subject(&differences) };
        Ok((checkpoint, Change::new(subject, &workspace.tool)))
    })?;
    launch::void_unless_prepared(workspace, &saved.task, None)?;
    Ok(Captured {
        task: saved.task.name,
        checkpoint_id: saved.task.id,
        started,
        changed: saved.changed,
        changes: differences,
    })
}

/// Refuses more of what is never cut than a receiver can be given. Refusing it here keeps a handoff from having to.
fn require_readable(name: &TaskName, before: &Checkpoint, after: &Checkpoint) -> Result<()> {
    let essentials = |c: &Checkpoint| {
        serde_json::to_vec(&(&c.objective, &c.next_action, &c.criteria, &c.checks))
            .map_or(0, |bytes| bytes.len())
    };
    let size = essentials(after);
    // An entry takes a few times its own size once it is judged, so a small task needs no measuring.
    if size < 4096 || size <= essentials(before) {
        return Ok(());
    }
    Brief::new(
        Some(name),
        &"0".repeat(64 + RESERVED_BYTES),
        after,
        &Observed::default(),
    )
    .context()
    .map(drop)
}

fn subject(differences: &[Difference]) -> String {
    let mut names: Vec<&str> = differences
        .iter()
        .filter_map(|difference| difference.handle.as_deref().or(difference.field.as_deref()))
        .collect();
    names.dedup();
    match differences {
        [
            Difference {
                after: Some(text), ..
            },
        ] => format!("capture {}: {text}", names.join(", ")),
        _ => format!("capture {}", names.join(", ")),
    }
}
