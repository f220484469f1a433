//! Auditing the current task, and saving the outcome.

use super::{Accept, launch};
use crate::error::Result;
use crate::model::audit::{self, Report};
use crate::model::lifecycle::{self, Step};
use crate::model::{TaskName, screened};
use crate::ops::Workspace;
use crate::store::observe::options_for;
use crate::store::tasks::Change;
use serde::Serialize;

#[derive(Serialize)]
pub struct Audited {
    pub task: TaskName,
    pub checkpoint_id: String,
    #[serde(flatten)]
    pub report: Report,
}

pub fn audit(workspace: &Workspace, accept: &Accept) -> Result<Audited> {
    let task = workspace.open_task()?;
    let accept = workspace.screened(accept)?;
    let by = &workspace.tool;
    let worktree = workspace.store.look(&options_for(&task.checkpoint))?;
    let mut report = Report::default();
    let saved = workspace.store.update(&task.name, |checkpoint| {
        let observed = worktree.observe(checkpoint)?;
        let leaks = screened::leaks(checkpoint);
        accept.apply(
            checkpoint,
            &audit::audit(checkpoint, &observed, &leaks).violations,
            by,
        )?;
        report = audit::audit(checkpoint, &observed, &leaks);
        lifecycle::advance(checkpoint, Step::Audit(&report), &observed, by)?;
        Ok(Change::new(
            if report.passed {
                "audit: passed"
            } else {
                "audit: failed"
            },
            by,
        ))
    })?;
    launch::void_unless_prepared(workspace, &saved.task, None)?;
    Ok(Audited {
        task: task.name,
        checkpoint_id: saved.task.id,
        report,
    })
}
