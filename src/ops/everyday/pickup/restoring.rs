//! Bringing a handoff's branch, commits and edits into a worktree.

use crate::error::{Error, Result};
use crate::git::checkout::{Checkout, HeadMove};
use crate::git::config::ConfigEdit::Set;
use crate::git::operation::OperationKind;
use crate::git::refs::{Head, is_branch_name};
use crate::git::scan::ScanOptions;
use crate::git::{BString, ObjectId, paths};
use crate::model::entries::Handoff;
use crate::model::names::GitId;
use crate::ops::Workspace;
use crate::store::observe::{Worktree, options_for};
use crate::store::restore::{Commits, Incoming};
use crate::store::snapshot::Snapshot;
use crate::store::tasks::Task;
use serde::Serialize;
use std::path::Path;

#[derive(Debug, Serialize)]
pub struct Restored {
    /// The branch that has the work now. Absent for a detached HEAD.
    pub branch: Option<String>,
    /// How that branch stood to the sender's.
    pub commits: Commits,
    pub unpushed_commits: u32,
    pub files: Vec<String>,
    pub staged: usize,
    /// The merge, cherry-pick or revert that is under way again.
    pub operation: Option<OperationKind>,
    /// False if everything was here already.
    pub changed: bool,
    /// The work was here already, and has been taken further since.
    pub has_moved_on: bool,
    /// The commit that the work was made on.
    pub base_commit: Option<GitId>,
}

impl Restored {
    fn new(snapshot: &Snapshot, handoff: &Handoff) -> Self {
        Self {
            branch: handoff.branch.clone(),
            commits: Commits::Same,
            unpushed_commits: handoff.unpushed_commits,
            files: snapshot
                .paths()
                .into_iter()
                .map(|path| paths::to_text(path))
                .collect(),
            staged: snapshot.staged.len(),
            operation: snapshot.operation.as_ref().map(|operation| operation.kind),
            changed: false,
            has_moved_on: false,
            base_commit: handoff.base_commit.clone(),
        }
    }
}

/// The handoff's snapshot. There is none if screening kept it back.
fn snapshot_of(workspace: &Workspace, handoff: &Handoff) -> Result<Option<Snapshot>> {
    match workspace.store.snapshot_of(handoff) {
        Some(id) => workspace.store.read_snapshot(id).map(Some),
        None if handoff.snapshot.is_none() => Ok(None),
        None if !handoff.is_offered() => {
            Err(Error::refused("that handoff's edits were dropped by gc, or stayed on the sender's machine"))
        }
        None => Err(Error::refused("the handoff's edits have not reached this clone, so nothing was changed")
            .hint("run `git continuity sync` in the sender's clone; `pickup --no-apply` shows the brief meanwhile")),
    }
}

/// What the handoff holds, without a look at this worktree.
pub fn preview(workspace: &Workspace, handoff: &Handoff) -> Result<Option<Restored>> {
    let snapshot = snapshot_of(workspace, handoff)
        .inspect_err(|error| workspace.notice(error.to_string()))
        .ok()
        .flatten();
    Ok(snapshot.map(|snapshot| Restored::new(&snapshot, handoff)))
}

/// Adds a worktree at the commit that the work was made on.
pub fn new_worktree(
    workspace: &Workspace,
    folder: &Path,
    handoff: Option<&Handoff>,
) -> Result<Workspace> {
    let snapshot = handoff
        .map(|handoff| snapshot_of(workspace, handoff))
        .transpose()?
        .flatten();
    let base = snapshot.as_ref().and_then(|snapshot| snapshot.base);
    let base = base.ok_or_else(|| {
        Error::refused("there is no handed-off commit to make a worktree from")
            .hint("pick the task up without --worktree")
    })?;
    let folder = workspace.caller.folder.join(folder);
    workspace.repo().add_worktree(&folder, base)?;
    workspace.at(&folder)
}

