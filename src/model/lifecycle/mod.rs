//! The transfer as one state machine: audit, prepare, sync, switch, review, resume.
//!
//! [`advance`] takes a step if its gate is open. Audit and prepare leave a [`Seal`], a digest of
//! the fields and files that they saw, so a later edit undoes them without anyone having to notice
//! it.

mod closing;
mod commands;
#[cfg(test)]
mod tests;

pub use closing::{close, missing_to_complete, was_transferred};
pub use commands::{Declared, commands_to_run, declared_commands};

use super::audit::{FAILED_AUDIT, Report};
use super::checkpoint::{Finding, Phase, Review, Seal};
use super::entries::Artifact;
use super::error::Gate;
use super::evidence::Observed;
use super::lists::Kind;
use super::{Checkpoint, EntryId, ToolName, canonical};
use crate::error::Result;
use serde_json::json;

/// One move of the machine.
pub enum Step<'a> {
    Audit(&'a Report),
    Prepare {
        target: Option<ToolName>,
    },
    /// A mirror reported on the task.
    Sync,
    /// The work was handed off, ready or not.
    Switch,
    Review(Review),
    Resume,
}

/// Takes a step, or says what stands in its way and leaves the checkpoint as it was.
pub fn advance(
    checkpoint: &mut Checkpoint,
    step: Step<'_>,
    observed: &Observed,
    by: &ToolName,
) -> Result<()> {
    match step {
        Step::Audit(report) => record_audit(checkpoint, report, observed, by)?,
        Step::Prepare { target } => {
            let missing = missing_to_prepare(checkpoint, observed);
            if !missing.is_empty() {
                return Err(Gate::NotReadyToSwitch { missing }.into());
            }
            if !is_ready(checkpoint, observed) || checkpoint.target_tool != target {
                checkpoint.phase = Phase::Prepare;
            }
            checkpoint.target_tool = target;
            checkpoint.source_tool.get_or_insert_with(|| by.clone());
            checkpoint.owner.get_or_insert_with(|| by.to_string());
            if let Some(commit) = &checkpoint.base_commit {
                checkpoint
                    .rollback_boundary
                    .get_or_insert_with(|| format!("commit {}", canonical::abbreviate(commit)));
            }
            checkpoint.prepared = seal(frozen_fields(checkpoint), observed);
        }
        Step::Sync if checkpoint.phase == Phase::Prepare => checkpoint.phase = Phase::Sync,
        Step::Sync => {}
        Step::Switch => {
            checkpoint.phase = Phase::Switch;
            checkpoint.review = None;
        }
        Step::Review(review) => {
            require_transfer(checkpoint, review.handoff.is_some())?;
            // The same result from another tool is no news, and must not undo a resume.
            let is_known = |earlier: &Review| {
                *earlier
                    == Review {
                        by: earlier.by.clone(),
                        ..review.clone()
                    }
            };
            if !checkpoint.review.as_ref().is_some_and(is_known) || checkpoint.phase < Phase::Review
            {
                checkpoint.review = Some(review);
                checkpoint.phase = Phase::Review;
            }
        }
        Step::Resume => {
            let review = match &checkpoint.review {
                Some(review) if checkpoint.phase >= Phase::Review => review,
                _ => return Err(Gate::NotReviewed.into()),
            };
            if let Some(finding) = review.discrepancies.first() {
                return Err(Gate::ReviewFailed(finding.clone()).into());
            }
            checkpoint.phase = Phase::Resume;
        }
    }
    Ok(())
}

/// A review needs something that was passed on: a handoff, or a prepared state.
pub fn require_transfer(checkpoint: &Checkpoint, has_handoff: bool) -> Result<()> {
    if has_handoff || checkpoint.prepared.is_some() {
        return Ok(());
    }
    Err(Gate::NothingToReview.into())
}

fn record_audit(
    checkpoint: &mut Checkpoint,
    report: &Report,
    observed: &Observed,
    by: &ToolName,
) -> Result<()> {
    let id_of = |finding: &Finding| EntryId::derive(Kind::Evidence.letter(), &finding.id);
    let open: Vec<EntryId> = report.violations.iter().map(id_of).collect();
    checkpoint.evidence.retain(|evidence| {
        evidence.kind.as_deref() != Some(FAILED_AUDIT) || open.contains(&evidence.id)
    });
    for violation in &report.violations {
        let failure = json!({
            "text": violation.text,
            "confidence": "unknown",
            "kind": FAILED_AUDIT,
            "owner": checkpoint.owner.as_deref().unwrap_or(by),
            "next_action": violation.next_action,
        });
        checkpoint.add(Kind::Evidence, &id_of(violation), by, failure)?;
    }
    for artifact in &mut checkpoint.artifacts {
        artifact.digest = observed.artifacts.get(&artifact.path).cloned();
    }
    checkpoint.audit = if report.passed {
        seal(audited_fields(checkpoint), observed)
    } else {
        None
    };
    if !report.passed || (checkpoint.prepared.is_some() && !is_ready(checkpoint, observed)) {
        checkpoint.prepared = None;
        checkpoint.phase = Phase::Audit;
    }
    Ok(())
}

