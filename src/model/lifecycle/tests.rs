//! Each gate of the lifecycle, open and shut.

use super::*;
use crate::model::audit::audit;
use crate::model::checkpoint::Status;
use crate::model::screened::Replaced;
use crate::model::testing::{assert_fails, capture, check, config, git_id, observed, task, tool};
use proptest::prelude::*;

fn working_tree(tree: u8) -> Observed {
    let mut observed = observed(tree);
    observed.artifacts.insert("tide.rs".into(), git_id(9));
    observed
}

fn take(checkpoint: &mut Checkpoint, step: Step<'_>) -> Result<()> {
    advance(checkpoint, step, &working_tree(1), &ToolName::default())
}

fn run_audit(checkpoint: &mut Checkpoint) -> Result<()> {
    let report = audit(checkpoint, &working_tree(1), &Replaced::new());
    take(checkpoint, Step::Audit(&report))
}

fn prepare(checkpoint: &mut Checkpoint) -> Result<()> {
    let target = Some(tool("codex"));
    take(checkpoint, Step::Prepare { target })
}

fn review(discrepancies: Vec<Finding>) -> Step<'static> {
    Step::Review(Review {
        handoff: None,
        by: tool("codex"),
        files: None,
        reruns: Vec::new(),
        discrepancies,
    })
}

/// A task that lacks only an audit to be prepared.
fn checked() -> Checkpoint {
    let mut checkpoint = task(json!({
        "summary": "Parsed", "next": "Signs", "criteria": ["Parses"], "artifacts": ["tide.rs"],
    }));
    check(&mut checkpoint, "make", 0, &["c1"]);
    checkpoint
}

fn prepared() -> Checkpoint {
    let mut checkpoint = checked();
    run_audit(&mut checkpoint).unwrap();
    prepare(&mut checkpoint).unwrap();
    checkpoint
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn no_order_of_steps_skips_a_gate(steps in prop::collection::vec(0..7, 0..12)) {
        let mut checkpoint = checked();
        for step in steps {
            let before = checkpoint.clone();
            let result = match step {
                0 => run_audit(&mut checkpoint),
                1 => prepare(&mut checkpoint),
                2 => take(&mut checkpoint, Step::Sync),
                3 => take(&mut checkpoint, Step::Switch),
                4 => take(&mut checkpoint, review(Vec::new())),
                5 => take(&mut checkpoint, review(vec![Finding::new(&(), "Off".into(), "Fix")])),
                _ => take(&mut checkpoint, Step::Resume),
            };
            prop_assert!(result.is_ok() || checkpoint == before);
            prop_assert!(checkpoint.prepared.is_none() || checkpoint.audit.is_some());
            if checkpoint.phase == Phase::Resume {
                prop_assert!(checkpoint.review.as_ref().unwrap().discrepancies.is_empty());
            }
        }
    }
}

#[test]
fn preparing_needs_an_audit() {
    let missing = vec!["a current passed audit (audit)".into()];
    assert_fails(prepare(&mut checked()), Gate::NotReadyToSwitch { missing });
    assert!(is_ready(&prepared(), &working_tree(1)));
}

#[test]
fn editing_files_or_frozen_fields_undoes_the_preparation() {
    assert_eq!(phase(&prepared(), &working_tree(2)), Phase::Audit);
    for (changes, stays) in [
        (json!({"notes": ["Low"]}), true),
        (json!({"next": "Rest"}), false),
    ] {
        let mut edited = capture(&prepared(), changes);
        lapse(&mut edited);
        assert_eq!(edited.prepared.is_some(), stays);
    }
}

#[test]
fn resuming_needs_a_passed_review_of_a_transfer() {
    assert_fails(
        take(&mut checked(), review(Vec::new())),
        Gate::NothingToReview,
    );
    let mut checkpoint = prepared();
    assert_fails(take(&mut checkpoint, Step::Resume), Gate::NotReviewed);
    let finding = Finding::new(&(), "The files differ".into(), "Pick up again");
    take(&mut checkpoint, review(vec![finding.clone()])).unwrap();
    assert_fails(
        take(&mut checkpoint, Step::Resume),
        Gate::ReviewFailed(finding),
    );
    take(&mut checkpoint, review(Vec::new())).unwrap();
    take(&mut checkpoint, Step::Resume).unwrap();
}

#[test]
fn only_a_task_with_met_criteria_is_complete() {
    let closed = |mut checkpoint: Checkpoint, abandon| {
        let missing = missing_to_complete(&checkpoint, &working_tree(1), false);
        close(&mut checkpoint, &missing, abandon).ok()?;
        Some(checkpoint.status)
    };
    let unmet = task(json!({"criteria": ["Parses"]}));
    assert_eq!(closed(checked(), false), Some(Status::Complete));
    assert_eq!(
        closed(Checkpoint::new("Tides"), false),
        Some(Status::Closed)
    );
    assert_eq!(closed(unmet.clone(), false), None);
    assert_eq!(closed(unmet, true), Some(Status::Abandoned));
}
