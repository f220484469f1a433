//! `auto`: choosing what happens by itself near a usage limit.

use crate::error::Result;
use crate::git::config::ConfigEdit;
use crate::hosts::setup::{Change, PartState, Site};
use crate::hosts::table::Host;
use crate::notice::Notice;
use crate::plan::hook::AutoMode;
use crate::steps::agents::auto::{AT, MODE, Settings, set_mode, settings};
use crate::steps::agents::setup::{self, Setup};
use crate::steps::agents::threshold::{self, Signal};
use crate::steps::{Workspace, connecting};
use serde::Serialize;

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

pub fn status(workspace: &Workspace) -> Result<AutoStatus> {
    let mut status = describe(workspace, settings(workspace)?, Vec::new());
    if status.hosts.is_empty() && workspace.repo().config.text(MODE).is_none() {
        status.settings.mode = AutoMode::Off;
    }
    Ok(status)
}

pub fn turn_on(workspace: &Workspace, settings: Settings) -> Result<AutoStatus> {
    let setup = Setup::project(workspace);
    let uses_claude = setup.site.shows_use_of(Host::ClaudeCode)
        || setup::hosts_with_hooks(workspace).contains(&Host::ClaudeCode);
    let plan = setup.adding(&if uses_claude {
        setup.status_line()
    } else {
        Vec::new()
    })?;
    let connection = connecting::connect_as_chosen(workspace)?;
    plan.apply()?;
    workspace.repo().config.edit(&[
        set_mode(settings.mode),
        ConfigEdit::Set(AT.into(), settings.at.to_string()),
    ])?;
    if settings.mode == AutoMode::Enforce {
        workspace.notice(Notice::Enforcing {
            remote: connection.remote,
        });
    }
    Ok(describe(workspace, settings, plan.changes()))
}

pub fn turn_off(workspace: &Workspace) -> Result<AutoStatus> {
    // First, so that a broken settings file cannot keep enforce on.
    workspace.repo().config.edit(&[set_mode(AutoMode::Off)])?;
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
        workspace.notice(Notice::StatusLineStaysWrapped);
    }
    Ok(status)
}

fn describe(workspace: &Workspace, settings: Settings, changes: Vec<Change>) -> AutoStatus {
    let is_wrapped = |site: &Site| {
        site.status_line()
            .is_some_and(|part| part.state().is_ok_and(|state| state != PartState::Missing))
    };
    AutoStatus {
        settings,
        hosts: setup::hosts_with_hooks(workspace),
        status_line_wrapped: setup::sites(workspace).iter().any(is_wrapped),
        signals: threshold::host_signals(workspace),
        changes,
    }
}
