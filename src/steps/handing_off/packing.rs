//! What of the worktree a handoff carries.

use super::{Audience, Request, choosing};
use crate::error::Result;
use crate::git::ObjectId;
use crate::git::worktree::ScanOptions;
use crate::model::entries::Withheld;
use crate::model::names::repository_path;
use crate::model::paths::{self, is_work};
use crate::model::screened::has_label;
use crate::model::work::Snapshot;
use crate::plan::carry::{self, PathSet};
use crate::steps::Workspace;
use crate::store::observe::{self, WorkingFiles, options_for};
use crate::store::snapshot::{self, Screening};
use crate::store::{View, connection};
use crate::transport::ancestry::{self, Ancestry};

pub struct Packed<'w> {
    pub files: WorkingFiles<'w>,
    pub snapshot: Snapshot,
    /// False when the whole snapshot is kept back.
    pub travels: bool,
    pub withheld: Vec<Withheld>,
    /// Newest first.
    pub unpushed: Vec<ObjectId>,
}

/// Scans and screens the work. Call it before the transaction: it is the slow part of a handoff,
/// and may have to ask the remote what it has.
pub fn pack<'w>(
    workspace: &'w Workspace,
    view: &View<'_>,
    request: &Request,
) -> Result<Packed<'w>> {
    let repo = workspace.repo();
    let (_, task) = choosing::task(workspace, view)?;
    let allowed = allowed_paths(workspace, &request.allowed);
    let options = task
        .map(|task| options_for(&task.checkpoint))
        .unwrap_or_default();
    let mut files = observe::look(
        repo,
        &ScanOptions {
            keeps_content: true,
            allowed: allowed.clone(),
            ..options
        },
    )?;
    // A package must not end up inside the next one.
    let scan = &mut files.scan;
    for edits in [&mut scan.staged, &mut scan.unstaged, &mut scan.untracked] {
        edits.retain(|path, _| is_work(path));
    }
    scan.left_out.retain(|path, _| is_work(path));

    let stays_here = request.audience == Audience::ThisMachine;
    let screening = Screening {
        repo,
        allowed: &allowed,
        screen: workspace.screen(),
    };
    let mut left_out = if stays_here {
        scan.left_out.clone()
    } else {
        screening.files(scan)?
    };
    left_out.extend(carry::past_count_limit(
        scan.working_edits()
            .into_keys()
            .filter(|path| !left_out.contains_key(path)),
    ));
    let snapshot = snapshot::make(repo, scan, &left_out)?;
    if stays_here {
        // The files are where they were, so nothing is missing for a tool on this machine.
        return Ok(Packed {
            files,
            snapshot,
            travels: true,
            withheld: Vec::new(),
            unpushed: Vec::new(),
        });
    }

    // A remote that is gone must not cost someone their last command.
    let remote = connection::choose_remote(repo, None).ok().flatten();
    let Ancestry {
        mut unpushed,
        objection,
    } = ancestry::examine(&screening, remote.as_deref(), &snapshot.foundations())?;
    if snapshot.operation.is_some() {
        unpushed = ancestry::unpushed(repo, remote.as_deref(), snapshot.base.as_slice())?;
    }
    let travels = objection.is_none();
    tracing::debug!(
        travels,
        left_out = left_out.len(),
        unpushed = unpushed.len(),
        "packed the work"
    );
    let mut withheld = Vec::from_iter(objection);
    withheld.extend(
        carry::name_withheld(&left_out)
            .iter()
            .map(|(path, reason)| workspace.withheld(path, reason)),
    );
    for Withheld { path, reason } in &withheld {
        tracing::debug!(path, reason, "withholding");
    }
    Ok(Packed {
        files,
        snapshot,
        travels,
        withheld,
        unpushed,
    })
}

/// A path may be typed from here, or copied from a message, where it is from the top. A commit id
/// is the same in both.
fn allowed_paths(workspace: &Workspace, typed: &[String]) -> PathSet {
    let mut allowed = PathSet::default();
    for word in typed {
        if let Ok(path) = workspace
            .repo()
            .worktree()
            .relative(&workspace.caller.folder, word)
        {
            allowed.0.insert(paths::from_text(&path));
        }
        if word != "." {
            allowed.0.insert(paths::from_text(word));
        }
    }
    allowed
}

impl Packed<'_> {
    /// The uncommitted files that travel.
    pub fn carried_files(&self) -> Vec<String> {
        if !self.travels {
            return Vec::new();
        }
        self.snapshot
            .paths()
            .into_iter()
            .map(|path| paths::to_text(path))
            .collect()
    }

    /// How many of those are staged.
    pub fn staged_count(&self) -> usize {
        if self.travels {
            self.snapshot.staged.len()
        } else {
            0
        }
    }

    /// The unpushed commits that travel, each as its id and subject.
    pub fn commit_lines(&self, workspace: &Workspace) -> Vec<String> {
        if !self.travels {
            return Vec::new();
        }
        let line = |id: &ObjectId| {
            let subject = workspace
                .repo()
                .commits
                .read(*id)
                .map(|commit| commit.subject())
                .unwrap_or_default();
            format!(
                "{} {}",
                id.to_hex_with_len(12),
                workspace.screen().text(&subject).text
            )
        };
        self.unpushed.iter().map(line).collect()
    }

    /// The files that the work has changed and that still exist, committed or not. They are only
    /// listed in the brief, so history that cannot be read just leaves them out.
    pub fn changed_files(&self, workspace: &Workspace) -> Vec<String> {
        let repo = workspace.repo();
        let published = || {
            let oldest = repo.commits.read(*self.unpushed.last()?).ok()?;
            let parent = oldest.parents.first().filter(|id| repo.objects.has(**id))?;
            repo.commits.tree_of(Some(*parent)).ok()
        };
        let edits = repo
            .trees
            .edits_between(
                published().unwrap_or(self.snapshot.base_tree),
                self.snapshot.working_tree,
            )
            .unwrap_or_default();
        let existing = edits
            .iter()
            .filter(|(path, node)| node.is_some() && is_work(path));
        let names = existing.map(|(path, _)| workspace.storable_path(paths::to_text(path)));
        names
            .filter(|name| repository_path(name).is_ok() && !has_label(name))
            .collect()
    }
}
