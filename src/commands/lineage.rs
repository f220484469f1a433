//! `lineage`: linking native sessions to tasks, privately. An id comes from the host or from
//! standard input, and nowhere else.

use crate::error::Result;
use crate::model::{TaskName, ToolName};
use crate::steps::lineage::session;
use crate::steps::{Refusal, Workspace};
use crate::store::lineage::{Receipt, Relation, Session};
use serde::Serialize;

#[derive(Default)]
pub struct Query {
    pub provider: Option<ToolName>,
    pub relation: Option<Relation>,
    /// What was read from standard input.
    pub piped_id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LineageState {
    Verified,
    /// No trustworthy session id was to be had, or none is on record.
    Unavailable,
    /// The session at hand is not one that is on record.
    Mismatch,
}

#[derive(Serialize)]
pub struct LineageReport {
    pub task: TaskName,
    pub state: LineageState,
    pub receipts: Vec<Receipt>,
}

fn session_for(workspace: &Workspace, query: &Query) -> Result<Option<Session>> {
    let Some(id) = &query.piped_id else {
        return session(workspace, query.provider.as_ref());
    };
    let provider = query
        .provider
        .clone()
        .or_else(|| Some(workspace.tool.clone()).filter(|tool| *tool != ToolName::default()));
    Session::new(provider.ok_or(Refusal::SessionNeedsProvider)?, id).map(Some)
}

pub fn capture(workspace: &Workspace, query: &Query) -> Result<LineageReport> {
    let task = workspace.task(&workspace.store.view())?.name;
    let session = session_for(workspace, query)?;
    let provider = session
        .as_ref()
        .map(|session| &session.provider)
        .or(query.provider.as_ref())
        .unwrap_or(&workspace.tool);
    workspace.require_harmless("provider", provider)?;
    let receipt = workspace.lineage()?.link(
        &task,
        query.relation.unwrap_or(Relation::Source),
        provider,
        session.as_ref(),
    )?;
    Ok(report(task, vec![receipt]))
}

/// Whether the session at hand is on record for the task. With none at hand, whether any is.
pub fn verify(workspace: &Workspace, query: &Query) -> Result<LineageReport> {
    let mut found = status(workspace, query)?;
    if let Some(session) = session_for(workspace, query)?
        && found.state == LineageState::Verified
    {
        let expected = Some(workspace.lineage()?.receipt_for(&session)?);
        found.receipts.retain(|known| known.receipt == expected);
        found.state = if found.receipts.is_empty() {
            LineageState::Mismatch
        } else {
            LineageState::Verified
        };
    }
    Ok(found)
}

pub fn status(workspace: &Workspace, query: &Query) -> Result<LineageReport> {
    let task = workspace.task(&workspace.store.view())?.name;
    let mut receipts = workspace.lineage()?.receipts(&task)?;
    receipts.retain(|known| {
        query
            .provider
            .iter()
            .all(|provider| *provider == known.provider)
            && query
                .relation
                .is_none_or(|relation| relation == known.relation)
    });
    Ok(report(task, receipts))
}

fn report(task: TaskName, receipts: Vec<Receipt>) -> LineageReport {
    let state = if receipts.iter().any(|known| known.receipt.is_some()) {
        LineageState::Verified
    } else {
        LineageState::Unavailable
    };
    LineageReport {
        task,
        state,
        receipts,
    }
}
