//! Every clone and worktree under a folder, opened. One that cannot be read does not stop the
//! others.

mod index;
pub mod pull_requests;
mod task_line;

pub use index::{IndexFiles, forget_index, write_index};

use super::{Caller, Refusal, Workspace};
use crate::error::{Context, Result};
use crate::git::checkouts::{self, LocalWork};
use crate::git::worktree::ScanOptions;
use crate::git::{ObjectId, Repo};
use crate::notice::Notice;
use crate::store::tasks::Task;
use crate::store::{connection, observe};
use crate::views::overview::{CheckoutLine, Overview, Problem};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub struct Survey {
    /// The top of the worktree that the caller is in, or else the caller's folder.
    pub top: PathBuf,
    /// The worktrees of each clone. The first is the one at the top, or else the main one.
    pub clones: Vec<Vec<Workspace>>,
    pub problems: Vec<Problem>,
}

impl Survey {
    pub fn of(caller: &Caller) -> Result<Self> {
        if caller.task.is_some() {
            return Err(Refusal::AllWithTask.into());
        }
        let top = match Repo::discover(&caller.folder, caller.presence) {
            Ok(repo) => repo.workdir().to_owned(),
            Err(_) => std::path::absolute(&caller.folder).context("resolve the current folder")?,
        };
        let mut clones = BTreeMap::<PathBuf, Vec<Workspace>>::new();
        let mut problems = Vec::new();
        let mut folders = checkouts::find_under(&top);
        if folders.is_empty() {
            return Err(Refusal::NoRepositoryUnder(top.display().to_string()).into());
        }
        folders.reverse();
        let mut seen = BTreeSet::new();
        while let Some(folder) = folders.pop() {
            if !seen.insert(folder.canonicalize().unwrap_or_else(|_| folder.clone())) {
                continue;
            }
            let opened = open_exactly(caller, &folder).and_then(|workspace| {
                // A clone's worktrees usually lie beside it. One that merely has a worktree here is
                // not ours to visit.
                if folder == top || !workspace.repo().is_linked_worktree() {
                    let worktrees = workspace
                        .repo()
                        .worktrees()
                        .list()?
                        .into_iter()
                        .map(|(folder, _)| folder);
                    folders.splice(
                        0..0,
                        worktrees.filter(|folder| folder.join(".git").exists()),
                    );
                }
                Ok(workspace)
            });
            match opened {
                Ok(workspace) => clones
                    .entry(workspace.repo().common_dir().into())
                    .or_default()
                    .push(workspace),
                Err(error) => problems.push(Problem::new(&folder, error)),
            }
        }
        let mut clones: Vec<_> = clones.into_values().collect();
        for worktrees in &mut clones {
            worktrees.sort_by_key(|here| {
                (
                    here.repo().workdir() != top,
                    here.repo().is_linked_worktree(),
                )
            });
        }
        Ok(Self {
            top,
            clones,
            problems,
        })
    }

    pub fn has_worktree(&self, folder: &Path) -> bool {
        self.clones
            .iter()
            .flatten()
            .any(|workspace| workspace.repo().workdir() == folder)
    }

    /// The open tasks, newest first, and every checkout.
    pub fn overview(&self) -> Overview {
        let mut overview = Overview {
            folder: self.top.display().to_string(),
            problems: self.problems.clone(),
            ..Overview::default()
        };
        for worktrees in &self.clones {
            let mut checkouts = Vec::new();
            for workspace in worktrees {
                match Checkout::of(workspace) {
                    Ok(checkout) => checkouts.push(checkout),
                    Err(error) => overview
                        .problems
                        .push(Problem::new(workspace.repo().workdir(), error)),
                }
            }
            if let Some(first) = checkouts.first()
                && let Err(error) = task_line::add_all(first, &checkouts, &mut overview.tasks)
            {
                overview
                    .problems
                    .push(Problem::new(first.workspace.repo().workdir(), error));
            }
            overview
                .checkouts
                .extend(checkouts.into_iter().map(Checkout::into_line));
        }
        overview
            .tasks
            .sort_by_key(|task| std::cmp::Reverse(task.last_activity));
        overview
    }

    /// The commentary of every worktree, each line with its folder.
    pub fn take_notices(&self) -> Vec<Notice> {
        let of = |workspace: &Workspace| {
            let place = crate::views::overview::place(&self.top, workspace.repo().workdir());
            workspace
                .store
                .take_notices()
                .into_iter()
                .map(move |notice| notice.at(&place))
        };
        self.clones.iter().flatten().flat_map(of).collect()
    }
}

/// Opens the worktree at `folder`, and never one that only lies above it.
pub fn open_exactly(caller: &Caller, folder: &Path) -> Result<Workspace> {
    let workdir = Repo::open(folder, caller.presence)?.workdir().to_owned();
    let workspace = Workspace::open(Caller {
        folder: workdir.clone(),
        task: None,
        ..caller.clone()
    })?;
    if workspace.repo().workdir() == workdir {
        return Ok(workspace);
    }
    Err(Refusal::EnvironmentNamesOtherRepository.into())
}

/// A worktree, looked at.
pub struct Checkout<'w> {
    pub workspace: &'w Workspace,
    /// The open task that its files belong to.
    pub task: Option<Task>,
    pub work: LocalWork,
    /// The tree of its working files.
    pub files: ObjectId,
}

impl<'w> Checkout<'w> {
    pub fn of(workspace: &'w Workspace) -> Result<Self> {
        let view = &workspace.store.view();
        let worktree = observe::look(workspace.repo(), &ScanOptions::default())?;
        let work = LocalWork::of(view.repo, &worktree.scan)?;
        let task = match workspace.chosen_task(view)? {
            // Everyone works on the default branch, so a task that is merely on it need not be this
            // work.
            None if !workspace.repo().is_default_branch(
                work.branch.as_deref(),
                connection::remote(workspace.repo()).as_deref(),
            )? =>
            {
                workspace.task_of_branch(view)?
            }
            chosen => chosen,
        };
        Ok(Self {
            workspace,
            task: task.filter(|task| task.checkpoint.is_open()),
            work,
            files: worktree.tree,
        })
    }

    fn into_line(self) -> CheckoutLine {
        let repo = self.workspace.repo();
        CheckoutLine {
            folder: repo.workdir().display().to_string(),
            task: self.task.map(|task| task.name),
            has_remote: !repo.config.remote_names().is_empty(),
            work: self.work,
            pull_request: None,
        }
    }
}
