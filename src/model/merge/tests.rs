//! The laws of the merge, tried on generated histories, and a case for each group of fields.

use super::groups::{Location, Transfer};
use super::merge;
use crate::model::checkpoint::{Conflict, Phase, Review, Seal, Status};
use crate::model::entries::Confidence;
use crate::model::event::{ReportedSync, SyncStatus};
use crate::model::lists::Kind;
use crate::model::testing::{capture, check, config, git_id, run, task, tool, try_capture};
use crate::model::{Checkpoint, ToolName};
use proptest::prelude::*;
use serde_json::{Value, json};

/// The fields that a generated edit may set, by list.
const TYPED: [(Kind, &[&str]); 9] = [
    (Kind::Criteria, &["text", "command"]),
    (Kind::Items, &["text", "test", "files", "next_action"]),
    (Kind::Decisions, &["text", "rationale"]),
    (Kind::Blockers, &["text", "waiting_on"]),
    (Kind::Artifacts, &["path", "role"]),
    (Kind::Checks, &["command", "text", "paths"]),
    (Kind::Evidence, &["text", "kind", "gauge"]),
    (Kind::Notes, &["text"]),
    (Kind::Syncs, &["text"]),
];
const TOP_LEVEL: [&str; 6] = [
    "objective",
    "scope",
    "summary",
    "next_action",
    "owner",
    "rollback_boundary",
];
/// So few that two sides often choose the same one. The empty one clears a field.
const WORDS: [&str; 4] = ["ebb", "flood", "neap", ""];
const TOOLS: [&str; 3] = ["codex", "gemini", "claude"];

/// One command. `place`, `field` and `value` choose among what there is at the time.
#[derive(Clone, Copy, Debug)]
struct Step {
    action: Action,
    place: usize,
    field: usize,
    value: u8,
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Set,
    Add,
    Edit,
    Remove,
    Done,
    Check,
    Audit,
    Commit,
    Switch,
    Prepare,
    HandOff,
    PickUp,
    Review,
    Sync,
    Close,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    use Action::*;
    let actions = vec![
        Set, Set, Add, Add, Edit, Edit, Edit, Edit, Remove, Remove, Done, Check, Audit, Commit,
        Switch, Prepare, HandOff, PickUp, Review, Sync, Close,
    ];
    let step = (
        prop::sample::select(actions),
        0..18_usize,
        0..12_usize,
        0..4_u8,
    );
    let step = step.prop_map(|(action, place, field, value)| Step {
        action,
        place,
        field,
        value,
    });
    prop::collection::vec(step, 0..8)
}

impl Step {
    fn apply(self, checkpoint: &mut Checkpoint) {
        let Self {
            action,
            place,
            field,
            value,
        } = self;
        let word = WORDS[usize::from(value)];
        let by = tool(TOOLS[field % TOOLS.len()]);
        let (kind, fields) = TYPED[place % TYPED.len()];
        let keys = checkpoint.list(kind).keys();
        let entry = if place < TYPED.len() {
            keys.first()
        } else {
            keys.last()
        };
        let id = entry.map(|(id, _)| id.to_string());
        // What is refused, such as a blank text, leaves the checkpoint as it was.
        let mut typed = |changes: Value| {
            if let Ok(changed) = try_capture(checkpoint, changes) {
                *checkpoint = changed;
            }
        };
        match action {
            Action::Set => typed(json!({TOP_LEVEL[field % TOP_LEVEL.len()]: word})),
            Action::Add => typed(json!({kind.key(): [word]})),
            Action::Edit => {
                let field = fields[field % fields.len()];
                typed(json!({"edit": [{"id": id, "field": field, "value": word}]}));
            }
            Action::Remove => typed(json!({"remove": [id]})),
            Action::Done => typed(json!({"done": [id]})),
            Action::Check => {
                let mut run = run(checkpoint, "make", i32::from(value % 2), &[]);
                run.tail = format!("took {field} s");
                checkpoint.record_run(run, &by).unwrap();
            }
            Action::Audit => {
                for artifact in &mut checkpoint.artifacts {
                    artifact.digest = Some(git_id(value));
                }
                checkpoint.audit = Some(seal(word));
            }
            Action::Commit => checkpoint.base_commit = Some(git_id(value)),
            Action::Switch => checkpoint.branch = Some(format!("topic/{value}")),
            Action::Prepare => prepare(checkpoint, &by, word),
            Action::HandOff => hand_off(checkpoint, &by, value),
            Action::PickUp => {
                if let Some(handoff) = checkpoint.handoffs.last_mut() {
                    handoff.taken_by.insert(by);
                }
            }
            Action::Review => review(checkpoint, &by),
            Action::Sync => {
                let status = [SyncStatus::Recorded, SyncStatus::Applied][place % 2];
                report_sync(checkpoint, &by, status, word);
            }
            Action::Close => {
                checkpoint.status = [Status::Closed, Status::Abandoned, Status::Open][field % 3];
                checkpoint
                    .conflicts
                    .retain(|conflict| conflict.field != "status");
            }
        }
    }
}

