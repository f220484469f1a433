//! What happens by itself near a usage limit.

use super::install::{self, Setup};
use super::threshold::{self, Signal};
use crate::error::{Error, Result};
use crate::git::config::ConfigEdit;
use crate::hosts::setup::{Change, PartState, Site};
use crate::hosts::table::Host;
use crate::model::canonical;
use crate::ops::Workspace;
use crate::ops::everyday::init;
use serde::{Deserialize, Serialize};

const MODE: &str = "continuity.auto";
const AT: &str = "continuity.autoAt";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AutoMode {
    Off,
    /// Tells the agent, once in each window.
    #[default]
    Suggest,
    /// Hands off and pushes.
    Enforce,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Settings {
    pub mode: AutoMode,
    /// A percentage.
    pub at: u8,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            mode: AutoMode::default(),
            at: threshold::DEFAULT_PERCENT,
        }
    }
}

#[derive(Serialize)]
pub struct AutoStatus {
    #[serde(flatten)]
    pub settings: Settings,
    /// The hosts that have our hooks.
    pub hosts: Vec<Host>,
    pub status_line_wrapped: bool,
    pub signals: Vec<Signal>,
    /// The files that this command changed.
    pub changes: Vec<Change>,
}

pub fn settings(workspace: &Workspace) -> Result<Settings> {
    let invalid = |key, rule| {
        Error::refused(format!("{key} must be {rule}"))
            .hint("set it again with `git continuity auto on`")
    };
    let mut settings = Settings::default();
    if let Some(mode) = workspace.repo().setting(MODE) {
        settings.mode = serde_json::from_value(mode.into())
            .map_err(|_| invalid(MODE, "off, suggest or enforce"))?;
    }
    if let Some(at) = workspace.repo().setting(AT) {
        settings.at = at
            .parse()
            .ok()
            .filter(|at| (1..=100).contains(at))
            .ok_or_else(|| invalid(AT, "a percentage from 1 to 100"))?;
    }
    Ok(settings)
}

pub fn status(workspace: &Workspace) -> Result<AutoStatus> {
    let mut status = describe(workspace, settings(workspace)?, Vec::new());
    if status.hosts.is_empty() && workspace.repo().setting(MODE).is_none() {
        status.settings.mode = AutoMode::Off;
    }
    Ok(status)
}

pub fn turn_on(workspace: &Workspace, settings: Settings) -> Result<AutoStatus> {
    let setup = Setup::project(workspace);
    let uses_claude = setup.site.shows_use_of(Host::ClaudeCode)
        || install::hosts_with_hooks(workspace).contains(&Host::ClaudeCode);
    let plan = setup.adding(&if uses_claude {
        setup.status_line()
    } else {
        Vec::new()
    })?;
    let connection = init::connect(workspace, workspace.store.choose_remote(None)?.as_deref())?;
    plan.apply()?;
    workspace.repo().edit_config(&[
        set_mode(settings.mode),
        ConfigEdit::Set(AT.into(), settings.at.to_string()),
    ])?;
    if settings.mode == AutoMode::Enforce {
        workspace.notice(match connection.remote {
            Some(remote) => {
                format!("Near a limit, the task and its screened edits are pushed to {remote} without asking.")
            }
            None => "This clone has no remote, so an automatic handoff stays here.".into(),
        });
    }
    Ok(describe(workspace, settings, plan.changes()))
}

pub fn turn_off(workspace: &Workspace) -> Result<AutoStatus> {
    // First, so that a broken settings file cannot keep enforce on.
    workspace.repo().edit_config(&[set_mode(AutoMode::Off)])?;
    let setup = Setup::project(workspace);
    let plan = setup.removing(&setup.status_line())?;
    plan.apply()?;
    let status = describe(
        workspace,
        Settings {
            mode: AutoMode::Off,
            ..settings(workspace).unwrap_or_default()
        },
        plan.changes(),
    );
    if status.status_line_wrapped {
        workspace.notice("Your own status line stays wrapped for other repositories; `git continuity uninstall --user claude-code` restores it.");
    }
    Ok(status)
}

/// What `install` does: a choice that was made stays.
pub(super) fn suggest_unless_chosen(workspace: &Workspace) -> Result<()> {
    if workspace.repo().setting(MODE).is_none() {
        workspace
            .repo()
            .edit_config(&[set_mode(AutoMode::Suggest)])?;
    }
    Ok(())
}

pub(super) fn forget(workspace: &Workspace) -> Result<()> {
    workspace
        .repo()
        .edit_config(&[MODE, AT].map(|key| ConfigEdit::Remove(key.into(), None)))
        .map(drop)
}

fn set_mode(mode: AutoMode) -> ConfigEdit {
    ConfigEdit::Set(MODE.into(), canonical::variant_name(&mode))
}

fn describe(workspace: &Workspace, settings: Settings, changes: Vec<Change>) -> AutoStatus {
    let is_wrapped = |site: &Site| {
        site.status_line()
            .is_some_and(|part| part.state().is_ok_and(|state| state != PartState::Missing))
    };
    AutoStatus {
        settings,
        hosts: install::hosts_with_hooks(workspace),
        status_line_wrapped: install::sites(workspace).iter().any(is_wrapped),
        signals: threshold::host_signals(workspace),
        changes,
    }
}
