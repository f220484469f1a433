//! Findings and criteria that someone accepts on the record.
//!
//! Accepting is the way past a gate that no command can satisfy. It needs a reason, and it lapses
//! when the accepted text changes.

use super::checkpoint::Finding;
use super::entries::{Acceptance, Criterion};
use super::error::BadInput;
use super::lists::Kind;
use super::{Checkpoint, EntryId, ToolName};
use crate::error::Result;
use serde_json::json;

impl Checkpoint {
    pub fn has_accepted(&self, finding: &Finding) -> bool {
        self.acceptances
            .iter()
            .any(|acceptance| acceptance.subject == finding.id)
    }

    /// The acceptance that stands in for a check, unless the criterion was reworded or has a
    /// command.
    pub fn acceptance_of(&self, criterion: &Criterion) -> Option<&Acceptance> {
        if self.is_testable(criterion) {
            return None;
        }
        self.acceptances.iter().find(|acceptance| {
            acceptance.subject == criterion.id && acceptance.text == criterion.text
        })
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
            return Err(BadInput::AcceptanceWithoutReason.into());
        }
        let (subject, text) = match findings.iter().find(|finding| *finding.id == *typed) {
            Some(finding) => (finding.id.clone(), finding.text.clone()),
            // An accepted finding is no longer reported, and accepting it again is no error.
            None if self.is_accepted_finding(typed) => return Ok(()),
            None => {
                let criterion = self.criterion_to_accept(typed)?;
                (criterion.id.clone(), criterion.text.clone())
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

    fn is_accepted_finding(&self, id: &str) -> bool {
        id.starts_with("x-")
            && self
                .acceptances
                .iter()
                .any(|acceptance| *acceptance.subject == *id)
    }

    fn criterion_to_accept(&self, typed: &str) -> Result<&Criterion> {
        let id = match self.resolve(typed, &[Kind::Criteria]) {
            Ok((_, id)) => Some(id),
            Err(error) if self.ambiguous_handles.contains(typed) => return Err(error),
            Err(_) => None,
        };
        let found = id.and_then(|id| self.criteria.iter().find(|criterion| criterion.id == id));
        let typed = typed.to_owned();
        let Some(criterion) = found else {
            return Err(BadInput::NothingToAccept { typed }.into());
        };
        if self.is_testable(criterion) {
            return Err(BadInput::TestableCriterionAccepted { typed }.into());
        }
        Ok(criterion)
    }
}
