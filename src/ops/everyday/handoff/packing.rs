//! What of the worktree a handoff carries.

use super::{HandOff, Route};
use crate::error::Result;
use crate::git::scan::ScanOptions;
use crate::git::{BString, ObjectId, paths};
use crate::model::entries::Withheld;
use crate::model::names::repository_path;
use crate::model::screened::has_label;
use crate::model::{Checkpoint, limits};
use crate::ops::Workspace;
use crate::store::observe::{Worktree, is_work, options_for};
use crate::store::snapshot::{Ancestry, Snapshot};

/// Withheld paths that are named one by one.
const NAMED_PATHS: usize = 200;

pub struct Packed<'w> {
    pub worktree: Worktree<'w>,
    pub snapshot: Snapshot,
    /// False when the whole snapshot is kept back.
    pub travels: bool,
    pub withheld: Vec<Withheld>,
    /// Newest first.
    pub unpushed: Vec<ObjectId>,
}

pub fn pack<'w>(
    workspace: &'w Workspace,
    checkpoint: &Checkpoint,
    request: &HandOff,
    remote: Option<&str>,
) -> Result<Packed<'w>> {
    let store = &workspace.store;
    let repo = workspace.repo();
    // A path may be typed from here, or copied from a message, where it is from the top. A commit id is the same in both.
    let spellings = |typed: &String| {
        [
            repo.relative(&workspace.caller.folder, typed).ok(),
            Some(typed.clone()).filter(|typed| typed != "."),
        ]
    };
    let allowed: Vec<BString> = request
        .allowed
        .iter()
        .flat_map(spellings)
        .flatten()
        .map(|path| paths::from_text(&path))
        .collect();
    let mut worktree = store.look(&ScanOptions {
        keep_content: true,
        allowed: allowed.clone(),
        ..options_for(checkpoint)
    })?;
    // A package must not end up inside the next one.
    for edits in [
        &mut worktree.scan.staged,
        &mut worktree.scan.unstaged,
        &mut worktree.scan.untracked,
    ] {
        edits.retain(|path, _| is_work(path));
    }
    worktree.scan.uncarried.retain(|path, _| is_work(path));
    let screening = store.screening(&allowed, workspace.screen());
    let mut left_out = if request.route == Route::Local {
        worktree.scan.uncarried.clone()
    } else {
        screening.files(&worktree.scan)?
    };
    let surplus: Vec<BString> = worktree
        .scan
        .working_edits()
        .into_keys()
        .filter(|path| !left_out.contains_key(path))
        .skip(limits::SNAPSHOT_PATHS / 2)
        .collect();
    left_out.extend(surplus.into_iter().map(|path| {
        (
            path,
            format!(
                "is past the limit of {} changed files",
                limits::SNAPSHOT_PATHS / 2
            ),
        )
    }));
    let snapshot = store.snapshot(&worktree.scan, &left_out)?;
    if request.route == Route::Local {
        // The files are where they were, so nothing is missing for a tool on this machine.
        return Ok(Packed {
            worktree,
            snapshot,
            travels: true,
            withheld: Vec::new(),
            unpushed: Vec::new(),
        });
    }
    let head = Vec::from_iter(worktree.scan.head.commit);
    let merging = snapshot
        .operation
        .iter()
        .flat_map(|operation| &operation.commits)
        .filter_map(|id| repo.object_id(id));
    let tips: Vec<ObjectId> = head.iter().copied().chain(merging).collect();
    let Ancestry {
        mut unpushed,
        objection,
    } = screening.ancestry(remote, &tips)?;
    if tips != head {
        unpushed = store.unpushed_commits(remote, &head)?;
    }
    let mut withheld: Vec<Withheld> = objection.iter().cloned().collect();
    withheld.extend(
        left_out
            .iter()
            .take(NAMED_PATHS)
            .map(|(path, reason)| workspace.withheld(path, reason)),
    );
    if left_out.len() > NAMED_PATHS {
        withheld.push(Withheld {
            path: format!("{} more files", left_out.len() - NAMED_PATHS),
            reason: "is withheld likewise".into(),
        });
    }

    Ok(Packed {
        worktree,
        snapshot,
        travels: objection.is_none(),
        withheld,
        unpushed,
    })
}

impl Packed<'_> {
    pub fn commit_lines(&self, workspace: &Workspace) -> Vec<String> {
        let line = |id: &ObjectId| {
            let subject = workspace
                .repo()
                .read_commit(*id)
                .map(|commit| commit.subject())
                .unwrap_or_default();
            format!(
                "{} {}",
                id.to_hex_with_len(12),
                workspace.screen().text(&subject).text
            )
        };
        self.unpushed
            .iter()
            .filter(|_| self.travels)
            .map(line)
            .collect()
    }

    /// The files that the work has changed and that still exist, committed or not.
    pub fn changed_files(&self, workspace: &Workspace) -> Result<Vec<String>> {
        let repo = workspace.repo();
        let oldest = self
            .unpushed
            .last()
            .map(|id| repo.read_commit(*id))
            .transpose()?;
        let published = oldest
            .and_then(|commit| commit.parents.first().copied())
            .filter(|id| repo.has_object(*id));
        let since = published.map_or(Ok(self.snapshot.base_tree), |id| repo.tree_of(Some(id)))?;
        let edits = repo.edits_between(since, self.snapshot.working_tree)?;
        let names = edits
            .iter()
            .filter(|(path, node)| node.is_some() && is_work(path))
            .map(|(path, _)| workspace.storable_path(paths::to_text(path)));
        Ok(names
            .filter(|name| repository_path(name).is_ok() && !has_label(name))
            .collect())
    }
}
