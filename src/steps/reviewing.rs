//! The receiver's review of a transfer: what arrived, against what was handed off.

use super::checking::{self, Watcher};
use super::{Workspace, lineage};
use crate::error::Result;
use crate::model::checkpoint::{self, Finding, Phase};
use crate::model::entries::Handoff;
use crate::model::event::{EventKind, SyncStatus};
use crate::model::evidence::Observed;
use crate::model::lifecycle::{self, Step};
use crate::model::review::{Arrival, Rerun, discrepancies, standing_reruns};
use crate::model::work::Head;
use crate::model::{Checkpoint, EntryId, TaskName, ToolName, canonical};
use crate::store::events::{self, NewEvent};
use crate::store::lineage::Relation;
use crate::store::observe::{self, WorkingFiles, options_for, work_only};
use crate::store::tasks::{self, Change, Task};
use crate::store::{View, handoffs, local};
use serde::Serialize;

/// How the commit of a preparation starts its subject.
pub const PREPARED_SUBJECT: &str = "prepare the switch to";

/// Findings or criteria to accept, on the record.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Accept {
    pub ids: Vec<String>,
    pub reason: String,
}

impl Accept {
    pub fn apply(
        &self,
        checkpoint: &mut Checkpoint,
        findings: &[Finding],
        by: &ToolName,
    ) -> Result<()> {
        self.ids
            .iter()
            .try_for_each(|id| checkpoint.accept(id, &self.reason, findings, by))
    }
}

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

/// Reviews the current task, and saves the outcome. Each command that it runs is saved as it ends.
pub fn review(
    workspace: &Workspace,
    request: &Review,
    watcher: &mut dyn Watcher,
) -> Result<Reviewed> {
    let store = &workspace.store;
    let by = &workspace.tool;
    let view = store.view();
    let task = workspace.open_task(&view)?;
    let accept = workspace.screened(&request.accept)?;
    // A task that was prepared again after its last handoff is passed on as prepared.
    let is_as_prepared = task.checkpoint.phase <= Phase::Sync && task.checkpoint.prepared.is_some();
    let handoff = if is_as_prepared {
        None
    } else {
        local::read(&view).held_or_newest(&task.name, &task.checkpoint.latest_handoffs())
    };
    lifecycle::require_transfer(&task.checkpoint, handoff.is_some())?;
    let reruns = if request.run {
        Some(rerun_all(workspace, &task, handoff, watcher)?)
    } else {
        None
    };
    let mut options = options_for(&task.checkpoint);
    options.judges_evidence |= reruns.as_ref().is_some_and(|reruns| !reruns.is_empty());
    let files = observe::look(&store.repo, &options)?;

    let mut transaction = store.transaction()?;
    let mut checkpoint = tasks::require(&transaction, &task.name)?.checkpoint;
    let observed = files.observe(&checkpoint)?;
    let comparison = Comparison {
        workspace,
        view: &transaction,
        files: &files,
        head: &files.scan.head,
        observed: &observed,
    };
    let compare = |checkpoint: &Checkpoint| {
        comparison.review(
            checkpoint,
            handoff.map(|handoff| &handoff.id),
            reruns.clone(),
        )
    };
    let open = [
        standing_discrepancies(&checkpoint),
        compare(&checkpoint)?.discrepancies,
    ]
    .concat();
    accept.apply(&mut checkpoint, &open, by)?;
    let outcome = compare(&checkpoint)?;
    let subject = if outcome.discrepancies.is_empty() {
        "review: passed"
    } else {
        "review: found discrepancies"
    };
    lifecycle::advance(&mut checkpoint, Step::Review(outcome), &observed, by)?;
    let saved = tasks::save(
        &mut transaction,
        &task.name,
        checkpoint,
        &Change::new(subject, by),
    )?;
    let discrepancies = standing_discrepancies(&saved.task.checkpoint);
    if saved.changed {
        let event = NewEvent {
            kind: EventKind::Review,
            source: saved.task.checkpoint.source_tool.as_ref().unwrap_or(by),
            target: Some(by),
            status: if discrepancies.is_empty() {
                SyncStatus::Recorded
            } else {
                SyncStatus::Blocked
            },
            key: &format!("review:{}", canonical::abbreviate(&saved.task.id)),
        };
        events::add(&mut transaction, &saved.task, &event)?;
    }
    transaction.commit()?;
    lineage::link_caller(workspace, &task.name, Relation::Reviewer);
    Ok(Reviewed {
        task: task.name.clone(),
        checkpoint_id: saved.task.id,
        passed: discrepancies.is_empty(),
        discrepancies,
        reruns: reruns.unwrap_or_default(),
    })
}

