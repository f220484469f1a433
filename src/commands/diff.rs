//! `diff`: what changed between two checkpoints of a task.

use crate::error::Result;
use crate::model::diff::{self, Difference};
use crate::model::{Checkpoint, TaskName};
use crate::steps::{Workspace, choosing};
use crate::store::tasks;
use crate::views::word_diff::{Words, words_of};
use serde::Serialize;

#[derive(Serialize)]
pub struct Compared {
    pub task: TaskName,
    /// Absent when the later checkpoint is the task's first.
    pub from: Option<String>,
    pub to: String,
    pub changes: Vec<WordChange>,
}

#[derive(Serialize)]
pub struct WordChange {
    #[serde(flatten)]
    pub difference: Difference,
    pub words: Vec<Words>,
}

/// By default, from the checkpoint before the latest to the latest.
pub fn diff(workspace: &Workspace, from: Option<&str>, to: Option<&str>) -> Result<Compared> {
    let view = &workspace.store.view();
    let later = choosing::checkpoint(workspace, view, to)?;
    let earlier = match from {
        Some(from) => choosing::checkpoint(workspace, view, Some(from))
            .map(|shown| Some((shown.checkpoint, shown.id)))?,
        None => {
            let previous = tasks::history(view.repo, &workspace.task(view)?)
                .find(|record| record.stated_id() != later.id);
            previous
                .map(|record| record.checkpoint(view.repo))
                .transpose()?
        }
    };
    let (before, from) = earlier.map_or((Checkpoint::new(""), None), |(checkpoint, id)| {
        (checkpoint, Some(id))
    });
    let changes = diff::between(&before, &later.checkpoint)
        .into_iter()
        .map(|difference| WordChange {
            words: words_of(&difference),
            difference,
        });
    Ok(Compared {
        task: later.task,
        from,
        to: later.id,
        changes: changes.collect(),
    })
}
