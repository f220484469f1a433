//! A recovery result: what an agent found when it reconstructed a task.
//!
//! It is another spelling of [`Changes`], with required parts. The results that it reports for its
//! checks are stored as claims.

use super::{Changes, Draft};
use crate::error::Result;
use crate::model::error::{BadInput, RecoveryGap};
use crate::model::lists::Fields;
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashSet;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recovery {
    objective: Option<String>,
    scope: Option<String>,
    context: Context,
    acceptance: Vec<Acceptance>,
    verification: Vec<Fields>,
    #[serde(default)]
    artifacts: Vec<Draft>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Context {
    summary: String,
    next_action: String,
    #[serde(default)]
    decisions: Vec<Draft>,
    #[serde(default)]
    constraints: Vec<Draft>,
    #[serde(default)]
    open_questions: Vec<Draft>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Acceptance {
    id: String,
    criterion: String,
    command: Option<String>,
}

impl Recovery {
    fn gaps(&self) -> Vec<RecoveryGap> {
        let mut gaps = Vec::new();
        if self.context.summary.trim().is_empty() {
            gaps.push(RecoveryGap::Summary);
        }
        if self.context.next_action.trim().is_empty() {
            gaps.push(RecoveryGap::NextAction);
        }
        if self.acceptance.is_empty() {
            gaps.push(RecoveryGap::Criterion);
        }
        let ids: HashSet<_> = self
            .acceptance
            .iter()
            .map(|entry| entry.id.trim())
            .collect();
        if ids.len() < self.acceptance.len() {
            gaps.push(RecoveryGap::UniqueIds);
        }
        if self.verification.is_empty() {
            gaps.push(RecoveryGap::Verification);
        }
        gaps
    }

    pub fn into_changes(self) -> Result<Changes> {
        let gaps = self.gaps();
        if !gaps.is_empty() {
            return Err(BadInput::IncompleteRecovery(gaps).into());
        }
        let criterion = |entry: Acceptance| {
            Draft::of([
                ("id", entry.id.into()),
                ("text", entry.criterion.into()),
                ("command", entry.command.into()),
            ])
        };
        let mut evidence = Vec::new();
        let mut checks = Vec::new();
        for mut check in self.verification {
            // A result that the input reports is a claim about the check, not part of it.
            let status = match check.remove("status") {
                None | Some(Value::Null) => String::new(),
                Some(Value::String(text)) => text.trim().to_lowercase(),
                Some(other) => other.to_string(),
            };
            if !matches!(status.trim_end_matches('.'), "pending" | "") {
                let subject = check
                    .get("command")
                    .or(check.get("check"))
                    .and_then(|text| text.as_str())
                    .unwrap_or_default();
                evidence.push(Draft::of([
                    ("text", format!("{subject}: {status}").into()),
                    ("provenance", subject.into()),
                ]));
            }
            checks.push(Draft::Fields(check));
        }
        Ok(Changes {
            objective: self.objective,
            scope: self.scope,
            summary: Some(self.context.summary),
            next_action: Some(self.context.next_action),
            decisions: self.context.decisions,
            constraints: self.context.constraints,
            questions: self.context.open_questions,
            criteria: self.acceptance.into_iter().map(criterion).collect(),
            artifacts: self.artifacts,
            checks,
            evidence,
            ..Changes::default()
        })
    }
}
