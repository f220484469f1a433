//! The gate to closing a task.
//!
//! A task is complete only when every criterion is verified or accepted. One without criteria can
//! be closed but is never called complete, and any task can be abandoned.

use super::declared_commands;
use crate::error::Result;
use crate::model::checkpoint::Status;
use crate::model::error::Gate;
use crate::model::evidence::{Observed, State};
use crate::model::{Checkpoint, canonical};

/// Whether the work came here through a transfer, which asks for a review and a check before
/// completion.
pub fn was_transferred(checkpoint: &Checkpoint) -> bool {
    checkpoint.review.is_some() || !checkpoint.handoffs.is_empty()
}

/// Everything that keeps the task from being called complete.
pub fn missing_to_complete(
    checkpoint: &Checkpoint,
    observed: &Observed,
    checked_since_transfer: bool,
) -> Vec<String> {
    let mut missing = Vec::new();
    for criterion in checkpoint
        .criteria
        .iter()
        .filter(|criterion| checkpoint.acceptance_of(criterion).is_none())
    {
        let verdict = checkpoint.judge_criterion(criterion, observed);
        if verdict.state != State::Verified {
            let state = canonical::variant_name(&verdict.state);
            missing.push(format!(
                "{} {} is {state}: {}",
                checkpoint.label_of(criterion),
                criterion.text,
                verdict.detail
            ));
        }
    }
    // Without criteria it is not called complete, so a failing check contradicts nothing.
    if !checkpoint.criteria.is_empty() {
        for (check, verdict) in checkpoint.judge_checks(observed) {
            let is_listed = || missing.iter().any(|gap| gap.ends_with(&verdict.detail));
            if verdict.state == State::Failed && !is_listed() {
                missing.push(format!(
                    "{} fails: {}",
                    checkpoint.label_of(check),
                    verdict.detail
                ));
            }
        }
    }
    missing.extend(checkpoint.unapplied_syncs().into_iter().map(|sync| {
        format!(
            "the sync to {} is {}, not applied",
            sync.target_tool,
            canonical::variant_name(&sync.status)
        )
    }));
    let conflicts = checkpoint
        .conflicts
        .iter()
        .filter(|conflict| conflict.field != "status");
    missing.extend(conflicts.map(|conflict| format!("{} has conflicting values", conflict.field)));
    if was_transferred(checkpoint) && !checkpoint.criteria.is_empty() {
        if let Some(review) = &checkpoint.review {
            if let Some(open) = review.discrepancies.first() {
                missing.push(format!("the review did not pass: {}", open.text));
            }
        } else {
            missing.push("the transfer has not been reviewed".into());
        }
        if !checked_since_transfer && !declared_commands(checkpoint, observed).is_empty() {
            missing.push("no check of a criterion has passed here since the transfer".into());
        }
    }
    missing
}

/// Closes the task: as complete if it has criteria and nothing is missing, or as abandoned.
pub fn close(checkpoint: &mut Checkpoint, missing: &[String], abandon: bool) -> Result<()> {
    if !abandon && !missing.is_empty() {
        let missing = missing.to_vec();
        return Err(Gate::Incomplete { missing }.into());
    }
    checkpoint.status = if abandon {
        Status::Abandoned
    } else if checkpoint.criteria.is_empty() {
        Status::Closed
    } else {
        Status::Complete
    };
    checkpoint
        .conflicts
        .retain(|conflict| conflict.field != "status");
    Ok(())
}