fn standing_discrepancies(checkpoint: &Checkpoint) -> Vec<Finding> {
    checkpoint
        .review
        .iter()
        .flat_map(|review| review.discrepancies.clone())
        .collect()
}

fn rerun_all(
    workspace: &Workspace,
    task: &Task,
    handoff: Option<&Handoff>,
    watcher: &mut dyn Watcher,
) -> Result<Vec<Rerun>> {
    let repo = workspace.repo();
    // What the sender saw, which the runs of an earlier review have replaced in the current
    // checkpoint.
    let sent =
        handoff.and_then(|handoff| tasks::record_of_handoff(repo, task, &handoff.id, usize::MAX));
    let sent = sent.or_else(|| {
        tasks::history(repo, task).find(|record| record.subject().starts_with(PREPARED_SUBJECT))
    });
    let sent = sent
        .map(|record| record.checkpoint(repo))
        .transpose()?
        .map(|(checkpoint, _)| checkpoint);
    let reported = lifecycle::declared_commands(
        sent.as_ref().unwrap_or(&task.checkpoint),
        &Observed::default(),
    );
    let mut reruns = Vec::new();
    for declared in lifecycle::declared_commands(&task.checkpoint, &Observed::default()) {
        let verdict = checking::rerun(workspace, &task.name, &declared, watcher)?.verdict;
        let same = reported
            .iter()
            .find(|sent| sent.command == declared.command && sent.paths == declared.paths);
        reruns.push(Rerun {
            recorded: same.and_then(|sent| sent.exit_code),
            command: declared.command,
            undisturbed: verdict.is_current(),
            exit_code: verdict.exit_code.unwrap_or(1),
        });
    }
    Ok(reruns)
}

/// The receiver's worktree, to hold a handoff against.
pub struct Comparison<'c> {
    pub workspace: &'c Workspace,
    pub view: &'c View<'c>,
    pub files: &'c WorkingFiles<'c>,
    pub head: &'c Head,
    pub observed: &'c Observed,
}

impl Comparison<'_> {
    /// Without `reruns` of its own, it goes by those of the last review.
    pub fn review(
        &self,
        checkpoint: &Checkpoint,
        handoff: Option<&EntryId>,
        reruns: Option<Vec<Rerun>>,
    ) -> Result<checkpoint::Review> {
        let Self {
            workspace,
            view,
            files,
            observed,
            ..
        } = *self;
        let reruns = reruns.unwrap_or_else(|| standing_reruns(checkpoint, handoff, observed));
        let handoff = handoff.and_then(|id| checkpoint.handoff(id));
        let mut differing = Vec::new();
        if let Some(handoff) =
            handoff.filter(|handoff| Some(&handoff.files) != observed.files.as_ref())
        {
            if let Ok(Some(snapshot)) = handoffs::snapshot_of(view, handoff) {
                let names =
                    files.differing(work_only(view.repo, snapshot.working_tree)?, files.tree);
                differing.extend(names.into_iter().map(|name| workspace.storable_path(name)));
            }
            if handoff.snapshot.is_some() {
                differing.extend(
                    handoff
                        .withheld
                        .iter()
                        .map(|withheld| withheld.path.clone()),
                );
            }
            differing.sort();
            differing.dedup();
        }
        let arrival = Arrival {
            branch: workspace.storable_branch(self.head.branch.clone()),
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
}
