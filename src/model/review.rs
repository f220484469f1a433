//! The receiver's comparison of what it has with what was handed off.
//!
//! Each difference becomes a [`Finding`]. A review passes when every finding is gone or accepted.

use super::checkpoint::Finding;
use super::entries::Handoff;
use super::evidence::{Observed, name_some};
use super::{Checkpoint, EntryId, canonical};

/// What the receiver found, beyond [`Observed`].
#[derive(Debug, Default)]
pub struct Arrival {
    pub branch: Option<String>,
    /// The paths that differ from the handed-off files, as far as they can be named.
    pub differing: Vec<String>,
    /// The checks that were run again, if that was asked for.
    pub reruns: Vec<Rerun>,
}

/// A check that the receiver ran for itself.
#[derive(
    Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub struct Rerun {
    pub command: String,
    /// The exit code on record before, if any.
    pub recorded: Option<i32>,
    pub exit_code: i32,
    /// No file changed while it ran.
    pub undisturbed: bool,
}

impl Rerun {
    /// A failure that the sender reported too is no discrepancy: the work is unfinished.
    fn agrees(&self) -> bool {
        self.undisturbed
            && (self.exit_code == 0 || self.recorded.is_some_and(|recorded| recorded != 0))
    }
}

/// The reruns of an earlier review that still count: all of them on the same files, and otherwise
/// those that disagreed, since a review that runs nothing cannot clear them.
pub fn standing_reruns(
    checkpoint: &Checkpoint,
    handoff: Option<&EntryId>,
    observed: &Observed,
) -> Vec<Rerun> {
    let Some(earlier) = &checkpoint.review else {
        return Vec::new();
    };
    if earlier.handoff.as_ref() != handoff {
        return Vec::new();
    }
    let mut reruns = earlier.reruns.clone();
    if earlier.files != observed.files {
        reruns.retain(|rerun| !rerun.agrees());
    }
    reruns
}

/// A digest of what the receiver is asked to achieve.
pub fn terms(checkpoint: &Checkpoint) -> String {
    let criteria: Vec<_> = checkpoint
        .criteria
        .iter()
        .map(|entry| (&entry.id, &entry.text, &entry.command))
        .collect();
    canonical::digest(&(&checkpoint.objective, &checkpoint.scope, criteria))
}

/// The discrepancies that nobody has accepted. Without a handoff, the prepared state is what was
/// passed on.
pub fn discrepancies(
    checkpoint: &Checkpoint,
    handoff: Option<&Handoff>,
    observed: &Observed,
    arrival: &Arrival,
) -> Vec<Finding> {
    const RERUN: &str = "run `git continuity review --run` to check the work as it is here";
    let subject = handoff.map(|handoff| &handoff.id);
    let mut found = Vec::new();
    // Checks that give the same results here make up for a different branch or different files.
    if arrival.reruns.is_empty() || !arrival.reruns.iter().all(Rerun::agrees) {
        let sent_branch = handoff.map_or(&checkpoint.branch, |handoff| &handoff.branch);
        if *sent_branch != arrival.branch {
            let name = |branch: &Option<String>| {
                branch.clone().unwrap_or_else(|| "a detached HEAD".into())
            };
            let text = format!(
                "the work was on {}, and this is {}",
                name(sent_branch),
                name(&arrival.branch)
            );
            found.push(Finding::new(&subject, text, RERUN));
        }
        let sent_files = handoff
            .map(|handoff| &handoff.files)
            .or(checkpoint.prepared.as_ref().map(|seal| &seal.files));
        if sent_files != observed.files.as_ref() {
            let mut text = "the files differ from those handed off".to_owned();
            if !arrival.differing.is_empty() {
                text = format!("{text}: {}", name_some(&arrival.differing));
            }
            found.push(Finding::new(&(subject, &observed.files), text, RERUN));
        }
        for artifact in &checkpoint.artifacts {
            if let (Some(sent), Some(here)) =
                (&artifact.digest, observed.artifacts.get(&artifact.path))
                && sent != here
            {
                let text = format!(
                    "the artifact {} is not the one that was audited",
                    artifact.path
                );
                found.push(Finding::new(&(subject, here), text, RERUN));
            }
        }
    }
    let audited = checkpoint
        .artifacts
        .iter()
        .filter(|artifact| artifact.digest.is_some());
    for artifact in audited.filter(|artifact| !observed.artifacts.contains_key(&artifact.path)) {
        let text = format!("the artifact {} is missing", artifact.path);
        found.push(Finding::new(
            &subject,
            text,
            "run `git continuity pickup`, or get the file from the sender",
        ));
    }
    let terms = terms(checkpoint);
    if handoff.is_some_and(|handoff| handoff.terms != terms) {
        let text = "the objective, scope or criteria changed after the handoff".into();
        found.push(Finding::new(
            &(subject, terms),
            text,
            "read the change in `git continuity log`, then accept it",
        ));
    }
    for conflict in &checkpoint.conflicts {
        let text = format!("{} has conflicting values", conflict.field);
        found.push(Finding::new(
            &conflict.values,
            text,
            "settle it with `git continuity capture`",
        ));
    }
    for rerun in arrival.reruns.iter().filter(|rerun| !rerun.agrees()) {
        let Rerun {
            command, exit_code, ..
        } = rerun;
        let text = if !rerun.undisturbed {
            format!("files changed while {command} ran")
        } else if rerun.recorded.is_some() {
            format!("{command} passed for the sender and exits {exit_code} here")
        } else {
            format!("{command} had never run, and exits {exit_code} here")
        };
        found.push(Finding::new(
            &subject,
            text,
            "find out why, then review again",
        ));
    }
    found.retain(|finding| !checkpoint.has_accepted(finding));
    found
}