fn seal(fields: String, observed: &Observed) -> Option<Seal> {
    Some(Seal {
        fields,
        files: observed.files.clone()?,
    })
}

fn audited_fields(checkpoint: &Checkpoint) -> String {
    let Checkpoint {
        objective,
        scope,
        criteria,
        artifacts,
        conflicts,
        ..
    } = checkpoint;
    let states: Vec<_> = checkpoint
        .items
        .iter()
        .map(|item| (&item.id, item.state))
        .collect();
    canonical::digest(&(objective, scope, criteria, artifacts, conflicts, states))
}

fn frozen_fields(checkpoint: &Checkpoint) -> String {
    let Checkpoint {
        summary,
        next_action,
        decisions,
        constraints,
        assumptions,
        questions,
        owner,
        ..
    } = checkpoint;
    let context = (
        summary,
        next_action,
        decisions,
        constraints,
        assumptions,
        questions,
    );
    let checks: Vec<_> = checkpoint
        .checks
        .iter()
        .map(|check| (&check.command, &check.text, &check.paths))
        .collect();
    let terms = (
        &checkpoint.objective,
        &checkpoint.scope,
        &checkpoint.criteria,
        &checkpoint.artifacts,
    );
    canonical::digest(&(
        terms,
        context,
        checks,
        owner,
        &checkpoint.rollback_boundary,
        &checkpoint.target_tool,
    ))
}

/// Drops the preparation if one of the fields that it froze was edited.
pub fn lapse(checkpoint: &mut Checkpoint) {
    if checkpoint
        .prepared
        .as_ref()
        .is_some_and(|seal| seal.fields != frozen_fields(checkpoint))
    {
        checkpoint.prepared = None;
        if matches!(checkpoint.phase, Phase::Prepare | Phase::Sync) {
            checkpoint.phase = Phase::Audit;
        }
    }
}

fn has_current_audit(checkpoint: &Checkpoint, observed: &Observed) -> bool {
    let is_intact =
        |artifact: &Artifact| artifact.digest.as_ref() == observed.artifacts.get(&artifact.path);
    checkpoint.audit.is_some()
        && checkpoint.audit == seal(audited_fields(checkpoint), observed)
        && checkpoint.artifacts.iter().all(is_intact)
}

/// Whether the task is prepared and everything that it was prepared on still holds.
pub fn is_ready(checkpoint: &Checkpoint, observed: &Observed) -> bool {
    checkpoint.is_open()
        && checkpoint.prepared.is_some()
        && checkpoint.prepared == seal(frozen_fields(checkpoint), observed)
        && missing_to_prepare(checkpoint, observed).is_empty()
}

/// The phase to show. A prepared task is back at the audit once its files are edited.
pub fn phase(checkpoint: &Checkpoint, observed: &Observed) -> Phase {
    match checkpoint.phase {
        Phase::Prepare | Phase::Sync
            if observed.files.is_some() && !is_ready(checkpoint, observed) =>
        {
            Phase::Audit
        }
        phase => phase,
    }
}

/// Everything that keeps the task from being prepared, each with the way to get it.
pub fn missing_to_prepare(checkpoint: &Checkpoint, observed: &Observed) -> Vec<String> {
    let declared = declared_commands(checkpoint, observed);
    let to_run = commands_to_run(checkpoint, observed);
    let gates = [
        (
            checkpoint.summary.is_some(),
            "a summary (capture --summary)",
        ),
        (
            checkpoint.next_action.is_some(),
            "a next action (capture --next)",
        ),
        (
            !checkpoint.criteria.is_empty(),
            "a criterion (capture --criterion)",
        ),
        (
            !checkpoint.checks.is_empty() || !declared.is_empty(),
            "a verification command or check (capture --verify)",
        ),
        (
            !checkpoint.artifacts.is_empty(),
            "an artifact (capture --artifact)",
        ),
        (
            has_current_audit(checkpoint, observed),
            "a current passed audit (audit)",
        ),
        (
            declared.len() > to_run.len(),
            "verified evidence (check -- COMMAND)",
        ),
    ];
    let mut missing: Vec<String> = gates
        .into_iter()
        .filter(|(holds, _)| !holds)
        .map(|(_, gap)| gap.into())
        .collect();
    missing.extend(
        to_run
            .iter()
            .map(|entry| format!("a run of `{}` on the current files", entry.command)),
    );
    missing.extend(
        checkpoint
            .conflicts
            .iter()
            .map(|conflict| format!("a capture that settles the conflict in {}", conflict.field)),
    );
    missing
}
