//! Finding the caller's native session, and linking it to a task.

use super::Workspace;
use crate::error::Result;
use crate::hosts::detect;
use crate::model::{TaskName, ToolName};
use crate::notice::Notice;
use crate::store::lineage::{Receipt, Relation, Session};

/// The caller's session: from its host's input or variables, or else the one that this worktree's
/// hooks last saw.
pub fn session(workspace: &Workspace, provider: Option<&ToolName>) -> Result<Option<Session>> {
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

/// Links the caller's session on behalf of another command, which goes on whatever happens here.
/// Returns whether the task has a session in that role: this one, or from a plain terminal one that
/// was captured by hand.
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
        workspace.notice(Notice::LineageUnavailable(error));
        false
    })
}