fn seal(fields: &str) -> Seal {
    Seal {
        fields: fields.into(),
        files: git_id(1),
    }
}

fn prepare(checkpoint: &mut Checkpoint, target: &ToolName, fields: &str) {
    checkpoint.phase = Phase::Prepare;
    checkpoint.target_tool = Some(target.clone());
    checkpoint.prepared = Some(seal(fields));
}

fn hand_off(checkpoint: &mut Checkpoint, by: &ToolName, files: u8) {
    let handoff = json!({"files": git_id(files), "terms": ""});
    let id = checkpoint.unused_id(Kind::Handoffs, &(by, &handoff));
    checkpoint.add(Kind::Handoffs, &id, by, handoff).unwrap();
    checkpoint.phase = Phase::Switch;
    checkpoint.source_tool = Some(by.clone());
    checkpoint.review = None;
}

fn review(checkpoint: &mut Checkpoint, by: &ToolName) {
    checkpoint.phase = Phase::Review;
    checkpoint.review = Some(Review {
        handoff: checkpoint.latest_transfer(),
        by: by.clone(),
        files: None,
        reruns: Vec::new(),
        discrepancies: Vec::new(),
    });
}

/// Reports an event under the one key that all clones use. A second, different one is refused.
fn report_sync(checkpoint: &mut Checkpoint, target: &ToolName, status: SyncStatus, summary: &str) {
    let proof = json!({"destination": target, "provenance": "api", "verification": "read back"});
    let report = ReportedSync {
        source_tool: ToolName::default(),
        target_tool: target.clone(),
        status,
        summary: summary.into(),
        idempotency_key: Some("one".into()),
        provenance: None,
        evidence: if status.is_applied() {
            vec![proof]
        } else {
            Vec::new()
        },
    };
    report.record(checkpoint, target).ok();
}

fn after(checkpoint: &Checkpoint, steps: &[Step]) -> Checkpoint {
    let mut checkpoint = checkpoint.clone();
    for step in steps {
        step.apply(&mut checkpoint);
    }
    checkpoint
}

/// A base and two descendants. The base is a merge itself, so it may hold conflicts.
fn fork() -> impl Strategy<Value = [Checkpoint; 3]> {
    [steps(), steps(), steps(), steps()].prop_map(|[one, other, ours, theirs]| {
        let mut start = task(json!({
            "criteria": ["Parses"], "items": ["Signs"], "decisions": ["Keep"], "notes": ["Low"],
            "blockers": ["Gauge"], "artifacts": ["tide.rs"],
            "checks": [{"command": "true", "text": "Look"}],
        }));
        check(&mut start, "make", 0, &[]);
        let base = merge(&start, &after(&start, &one), &after(&start, &other)).unwrap();
        let ours = after(&base, &ours);
        let theirs = after(&base, &theirs);
        [base, ours, theirs]
    })
}

