//! What the remote and each host make possible.

use super::{Finding, State};
use crate::error::Result;
use crate::hosts::table::Host;
use crate::steps::Workspace;
use crate::store::connection;

const REMOTE: &str = "remote";

pub fn examine(workspace: &Workspace, hosts: &[Host]) -> Vec<Finding> {
    let unreachable = |error| {
        State::Fail.because(
            REMOTE,
            error,
            "check the remote's address, and your access to it",
        )
    };
    let mut findings = vec![remote(workspace).unwrap_or_else(unreachable)];
    for host in hosts {
        let profile = host.profile();
        let abilities = [
            ("autosave", profile.hooks.is_some()),
            ("brief at start", !profile.listens_at.is_empty()),
            ("MCP", profile.server.is_some()),
            ("usage limits", profile.reports_usage),
            ("rate-limit errors", profile.reports_rate_limit),
        ];
        for (state, has, name) in [
            (State::Pass, true, format!("{host} supports")),
            (State::Unsupported, false, format!("{host} lacks")),
        ] {
            let named: Vec<&str> = abilities
                .iter()
                .filter(|(_, present)| *present == has)
                .map(|(ability, _)| *ability)
                .collect();
            if !named.is_empty() {
                findings.push(state.of(name, named.join(", ")));
            }
        }
    }
    findings
}

fn remote(workspace: &Workspace) -> Result<Finding> {
    let Some(remote) = connection::choose_remote(workspace.repo(), None)? else {
        return Ok(State::Warn
            .of(REMOTE, "there is none, so handoffs stay on this machine")
            .fix("git continuity init --remote NAME"));
    };
    workspace.repo().remote(&remote)?.list()?;
    Ok(State::Pass.of(REMOTE, format!("{remote} answers")))
}
