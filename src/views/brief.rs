//! The brief as data: what someone needs to continue, with every piece of evidence judged.
//!
//! Its JSON form is the handoff context, so the doc comments on these types are published in
//! `schemas/handoff.schema.json`.

use crate::model::checkpoint::{Conflict, Mode, Phase, Status};
use crate::model::entries::{
    Blocker, Check, Criterion, Entry, Evidence, Item, ItemState, Statement, SyncRecord,
};
use crate::model::evidence::{Observed, Verdict};
use crate::model::lists::Kind;
use crate::model::{Checkpoint, EntryId, TaskName, ToolName, canonical, lifecycle};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeMap;

/// The handoff context. As a receiver is given it, it is at most 32,768 bytes.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(title = "Handoff context")]
pub struct Brief {
    /// Absent in `handoff.md`, since a checkpoint does not depend on its task's name.
    pub task: Option<TaskName>,
    pub checkpoint_id: String,
    pub objective: String,
    pub next_action: Option<String>,
    pub summary: Option<String>,
    pub scope: Option<String>,
    pub owner: Option<String>,
    pub rollback_boundary: Option<String>,
    pub branch: Option<String>,
    pub source_tool: Option<ToolName>,
    pub target_tool: Option<ToolName>,
    pub phase: Phase,
    pub status: Status,
    pub mode: Mode,
    /// The task is prepared, and all that it was prepared on still holds.
    pub ready: bool,
    pub criteria: Vec<CriterionRow>,
    pub checks: Vec<CheckRow>,
    pub conflicts: Vec<ConflictRow>,
    /// The other lists by name, each oldest first. These give way when there is no room.
    #[serde(flatten)]
    pub lists: BTreeMap<&'static str, Vec<Row>>,
    /// How many entries were left out or shortened. `git continuity show` has them all.
    pub omitted: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CriterionRow {
    pub id: EntryId,
    pub handle: String,
    pub text: String,
    /// The reason for which someone accepted it without a check.
    pub accepted: Option<String>,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CheckRow {
    pub id: EntryId,
    pub handle: String,
    /// What a person should do, for a check without a command.
    pub text: Option<String>,
    /// Whether a criterion's row already shows this result.
    #[serde(skip)]
    pub is_repeat: bool,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ConflictRow {
    pub field: String,
    pub values: Vec<String>,
    /// The arguments of the `capture` that settles it.
    pub settle: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Row {
    pub id: EntryId,
    pub handle: String,
    pub text: String,
    /// What qualifies the text: its state, its rationale, how far it can be trusted.
    pub detail: Option<String>,
    /// Finished entries are the first to give way.
    #[serde(skip)]
    pub is_finished: bool,
}

/// The lists that give way, in the order shown, with their headings.
pub const LISTS: [(Kind, &str); 12] = [
    (Kind::Blockers, "Blockers"),
    (Kind::Items, "Items"),
    (Kind::Decisions, "Decisions"),
    (Kind::Constraints, "Limits"),
    (Kind::Assumptions, "Assumed"),
    (Kind::Questions, "Questions"),
    (Kind::Evidence, "Evidence"),
    (Kind::Notes, "Notes"),
    (Kind::Artifacts, "Artifacts"),
    (Kind::Unavailable, "Lacking"),
    (Kind::Syncs, "Syncs"),
    (Kind::Acceptances, "Accepted"),
];

impl Brief {
    pub fn new(
        task: Option<&TaskName>,
        id: &str,
        checkpoint: &Checkpoint,
        observed: &Observed,
    ) -> Self {
        let criteria: Vec<CriterionRow> = checkpoint
            .criteria
            .iter()
            .map(|criterion| CriterionRow::new(checkpoint, criterion, observed))
            .collect();
        let check = |(check, verdict): (&Check, Verdict)| {
            let is_repeat = criteria
                .iter()
                .any(|row| row.verdict.detail == verdict.detail);
            CheckRow {
                id: check.id.clone(),
                handle: checkpoint.label_of(check),
                text: check.text.clone(),
                is_repeat,
                verdict,
            }
        };
        Self {
            task: task.cloned(),
            checkpoint_id: id.into(),
            objective: checkpoint.objective.clone(),
            next_action: checkpoint.next_action.clone(),
            summary: checkpoint.summary.clone(),
            scope: checkpoint.scope.clone(),
            owner: checkpoint.owner.clone(),
            rollback_boundary: checkpoint.rollback_boundary.clone(),
            branch: checkpoint.branch.clone(),
            source_tool: checkpoint.source_tool.clone(),
            target_tool: checkpoint.target_tool.clone(),
            phase: lifecycle::phase(checkpoint, observed),
            status: checkpoint.status,
            mode: checkpoint.mode,
            ready: lifecycle::is_ready(checkpoint, observed),
            checks: checkpoint
                .judge_checks(observed)
                .into_iter()
                .map(check)
                .collect(),
            criteria,
            conflicts: checkpoint
                .conflicts
                .iter()
                .map(|conflict| conflict_row(checkpoint, conflict))
                .collect(),
            lists: LISTS
                .iter()
                .map(|(kind, _)| (kind.key(), rows(checkpoint, *kind, observed)))
                .collect(),
            omitted: 0,
        }
    }

    pub fn rows(&self, kind: Kind) -> &[Row] {
        self.lists.get(kind.key()).map_or(&[], Vec::as_slice)
    }
}

impl CriterionRow {
    pub fn new(checkpoint: &Checkpoint, criterion: &Criterion, observed: &Observed) -> Self {
        Self {
            id: criterion.id.clone(),
            handle: checkpoint.label_of(criterion),
            text: criterion.text.clone(),
            accepted: checkpoint
                .acceptance_of(criterion)
                .map(|acceptance| acceptance.reason.clone()),
            verdict: checkpoint.judge_criterion(criterion, observed),
        }
    }

    /// Its state and the reason for it.
    pub fn standing(&self) -> String {
        match &self.accepted {
            Some(reason) => format!("accepted without a check: {reason}"),
            None => standing(&self.verdict),
        }
    }
}

pub fn standing(verdict: &Verdict) -> String {
    format!(
        "{}: {}",
        canonical::variant_name(&verdict.state),
        verdict.detail
    )
}

impl Row {
    fn new(checkpoint: &Checkpoint, entry: &impl Entry, text: &str) -> Self {
        Self {
            id: entry.id().clone(),
            handle: checkpoint.label_of(entry),
            text: text.into(),
            detail: None,
            is_finished: false,
        }
    }
}

/// The rows of one of the lists that give way.
fn rows(checkpoint: &Checkpoint, kind: Kind, observed: &Observed) -> Vec<Row> {
    let statements = |list: &[Statement]| -> Vec<Row> {
        list.iter()
            .map(|entry| Row::new(checkpoint, entry, &entry.text))
            .collect()
    };
    let mut rows = Vec::new();
    match kind {
        Kind::Blockers => {
            for blocker in &checkpoint.blockers {
                rows.push(Row {
                    detail: blocker_detail(checkpoint, blocker),
                    is_finished: blocker.resolved,
                    ..Row::new(checkpoint, blocker, &blocker.text)
                });
            }
        }
        Kind::Items => {
            for item in &checkpoint.items {
                rows.push(Row {
                    detail: Some(item_detail(checkpoint, item, observed)),
                    is_finished: item.is_finished(),
                    ..Row::new(checkpoint, item, &item.text)
                });
            }
        }
        Kind::Decisions => {
            for decision in &checkpoint.decisions {
                rows.push(Row {
                    detail: decision.rationale.as_ref().map(|why| format!("why: {why}")),
                    ..Row::new(checkpoint, decision, &decision.text)
                });
            }
        }
        Kind::Evidence => {
            // The result of a run is shown with its check or criterion instead.
            for evidence in checkpoint
                .evidence
                .iter()
                .filter(|entry| entry.run.is_none())
            {
                rows.push(Row {
                    detail: Some(evidence_detail(evidence)),
                    ..Row::new(checkpoint, evidence, &evidence.text)
                });
            }
        }
        Kind::Artifacts => {
            for artifact in &checkpoint.artifacts {
                rows.push(Row {
                    detail: artifact.role.clone(),
                    ..Row::new(checkpoint, artifact, &artifact.path)
                });
            }
        }
        Kind::Syncs => {
            let unapplied = checkpoint.unapplied_syncs();
            for sync in &checkpoint.syncs {
                rows.push(Row {
                    detail: Some(sync_detail(sync)),
                    is_finished: !unapplied.contains(&sync),
                    ..Row::new(checkpoint, sync, &sync.text)
                });
            }
        }
        Kind::Acceptances => {
            for acceptance in &checkpoint.acceptances {
                rows.push(Row {
                    detail: Some(format!("why: {}", acceptance.reason)),
                    ..Row::new(checkpoint, acceptance, &acceptance.text)
                });
            }
        }
        Kind::Constraints => rows = statements(&checkpoint.constraints),
        Kind::Assumptions => rows = statements(&checkpoint.assumptions),
        Kind::Questions => rows = statements(&checkpoint.questions),
        Kind::Unavailable => rows = statements(&checkpoint.unavailable),
        Kind::Notes => {
            rows = statements(&checkpoint.notes);
            for handoff in checkpoint.latest_handoffs() {
                if let Some(recap) = &handoff.recap {
                    rows.push(Row {
                        detail: Some(format!("claimed: recap from {}", handoff.by)),
                        ..Row::new(checkpoint, handoff, recap)
                    });
                }
            }
        }
        Kind::Criteria | Kind::Checks | Kind::Handoffs => {}
    }
    rows
}

fn sync_detail(sync: &SyncRecord) -> String {
    let status = canonical::variant_name(&sync.status);
    format!("{status}: {} to {}", sync.source_tool, sync.target_tool)
}

fn blocker_detail(checkpoint: &Checkpoint, blocker: &Blocker) -> Option<String> {
    if blocker.resolved {
        return Some("resolved".into());
    }
    let stopped: Vec<String> = checkpoint
        .items
        .iter()
        .filter(|item| blocker.items.contains(&item.id))
        .map(|item| checkpoint.label_of(item))
        .collect();
    let mut parts = Vec::new();
    if !stopped.is_empty() {
        parts.push(format!("stops {}", stopped.join(", ")));
    }
    if let Some(person) = &blocker.waiting_on {
        parts.push(format!("waiting on {person}"));
    }
    if parts.is_empty() {
        None
    } else {
        Some(parts.join("; "))
    }
}

fn item_detail(checkpoint: &Checkpoint, item: &Item, observed: &Observed) -> String {
    let stopping = checkpoint.blockers_of(item);
    match item.state {
        ItemState::Done => {
            let verdict =
                checkpoint.judge_subject(&item.id, &item.text, item.test.as_ref(), observed);
            if verdict.exit_code.is_some() {
                format!("done, {}", standing(&verdict))
            } else {
                "done (claimed)".into()
            }
        }
        ItemState::Skipped => "skipped".into(),
        _ if !stopping.is_empty() => format!(
            "blocked by {}",
            stopping
                .iter()
                .map(|blocker| checkpoint.label_of(*blocker))
                .collect::<Vec<_>>()
                .join(", ")
        ),
        state => canonical::variant_name(&state).replace('_', " "),
    }
}

fn evidence_detail(evidence: &Evidence) -> String {
    let mut parts = vec![canonical::variant_name(&evidence.confidence)];
    if let Some(source) = &evidence.provenance {
        parts.push(format!("from {source}"));
    }
    if let Some(owner) = &evidence.owner {
        parts.push(format!("owner {owner}"));
    }
    if let Some(action) = &evidence.next_action {
        parts.push(format!("next: {action}"));
    }
    parts.join("; ")
}

fn conflict_row(checkpoint: &Checkpoint, conflict: &Conflict) -> ConflictRow {
    let shown = |value: &Value| match value {
        Value::String(text) => text.clone(),
        Value::Null => "(nothing)".into(),
        other => other.to_string(),
    };
    let label = |list: &str, id: &str| {
        let keys = Kind::from_key(list)
            .map(|kind| checkpoint.list(kind).keys())
            .unwrap_or_default();
        match keys.into_iter().find(|(known, _)| ***known == *id) {
            Some((id, handle)) => checkpoint.label(id, handle),
            None => id.to_owned(),
        }
    };
    // A conflict is about a whole entry, one field of an entry, or a field of the task.
    let (field, settle) = match conflict.field.split('/').collect::<Vec<_>>().as_slice() {
        [list, id] => (
            label(list, id),
            format!("--edit {0} TEXT, or --remove {0}", label(list, id)),
        ),
        [list, id, field] => (
            format!("{} {field}", label(list, id)),
            format!("--set {} {field} VALUE", label(list, id)),
        ),
        ["next_action"] => (conflict.field.clone(), "--next TEXT".into()),
        ["status"] => (conflict.field.clone(), "--reopen".into()),
        _ => (
            conflict.field.clone(),
            format!("--{} TEXT", conflict.field.replace('_', "-")),
        ),
    };
    ConflictRow {
        field,
        values: conflict.values.iter().map(shown).collect(),
        settle,
    }
}
