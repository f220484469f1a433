//! Putting our hooks, server, skill and instructions into agents' settings, and taking them out.

use super::auto;
use crate::error::{Context, Result};
use crate::hosts::setup::{Change, Level, Part, Plan, Site, find_program};
use crate::hosts::table::Host;
use crate::plan::hook::AutoMode;
use crate::steps::{Workspace, connecting};
use crate::store::connection;
use crate::store::git_hooks::{self, HookRoute};
use etcetera::BaseStrategy;
use serde::Serialize;
use std::path::PathBuf;

/// The files of one worktree, or of the user.
pub struct Setup<'w> {
    pub site: Site,
    workspace: Option<&'w Workspace>,
    originals: PathBuf,
}

#[derive(Serialize)]
pub struct Installed {
    pub hosts: Vec<Host>,
    pub level: Level,
    pub dry_run: bool,
    pub changes: Vec<Change>,
    /// Absent when no host with hooks was named.
    pub auto: Option<AutoMode>,
    /// What only the user can do.
    pub approvals: Vec<Approval>,
}

#[derive(Serialize)]
pub struct Uninstalled {
    pub changed: bool,
    pub dry_run: bool,
    pub changes: Vec<Change>,
    /// git's own hooks and refspecs went too.
    pub disconnected: bool,
}

#[derive(Serialize)]
pub struct Approval {
    pub host: Host,
    pub step: String,
}

impl<'w> Setup<'w> {
    /// The project's files, or without a workspace the user's.
    pub fn of(workspace: Option<&'w Workspace>) -> Result<Self> {
        workspace.map_or_else(Self::user, |workspace| Ok(Self::project(workspace)))
    }

    pub fn project(workspace: &'w Workspace) -> Self {
        let repo = workspace.repo();
        Self {
            site: Site::project(repo.workdir()),
            workspace: Some(workspace),
            originals: repo.clone_state_dir().join("originals"),
        }
    }

    pub fn user() -> Result<Self> {
        let folders = etcetera::choose_base_strategy().context("find the home directory")?;
        Ok(Self {
            site: Site::user()?,
            workspace: None,
            originals: folders
                .state_dir()
                .unwrap_or(folders.data_dir())
                .join("git-continuity"),
        })
    }

    pub fn adding(&self, parts: &[Part]) -> Result<Plan> {
        Plan::add(&self.site, parts, &self.originals)
    }

    pub fn removing(&self, parts: &[Part]) -> Result<Plan> {
        Plan::remove(&self.site, parts, &self.originals)
    }

    /// The wrapper, and in a project the line that keeps its personal file out of `git status`.
    pub fn status_line(&self) -> Vec<Part> {
        let exclusion = self
            .workspace
            .map(|workspace| Part::exclusion(workspace.repo().common_dir()));
        self.site
            .status_line()
            .into_iter()
            .chain(exclusion)
            .collect()
    }

    fn auto_mode(&self) -> AutoMode {
        self.workspace
            .and_then(|workspace| auto::settings(workspace).ok())
            .unwrap_or_default()
            .mode
    }

    /// All that should be there for `host`.
    pub fn parts(&self, host: Host) -> Vec<Part> {
        let wraps = host == Host::ClaudeCode && self.auto_mode() != AutoMode::Off;
        [
            self.site.parts(host),
            if wraps {
                self.status_line()
            } else {
                Vec::new()
            },
        ]
        .concat()
    }

