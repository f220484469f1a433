//! Findings and criteria that someone accepts on the record.

use super::checkpoint::Finding;
use super::entries::{Acceptance, Criterion};
use super::lists::Kind;
use super::{Checkpoint, EntryId, ToolName};
use crate::error::{Error, Result};
use serde_json::json;

impl Checkpoint {
    pub fn has_accepted(&self, finding: &Finding) -> bool {
        self.acceptances
            .iter()
            .any(|acceptance| acceptance.subject == finding.id)
    }

    /// The acceptance that stands in for a check, unless the criterion was reworded or has a command.
    pub fn acceptance_of(&self, criterion: &Criterion) -> Option<&Acceptance> {
        let is_for_it = |acceptance: &&Acceptance| {
            acceptance.subject == criterion.id && acceptance.text == criterion.text
        };
        self.acceptances
            .iter()
            .find(is_for_it)
            .filter(|_| !self.is_testable(criterion))
    }

    fn is_testable(&self, criterion: &Criterion) -> bool {
        criterion.command.is_some()
            || self
                .checks
                .iter()
                .any(|check| check.command.is_some() && check.covers.contains(&criterion.id))
    }

    /// Accepts, on the record, one of `findings` or a criterion that no command tests.
    pub fn accept(
        &mut self,
        typed: &str,
        reason: &str,
        findings: &[Finding],
        by: &ToolName,
    ) -> Result<()> {
        if reason.trim().is_empty() {
            return Err(
                Error::refused("accepting something needs a reason").hint("add --reason TEXT")
            );
        }
        let (subject, text) = match findings.iter().find(|finding| *finding.id == *typed) {
            Some(finding) => (finding.id.clone(), finding.text.clone()),
            None if self
                .acceptances
                .iter()
                .any(|acceptance| *acceptance.subject == *typed)
                && typed.starts_with("x-") =>
            {
                return Ok(());
            }
            None => {
                let unknown = || {
                    Error::refused(format!(
                        "there is no finding or criterion {typed:?} to accept"
                    ))
                };
                let (_, id) = self.resolve(typed, &[Kind::Criteria]).map_err(|error| {
                    if self.ambiguous_handles.contains(typed) {
                        error
                    } else {
                        unknown().hint("the report shows each finding's id")
                    }
                })?;
                let criterion = self
                    .criteria
                    .iter()
                    .find(|criterion| criterion.id == id)
                    .ok_or_else(unknown)?;
                if self.is_testable(criterion) {
                    return Err(Error::refused(format!(
                        "{typed} has a command, so only that command can meet it"
                    ))
                    .hint("make the command pass, or close the task with --abandon"));
                }
                (id, criterion.text.clone())
            }
        };
        let id = EntryId::derive(Kind::Acceptances.letter(), &(&subject, &text));
        self.add(
            Kind::Acceptances,
            &id,
            by,
            json!({"subject": subject, "text": text, "reason": reason.trim()}),
        )
    }
}
