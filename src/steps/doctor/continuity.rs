//! From where the work could be continued if this session ended now.

use super::{FIX, Finding, State};
use crate::error::Result;
use crate::git::worktree::ScanOptions;
use crate::hosts::table::Host;
use crate::model::work::Snapshot;
use crate::steps::Workspace;
use crate::steps::agents::{briefing, receipts};
use crate::steps::standing::{Sharing, sharing};
use crate::store::observe::{self, WorkingFiles, options_for};
use crate::store::saves::{self, Purpose};
use crate::store::tasks::Task;
use crate::store::{View, connection, handoffs, layout, outbox, snapshot, tracking};
use crate::transport::ancestry;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Readiness {
    /// Some edits are only in the working files.
    Unsaved,
    LocalRecoverable,
    LocalReady,
    RemoteReady,
}

const NAME: &str = "readiness";

pub fn examine(workspace: &Workspace, hosts: &[Host]) -> (Option<Readiness>, Vec<Finding>) {
    let view = &workspace.store.view();
    let examine = || -> Result<_> {
        let Some(task) = workspace.current_task(view)? else {
            return Ok((
                None,
                vec![
                    State::Warn
                        .of(NAME, "there is no current task")
                        .fix("git continuity init \"OBJECTIVE\""),
                ],
            ));
        };
        let worktree = observe::look(
            workspace.repo(),
            &ScanOptions {
                keeps_content: true,
                ..options_for(&task.checkpoint)
            },
        )?;
        let readiness = readiness(view, &task, &worktree)?;
        let mut findings = vec![describe(readiness, &worktree)];
        findings.extend(briefs(workspace, view, &task, &worktree, hosts)?);
        Ok((Some(readiness), findings))
    };
    examine().unwrap_or_else(|error| {
        (
            None,
            vec![State::Unknown.because(NAME, error, "mend what `git continuity status` reports")],
        )
    })
}

fn readiness(view: &View<'_>, task: &Task, files: &WorkingFiles) -> Result<Readiness> {
    let repo = view.repo;
    let scan = &files.scan;
    if !scan.left_out.is_empty() {
        return Ok(Readiness::Unsaved);
    }
    let work = snapshot::make(repo, scan, &scan.left_out)?;
    let snapshots = task
        .checkpoint
        .handoffs
        .iter()
        .filter_map(|handoff| handoffs::snapshot_of(view, handoff).ok()?);
    let handed_off: Vec<Snapshot> = snapshots
        .filter(|snapshot| snapshot.is_same_work(&work))
        .collect();
    let is_there = |snapshot: &Snapshot| {
        tracking::read(view, &layout::snapshot(&task.name, snapshot.id))
            .is_ok_and(|id| id.is_some())
    };
    let is_all_pushed = || {
        ancestry::unpushed(
            repo,
            connection::remote(repo).as_deref(),
            scan.head.commit.as_slice(),
        )
        .is_ok_and(|commits| commits.is_empty())
    };
    let saves = saves::all(view)?;
    let is_saved_as = |purpose| {
        saves
            .iter()
            .any(|save| save.id() == work.id && save.purpose == purpose)
    };
    let is_task_sent = sharing(view, task)? == Sharing::Sent && !outbox::has_any(view);
    Ok(
        if is_task_sent && (handed_off.iter().any(is_there) || (scan.is_clean() && is_all_pushed()))
        {
            Readiness::RemoteReady
        } else if scan.is_clean() || !handed_off.is_empty() || is_saved_as(Purpose::Handoff) {
            Readiness::LocalReady
        } else if is_saved_as(Purpose::Autosave) {
            Readiness::LocalRecoverable
        } else {
            Readiness::Unsaved
        },
    )
}

fn describe(readiness: Readiness, worktree: &WorkingFiles) -> Finding {
    let left_out = worktree.scan.left_out.first_key_value();
    match (readiness, left_out) {
        (Readiness::RemoteReady, _) => State::Pass.of(
            NAME,
            "REMOTE_READY: the remote, as last fetched, has the checkpoint and every edit",
        ),
        (Readiness::LocalReady, _) => State::Pass.of(
            NAME,
            "LOCAL_READY: the work is saved here, and `git continuity handoff` would send it",
        ),
        (Readiness::LocalRecoverable, _) => State::Warn
            .of(NAME, "LOCAL_RECOVERABLE: the edits are only in an autosave")
            .fix("git continuity handoff"),
        (Readiness::Unsaved, Some((path, reason))) => State::Warn
            .of(NAME, format!("UNSAVED: {path} {reason}"))
            .fix("commit it or ignore it"),
        (Readiness::Unsaved, None) => State::Warn
            .of(NAME, "UNSAVED: some edits are in no autosave yet")
            .fix(FIX),
    }
}

/// One text serves all hosts. What can differ is whether it reaches them, and which task they last
/// heard of.
fn briefs(
    workspace: &Workspace,
    view: &View<'_>,
    task: &Task,
    worktree: &WorkingFiles,
    hosts: &[Host],
) -> Result<Vec<Finding>> {
    let briefing = briefing::compose(workspace, view, Some(task), Some(worktree))?;
    let receipts = receipts::read(workspace);
    let examine = |host: &Host| {
        let name = format!("{host} brief");
        let other = receipts
            .iter()
            .rfind(|receipt| receipt.host == *host)
            .and_then(|receipt| receipt.task.as_ref())
            .filter(|name| **name != task.name);
        match other {
            _ if host.profile().listens_at.is_empty() => State::Unsupported.of(
                name,
                "hooks cannot reach its model; it has to run `git continuity status`",
            ),
            _ if !briefing.is_whole => State::Warn
                .of(name, "too long for a hook to deliver whole")
                .fix("shorten the objective, next action or criteria"),
            Some(other) => State::Warn
                .of(
                    name,
                    format!("its last session was briefed on {other}, not {}", task.name),
                )
                .fix("start a new session"),
            None => State::Pass.of(
                name,
                format!(
                    "the same {} bytes on {} as for every host",
                    briefing.text.len(),
                    task.name
                ),
            ),
        }
    };
    Ok(hosts.iter().map(examine).collect())
}
