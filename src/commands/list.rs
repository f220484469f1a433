//! `list`: the tasks of this clone, or of every repository that this user has worked in.

use crate::error::Result;
use crate::notice::Notice;
use crate::steps::listing::{self, Listed};
use crate::steps::survey::open_exactly;
use crate::steps::{Caller, Workspace};
use crate::store::registry;
use crate::views::overview::Problem;
use serde::Serialize;
use std::collections::BTreeSet;

/// Which tasks a list shows.
#[derive(Clone, Copy, Default)]
pub struct Selection {
    pub include_closed: bool,
    /// In seconds since 1970.
    pub since: Option<i64>,
}

pub fn list(workspace: &Workspace, selection: Selection) -> Result<Vec<Listed>> {
    let mut tasks = listing::list(&workspace.store.view(), selection.include_closed)?;
    // A task without a time is still in the outbox, so as new as can be.
    tasks.retain(|task| {
        task.time
            .zip(selection.since)
            .is_none_or(|(time, since)| time >= since)
    });
    Ok(tasks)
}

#[derive(Default, Serialize)]
pub struct Everywhere {
    /// Those with a task to show, the most recently active first.
    pub repositories: Vec<Repository>,
    pub problems: Vec<Problem>,
    #[serde(skip)]
    pub notices: Vec<Notice>,
}

#[derive(Serialize)]
pub struct Repository {
    pub folder: String,
    pub tasks: Vec<Listed>,
}

/// Opens no connection. Repositories that have been deleted or moved are passed over.
pub fn everywhere(caller: &Caller, selection: Selection) -> Result<Everywhere> {
    let mut registered = registry::registered()?;
    // Of a clone's worktrees, the main one speaks for it.
    registered.sort_by_key(|entry| entry.git_dir.parent() != Some(&entry.worktree));
    let mut found = Everywhere::default();
    let mut seen = BTreeSet::new();
    for entry in registered {
        let folder = if entry.worktree.join(".git").exists() {
            &entry.worktree
        } else {
            &entry.git_dir
        };
        if !folder.exists() {
            continue;
        }
        let listed = open_exactly(caller, folder).and_then(|workspace| {
            let is_new = seen.insert(workspace.repo().common_dir().to_owned());
            let tasks = if is_new {
                list(&workspace, selection)?
            } else {
                Vec::new()
            };
            let folder = workspace.repo().workdir().display().to_string();
            found.notices.extend(
                workspace
                    .store
                    .take_notices()
                    .into_iter()
                    .map(|notice| notice.at(&folder)),
            );
            Ok(Repository { folder, tasks })
        });
        match listed {
            Ok(repository) if repository.tasks.is_empty() => {}
            Ok(repository) => found.repositories.push(repository),
            Err(error) => found.problems.push(Problem::new(folder, error)),
        }
    }
    found.repositories.sort_by_key(|repository| {
        std::cmp::Reverse(repository.tasks.first().and_then(|task| task.time))
    });
    Ok(found)
}
