//! Starting a task, and connecting the clone.

use super::capture::{self, Captured};
use crate::error::{Error, Result};
use crate::model::changes::Changes;
use crate::model::{TaskName, input};
use crate::ops::{Workspace, teams};
use crate::store::connection::Connection;
use crate::store::git_hooks::{self, HOOKS, HookRoute};
use serde::Serialize;

#[derive(Default)]
pub struct Init {
    /// Without an objective, only the clone is connected.
    pub changes: Changes,
    pub remote: Option<String>,
    pub private: bool,
}

#[derive(Serialize)]
pub struct Initialized {
    #[serde(flatten)]
    pub started: Option<Captured>,
    pub private: bool,
    #[serde(flatten)]
    pub connection: Connection,
}

pub fn init(workspace: &Workspace, request: &Init) -> Result<Initialized> {
    let remote = workspace.store.choose_remote(request.remote.as_deref())?;
    let started = match &request.changes.objective {
        Some(_) => Some(start(
            workspace,
            &workspace.screened(&request.changes)?,
            request.private,
        )?),
        None if request.private
            || workspace.caller.task.is_some()
            || request.changes != Changes::default() =>
        {
            return Err(Error::refused("a new task needs an objective")
                .hint("run `git continuity init \"OBJECTIVE\"`"));
        }
        None => None,
    };
    let private = started
        .as_ref()
        .is_some_and(|started| workspace.store.is_private(&started.task));
    Ok(Initialized {
        started,
        private,
        connection: connect(workspace, remote.as_deref())?,
    })
}

/// Starts a task from screened changes that have an objective, and makes it current. Starting the same one again
/// only goes back to it.
pub fn start(workspace: &Workspace, changes: &Changes, private: bool) -> Result<Captured> {
    let objective = input::tidy(changes.objective.as_deref().unwrap_or_default());
    // Held from choosing the name to writing it. In a sandbox there is none, and the outbox has its own.
    let _lock = workspace.store.lock().ok();
    let name = name_for(workspace, &objective)?;
    let captured = capture::apply(workspace, &name, changes, private)?;
    if private && !captured.started {
        workspace.store.make_private(&name)?;
    }
    workspace.store.set_current(&name)?;
    teams::register(workspace);
    Ok(captured)
}

fn name_for(workspace: &Workspace, objective: &str) -> Result<TaskName> {
    if let Some(name) = &workspace.caller.task {
        workspace.require_harmless("task name", name)?;
        return match workspace
            .store
            .read(name)?
            .filter(|task| !task.is_purged() && task.checkpoint.objective != objective)
        {
            Some(_) => Err(Error::refused(format!(
                "there is already a task called {name}, with another objective"
            ))
            .hint(format!(
                "choose another name, or go on with it: git continuity switch {name}"
            ))),
            None => Ok(name.clone()),
        };
    }
    let slug = TaskName::slug(objective);
    let mut name = slug.clone();
    let mut attempt = 0;
    loop {
        match workspace.store.read(&name) {
            Ok(None) => return Ok(name),
            Ok(Some(task))
                if task.checkpoint.is_open() && task.checkpoint.objective == objective =>
            {
                return Ok(name);
            }
            Err(error) if attempt > 1000 => return Err(error),
            _ => {
                (name, attempt) = (
                    slug.suffixed(&format!("{attempt} {objective}")),
                    attempt + 1,
                )
            }
        }
    }
}

/// Connects the clone, and says in a few lines what that changed and who can read what is sent.
pub fn connect(workspace: &Workspace, remote: Option<&str>) -> Result<Connection> {
    let store = &workspace.store;
    let connection = store.connect(remote)?;
    teams::register(workspace);
    if let Some(remote) = remote.filter(|_| connection.configured) {
        workspace.notice(format!("Connected to {remote}: set continuity.remote, and added fetch refspecs for refs/continuity/* and its notes."));
        workspace.notice(format!(
            "Anyone who can read {remote} can read the checkpoints of shared tasks, and the edits that you hand off."
        ));
    }
    let hooks = &connection.hooks;
    if !hooks.installed.is_empty() {
        let kept = if hooks.chained.is_empty() {
            String::new()
        } else {
            format!("; your own {} still runs first", hooks.chained.join(", "))
        };
        workspace.notice(format!(
            "Installed the {} hooks{kept}. `git continuity uninstall` takes it all out.",
            hooks.installed.join(", ")
        ));
    }
    if connection.configured && store.are_hook_files_managed() {
        let silent: Vec<&str> = HOOKS
            .iter()
            .map(|(hook, _)| *hook)
            .filter(|hook| store.hook_route(hook) == HookRoute::None)
            .collect();
        if silent.is_empty() {
            workspace.notice(
                "Your hook files were left alone; git runs our hooks from its configuration.",
            );
        }
        for hook in silent {
            workspace.notice(format!(
                "Your hook files are managed elsewhere and were left alone. Add to {hook}: {}",
                git_hooks::manual_line(hook)
            ));
        }
    }
    Ok(connection)
}
