//! The receiver's review of a transfer.

use super::{Accept, lineage};
use crate::error::Result;
use crate::model::checkpoint::{self, Finding, Phase};
use crate::model::event::{EventKind, SyncStatus};
use crate::model::evidence::Observed;
use crate::model::lifecycle::{self, Step};
use crate::model::review::{Arrival, Rerun, discrepancies, standing_reruns};
use crate::model::{Checkpoint, EntryId, TaskName};
use crate::ops::Workspace;
use crate::ops::everyday::check::{self, Watcher};
use crate::store::events::NewEvent;
use crate::store::lineage::Relation;
use crate::store::observe::{Worktree, options_for, work_only};
use crate::store::tasks::Change;
use serde::Serialize;

#[derive(Default)]
pub struct Review {
    /// Runs the declared commands again, each after being shown.
    pub run: bool,
    pub accept: Accept,
}

#[derive(Serialize)]
pub struct Reviewed {
    pub task: TaskName,
    pub checkpoint_id: String,
    pub passed: bool,
    pub discrepancies: Vec<Finding>,
    pub reruns: Vec<Rerun>,
}

pub fn review(
    workspace: &Workspace,
    request: &Review,
    watcher: &mut dyn Watcher,
) -> Result<Reviewed> {
    let store = &workspace.store;
    let by = &workspace.tool;
    let task = workspace.open_task()?;
    let accept = workspace.screened(&request.accept)?;
    let handoff = store.held_or_newest(&task.name, &task.checkpoint.latest_handoffs());
    // A task that was prepared again after its last handoff is passed on as prepared.
    let handoff = handoff
        .filter(|_| task.checkpoint.phase > Phase::Sync || task.checkpoint.prepared.is_none());
    lifecycle::require_transfer(&task.checkpoint, handoff.is_some())?;
    let mut reruns = Vec::new();
    if request.run {
        // What the sender saw, which the runs of an earlier review have replaced in the current checkpoint.
        let sent =
            handoff.and_then(|handoff| store.record_of_handoff(&task, &handoff.id, usize::MAX));
        let sent = sent.or_else(|| {
            store
                .history(&task)
                .find(|record| record.subject().starts_with(super::prepare::SUBJECT))
        });
        let sent = sent
            .map(|record| store.checkpoint_in(&record))
            .transpose()?
            .map(|(checkpoint, _)| checkpoint);
        let reported = lifecycle::declared_commands(
            sent.as_ref().unwrap_or(&task.checkpoint),
            &Observed::default(),
        );
        for declared in lifecycle::declared_commands(&task.checkpoint, &Observed::default()) {
            let verdict = check::rerun(workspace, &task.name, &declared, watcher)?.verdict;
            let recorded = reported
                .iter()
                .find(|sent| sent.command == declared.command && sent.paths == declared.paths)
                .and_then(|sent| sent.exit_code);
            reruns.push(Rerun {
                command: declared.command,
                recorded,
                undisturbed: verdict.is_current(),
                exit_code: verdict.exit_code.unwrap_or(1),
            });
        }
    }
    let _lock = store.lock()?;
    let worktree = store.look(&options_for(&store.require(&task.name)?.checkpoint))?;
    let handoff_id = handoff.map(|handoff| &handoff.id);
    let saved = store.update(&task.name, |checkpoint| {
        let observed = worktree.observe(checkpoint)?;
        let fresh = request.run.then(|| reruns.clone());
        let mut open: Vec<Finding> = checkpoint
            .review
            .iter()
            .flat_map(|review| review.discrepancies.clone())
            .collect();
        open.extend(
            compare(
                workspace,
                checkpoint,
                handoff_id,
                &worktree,
                &observed,
                fresh.clone(),
            )?
            .discrepancies,
        );
        accept.apply(checkpoint, &open, by)?;
        let outcome = compare(
            workspace, checkpoint, handoff_id, &worktree, &observed, fresh,
        )?;
        let passed = outcome.discrepancies.is_empty();
        lifecycle::advance(checkpoint, Step::Review(outcome), &observed, by)?;
        Ok(Change::new(
            if passed {
                "review: passed"
            } else {
                "review: found discrepancies"
            },
            by,
        ))
    })?;
    let discrepancies = saved
        .task
        .checkpoint
        .review
        .iter()
        .flat_map(|review| review.discrepancies.clone())
        .collect::<Vec<_>>();
    if saved.changed {
        let status = if discrepancies.is_empty() {
            SyncStatus::Recorded
        } else {
            SyncStatus::Blocked
        };
        let key = format!(
            "review:{}",
            crate::model::canonical::abbreviate(&saved.task.id)
        );
        let source = saved.task.checkpoint.source_tool.as_ref().unwrap_or(by);
        store.add_event(
            &saved.task,
            &NewEvent {
                kind: EventKind::Review,
                source,
                target: Some(by),
                status,
                key: &key,
            },
        )?;
    }
    lineage::link_caller(workspace, &task.name, Relation::Reviewer);
    Ok(Reviewed {
        task: task.name,
        checkpoint_id: saved.task.id,
        passed: discrepancies.is_empty(),
        discrepancies,
        reruns,
    })
}

/// Compares the worktree with the handoff. Without `reruns` of its own, it goes by those of the last review.
pub fn compare(
    workspace: &Workspace,
    checkpoint: &Checkpoint,
    handoff: Option<&EntryId>,
    worktree: &Worktree<'_>,
    observed: &Observed,
    reruns: Option<Vec<Rerun>>,
) -> Result<checkpoint::Review> {
    let store = &workspace.store;
    let reruns = reruns.unwrap_or_else(|| standing_reruns(checkpoint, handoff, observed));
    let handoff = handoff.and_then(|id| checkpoint.handoff(id));
    let mut differing = Vec::new();
    if let Some(handoff) = handoff.filter(|handoff| Some(&handoff.files) != observed.files.as_ref())
    {
        if let Some(snapshot) = store
            .snapshot_of(handoff)
            .and_then(|id| store.read_snapshot(id).ok())
        {
            let names = worktree.differing(
                work_only(&store.repo, snapshot.working_tree)?,
                worktree.tree,
            );
            differing.extend(names.into_iter().map(|name| workspace.storable_path(name)));
        }
        differing.extend(
            handoff
                .withheld
                .iter()
                .filter(|_| handoff.snapshot.is_some())
                .map(|withheld| withheld.path.clone()),
        );
        differing.sort();
        differing.dedup();
    }
    let arrival = Arrival {
        branch: workspace.storable_head()?.branch,
        differing,
        reruns,
    };
    Ok(checkpoint::Review {
        handoff: handoff.map(|handoff| handoff.id.clone()),
        by: workspace.tool.clone(),
        files: observed.files.clone(),
        discrepancies: discrepancies(checkpoint, handoff, observed, &arrival),
        reruns: arrival.reruns,
    })
}
