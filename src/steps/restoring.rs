//! Bringing a handoff's branch, commits and edits into a worktree.

use super::{Refusal, Workspace};
use crate::error::Result;
use crate::git::checkout::{Writer, advance_branch};
use crate::git::config::ConfigEdit::Set;
use crate::git::worktree::ScanOptions;
use crate::git::{ObjectId, Repo};
use crate::model::entries::Handoff;
use crate::model::names::GitId;
use crate::model::paths::{self, is_branch_name};
use crate::model::work::{Head, OperationKind, Scan, Snapshot};
use crate::notice::Notice;
use crate::plan::carry::{self, PathSet};
use crate::plan::checkout::{Checkout, HeadMove};
use crate::plan::pickup::{self, Commits, Incoming, Plan, Receiver};
use crate::store::local::{self, Held};
use crate::store::observe::{self, WorkingFiles, options_for};
use crate::store::tasks::Task;
use crate::store::{Transaction, View, handoffs, saves, snapshot};
use bstr::BString;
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
fn snapshot_of(view: &View<'_>, handoff: &Handoff) -> Result<Option<Snapshot>> {
    match handoffs::snapshot_id(view, handoff) {
        Some(id) => snapshot::read(view.repo, id).map(Some),
        None if handoff.snapshot.is_none() => Ok(None),
        None if !handoff.is_offered() => Err(Refusal::EditsGone.into()),
        None => Err(Refusal::EditsNotArrived.into()),
    }
}

/// What the handoff holds, without a look at this worktree.
pub fn preview(view: &View<'_>, handoff: &Handoff) -> Option<Restored> {
    match snapshot_of(view, handoff) {
        Ok(snapshot) => Some(Restored::new(&snapshot?, handoff)),
        Err(error) => {
            view.notice(Notice::EditsUnavailable(error));
            None
        }
    }
}

/// Adds a worktree at the commit that the work was made on.
pub fn new_worktree(
    workspace: &Workspace,
    view: &View<'_>,
    folder: &Path,
    handoff: Option<&Handoff>,
) -> Result<Workspace> {
    let snapshot = handoff
        .map(|handoff| snapshot_of(view, handoff))
        .transpose()?
        .flatten();
    let base = snapshot.as_ref().and_then(|snapshot| snapshot.base);
    let base = base.ok_or(Refusal::NoCommitForWorktree)?;
    let folder = workspace.caller.folder.join(folder);
    workspace.repo().worktrees().add(&folder, base)?;
    workspace.at(&folder)
}

/// What restoring a handoff comes to. Nothing has changed yet.
pub struct Restoration<'r> {
    /// Absent if the handoff has no snapshot.
    pub restored: Option<Restored>,
    /// The commit that the work was made on, if that is being brought here.
    pub base: Option<ObjectId>,
    pub checkout: Checkout,
    /// The worktree as it is afterwards, though its scan is from before.
    pub files: WorkingFiles<'r>,
    pub head: Head,
}

impl<'r> Restoration<'r> {
    /// Leaves the worktree as it is.
    pub fn none(files: WorkingFiles<'r>, restored: Option<Restored>) -> Self {
        Self {
            restored,
            base: None,
            checkout: Checkout::default(),
            head: files.scan.head.clone(),
            files,
        }
    }
}

