//! Choosing this worktree's current task. Files and branches stay as they are.

use super::list::{Listed, summarise};
use crate::error::{Error, Result};
use crate::model::TaskName;
use crate::ops::Workspace;
use crate::store::tasks::Task;
use crate::views::words::one_line;

pub fn switch(workspace: &Workspace, wanted: &str) -> Result<Listed> {
    let task = find_task(workspace, wanted)?;
    workspace.store.set_current(&task.name)?;
    let name = task.name.clone();
    Ok(summarise(&workspace.store, task, Some(&name)))
}

/// The task with this name; or else the only one whose name starts like this, or whose objective has these words.
/// Open tasks come before closed ones.
pub fn find_task(workspace: &Workspace, wanted: &str) -> Result<Task> {
    let named = wanted
        .parse::<TaskName>()
        .ok()
        .map(|name| workspace.store.read(&name))
        .transpose()?
        .flatten();
    if let Some(task) = named {
        return if task.is_purged() {
            Err(Error::refused(format!("{} was purged", task.name)))
        } else {
            Ok(task)
        };
    }
    let tasks = workspace.store.read_all()?;
    let wanted_lower = wanted.trim().to_lowercase();
    let by_prefix = |task: &Task| task.name.starts_with(&wanted_lower);
    let by_words = |task: &Task| {
        wanted_lower
            .split_whitespace()
            .all(|word| task.checkpoint.objective.to_lowercase().contains(word))
    };
    for is_open in [true, false] {
        for matches in [&by_prefix as &dyn Fn(&Task) -> bool, &by_words] {
            let found = tasks.iter().filter(|task| {
                task.checkpoint.is_open() == is_open
                    && !task.is_purged()
                    && !wanted_lower.is_empty()
                    && matches(task)
            });
            match found.collect::<Vec<_>>().as_slice() {
                [] => {}
                [only] => return Ok((*only).clone()),
                several => return Err(choice(&format!("{wanted:?} fits several tasks"), several)),
            }
        }
    }
    Err(Error::refused(format!(
        "no task is called {wanted:?}, or has that in its objective"
    ))
    .hint("`git continuity list` shows the tasks"))
}

/// An error that lists tasks to choose from.
pub fn choice(cause: &str, tasks: &[&Task]) -> Error {
    const SHOWN: usize = 20;
    let mut lines: Vec<String> = tasks
        .iter()
        .take(SHOWN)
        .map(|task| {
            format!(
                "  {}  {}",
                task.name,
                one_line(&task.checkpoint.objective, 70)
            )
        })
        .collect();
    lines.extend((tasks.len() > SHOWN).then(|| {
        format!(
            "  and {} more; see `git continuity list`",
            tasks.len() - SHOWN
        )
    }));
    Error::refused(format!("{cause}:\n{}", lines.join("\n")))
        .hint("run the command again with one of these names")
}
