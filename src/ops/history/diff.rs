//! What changed between two checkpoints of a task.

use super::show::show;
use crate::error::Result;
use crate::model::diff::{self, Difference};
use crate::model::{Checkpoint, TaskName};
use crate::ops::Workspace;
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
    let later = show(workspace, to)?;
    let earlier = match from {
        Some(from) => {
            show(workspace, Some(from)).map(|shown| Some((shown.checkpoint, shown.id)))?
        }
        None => {
            let previous = workspace
                .store
                .history(&workspace.task()?)
                .find(|record| record.stated_id() != later.id);
            previous
                .map(|record| workspace.store.checkpoint_in(&record))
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
