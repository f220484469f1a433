//! Linking native sessions to tasks, privately. An id comes from the host or from standard input, and nowhere else.

use crate::error::{Error, Result};
use crate::hosts::detect;
use crate::model::{TaskName, ToolName};
use crate::ops::Workspace;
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

/// The caller's session: from its host's input or variables, or else the one that this worktree's hooks last saw.
fn session(workspace: &Workspace, provider: Option<&ToolName>) -> Result<Option<Session>> {
    let host = provider
        .cloned()
        .or_else(|| Some(workspace.tool.clone()).filter(detect::is_known))
        .or_else(detect::host);
    let is_meant = |session: &Session| host.as_ref().is_none_or(|host| *host == session.provider);
    match workspace
        .caller
        .session
        .clone()
        .filter(is_meant)
        .or_else(|| detect::session(host.as_ref()?))
    {
        Some(session) => Ok(Some(session)),
        None => Ok(workspace.lineage()?.last_sighted()?.filter(is_meant)),
    }
}

fn session_for(workspace: &Workspace, query: &Query) -> Result<Option<Session>> {
    let Some(id) = &query.piped_id else {
        return session(workspace, query.provider.as_ref());
    };
    let provider = query
        .provider
        .clone()
        .or_else(|| Some(workspace.tool.clone()).filter(|tool| *tool != ToolName::default()));
    Session::new(
        provider.ok_or_else(|| {
            Error::refused("a session id needs its provider").hint("add --provider NAME")
        })?,
        id,
    )
    .map(Some)
}

/// Links the caller's session on behalf of another command, which goes on whatever happens here. Returns whether the
/// task has a session in that role: this one, or from a plain terminal one that was captured by hand.
pub fn link_caller(workspace: &Workspace, task: &TaskName, relation: Relation) -> bool {
    let link = || -> Result<bool> {
        let lineage = workspace.lineage()?;
        match session(workspace, None)? {
            Some(session) => lineage
                .link(task, relation, &session.provider, Some(&session))
                .map(|_| true),
            None => {
                let is_ours = |known: &Receipt| {
                    workspace.tool == ToolName::default() || known.provider == workspace.tool
                };
                Ok(lineage.receipts(task)?.iter().any(|known| {
                    known.relation == relation && known.receipt.is_some() && is_ours(known)
                }))
            }
        }
    };
    link().unwrap_or_else(|error| {
        workspace.notice(format!("Lineage is unavailable: {}", error.in_one_line()));
        false
    })
}

pub fn capture(workspace: &Workspace, query: &Query) -> Result<LineageReport> {
    let task = workspace.task()?.name;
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
    if let Some(session) =
        session_for(workspace, query)?.filter(|_| found.state == LineageState::Verified)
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
    let task = workspace.task()?.name;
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