    /// With no host named, for those that are present.
    pub fn install(&self, named: &[Host], dry_run: bool) -> Result<Installed> {
        let mut hosts = if named.is_empty() {
            self.present_hosts()
        } else {
            named.to_vec()
        };
        hosts.sort();
        hosts.dedup();
        let has_hooks = hosts.iter().any(|host| host.profile().hooks.is_some());
        let plan = self.adding(
            &hosts
                .iter()
                .flat_map(|host| self.parts(*host))
                .collect::<Vec<_>>(),
        )?;
        if !dry_run {
            if has_hooks && let Some(workspace) = self.workspace {
                connecting::connect_as_chosen(workspace)?;
                auto::suggest_unless_chosen(workspace)?;
            }
            plan.apply()?;
        }
        let approvals = hosts
            .iter()
            .flat_map(|host| self.approvals(*host))
            .collect();
        Ok(Installed {
            hosts,
            level: self.site.level,
            dry_run,
            changes: plan.changes(),
            auto: has_hooks.then(|| self.auto_mode()),
            approvals,
        })
    }

    /// With no host named, for all of them and for git. What a remaining host also uses stays.
    pub fn uninstall(&self, named: &[Host], dry_run: bool) -> Result<Uninstalled> {
        let (leaving, staying): (Vec<Host>, Vec<Host>) = Host::ALL
            .into_iter()
            .partition(|host| named.is_empty() || named.contains(host));
        let staying: Vec<Host> = staying
            .into_iter()
            .filter(|host| self.site.has_hooks(*host))
            .collect();
        let needed: Vec<Part> = staying
            .iter()
            .flat_map(|host| self.site.parts(*host))
            .collect();
        let mut parts: Vec<Part> = leaving
            .iter()
            .flat_map(|host| self.site.removable_parts(*host))
            .filter(|part| !needed.contains(part))
            .collect();
        if leaving.contains(&Host::ClaudeCode) {
            parts.extend(self.status_line());
        }
        let plan = self.removing(&parts)?;
        let whole_clone = if named.is_empty() {
            self.workspace
        } else {
            None
        };
        if !dry_run {
            if let Some(workspace) = whole_clone {
                auto::forget(workspace)?;
            }
            plan.apply()?;
        }
        let disconnected = match whole_clone {
            Some(workspace) if dry_run => is_connected(workspace),
            Some(workspace) => connection::disconnect(workspace.repo())?,
            None => false,
        };
        let changes = plan.changes();
        Ok(Uninstalled {
            changed: disconnected || !changes.is_empty(),
            dry_run,
            changes,
            disconnected,
        })
    }

    fn present_hosts(&self) -> Vec<Host> {
        let sites: Vec<Site> = [Some(self.site.clone()), Site::user().ok()]
            .into_iter()
            .flatten()
            .collect();
        let is_present = |host: &Host| {
            host.profile()
                .programs
                .iter()
                .any(|program| find_program(program).is_some())
                || sites
                    .iter()
                    .any(|site| site.shows_use_of(*host) || site.has_hooks(*host))
        };
        let present: Vec<Host> = Host::ALL.into_iter().filter(is_present).collect();
        if present.is_empty() {
            vec![Host::Generic]
        } else {
            present
        }
    }

    fn approvals(&self, host: Host) -> Vec<Approval> {
        let profile = host.profile();
        let mut steps: Vec<String> = profile
            .approvals
            .iter()
            .map(|step| (*step).into())
            .collect();
        if self.site.level == Level::Project
            && profile
                .server
                .is_some_and(|(place, _)| place.project.is_none())
        {
            steps.push(format!(
                "for the MCP server, run `git continuity install --user {host}`"
            ));
        }
        steps
            .into_iter()
            .map(|step| Approval { host, step })
            .collect()
    }
}

pub fn is_connected(workspace: &Workspace) -> bool {
    connection::remote(workspace.repo()).is_some()
        || git_hooks::route(workspace.repo(), "pre-push") != HookRoute::None
}

/// The project's settings, then the user's.
pub fn sites(workspace: &Workspace) -> Vec<Site> {
    [
        Some(Site::project(workspace.repo().workdir())),
        Site::user().ok(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn hosts_with_hooks(workspace: &Workspace) -> Vec<Host> {
    let sites = sites(workspace);
    Host::ALL
        .into_iter()
        .filter(|host| sites.iter().any(|site| site.has_hooks(*host)))
        .collect()
}