/// Every value that people typed, held or in conflict, with the name that a conflict gives it.
fn typed_values(checkpoint: &Checkpoint) -> Vec<(String, Value)> {
    let top = crate::model::lists::fields_of(checkpoint);
    let mut values: Vec<_> = TOP_LEVEL
        .iter()
        .map(|&name| (name.to_owned(), top[name].clone()))
        .collect();
    for (kind, names) in TYPED {
        for (id, fields) in checkpoint.list(kind).all_fields() {
            for (name, value) in fields {
                let path = format!("{}/{id}/{name}", kind.key());
                match value {
                    Value::Array(members) if names.contains(&&*name) => {
                        values.extend(members.into_iter().map(|member| (path.clone(), member)));
                    }
                    value if names.contains(&&*name) => values.push((path, value)),
                    _ => {}
                }
            }
        }
    }
    for Conflict { field, values: all } in &checkpoint.conflicts {
        values.extend(all.iter().map(|value| (field.clone(), value.clone())));
    }
    values
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn either_side_merges_to_the_same_bytes([base, ours, theirs] in fork()) {
        for base in [base, Checkpoint::default()] {
            let merged = merge(&base, &ours, &theirs).unwrap();
            prop_assert_eq!(merged.to_bytes(), merge(&base, &theirs, &ours).unwrap().to_bytes());
            prop_assert_eq!(Checkpoint::from_bytes(&merged.to_bytes()).unwrap(), merged);
        }
    }

    #[test]
    fn merging_with_itself_changes_nothing([base, ours, theirs] in fork()) {
        let merged = merge(&base, &ours, &theirs).unwrap();
        prop_assert_eq!(&merge(&base, &ours, &ours).unwrap(), &ours);
        prop_assert_eq!(&merge(&base, &merged, &merged).unwrap(), &merged);
    }

    #[test]
    fn merging_with_the_base_changes_nothing([base, ours, theirs] in fork()) {
        let merged = merge(&base, &ours, &theirs).unwrap();
        prop_assert_eq!(&merge(&base, &ours, &base).unwrap(), &ours);
        prop_assert_eq!(&merge(&ours, &ours, &merged).unwrap(), &merged);
    }

    #[test]
    fn nothing_that_either_side_typed_is_lost([base, ours, theirs] in fork()) {
        let old = typed_values(&base);
        let kept = typed_values(&merge(&base, &ours, &theirs).unwrap());
        for value in [&ours, &theirs].into_iter().flat_map(typed_values) {
            prop_assert!(old.contains(&value) || kept.contains(&value), "{value:?}");
        }
    }

    #[test]
    fn grouped_fields_come_from_one_side([base, ours, theirs] in fork()) {
        let merged = merge(&base, &ours, &theirs).unwrap();
        let sides = [&ours, &theirs];
        prop_assert!(sides.map(Location::of).contains(&Location::of(&merged)));
        prop_assert!(sides.map(Transfer::of).contains(&Transfer::of(&merged)));
        for artifact in merged.artifacts.iter().filter(|artifact| artifact.digest.is_some()) {
            let mut all = ours.artifacts.iter().chain(&theirs.artifacts);
            prop_assert!(all.any(|one| one.path == artifact.path && one.digest == artifact.digest));
        }
        for (evidence, _) in merged.runs() {
            let mut all = ours.evidence.iter().chain(&theirs.evidence);
            prop_assert!(all.any(|one| one.text == evidence.text && one.run == evidence.run));
        }
        for sync in &merged.syncs {
            let is_same_event = ours.syncs.iter().chain(&theirs.syncs).any(|one| {
                one.status == sync.status
                    && one.target_tool == sync.target_tool
                    && one.evidence == sync.evidence
            });
            prop_assert!(is_same_event);
        }
    }
}

/// Merges what two sides made of `base`, checking that their order does not matter.
fn merged(
    base: &Checkpoint,
    ours: impl FnOnce(&mut Checkpoint),
    theirs: impl FnOnce(&mut Checkpoint),
) -> Checkpoint {
    let mut one = base.clone();
    ours(&mut one);
    let mut other = base.clone();
    theirs(&mut other);
    let merged = merge(base, &one, &other).unwrap();
    assert_eq!(merged, merge(base, &other, &one).unwrap());
    merged
}

fn edit(handle: &str, value: &str) -> impl FnOnce(&mut Checkpoint) {
    let changes = json!({"edit": [{"id": handle, "value": value}]});
    move |side| *side = capture(side, changes)
}

#[test]
fn a_branch_keeps_its_own_commit() {
    let base = Checkpoint {
        branch: Some("main".into()),
        base_commit: Some(git_id(1)),
        ..Checkpoint::new("Tides")
    };
    let merged = merged(
        &base,
        |side| side.branch = Some("topic".into()),
        |side| side.base_commit = Some(git_id(2)),
    );
    assert_eq!(merged.branch.as_deref(), Some("topic"));
    assert_eq!(merged.base_commit, Some(git_id(1)));
}