/// Scans the worktree, and decides how the handoff's work goes into it.
pub fn plan<'s>(
    view: &View<'s>,
    task: &Task,
    handoff: &Handoff,
    remote: Option<&str>,
    is_new_worktree: bool,
) -> Result<Restoration<'s>> {
    let repo = view.repo;
    let options = options_for(&task.checkpoint);
    let Some(snapshot) = snapshot_of(view, handoff)? else {
        return Ok(Restoration::none(observe::look(repo, &options)?, None));
    };
    let held = local::read(view).held.remove(&task.name);
    let held_last = held.as_ref().and_then(|held| held.handoffs.last());
    let predecessors = task.checkpoint.predecessors(handoff);
    let read = |handoff: &Handoff| handoffs::snapshot_of(view, handoff).ok()?;
    let held_snapshot = predecessors
        .iter()
        .copied()
        .chain([handoff])
        .find(|known| Some(&known.id) == held_last)
        .and_then(read);

    // What travelled past a limit has to be looked into here too.
    let allowed = PathSet(
        held_snapshot
            .iter()
            .chain([&snapshot])
            .flat_map(Snapshot::paths)
            .cloned()
            .collect(),
    );
    let files = observe::look(repo, &ScanOptions { allowed, ..options })?;
    let scan = &files.scan;
    let mut restored = Restored::new(&snapshot, handoff);
    if held_last == Some(&handoff.id)
        && held
            .as_ref()
            .is_some_and(|held| has_gone_on(repo, task, handoff, held, &snapshot, &files))
    {
        tracing::debug!("the handoff is here already, and work has gone on since");
        restored.has_moved_on = handoff.files != files.tree.into();
        restored.branch.clone_from(&scan.head.branch);
        return Ok(Restoration::none(files, Some(restored)));
    }

    // Earlier snapshots only matter where there is something of our own to tell apart from them.
    let is_at_base = scan.head
        == Head {
            branch: handoff.branch.clone(),
            commit: snapshot.base,
        };
    let is_blank = is_at_base
        && scan.is_clean()
        && scan.operation.is_none()
        && predecessors
            .iter()
            .all(|earlier| earlier.withheld.is_empty());
    let incoming = Incoming {
        earlier: if is_blank {
            Vec::new()
        } else {
            predecessors.iter().copied().filter_map(read).collect()
        },
        held: held_snapshot,
        branch: handoff.branch.clone(),
        withheld: carry::unspoken_for(
            predecessors
                .iter()
                .chain([&handoff])
                .flat_map(|known| &known.withheld),
        ),
        unpushed_commits: handoff.unpushed_commits.min(100_000),
        snapshot,
    };
    let mut plan = plan_checkout(view, scan, &incoming, remote)?;
    let base = incoming.snapshot.base;
    let sender = handoff
        .branch
        .as_deref()
        .filter(|name| is_branch_name(name))
        .zip(base);
    if is_new_worktree && sender.is_some_and(|(branch, base)| can_take_branch(repo, branch, base)) {
        plan.head.branch.clone_from(&handoff.branch);
        plan.checkout.head = HeadMove::new(&scan.head, &plan.head);
    }
    for withheld in predecessors.iter().flat_map(|earlier| &earlier.withheld) {
        let path = paths::from_text(&withheld.path);
        let was_carried_once = incoming
            .earlier
            .iter()
            .any(|earlier| earlier.touches(&path));
        if was_carried_once
            && !incoming.snapshot.touches(&path)
            && !handoff.withheld.contains(withheld)
        {
            view.notice(Notice::WithheldEarlier(withheld.path.clone()));
        }
    }
    let restored = Restored {
        branch: plan.head.branch.clone(),
        commits: plan.commits,
        changed: !plan.checkout.is_empty(),
        ..restored
    };
    Ok(Restoration {
        restored: Some(restored),
        base,
        files: files.after(&plan.checkout)?,
        checkout: plan.checkout,
        head: plan.head,
    })
}

/// Whether work has gone on here since this handoff was made or picked up. What that changed or
/// threw away must not come back.
fn has_gone_on(
    repo: &Repo,
    task: &Task,
    handoff: &Handoff,
    held: &Held,
    snapshot: &Snapshot,
    files: &WorkingFiles<'_>,
) -> bool {
    let head = &files.scan.head;
    let has_committed = held.head != head.commit.map(Into::into)
        && (held.was_picked_up || head.branch == handoff.branch);
    let has_edited = held.was_picked_up && !files.scan.is_clean();
    // With no trace of it left, it was stashed or reset away as a whole, and is asked for again.
    let shows = |path: &BString| {
        repo.trees.file_at(files.tree, path).ok()
            != repo.trees.file_at(snapshot.base_tree, path).ok()
    };
    let has_trace = snapshot.edits.is_empty() || snapshot.edits.keys().any(shows);
    head.branch == task.checkpoint.branch && has_trace && (has_committed || has_edited)
}

