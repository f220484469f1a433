//! A task's whole state at one moment, and how it is read from and written to bytes.
//!
//! These types are the stored format. Their doc comments become the descriptions in `schemas/`.

use super::entries::{
    Acceptance, Artifact, Blocker, Check, Criterion, Decision, Evidence, Handoff, Item, Statement,
    SyncRecord,
};
use super::error::Malformed;
use super::names::{EntryId, GitId, ToolName};
use super::{canonical, limits, validate};
use crate::error::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

pub const FORMAT_VERSION: u32 = 1;

/// The state of one task. Stored as canonical JSON (RFC 8785), whose SHA-256 is the checkpoint's
/// id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    #[schemars(range(min = 1, max = 1))]
    pub format_version: u32,
    pub objective: String,
    pub scope: Option<String>,
    pub summary: Option<String>,
    pub next_action: Option<String>,
    pub phase: Phase,
    pub status: Status,
    pub mode: Mode,
    pub owner: Option<String>,
    pub rollback_boundary: Option<String>,
    pub source_tool: Option<ToolName>,
    pub target_tool: Option<ToolName>,
    pub branch: Option<String>,
    pub base_commit: Option<GitId>,

    pub criteria: Vec<Criterion>,
    pub items: Vec<Item>,
    pub decisions: Vec<Decision>,
    pub constraints: Vec<Statement>,
    pub assumptions: Vec<Statement>,
    pub questions: Vec<Statement>,
    pub blockers: Vec<Blocker>,
    pub artifacts: Vec<Artifact>,
    pub checks: Vec<Check>,
    pub evidence: Vec<Evidence>,
    pub notes: Vec<Statement>,
    /// Capabilities that the work would have used and did not have.
    pub unavailable: Vec<Statement>,
    pub handoffs: Vec<Handoff>,
    pub syncs: Vec<SyncRecord>,
    pub acceptances: Vec<Acceptance>,

    /// What the last passed audit covered.
    pub audit: Option<Seal>,
    /// What was frozen for the switch to `target_tool`.
    pub prepared: Option<Seal>,
    pub review: Option<Review>,

    /// Values that two clones changed differently, until a capture settles them.
    pub conflicts: Vec<Conflict>,
    /// The highest handle number ever given out, by handle letter.
    pub issued_handles: BTreeMap<String, u32>,
    /// Handles that two clones gave to different entries.
    pub ambiguous_handles: BTreeSet<String>,
}

/// The last step of the transfer that was taken.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Audit,
    Prepare,
    Sync,
    Switch,
    Review,
    Resume,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Open,
    /// Closed with every criterion verified or accepted.
    Complete,
    /// Closed without criteria, so with nothing to show that it is complete.
    Closed,
    Abandoned,
    /// Only a tombstone is left.
    Purged,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Normal,
    /// The agent goes on until the criteria are met or a real blocker is recorded.
    Autonomous,
}

/// Binds a step of the transfer to what it saw. It lapses when either part changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Seal {
    /// SHA-256 of the fields that the step covered.
    pub fields: String,
    /// Tree id of the working files.
    pub files: GitId,
}

/// The receiver's comparison of what arrived with what was handed off.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    /// Absent when the task was prepared and passed on without a handoff.
    pub handoff: Option<EntryId>,
    pub by: ToolName,
    /// Tree id of the files that were reviewed.
    pub files: Option<GitId>,
    pub reruns: Vec<super::review::Rerun>,
    /// Empty when the review passed.
    pub discrepancies: Vec<Finding>,
}

/// Something wrong that an audit or a review found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Finding {
    /// What `--accept` takes.
    pub id: EntryId,
    pub text: String,
    pub next_action: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Conflict {
    /// A top-level field, `LIST/ID/FIELD`, or `LIST/ID` for an entry both edited and removed.
    pub field: String,
    /// Every value that it was given. The checkpoint holds the first.
    pub values: Vec<Value>,
}

impl Checkpoint {
    pub fn new(objective: impl Into<String>) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            objective: objective.into(),
            ..Self::default()
        }
    }

    pub fn is_open(&self) -> bool {
        self.status == Status::Open
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        canonical::to_bytes(self)
    }

    /// Whether both are stored as the same bytes. Serializing is slow, and only needed where there
    /// is free-form JSON, in which `1.0` and `1` are unequal but stored alike.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let has_free_form = self
            .evidence
            .iter()
            .any(|evidence| !evidence.extra.is_empty())
            || !self.syncs.is_empty();
        self == other || (has_free_form && self.to_bytes() == other.to_bytes())
    }

    /// Reads and validates bytes that may come from anywhere.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u64,
        }
        validate::within_size(bytes.len())?;
        let parsed = serde_json::from_slice::<Self>(bytes);
        // A newer format may not parse at all, and its version is the more useful thing to report.
        let version = match &parsed {
            Ok(checkpoint) => Some(checkpoint.format_version.into()),
            Err(_) => serde_json::from_slice::<Versioned>(bytes)
                .ok()
                .map(|found| found.format_version),
        };
        if let Some(version) = version
            && version > FORMAT_VERSION.into()
        {
            return Err(Malformed::NewerVersion(version).into());
        }
        let checkpoint = parsed.map_err(|cause| {
            // The parser quotes the offending value, which may be as long as the document.
            let reason = cause
                .to_string()
                .chars()
                .take(limits::OUTPUT_TAIL_BYTES)
                .collect();
            Malformed::NotACheckpoint { reason }
        })?;
        validate::structure(&checkpoint)?;
        Ok(checkpoint)
    }
}

impl Finding {
    /// The id is derived from `subject` and `text`, so an acceptance of the finding lasts until
    /// either changes.
    pub fn new(subject: &impl Serialize, text: String, next_action: impl Into<String>) -> Self {
        Self {
            id: EntryId::derive('x', &(subject, &text)),
            text,
            next_action: next_action.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::testing::{assert_fails, config, task};
    use proptest::prelude::*;
    use serde_json::json;

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn any_text_reads_back(text in "x(?s:.){0,20}") {
            let checkpoint = task(json!({"objective": text, "notes": [text]}));
            prop_assert_eq!(Checkpoint::from_bytes(&checkpoint.to_bytes()).unwrap(), checkpoint);
        }
    }

    #[test]
    fn a_newer_version_is_reported_even_if_it_does_not_parse() {
        let read = Checkpoint::from_bytes(br#"{"format_version": 2, "goal": "Tides"}"#);
        assert_fails(read, Malformed::NewerVersion(2));
    }

    #[test]
    fn evidence_cannot_call_itself_verified() {
        let mut forged = task(json!({"evidence": ["It works"]}));
        forged.evidence[0].confidence = crate::model::entries::Confidence::Verified;
        let handle = "e1".into();
        assert_fails(
            Checkpoint::from_bytes(&forged.to_bytes()),
            Malformed::VerifiedWithoutRun { handle },
        );
    }
}
