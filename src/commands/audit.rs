//! `audit`: holding the current task against the repository, and saving the outcome.

use crate::error::Result;
use crate::model::audit::{self, Report};
use crate::model::lifecycle::{self, Step};
use crate::model::{TaskName, screened};
use crate::steps::reviewing::Accept;
use crate::steps::{Workspace, launch};
use crate::store::observe::{self, options_for};
use crate::store::tasks::{self, Change};
use serde::Serialize;

#[derive(Serialize)]
pub struct Audited {
    pub task: TaskName,
    pub checkpoint_id: String,
    #[serde(flatten)]
    pub report: Report,
}

pub fn audit(workspace: &Workspace, accept: &Accept) -> Result<Audited> {
    let view = &workspace.store.view();
    let task = workspace.open_task(view)?;
    let accept = workspace.screened(accept)?;
    let by = &workspace.tool;
    let worktree = observe::look(workspace.repo(), &options_for(&task.checkpoint))?;
    let mut report = Report::default();
    let mut transaction = workspace.store.transaction()?;
    let saved = tasks::update(&mut transaction, &task.name, |checkpoint| {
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
    transaction.commit()?;
    launch::void_unless_prepared(workspace, &saved.task, None)?;
    Ok(Audited {
        task: task.name,
        checkpoint_id: saved.task.id,
        report,
    })
}
