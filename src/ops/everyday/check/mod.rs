//! Running a command, and recording its result against the files that it ran on.

mod command;

pub use command::Watcher;

use crate::error::{Error, Result};
use crate::git::paths;
use crate::git::scan::ScanOptions;
use crate::git::trees::EntryKind;
use crate::model::entries::Run;
use crate::model::evidence::{Verdict, judge_run};
use crate::model::lifecycle::Declared;
use crate::model::screened::has_label;
use crate::model::{TaskName, limits};
use crate::ops::transfer::launch;
use crate::ops::workspace::{Workspace, require_open};
use crate::store::observe::{Worktree, is_in_scope};
use crate::store::tasks::{Change, no_such_task};
use crate::views::words::shell_word;
use command::{execute, quoted, shell, tail};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

pub struct Check {
    /// The program and its arguments; or one line with spaces in it, for the shell.
    pub words: Vec<String>,
    /// Handles of the criteria and items that it is for.
    pub subjects: Vec<String>,
    /// The files that it depends on, as typed. Empty means all.
    pub paths: Vec<String>,
}

#[derive(Serialize)]
pub struct Checked {
    pub task: TaskName,
    pub checkpoint_id: String,
    /// Handles of the criteria and items that the result counts for.
    pub subjects: Vec<String>,
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The criteria among the subjects that read otherwise, as when another command fails, by handle.
    pub outweighed: BTreeMap<String, Verdict>,
}

pub fn check(workspace: &Workspace, request: &Check, watcher: &mut dyn Watcher) -> Result<Checked> {
    let repo = workspace.repo();
    let folder = &workspace.caller.folder;
    let task = workspace.open_task()?;
    let paths = request
        .paths
        .iter()
        .map(|path| repo.relative(folder, path))
        .filter(|path| !matches!(path.as_deref(), Ok(".")))
        .collect::<Result<_>>()?;
    let (mut command, mut line) = match request.words.as_slice() {
        [blank] if blank.trim().is_empty() => return Err(Error::refused("the command is blank")),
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
        [] => return Err(Error::refused("there is no command to run")),
    };
    // A stored command is run from the top folder, so it has to say where it ran.
    let inside = repo.relative(folder, ".")?;
    if inside != "." {
        line = format!("cd {} && {line}", shell_word(&inside));
    }
    let line = workspace.screened(&line)?;
    task.checkpoint
        .subjects_of(&line, &paths, &request.subjects)?;
    run(
        workspace,
        &task.name,
        command.current_dir(folder),
        line,
        paths,
        &request.subjects,
        watcher,
    )
}

