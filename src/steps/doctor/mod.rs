//! What `doctor` looks at, one plane a file.

pub mod capability;
pub mod continuity;
pub mod installed;
pub mod live;
pub mod source;

pub use continuity::Readiness;

use super::Workspace;
use super::agents::setup::{self, Setup};
use crate::error::Error;
use crate::hosts::table::Host;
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
    pub fn hosts_in(&self, workspace: &Workspace) -> Vec<Host> {
        if self.hosts.is_empty() {
            setup::hosts_with_hooks(workspace)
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
        let error = error.explain();
        self.of(name, error.message)
            .fix(error.hint.as_deref().unwrap_or(fix))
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

/// Where the host has our hooks, or else the project, where it would get them.
pub fn setups_of(workspace: &Workspace, host: Host) -> Vec<Setup<'_>> {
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