#[test]
fn a_seal_stays_with_its_target_and_its_audit() {
    let prepare_for = |target: &'static str, fields: &'static str| {
        move |side: &mut Checkpoint| {
            side.audit = Some(seal(target));
            prepare(side, &tool(target), fields);
        }
    };
    let merged = merged(
        &Checkpoint::new("Tides"),
        prepare_for("codex", "z"),
        prepare_for("gemini", "a"),
    );
    let target = merged.target_tool.unwrap();
    assert_eq!(
        merged.prepared,
        Some(seal(if &*target == "codex" { "z" } else { "a" }))
    );
    assert_eq!(merged.audit, Some(seal(&target)));
}

#[test]
fn a_new_handoff_outweighs_the_review_of_an_earlier_one() {
    let mut base = Checkpoint::new("Tides");
    hand_off(&mut base, &tool("codex"), 1);
    let merged = merged(
        &base,
        |side| review(side, &tool("claude")),
        |side| hand_off(side, &tool("gemini"), 2),
    );
    assert_eq!(merged.phase, Phase::Switch);
    assert_eq!(merged.review, None);
}

#[test]
fn an_edit_by_the_sender_does_not_undo_the_review() {
    let mut base = Checkpoint::new("Tides");
    prepare(&mut base, &tool("claude"), "frozen");
    hand_off(&mut base, &tool("codex"), 1);
    let merged = merged(
        &base,
        |side| review(side, &tool("claude")),
        |side| side.prepared = None,
    );
    assert_eq!(merged.phase, Phase::Review);
    assert!(merged.review.is_some());
}

#[test]
fn a_renamed_artifact_does_not_get_the_digest_of_the_old_path() {
    let base = task(json!({"artifacts": ["old.rs"]}));
    let merged = merged(&base, edit("f1", "new.rs"), |side| {
        side.artifacts[0].digest = Some(git_id(1))
    });
    assert_eq!(merged.artifacts[0].path, "new.rs");
    assert_eq!(merged.artifacts[0].digest, None);
}

#[test]
fn a_run_does_not_back_words_from_the_other_side() {
    let mut base = Checkpoint::new("Tides");
    check(&mut base, "make", 0, &[]);
    let merged = merged(&base, edit("e1", "everything works"), |side| {
        side.evidence[0].run.as_mut().unwrap().tail = "again".into();
    });
    assert_eq!(merged.evidence[0].run, None);
    assert_eq!(merged.evidence[0].confidence, Confidence::Claimed);
}

#[test]
fn two_events_under_one_key_are_not_mixed() {
    let merged = merged(
        &Checkpoint::new("Tides"),
        |side| report_sync(side, &tool("tracker"), SyncStatus::Applied, "sent"),
        |side| report_sync(side, &tool("board"), SyncStatus::Recorded, "queued"),
    );
    let sync = &merged.syncs[0];
    assert_eq!(
        (&*sync.target_tool, sync.status),
        ("board", SyncStatus::Recorded)
    );
    let status = merged
        .conflicts
        .iter()
        .find(|conflict| conflict.field.ends_with("/status"));
    assert_eq!(status.unwrap().values, ["recorded", "applied"]);
}

#[test]
fn a_conflict_lists_its_values_in_order_with_a_cleared_one_last() {
    let base = task(json!({"next": "start"}));
    let merged = merged(
        &base,
        |side| side.next_action = None,
        |side| side.next_action = Some("wait".into()),
    );
    assert_eq!(merged.next_action.as_deref(), Some("wait"));
    assert_eq!(
        json!(merged.conflicts),
        json!([{"field": "next_action", "values": ["wait", null]}])
    );
}

#[test]
fn a_conflict_value_of_the_wrong_type_does_not_block_the_merge() {
    let damaged = Conflict {
        field: "mode".into(),
        values: vec![json!("normal"), json!("fast")],
    };
    let merged = merged(
        &Checkpoint::new("Tides"),
        |side| side.conflicts.push(damaged),
        |_| (),
    );
    assert_eq!(merged, Checkpoint::new("Tides"));
}
