//! Sync events: the record that a checkpoint was handed off, picked up, reviewed or mirrored.
//!
//! An event is split in two. Ids and labels go into a git note as a [`SyncEvent`]. Free text goes
//! into the checkpoint as a [`SyncRecord`], where `purge` can remove it.

use super::entries::SyncRecord;
use super::error::BadInput;
use super::input::{keep_large_integers, tidy};
use super::lists::{Kind, fields_of};
use super::{Checkpoint, EntryId, ToolName, canonical};
use crate::error::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// One line of a note on a checkpoint's commit. It has no free text, so that `purge` need not reach
/// it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SyncEvent {
    #[schemars(range(min = 1, max = 1))]
    pub format_version: u32,
    pub kind: EventKind,
    pub checkpoint_id: String,
    pub source_tool: ToolName,
    pub target_tool: Option<ToolName>,
    pub status: SyncStatus,
    pub idempotency_key: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    Handoff,
    Pickup,
    Review,
    Mirror,
}

/// `recorded` says nothing about the target. `applied` and `complete` say that it took the
/// checkpoint in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SyncStatus {
    Recorded,
    Applied,
    Conflict,
    Blocked,
    Complete,
}

impl SyncStatus {
    pub fn is_applied(self) -> bool {
        matches!(self, Self::Applied | Self::Complete)
    }
}

/// What `record-sync` takes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReportedSync {
    pub source_tool: ToolName,
    pub target_tool: ToolName,
    pub status: SyncStatus,
    pub summary: String,
    pub idempotency_key: Option<String>,
    pub provenance: Option<String>,
    #[serde(default)]
    pub evidence: Vec<Value>,
}

impl ReportedSync {
    /// Adds the report to the checkpoint, unless it is there already. Returns its key.
    pub fn record(mut self, checkpoint: &mut Checkpoint, by: &ToolName) -> Result<String> {
        self.summary = tidy(&self.summary);
        self.check()?;
        for evidence in &mut self.evidence {
            keep_large_integers(evidence);
            if let Some(confidence) = evidence.get_mut("confidence")
                && *confidence != "unknown"
            {
                *confidence = "claimed".into();
            }
        }
        let key = self
            .idempotency_key
            .clone()
            .unwrap_or_else(|| canonical::short_digest(&self));
        let mut fields = fields_of(&self);
        fields.remove("summary");
        fields.extend([
            ("text".into(), json!(self.summary)),
            ("idempotency_key".into(), json!(key)),
        ]);
        let id = EntryId::derive(Kind::Syncs.letter(), &key);
        if let Some(stored) = checkpoint.syncs.iter().find(|sync| sync.id == id)
            && !self.is_stored_as(stored)
        {
            return Err(BadInput::ReusedIdempotencyKey(key).into());
        }
        checkpoint.add(Kind::Syncs, &id, by, fields.into())?;
        Ok(key)
    }

    fn is_stored_as(&self, stored: &SyncRecord) -> bool {
        stored.text == self.summary
            && stored.source_tool == self.source_tool
            && stored.target_tool == self.target_tool
            && stored.status == self.status
            && stored.provenance == self.provenance
            && canonical::to_bytes(&stored.evidence) == canonical::to_bytes(&self.evidence)
    }

    fn check(&self) -> Result<()> {
        if self.summary.is_empty() {
            return Err(BadInput::BlankSyncSummary.into());
        }
        // The key goes into a note, where free text must not.
        let is_plain = |key: &String| {
            (1..=128).contains(&key.len())
                && key
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-_.:/#@+=".contains(&byte))
        };
        if let Some(key) = &self.idempotency_key
            && !is_plain(key)
        {
            return Err(BadInput::InvalidIdempotencyKey.into());
        }
        let text = |evidence: &Value, key| {
            evidence
                .get(key)
                .and_then(Value::as_str)
                .unwrap_or_default()
                .trim()
                .to_owned()
        };
        let is_backed = self.evidence.iter().any(|evidence| {
            text(evidence, "destination") == *self.target_tool
                && !text(evidence, "provenance").is_empty()
                && !text(evidence, "verification").is_empty()
        });
        if self.status.is_applied() && !is_backed {
            let target = self.target_tool.clone();
            return Err(BadInput::AppliedSyncWithoutEvidence { target }.into());
        }
        Ok(())
    }
}

impl Checkpoint {
    /// The latest report about each target, where that is not yet an applied one.
    pub fn unapplied_syncs(&self) -> Vec<&SyncRecord> {
        let latest: std::collections::BTreeMap<_, _> = self
            .syncs
            .iter()
            .map(|sync| (&sync.target_tool, sync))
            .collect();
        latest
            .into_values()
            .filter(|sync| !sync.status.is_applied())
            .collect()
    }
}
