//! Whether continuity works here, plane by plane. Only [`repair`] writes anything.

mod capability;
mod continuity;
mod installed;
mod live;
mod source;

pub use continuity::Readiness;

use super::install::{self, Setup};
use crate::error::{Error, Result};
use crate::git::scan::ScanOptions;
use crate::hosts::setup::Change;
use crate::hosts::table::Host;
use crate::ops::Workspace;
use crate::ops::everyday::init;
use crate::ops::history::autosave::autosave;
use serde::Serialize;

#[derive(Default)]
pub struct Examination {
    /// These must each be installed and live. With none, those that are installed are examined.
    pub hosts: Vec<Host>,
    /// The receipt of one session that must have started here.
    pub session: Option<String>,
}

#[derive(Serialize)]
pub struct Diagnosis {
    pub ok: bool,
    pub readiness: Option<Readiness>,
    pub checks: Vec<Check>,
}

#[derive(Serialize)]
pub struct Check {
    pub plane: Plane,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Plane {
    Source,
    Installed,
    Live,
    Continuity,
    Capability,
}

#[derive(Serialize)]
pub struct Finding {
    pub name: String,
    pub state: State,
    /// Whether not knowing fails the run.
    pub required: bool,
    pub detail: String,
    pub fix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    Pass,
    Fail,
    Warn,
    Unknown,
    Unsupported,
}

const FIX: &str = "git continuity doctor --fix";

impl Examination {
    fn hosts_in(&self, workspace: &Workspace) -> Vec<Host> {
        if self.hosts.is_empty() {
            install::hosts_with_hooks(workspace)
        } else {
            self.hosts.clone()
        }
    }
}

impl State {
    fn of(self, name: impl Into<String>, detail: impl Into<String>) -> Finding {
        Finding {
            name: name.into(),
            state: self,
            required: self != Self::Unsupported,
            detail: detail.into(),
            fix: None,
        }
    }

    /// `fix` is for an error that has no hint of its own.
    fn because(self, name: impl Into<String>, error: Error, fix: &str) -> Finding {
        self.of(name, error.explain().message)
            .fix(error.explain().hint.as_deref().unwrap_or(fix))
    }
}

impl Finding {
    fn fix(self, fix: impl Into<String>) -> Self {
        Self {
            fix: Some(fix.into()),
            ..self
        }
    }

    fn required_if(self, required: bool) -> Self {
        Self { required, ..self }
    }

    pub fn fails(&self) -> bool {
        self.state == State::Fail || (self.state == State::Unknown && self.required)
    }
}

pub fn diagnose(workspace: &Workspace, examination: &Examination) -> Diagnosis {
    let hosts = examination.hosts_in(workspace);
    let (readiness, continuity) = continuity::examine(workspace, &hosts);
    let planes = [
        (Plane::Source, source::examine(workspace)),
        (Plane::Installed, installed::examine(workspace, &hosts)),
        (Plane::Live, live::examine(workspace, &hosts, examination)),
        (Plane::Continuity, continuity),
        (Plane::Capability, capability::examine(workspace, &hosts)),
    ];
    let checks: Vec<Check> = planes
        .into_iter()
        .flat_map(|(plane, findings)| {
            findings
                .into_iter()
                .map(move |finding| Check { plane, finding })
        })
        .collect();
    Diagnosis {
        ok: !checks.iter().any(|check| check.finding.fails()),
        readiness,
        checks,
    }
}

/// Repairs what is ours, and saves the edits. What cannot be repaired is left for the diagnosis to name.
pub fn repair(workspace: &Workspace, examination: &Examination) -> Result<Vec<Change>> {
    init::connect(workspace, workspace.store.choose_remote(None)?.as_deref())?;
    let mut changes = Vec::new();
    for host in examination.hosts_in(workspace) {
        for setup in setups_of(workspace, host) {
            changes.extend(
                setup
                    .install(&[host], false)
                    .map(|installed| installed.changes)
                    .unwrap_or_default(),
            );
        }
    }
    let scan = workspace.repo().scan(&ScanOptions {
        keep_content: true,
        ..ScanOptions::default()
    })?;
    autosave(
        workspace,
        &scan,
        workspace.store.worktree_state().current.as_ref(),
    )?;
    Ok(changes)
}

/// Where the host has our hooks, or else the project, where it would get them.
fn setups_of(workspace: &Workspace, host: Host) -> Vec<Setup<'_>> {
    let setups = [Some(Setup::project(workspace)), Setup::user().ok()]
        .into_iter()
        .flatten();
    let found: Vec<Setup> = setups.filter(|setup| setup.site.has_hooks(host)).collect();
    if found.is_empty() {
        vec![Setup::project(workspace)]
    } else {
        found
    }
}
