//! A recovery result: what an agent found when it reconstructed a task.

use super::{Changes, Draft};
use crate::error::{Error, Result};
use crate::model::lists::Fields;
use serde::Deserialize;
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
    pub fn into_changes(self) -> Result<Changes> {
        let mut ids = HashSet::new();
        let problems: Vec<&str> = [
            (
                self.context.summary.trim().is_empty(),
                "context.summary is blank",
            ),
            (
                self.context.next_action.trim().is_empty(),
                "context.next_action is blank",
            ),
            (self.acceptance.is_empty(), "acceptance has no criterion"),
            (
                !self
                    .acceptance
                    .iter()
                    .all(|entry| ids.insert(entry.id.trim())),
                "acceptance has an id twice",
            ),
            (
                self.verification.is_empty(),
                "verification has no command or check",
            ),
        ]
        .into_iter()
        .filter_map(|(is_wrong, problem)| is_wrong.then_some(problem))
        .collect();
        if !problems.is_empty() {
            return Err(Error::refused(format!(
                "the recovery result is incomplete: {}",
                problems.join("; ")
            )));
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
            let status = check.remove("status").filter(|status| !status.is_null());
            let status = status.map(|status| {
                status
                    .as_str()
                    .map_or_else(|| status.to_string(), |text| text.trim().to_lowercase())
            });
            if let Some(status) =
                status.filter(|status| !matches!(status.trim_end_matches('.'), "pending" | ""))
            {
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