/// Runs a command that the task declares, after showing it. Only `--run` leads here.
pub fn rerun(
    workspace: &Workspace,
    task: &TaskName,
    declared: &Declared,
    watcher: &mut dyn Watcher,
) -> Result<Checked> {
    let line = &declared.command;
    if has_label(line)
        || line.contains(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'))
    {
        return Err(Error::refused(format!(
            "the stored command {line:?} has screened or hidden parts, and cannot be run as it stands"
        ))
        .hint("run it yourself with `git continuity check -- COMMAND`"));
    }
    watcher.starting(line);
    run(
        workspace,
        task,
        shell(line).current_dir(workspace.repo().workdir()),
        line.clone(),
        declared.paths.clone(),
        &[],
        watcher,
    )
}

fn run(
    workspace: &Workspace,
    name: &TaskName,
    command: &mut Command,
    line: String,
    paths: BTreeSet<String>,
    named: &[String],
    watcher: &mut dyn Watcher,
) -> Result<Checked> {
    let store = &workspace.store;
    // The wording is bound as it is now: a criterion that is reworded during the run was not what it tested.
    let subjects = store
        .require(name)?
        .checkpoint
        .subjects_of(&line, &paths, named)?;
    let options = ScanOptions {
        hash_large_files: true,
        is_thorough: true,
        stamps_since: Some(crate::store::now() - 2),
        ..ScanOptions::default()
    };
    let before = store.look(&options)?;
    require_files(workspace, &before, &paths)?;
    let (exit_code, output) = execute(command, watcher)?;
    let after = store.look(&options)?;
    let mut content = before.content(&paths)?;
    content.changed.take_if(|changed| {
        changed
            .keys()
            .any(|path| !workspace.screen().is_harmless(path))
    });
    let run = Run {
        disturbed: disturbed(&before, &after, &paths)
            .into_iter()
            .map(|path| workspace.storable_path(path))
            .collect(),
        tail: tail(workspace, &output),
        content,
        command: line,
        paths,
        exit_code,
        subjects,
    };
    let mut evidence_id = None;
    let is_pass = exit_code == 0 && run.disturbed.is_empty();
    let saved = store.upsert(name, false, |stored| {
        let before = stored.ok_or_else(|| no_such_task(name))?;
        require_open(name, before)?;
        let mut checkpoint = before.clone();
        evidence_id = Some(checkpoint.record_run(run.clone(), &workspace.tool)?);
        if is_pass {
            checkpoint.finish_items(named);
        }
        if checkpoint != *before {
            workspace.stamp(name, &mut checkpoint)?;
        }
        Ok((
            checkpoint,
            Change::new(
                format!("check: {} exited {exit_code}", run.command),
                &workspace.tool,
            ),
        ))
    })?;
    let checkpoint = &saved.task.checkpoint;
    // A failure, or a command that tests no criterion, says nothing about whether the work holds here.
    let is_telling = !run.subjects.is_empty()
        || checkpoint
            .runs()
            .all(|(_, other)| other.subjects.is_empty());
    if crate::model::lifecycle::was_transferred(checkpoint) && is_pass && is_telling {
        store.update_worktree_state(|state| {
            drop(
                state
                    .checked_after
                    .insert(name.clone(), checkpoint.latest_transfer()),
            )
        })?;
    }
    let observed = after.observe(checkpoint)?;
    launch::void_unless_prepared(workspace, &saved.task, Some(&observed))?;
    let recorded = checkpoint
        .runs()
        .find(|(evidence, _)| Some(&evidence.id) == evidence_id.as_ref());
    let (evidence, run) = recorded.ok_or_else(|| Error::failed("the run was not recorded"))?;
    let labels = checkpoint
        .criteria
        .iter()
        .map(|entry| (&entry.id, &entry.handle))
        .chain(
            checkpoint
                .items
                .iter()
                .map(|entry| (&entry.id, &entry.handle)),
        );
    let verdict = judge_run(evidence, run, &observed);
    let criteria = checkpoint
        .criteria
        .iter()
        .filter(|criterion| run.subjects.contains_key(&criterion.id));
    let judged = criteria.map(|criterion| {
        (
            checkpoint.label_of(criterion),
            checkpoint.judge_criterion(criterion, &observed),
        )
    });
    Ok(Checked {
        outweighed: judged
            .filter(|(_, overall)| overall.state != verdict.state)
            .collect(),
        subjects: labels
            .filter(|(id, _)| run.subjects.contains_key(*id))
            .map(|(id, handle)| checkpoint.label(id, handle))
            .collect(),
        verdict,
        task: name.clone(),
        checkpoint_id: saved.task.id.clone(),
    })
}

/// A result bound to a mistyped path would stay verified for ever.
fn require_files(
    workspace: &Workspace,
    worktree: &Worktree<'_>,
    paths: &BTreeSet<String>,
) -> Result<()> {
    for path in paths {
        let cause = match workspace
            .repo()
            .node_at(worktree.tree, &paths::from_text(path))?
        {
            Some(node) if node.kind == EntryKind::Link => {
                Some("is a symlink, whose target could change unseen")
            }
            Some(_) => None,
            None if Path::new(path).starts_with(".continuity") => {
                Some("never counts as part of the work")
            }
            None => Some("does not exist, or git ignores it"),
        };
        if let Some(cause) = cause {
            return Err(Error::refused(format!("{path} {cause}"))
                .hint("--path takes the files and folders that the command depends on"));
        }
    }
    Ok(())
}

/// The files in scope that were written during the run, even if they ended as they began.
fn disturbed(before: &Worktree<'_>, after: &Worktree<'_>, scope: &BTreeSet<String>) -> Vec<String> {
    let rewritten = after
        .scan
        .stamps
        .iter()
        .filter(|(path, stamp)| before.scan.stamps.get(*path) != Some(stamp));
    let mut changed: BTreeSet<_> = rewritten.map(|(path, _)| path.clone()).collect();
    changed.extend(
        before
            .differing(before.tree, after.tree)
            .iter()
            .map(|path| paths::from_text(path)),
    );
    let in_scope = changed.iter().filter(|path| is_in_scope(path, scope));
    in_scope
        .take(limits::EVIDENCE_PATHS)
        .map(|path| paths::to_text(path))
        .collect()
}
