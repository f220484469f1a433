//! Connecting a clone, and telling the user what that changed.

use super::Workspace;
use crate::error::Result;
use crate::notice::Notice;
use crate::store::connection::{self, Connection};
use crate::store::git_hooks::{self, HOOKS, HookRoute};
use crate::store::registry;

pub fn connect(workspace: &Workspace, remote: Option<&str>) -> Result<Connection> {
    let repo = workspace.repo();
    let connection = connection::connect(&workspace.store, remote)?;
    register(workspace);
    if let Some(remote) = remote
        && connection.configured
    {
        workspace.notice(Notice::Connected {
            remote: remote.into(),
            has_refspecs: connection::has_refspecs(repo, remote),
        });
        workspace.notice(Notice::WhoCanRead {
            remote: remote.into(),
        });
    }
    let hooks = &connection.hooks;
    if !hooks.installed.is_empty() {
        workspace.notice(Notice::HooksInstalled {
            installed: hooks.installed.clone(),
            chained: hooks.chained.clone(),
        });
    }
    if connection.configured && git_hooks::are_files_managed(repo) {
        let silent = silent_hooks(workspace);
        if silent.is_empty() {
            workspace.notice(Notice::HooksConfigured);
        }
        for hook in silent {
            workspace.notice(Notice::HookNeedsLine {
                hook,
                line: git_hooks::manual_line(hook),
            });
        }
    }
    Ok(connection)
}

/// Connects the clone to the remote that it is connected to, or would be.
pub fn connect_as_chosen(workspace: &Workspace) -> Result<Connection> {
    connect(
        workspace,
        connection::choose_remote(workspace.repo(), None)?.as_deref(),
    )
}

/// For a command that is about to send: connects the clone if it is not, and has a remote.
pub fn connect_once(workspace: &Workspace) -> Result<()> {
    let repo = workspace.repo();
    if connection::remote(repo).is_none()
        && let Ok(Some(remote)) = connection::choose_remote(repo, None)
    {
        connect(workspace, Some(&remote))?;
    }
    Ok(())
}

/// Those of our git hooks that git does not run.
pub fn silent_hooks(workspace: &Workspace) -> Vec<&'static str> {
    HOOKS
        .iter()
        .map(|(hook, _)| *hook)
        .filter(|hook| git_hooks::route(workspace.repo(), hook) == HookRoute::None)
        .collect()
}

/// Notes that this user works in this repository. It only serves `list --everywhere`, so it fails
/// nothing.
pub fn register(workspace: &Workspace) {
    let _ = registry::register(workspace.repo());
}
