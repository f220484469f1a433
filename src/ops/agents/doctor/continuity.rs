//! From where the work could be continued if this session ended now.

use super::{FIX, Finding, State};
use crate::error::Result;
use crate::git::scan::ScanOptions;
use crate::hosts::table::Host;
use crate::ops::Workspace;
use crate::ops::agents::{briefing, receipts};
use crate::ops::everyday::status::{Sharing, sharing};
use crate::store::layout;
use crate::store::observe::{Worktree, options_for};
use crate::store::snapshot::Purpose;
use crate::store::tasks::Task;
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
    let examine = || -> Result<_> {
        let Some(task) = workspace.current_task()? else {
            return Ok((
                None,
                vec![
                    State::Warn
                        .of(NAME, "there is no current task")
                        .fix("git continuity init \"OBJECTIVE\""),
                ],
            ));
        };
        let worktree = workspace.store.look(&ScanOptions {
            keep_content: true,
            ..options_for(&task.checkpoint)
        })?;
        let readiness = readiness(workspace, &task, &worktree)?;
        let mut findings = vec![describe(readiness, &worktree)];
        findings.extend(briefs(workspace, &task, &worktree, hosts)?);
        Ok((Some(readiness), findings))
    };
    examine().unwrap_or_else(|error| {
        (
            None,
            vec![State::Unknown.because(NAME, error, "mend what `git continuity status` reports")],
        )
    })
}

fn readiness(workspace: &Workspace, task: &Task, worktree: &Worktree) -> Result<Readiness> {
    let store = &workspace.store;
    let scan = &worktree.scan;
    if !scan.uncarried.is_empty() {
        return Ok(Readiness::Unsaved);
    }
    // Equal work gives an equal id, so a snapshot that withheld anything has another.
    let work = store.snapshot(scan, &scan.uncarried)?.id;
    let is_handed_off = task
        .checkpoint
        .handoffs
        .iter()
        .any(|handoff| store.snapshot_of(handoff) == Some(work));
    let is_committed_there = || {
        Ok::<_, crate::error::Error>(
            scan.is_clean()
                && store
                    .unpushed_commits(store.remote().as_deref(), scan.head.commit.as_slice())?
                    .is_empty(),
        )
    };
    let is_snapshot_there = store
        .repo
        .read_ref(&layout::fetched(&layout::snapshot(&task.name, work)))?
        .is_some();
    let kept = store.kept_snapshots()?;
    let is_kept_for = |purpose| {
        kept.iter()
            .any(|kept| kept.entry.commit == work && kept.purpose == purpose)
    };
    Ok(
        if sharing(workspace, task)? == Sharing::Sent
            && !store.has_outbox()
            && (is_snapshot_there || is_committed_there()?)
        {
            Readiness::RemoteReady
        } else if scan.is_clean() || is_handed_off || is_kept_for(Purpose::Handoff) {
            Readiness::LocalReady
        } else if is_kept_for(Purpose::Autosave) {
            Readiness::LocalRecoverable
        } else {
            Readiness::Unsaved
        },
    )
}

fn describe(readiness: Readiness, worktree: &Worktree) -> Finding {
    let uncarried = worktree.scan.uncarried.first_key_value();
    match (readiness, uncarried) {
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

/// One text serves all hosts. What can differ is whether it reaches them, and which task they last heard of.
fn briefs(
    workspace: &Workspace,
    task: &Task,
    worktree: &Worktree,
    hosts: &[Host],
) -> Result<Vec<Finding>> {
    let briefing = briefing::compose(workspace, Some(task), Some(worktree))?;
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
