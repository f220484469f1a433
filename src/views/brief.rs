//! The brief as data: what someone needs to continue, with every piece of evidence judged.

use crate::model::checkpoint::{Conflict, Mode, Phase, Status};
use crate::model::entries::{
    Blocker, Check, Criterion, Entry, Evidence, Handoff, Item, ItemState, Statement, SyncRecord,
};
use crate::model::evidence::{Observed, Verdict};
use crate::model::lists::Kind;
use crate::model::{Checkpoint, EntryId, TaskName, ToolName, canonical, lifecycle};
use schemars::JsonSchema;
use serde::Serialize;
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
        self.accepted.as_ref().map_or_else(
            || standing(&self.verdict),
            |reason| format!("accepted without a check: {reason}"),
        )
    }
}

pub fn standing(verdict: &Verdict) -> String {
    format!(
        "{}: {}",
        canonical::variant_name(&verdict.state),
        verdict.detail
    )
}

fn rows(checkpoint: &Checkpoint, kind: Kind, observed: &Observed) -> Vec<Row> {
    fn row(
        checkpoint: &Checkpoint,
        entry: &impl Entry,
        text: &str,
        detail: Option<String>,
        is_finished: bool,
    ) -> Row {
        Row {
            id: entry.id().clone(),
            handle: checkpoint.label_of(entry),
            text: text.into(),
            detail,
            is_finished,
        }
    }
    let c = checkpoint;
    let statements = |list: &[Statement]| {
        list.iter()
            .map(|entry| row(c, entry, &entry.text, None, false))
            .collect()
    };
    match kind {
        Kind::Blockers => c
            .blockers
            .iter()
            .map(|entry| {
                row(
                    c,
                    entry,
                    &entry.text,
                    blocker_detail(c, entry),
                    entry.resolved,
                )
            })
            .collect(),
        Kind::Items => c
            .items
            .iter()
            .map(|item| {
                row(
                    c,
                    item,
                    &item.text,
                    Some(item_detail(c, item, observed)),
                    item.is_finished(),
                )
            })
            .collect(),
        Kind::Decisions => c
            .decisions
            .iter()
            .map(|entry| {
                row(
                    c,
                    entry,
                    &entry.text,
                    entry.rationale.as_ref().map(|why| format!("why: {why}")),
                    false,
                )
            })
            .collect(),
        Kind::Evidence => c
            .evidence
            .iter()
            .filter(|entry| entry.run.is_none())
            .map(|entry| row(c, entry, &entry.text, Some(evidence_detail(entry)), false))
            .collect(),
        Kind::Artifacts => c
            .artifacts
            .iter()
            .map(|entry| row(c, entry, &entry.path, entry.role.clone(), false))
            .collect(),
        Kind::Syncs => {
            let detail = |sync: &SyncRecord| {
                format!(
                    "{}: {} to {}",
                    canonical::variant_name(&sync.status),
                    sync.source_tool,
                    sync.target_tool
                )
            };
            let open = c.unapplied_syncs();
            c.syncs
                .iter()
                .map(|sync| {
                    row(
                        c,
                        sync,
                        &sync.text,
                        Some(detail(sync)),
                        !open.contains(&sync),
                    )
                })
                .collect()
        }
        Kind::Acceptances => c
            .acceptances
            .iter()
            .map(|entry| {
                row(
                    c,
                    entry,
                    &entry.text,
                    Some(format!("why: {}", entry.reason)),
                    false,
                )
            })
            .collect(),
        Kind::Constraints => statements(&c.constraints),
        Kind::Assumptions => statements(&c.assumptions),
        Kind::Questions => statements(&c.questions),
        Kind::Unavailable => statements(&c.unavailable),
        Kind::Notes => {
            let recap = |handoff: &Handoff| {
                Some(row(
                    c,
                    handoff,
                    handoff.recap.as_ref()?,
                    Some(format!("claimed: recap from {}", handoff.by)),
                    false,
                ))
            };
            let notes: Vec<Row> = statements(&c.notes);
            notes
                .into_iter()
                .chain(c.latest_handoffs().into_iter().filter_map(recap))
                .collect()
        }
        Kind::Criteria | Kind::Checks | Kind::Handoffs => Vec::new(),
    }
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
    let parts = [
        (!stopped.is_empty()).then(|| format!("stops {}", stopped.join(", "))),
        blocker
            .waiting_on
            .as_ref()
            .map(|person| format!("waiting on {person}")),
    ];
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
        .filter(|detail| !detail.is_empty())
}

fn item_detail(checkpoint: &Checkpoint, item: &Item, observed: &Observed) -> String {
    let stopping = checkpoint.blockers_of(item);
    match item.state {
        ItemState::Done => {
            match checkpoint.judge_subject(&item.id, &item.text, item.test.as_ref(), observed) {
                verdict if verdict.exit_code.is_some() => format!("done, {}", standing(&verdict)),
                _ => "done (claimed)".into(),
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
    let parts = [
        Some(canonical::variant_name(&evidence.confidence)),
        evidence
            .provenance
            .as_ref()
            .map(|source| format!("from {source}")),
        evidence
            .owner
            .as_ref()
            .map(|owner| format!("owner {owner}")),
        evidence
            .next_action
            .as_ref()
            .map(|action| format!("next: {action}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

fn conflict_row(checkpoint: &Checkpoint, conflict: &Conflict) -> ConflictRow {
    let shown = |value: &serde_json::Value| {
        value.as_str().map_or_else(
            || {
                if value.is_null() {
                    "(nothing)".into()
                } else {
                    value.to_string()
                }
            },
            str::to_owned,
        )
    };
    let label = |list: &str, id: &str| {
        let keys = Kind::from_key(list)
            .map(|kind| checkpoint.list(kind).keys())
            .unwrap_or_default();
        keys.into_iter()
            .find(|(known, _)| ***known == *id)
            .map_or_else(
                || id.to_owned(),
                |(id, handle)| checkpoint.label(id, handle),
            )
    };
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