/// Gathers what `plan/pickup/` decides on, and asks it. `remote` tells which branch is the default
/// one, and where the sender's has got to.
pub fn plan_checkout(
    view: &View<'_>,
    scan: &Scan,
    incoming: &Incoming,
    remote: Option<&str>,
) -> Result<Plan> {
    let repo = view.repo;
    snapshot::check_size(repo, &incoming.snapshot)?;
    saves::reinstate_lfs_content(view, incoming.snapshot.id)?;
    let tip_under = |folder: Option<String>| match folder.zip(incoming.branch.as_ref()) {
        Some((folder, branch)) if is_branch_name(branch) => {
            view.read_ref(&format!("{folder}{branch}"))
        }
        _ => Ok(None),
    };
    let receiver = Receiver {
        scan,
        is_on_default_branch: repo.is_default_branch(scan.head.branch.as_deref(), remote)?,
        local_tip: tip_under(Some("refs/heads/".into()))?,
        pushed_tip: tip_under(remote.map(|remote| format!("refs/remotes/{remote}/")))?,
        unportable_operation: repo.worktree().unportable_operation(),
    };
    pickup::plan(repo, &receiver, incoming)
}

/// Begins the transaction that makes `checkout`. Its files are written aside first, without the
/// clone's lock, since LFS may download them.
pub fn begin<'s>(
    view: &View<'s>,
    writer: Writer<'s>,
    checkout: &Checkout,
    scan: &Scan,
    remote: Option<&str>,
) -> Result<Transaction<'s>> {
    if checkout.is_empty() {
        return view.store.transaction();
    }
    let repo = view.repo;
    // What our remote lacks may still come from the branch's upstream, when the files are written.
    if let Some(remote) = remote
        && let Err(error) = repo.lfs().download(
            &repo.remote(remote)?,
            [checkout.new_files(), checkout.index.clone()],
        )
    {
        view.notice(Notice::LfsContentMissing(error));
    }
    let prepared = writer.prepare(checkout, scan)?;
    if !prepared.copies.is_empty() {
        view.notice(Notice::HiddenBytesCopied(
            prepared
                .copies
                .iter()
                .map(|copy| copy.strip_prefix(repo.workdir()).unwrap_or(copy).into())
                .collect(),
        ));
    }
    let staged = checkout
        .index
        .values()
        .flatten()
        .chain(checkout.unmerged.values());
    let blobs = staged.filter(|node| node.has_blob()).map(|node| node.id);

    let merged = checkout
        .operation
        .iter()
        .flatten()
        .flat_map(|operation| &operation.commits);
    let commits = merged
        .chain(&checkout.head.to.commit)
        .filter_map(|id| repo.objects.parse_id(id));
    let mut transaction = view.store.transaction()?;
    transaction.check_out(prepared, blobs.chain(commits));
    Ok(transaction)
}

/// Whether a new worktree can be on the sender's branch without taking it from another, or moving
/// it backwards.
fn can_take_branch(repo: &Repo, branch: &str, base: ObjectId) -> bool {
    let answer = || -> Result<bool> {
        let is_free = repo.worktrees().on_branch(branch)?.is_none()
            && repo.refs.branch_in_the_way(branch)?.is_none();
        Ok(is_free
            && repo
                .refs
                .read(&format!("refs/heads/{branch}"))?
                .map_or(Ok(true), |tip| repo.commits.is_ancestor(tip, base))?)
    };
    answer().unwrap_or(false)
}

/// Gives the sender's branch a name here if it has none, and its upstream if it has been pushed.
/// The work is restored by now, so a branch that cannot be made is no failure.
pub fn bring_branch(repo: &Repo, handoff: &Handoff, base: Option<ObjectId>, remote: Option<&str>) {
    let Some((branch, base)) = handoff
        .branch
        .as_deref()
        .filter(|name| is_branch_name(name))
        .zip(base)
    else {
        return;
    };
    let exists = |name: String| repo.refs.read(&name).is_ok_and(|tip| tip.is_some());
    if !exists(format!("refs/heads/{branch}")) && advance_branch(repo, branch, base).is_err() {
        return;
    }
    let has_upstream = repo
        .config
        .text(&format!("branch.{branch}.remote"))
        .is_some();
    if let Some(remote) =
        remote.filter(|remote| !has_upstream && exists(format!("refs/remotes/{remote}/{branch}")))
    {
        let _ = repo.config.edit(&[
            Set(format!("branch.{branch}.remote"), remote.into()),
            Set(
                format!("branch.{branch}.merge"),
                format!("refs/heads/{branch}"),
            ),
        ]);
    }
}