/// Restores the work, and returns the files as they are afterwards.
pub fn restore<'w>(
    workspace: &'w Workspace,
    task: &Task,
    handoff: &Handoff,
    remote: Option<&str>,
    is_new_worktree: bool,
) -> Result<(Option<Restored>, Worktree<'w>)> {
    let store = &workspace.store;
    let repo = workspace.repo();
    let Some(snapshot) = snapshot_of(workspace, handoff)? else {
        return Ok((None, store.look(&options_for(&task.checkpoint))?));
    };
    let allowed = snapshot
        .edits
        .keys()
        .filter(|_| snapshot.edits.len() < 1000)
        .cloned()
        .collect();
    let worktree = store.look(&ScanOptions {
        allowed,
        is_thorough: true,
        ..options_for(&task.checkpoint)
    })?;
    let scan = &worktree.scan;
    let mut restored = Restored::new(&snapshot, handoff);
    let held = store.worktree_state().held.remove(&task.name);
    let held_last = held.as_ref().and_then(|held| held.handoffs.last());
    if let Some(held) = held.as_ref().filter(|_| held_last == Some(&handoff.id)) {
        // Work has gone on here since, and what it changed or threw away must not come back.
        let has_moved_on = held.head != scan.head.commit.map(Into::into)
            && (held.was_picked_up || scan.head.branch == handoff.branch);
        let is_on_it = scan.head.branch == task.checkpoint.branch;
        // With no trace of it left, it was stashed or reset away as a whole, and is asked for again.
        let shows = |path: &BString| {
            repo.file_at(worktree.tree, path).ok() != repo.file_at(snapshot.base_tree, path).ok()
        };
        let has_trace = snapshot.edits.is_empty() || snapshot.edits.keys().any(shows);
        if is_on_it && has_trace && (has_moved_on || (held.was_picked_up && !scan.is_clean())) {
            restored.has_moved_on = handoff.files != worktree.tree.into();
            restored.branch.clone_from(&scan.head.branch);
            return Ok((Some(restored), worktree));
        }
    }

    let predecessors = task.checkpoint.predecessors(handoff);
    let read = |handoff: &Handoff| store.read_snapshot(store.snapshot_of(handoff)?).ok();
    // Earlier snapshots only matter where there is something of our own to tell apart from them.
    let is_at_base = scan.head
        == Head {
            branch: handoff.branch.clone(),
            commit: snapshot.base,
        };
    let is_blank = is_at_base
        && scan.is_clean()
        && repo.operation()?.is_none()
        && predecessors
            .iter()
            .all(|earlier| earlier.withheld.is_empty());
    let incoming = Incoming {
        earlier: predecessors
            .iter()
            .filter(|_| !is_blank)
            .filter_map(|earlier| read(earlier))
            .collect(),
        held: predecessors
            .iter()
            .copied()
            .chain([handoff])
            .find(|known| Some(&known.id) == held_last)
            .and_then(read),
        branch: handoff.branch.clone(),
        withheld: predecessors
            .iter()
            .chain([&handoff])
            .flat_map(|known| &known.withheld)
            .map(|withheld| paths::from_text(&withheld.path))
            .collect(),
        unpushed_commits: handoff.unpushed_commits.min(100_000),
        snapshot,
    };
    let mut plan = store.plan_restore(scan, &incoming, remote)?;
    let sender = handoff
        .branch
        .as_deref()
        .filter(|name| is_branch_name(name))
        .zip(incoming.snapshot.base);
    if is_new_worktree
        && sender.is_some_and(|(branch, base)| can_take_branch(workspace, branch, base))
    {
        plan.head = Head {
            branch: handoff.branch.clone(),
            ..plan.head
        };
        plan.checkout = Checkout {
            head: HeadMove::new(&scan.head, &plan.head),
            ..plan.checkout
        };
    }
    let files = plan
        .checkout
        .files
        .iter()
        .map(|(path, (_, new))| (path.clone(), *new))
        .collect();
    // What our remote lacks may still come from the branch's upstream, when the files are written.
    if let Some(Err(error)) =
        remote.map(|remote| repo.fetch_lfs_content(remote, [files, plan.checkout.index.clone()]))
    {
        workspace.notice(format!("Some LFS content is not here yet, since {error}"));
    }
    repo.check_out(&plan.checkout, scan)?;
    let lost_on_the_way = predecessors
        .iter()
        .flat_map(|earlier| &earlier.withheld)
        .filter(|withheld| {
            let path = paths::from_text(&withheld.path);
            !incoming.snapshot.touches(&path)
                && incoming
                    .earlier
                    .iter()
                    .any(|earlier| earlier.touches(&path))
                && !handoff.withheld.contains(withheld)
        });
    for withheld in lost_on_the_way {
        workspace.notice(format!(
            "{} was withheld by an earlier handoff, so this one says nothing about it.",
            withheld.path
        ));
    }
    if let Some((branch, base)) = sender {
        bring_branch(workspace, branch, base, remote);
    }
    let restored = Restored {
        branch: plan.head.branch,
        commits: plan.commits,
        changed: !plan.checkout.is_empty(),
        ..restored
    };
    Ok((Some(restored), worktree.after(&plan.checkout)?))
}

/// Whether a new worktree can be on the sender's branch without taking it from another, or moving it backwards.
fn can_take_branch(workspace: &Workspace, branch: &str, base: ObjectId) -> bool {
    let repo = workspace.repo();
    let answer = || -> Result<bool> {
        let is_free =
            repo.worktree_on(branch)?.is_none() && repo.branch_in_the_way(branch)?.is_none();
        Ok(is_free
            && repo
                .read_ref(&format!("refs/heads/{branch}"))?
                .map_or(Ok(true), |tip| repo.is_ancestor(tip, base))?)
    };
    answer().unwrap_or(false)
}

/// Gives the sender's branch a name here if it has none, and its upstream if it has been pushed. The work is
/// restored by now, so a branch that cannot be made is no failure.
fn bring_branch(workspace: &Workspace, branch: &str, base: ObjectId, remote: Option<&str>) {
    let repo = workspace.repo();
    let exists = |name: String| repo.read_ref(&name).is_ok_and(|tip| tip.is_some());
    if !exists(format!("refs/heads/{branch}")) && repo.advance_branch(branch, base).is_err() {
        return;
    }
    let has_upstream = repo.setting(&format!("branch.{branch}.remote")).is_some();
    if let Some(remote) =
        remote.filter(|remote| !has_upstream && exists(format!("refs/remotes/{remote}/{branch}")))
    {
        let _ = repo.edit_config(&[
            Set(format!("branch.{branch}.remote"), remote.into()),
            Set(
                format!("branch.{branch}.merge"),
                format!("refs/heads/{branch}"),
            ),
        ]);
    }
}
