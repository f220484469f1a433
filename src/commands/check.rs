//! `check`: running a command, and recording its result as evidence.

use crate::error::Result;
use crate::steps::checking::{self, Checked, Watcher, quoted, shell};
use crate::steps::{Refusal, Workspace};
use crate::views::words::shell_word;
use std::process::Command;

pub struct Check {
    /// The program and its arguments; or one line with spaces in it, for the shell.
    pub words: Vec<String>,
    /// Handles of the criteria and items that it is for.
    pub subjects: Vec<String>,
    /// The files that it depends on, as typed. Empty means all.
    pub paths: Vec<String>,
}

pub fn check(workspace: &Workspace, request: &Check, watcher: &mut dyn Watcher) -> Result<Checked> {
    let view = &workspace.store.view();
    let repo = workspace.repo();
    let folder = &workspace.caller.folder;
    let task = workspace.open_task(view)?;
    let paths = request
        .paths
        .iter()
        .map(|path| repo.worktree().relative(folder, path))
        .filter(|path| !matches!(path.as_deref(), Ok(".")))
        .collect::<Result<_>>()?;
    let (mut command, mut line) = match request.words.as_slice() {
        [blank] if blank.trim().is_empty() => return Err(Refusal::BlankCommand.into()),
        [script] if script.contains(char::is_whitespace) && !folder.join(script).exists() => {
            (shell(script), script.trim().to_owned())
        }
        [program, arguments @ ..] => {
            let mut command = Command::new(program);
            command.args(arguments);
            (
                command,
                request
                    .words
                    .iter()
                    .map(|word| quoted(word))
                    .collect::<Vec<_>>()
                    .join(" "),
            )
        }
        [] => return Err(Refusal::NoCommand.into()),
    };
    // A stored command is run from the top folder, so it has to say where it ran.
    let inside = repo.worktree().relative(folder, ".")?;
    if inside != "." {
        line = format!("cd {} && {line}", shell_word(&inside));
    }
    let line = workspace.screened(&line)?;
    task.checkpoint
        .subjects_of(&line, &paths, &request.subjects)?;
    checking::run(
        workspace,
        &task.name,
        command.current_dir(folder),
        line,
        paths,
        &request.subjects,
        watcher,
    )
}
