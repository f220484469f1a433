//! Recording changes in a task, and starting one.

use super::{Refusal, Workspace, connecting, require_open};
use crate::error::Result;
use crate::model::changes::Changes;
use crate::model::diff::{self, Difference};
use crate::model::evidence::Observed;
use crate::model::{Checkpoint, TaskName, ToolName, input};
use crate::notice::Notice;
use crate::store::tasks::{self, Change, Task};
use crate::store::{StoreError, Transaction, View, local, privacy};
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

/// Whose changes they are, and where they go.
pub struct Capturing<'c> {
    pub workspace: &'c Workspace,
    pub by: &'c ToolName,
    /// They are screened already.
    pub changes: &'c Changes,
}

impl<'c> Capturing<'c> {
    /// The caller's own changes.
    pub fn new(workspace: &'c Workspace, changes: &'c Changes) -> Self {
        Self {
            workspace,
            by: &workspace.tool,
            changes,
        }
    }

    /// Changes the current task. With an objective and no task to change, it starts one.
    pub fn capture(&self, transaction: &mut Transaction<'_>) -> Result<(Captured, Task)> {
        let workspace = self.workspace;
        let changes = self.changes;
        let name = match (&workspace.caller.task, &changes.objective) {
            (Some(name), Some(_)) if matches!(tasks::read(transaction, name), Ok(None)) => None,
            (Some(name), _) => Some(name.clone()),
            (None, None) if let Some(current) = local::read(transaction).current => Some(current),
            (None, _) => workspace
                .current_task(transaction)?
                .filter(|task| task.checkpoint.is_open() || changes.reopen)
                .map(|task| task.name),
        };
        match name {
            Some(name) => self.apply(transaction, &name, false),
            None if changes.objective.is_some() => self.start(transaction, false),
            None => Err(Refusal::NoCurrentTask.into()),
        }
    }

    /// Starts a task from changes that have an objective, and makes it current. Starting the same
    /// one again only goes back to it.
    pub fn start(
        &self,
        transaction: &mut Transaction<'_>,
        private: bool,
    ) -> Result<(Captured, Task)> {
        let objective = input::tidy(self.changes.objective.as_deref().unwrap_or_default());
        let name = name_for(self.workspace, transaction, &objective)?;
        if private {
            privacy::make_private(transaction, &name)?;
        }
        let captured = self.apply(transaction, &name, private)?;
        local::set_current(transaction, &name)?;
        connecting::register(self.workspace);
        Ok(captured)
    }

    /// Changes this task, which is started if it does not exist and there is an objective.
    pub fn apply(
        &self,
        transaction: &mut Transaction<'_>,
        name: &TaskName,
        private_if_new: bool,
    ) -> Result<(Captured, Task)> {
        let stored = tasks::read_live(transaction, name)?;
        let started = stored.is_none();
        let before = match stored {
            Some(task) => task.checkpoint,
            None if self.changes.objective.is_some() => Checkpoint::new(""),
            None => return Err(StoreError::NoSuchTask(name.clone()).into()),
        };
        if started && !private_if_new {
            // A purged task of this name may have left its marker.
            privacy::forget(transaction, name)?;
        }
        let mut checkpoint = before.clone();
        let applied = self.changes.apply(&mut checkpoint, self.by)?;
        require_open(name, &checkpoint)?;
        if applied.downgraded > 0 {
            transaction.notice(Notice::EvidenceDowngraded);
        }
        let changes = diff::between(&before, &checkpoint);
        if checkpoint != before {
            require_readable(name, &before, &checkpoint)?;
            self.workspace.stamp(transaction, name, &mut checkpoint)?;
            if before.source_tool.is_none() {
                checkpoint.source_tool = Some(self.by.clone());
            }
        }
        let subject = if started {
            format!("start: {}", checkpoint.objective)
        } else {
            subject(&changes)
        };
        let saved = tasks::save(
            transaction,
            name,
            checkpoint,
            &Change::new(subject, self.by),
        )?;
        let captured = Captured {
            task: name.clone(),
            checkpoint_id: saved.task.id.clone(),
            started,
            changed: saved.changed,
            changes,
        };
        Ok((captured, saved.task))
    }
}

fn name_for(workspace: &Workspace, view: &View<'_>, objective: &str) -> Result<TaskName> {
    if let Some(name) = &workspace.caller.task {
        workspace.require_harmless("task name", name)?;
        if tasks::read_live(view, name)?.is_some_and(|task| task.checkpoint.objective != objective)
        {
            return Err(Refusal::OtherObjective(name.clone()).into());
        }
        return Ok(name.clone());
    }
    let slug = TaskName::slug(objective);
    let mut name = slug.clone();
    let mut attempt = 0;
    loop {
        match tasks::read(view, &name) {
            Ok(None) => return Ok(name),
            Ok(Some(task))
                if task.checkpoint.is_open() && task.checkpoint.objective == objective =>
            {
                return Ok(name);
            }
            Err(error) if attempt > 1000 => return Err(error),
            _ => {
                name = slug.suffixed(&format!("{attempt} {objective}"));
                attempt += 1;
            }
        }
    }
}

/// Refuses more of what is never cut than a receiver can be given. Refusing it here keeps a handoff
/// from having to.
fn require_readable(name: &TaskName, before: &Checkpoint, after: &Checkpoint) -> Result<()> {
    let essentials = |c: &Checkpoint| {
        serde_json::to_vec(&(&c.objective, &c.next_action, &c.criteria, &c.checks))
            .map_or(0, |bytes| bytes.len())
    };
    let size = essentials(after);
    // An entry takes a few times its own size once it is judged, so a small task needs no
    // measuring.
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
