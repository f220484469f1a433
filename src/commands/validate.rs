//! `validate`: checking a checkpoint's schema, ids, privacy and size.

use crate::error::Result;
use crate::model::evidence::Observed;
use crate::model::{Checkpoint, TaskName, canonical, input, lifecycle, screened};
use crate::steps::{Workspace, launch};
use crate::store::tasks::Relation;
use crate::store::{observe, outbox};
use crate::views::brief::Brief;
use serde::Serialize;

#[derive(Serialize)]
pub struct Validated {
    pub valid: bool,
    pub task: Option<TaskName>,
    /// Absent if the input is not a checkpoint at all.
    pub checkpoint_id: Option<String>,
    pub problems: Vec<String>,
}

pub fn validate_task(workspace: &Workspace) -> Result<Validated> {
    let view = &workspace.store.view();
    let task = workspace.task(view)?;
    let mut problems = problems_of(&task.checkpoint);
    if canonical::digest(&task.checkpoint) != task.id {
        problems.push("its bytes are not canonical JSON (RFC 8785)".into());
    }
    if let [tip] = task.tips.as_slice()
        && !tip.stated_id().is_empty()
        && tip.stated_id() != task.id
        && !outbox::has_any(view)
    {
        problems.push("its id is not the one that its commit states".into());
    }
    if task.relation == Relation::Unreadable {
        problems.push("what was fetched for it cannot be read".into());
    }
    // This is the first thing that a launched agent runs, so it is where an outdated prompt has to
    // show.
    if launch::exists(workspace, &task.name)
        && !lifecycle::is_ready(
            &task.checkpoint,
            &observe::observe(workspace.repo(), &task.checkpoint)?,
        )
    {
        problems.push(
            "its launch prompt is void: the task or the files changed after it was written; \
             hand off again"
                .into(),
        );
    }
    Ok(Validated {
        valid: problems.is_empty(),
        task: Some(task.name),
        checkpoint_id: Some(task.id),
        problems,
    })
}

pub fn validate_bytes(bytes: &[u8]) -> Validated {
    let (checkpoint_id, problems) =
        match input::text(bytes).and_then(|text| Checkpoint::from_bytes(text.as_bytes())) {
            Ok(checkpoint) => (
                Some(canonical::digest(&checkpoint)),
                problems_of(&checkpoint),
            ),
            Err(error) => (None, vec![error.to_string()]),
        };
    Validated {
        valid: problems.is_empty(),
        task: None,
        checkpoint_id,
        problems,
    }
}

fn problems_of(checkpoint: &Checkpoint) -> Vec<String> {
    let mut problems: Vec<String> = screened::leaks(checkpoint)
        .iter()
        .map(|kind| format!("it holds an unscreened {kind}"))
        .collect();
    let too_large = Brief::new(None, &"0".repeat(64), checkpoint, &Observed::default())
        .context()
        .err();
    problems.extend(too_large.map(|error| error.in_one_line()));
    problems
}
