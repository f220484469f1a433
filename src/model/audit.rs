//! Compares a checkpoint with the working tree.
//!
//! An audit sorts what the checkpoint says into verified, claimed, unknown and stale, and lists the
//! contradictions as violations. It runs no command and changes nothing; `lifecycle` records it.

use super::checkpoint::Finding;
use super::entries::{Confidence, ItemState};
use super::evidence::{Observed, State, Verdict};
use super::screened::Replaced;
use super::{Checkpoint, canonical};
use serde::Serialize;

/// The kind of the evidence that a failed audit leaves.
pub const FAILED_AUDIT: &str = "failed audit";

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub passed: bool,
    /// What commands and digests show about the files as they are now, failures included.
    pub verified: Vec<String>,
    pub claims: Vec<String>,
    pub unknowns: Vec<String>,
    pub stale: Vec<String>,
    pub violations: Vec<Finding>,
    /// Violations that someone accepted.
    pub accepted: Vec<Finding>,
    pub next_action: String,
}

/// `leaks` is what screening would still replace in the checkpoint.
pub fn audit(checkpoint: &Checkpoint, observed: &Observed, leaks: &Replaced) -> Report {
    let mut report = Report::default();
    let mut findings = Vec::new();
    for artifact in &checkpoint.artifacts {
        let label = checkpoint.label_of(artifact);
        match observed.artifacts.get(&artifact.path) {
            Some(digest) => report.verified.push(format!(
                "{label} {} has digest {}",
                artifact.path,
                canonical::abbreviate(digest)
            )),
            None => findings.push(Finding::new(
                &artifact.id,
                format!("the artifact {} is missing", artifact.path),
                format!(
                    "restore {}, or run `git continuity capture --remove {label}`",
                    artifact.path
                ),
            )),
        }
    }
    for (check, verdict) in checkpoint.judge_checks(observed) {
        let manual = match check.command {
            Some(_) => None,
            None => check.text.as_ref(),
        };
        report.add(&checkpoint.label_of(check), manual, &verdict);
    }
    for criterion in &checkpoint.criteria {
        let label = checkpoint.label_of(criterion);
        match checkpoint.acceptance_of(criterion) {
            Some(acceptance) => report.claims.push(format!(
                "{label} {}: accepted, {}",
                criterion.text, acceptance.reason
            )),
            None => report.add(
                &label,
                Some(&criterion.text),
                &checkpoint.judge_criterion(criterion, observed),
            ),
        }
    }
    for item in checkpoint
        .items
        .iter()
        .filter(|item| item.state == ItemState::Done)
    {
        let label = checkpoint.label_of(item);
        let verdict = checkpoint.judge_subject(&item.id, &item.text, item.test.as_ref(), observed);
        match verdict.state {
            State::Failed => findings.push(Finding::new(
                &item.id,
                format!("{label} is marked done, but {}", verdict.detail),
                format!("fix it, or run `git continuity capture --set {label} state in_progress`"),
            )),
            State::Verified | State::Stale => report.add(&label, Some(&item.text), &verdict),
            State::Claimed | State::Unknown => report
                .claims
                .push(format!("{label} {}: marked done", item.text)),
        }
    }
    let typed = checkpoint
        .evidence
        .iter()
        .filter(|entry| entry.run.is_none() && entry.kind.as_deref() != Some(FAILED_AUDIT));
    for evidence in typed {
        let list = if evidence.confidence == Confidence::Claimed {
            &mut report.claims
        } else {
            &mut report.unknowns
        };
        list.push(format!(
            "{} {}",
            checkpoint.label_of(evidence),
            evidence.text
        ));
    }
    report.claims.extend(
        checkpoint
            .assumptions
            .iter()
            .map(|entry| format!("{} {}", checkpoint.label_of(entry), entry.text)),
    );
    report.unknowns.extend(
        checkpoint
            .questions
            .iter()
            .map(|entry| format!("{} {}", checkpoint.label_of(entry), entry.text)),
    );
    findings.extend(checkpoint.conflicts.iter().map(|conflict| {
        let text = format!("{} has conflicting values", conflict.field);
        Finding::new(
            &conflict.values,
            text,
            "settle it with `git continuity capture`; `status` shows the values",
        )
    }));
    findings.extend(leaks.iter().map(|kind| {
        let text = format!("the checkpoint holds an unscreened {kind}");
        Finding::new(
            &(),
            text,
            "type that text again, or run `git continuity purge` if it is a secret",
        )
    }));
    (report.accepted, report.violations) = findings
        .into_iter()
        .partition(|finding| checkpoint.has_accepted(finding));
    report.passed = report.violations.is_empty();
    report.next_action = next_safe_action(checkpoint, observed, &report);
    report
}

fn next_safe_action(checkpoint: &Checkpoint, observed: &Observed, report: &Report) -> String {
    if let Some(violation) = report.violations.first() {
        return violation.next_action.clone();
    }
    if let Some(outstanding) = super::lifecycle::commands_to_run(checkpoint, observed).first() {
        return format!("run `git continuity check -- {}`", outstanding.command);
    }
    match &checkpoint.next_action {
        Some(next_action) => next_action.clone(),
        None => "record the next action with `git continuity capture --next`".into(),
    }
}

impl Report {
    fn add(&mut self, label: &str, text: Option<&String>, verdict: &Verdict) {
        let list = match verdict.state {
            State::Verified | State::Failed => &mut self.verified,
            State::Stale => &mut self.stale,
            State::Claimed => &mut self.claims,
            State::Unknown => &mut self.unknowns,
        };
        list.push(match text {
            Some(text) => format!("{label} {text}: {}", verdict.detail),
            None => format!("{label} {}", verdict.detail),
        });
    }
}
