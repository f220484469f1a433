//! `doctor`: whether continuity works here, plane by plane. Only [`repair`] writes anything.

use crate::error::Result;
use crate::git::worktree::ScanOptions;
use crate::hosts::setup::Change;
use crate::steps::autosave::autosave;
use crate::steps::doctor::{
    Check, Diagnosis, Examination, Plane, capability, continuity, installed, live, setups_of,
    source,
};
use crate::steps::{Workspace, connecting};
use crate::store::local;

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

/// Repairs what is ours, and saves the edits. What cannot be repaired is left for the diagnosis to
/// name.
pub fn repair(workspace: &Workspace, examination: &Examination) -> Result<Vec<Change>> {
    connecting::connect_as_chosen(workspace)?;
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
    let scan = workspace
        .repo()
        .worktree()
        .scan(&ScanOptions::for_snapshot())?;
    let view = &workspace.store.view();
    autosave(workspace, view, &scan, local::read(view).current.as_ref())?;
    Ok(changes)
}
