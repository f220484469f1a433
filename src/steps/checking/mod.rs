//! Running a command, and recording its result against the files that it ran on.

mod command;

pub use command::{Watcher, quoted, shell};

use super::{Refusal, Workspace, launch, require_open};
use crate::error::Result;
use crate::git::worktree::ScanOptions;
use crate::model::entries::Run;
use crate::model::evidence::{Observed, Verdict, judge_run};
use crate::model::lifecycle::{self, Declared};
use crate::model::screened::has_label;
use crate::model::tree::EntryKind;
use crate::model::{EntryId, TaskName, limits, paths};
use crate::store::observe::{self, WorkingFiles, is_in_scope};
use crate::store::tasks::{self, Change, Task};
use crate::store::{StoreError, local, now};
use command::{execute, tail};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

#[derive(Serialize)]
pub struct Checked {
    pub task: TaskName,
    pub checkpoint_id: String,
    /// Handles of the criteria and items that the result counts for.
    pub subjects: Vec<String>,
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The criteria among the subjects that read otherwise, as when another command fails, by
    /// handle.
    pub outweighed: BTreeMap<String, Verdict>,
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
        return Err(Refusal::CommandNotRunnable(line.clone()).into());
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

/// Runs `command`, which is recorded as `line`. `named` are the criteria and items that it is for.
pub fn run(
    workspace: &Workspace,
    name: &TaskName,
    command: &mut Command,
    line: String,
    paths: BTreeSet<String>,
    named: &[String],
    watcher: &mut dyn Watcher,
) -> Result<Checked> {
    let store = &workspace.store;
    let repo = workspace.repo();
    // The wording is bound as it is now: a criterion that is reworded during the run was not what
    // it tested.
    let subjects = tasks::require(&store.view(), name)?
        .checkpoint
        .subjects_of(&line, &paths, named)?;
    // Some file systems count time in steps of two seconds.
    let since = now() - 2;
    let look = || -> Result<WorkingFiles<'_>> {
        let mut files = observe::look(
            repo,
            &ScanOptions {
                judges_evidence: true,
                ..ScanOptions::default()
            },
        )?;
        files
            .scan
            .stamps
            .extend(repo.worktree().stamps_since(since)?);
        Ok(files)
    };
    let before = look()?;
    require_files(workspace, &before, &paths)?;
    let (exit_code, output) = execute(command, watcher)?;
    let after = look()?;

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
    let (task, evidence) = record(workspace, name, &run, named)?;
    let observed = after.observe(&task.checkpoint)?;
    launch::void_unless_prepared(workspace, &task, Some(&observed))?;
    judge(task, &evidence, &observed)
}

/// Returns the task, and the id of the run's evidence in it.
fn record(
    workspace: &Workspace,
    name: &TaskName,
    run: &Run,
    named: &[String],
) -> Result<(Task, EntryId)> {
    let mut transaction = workspace.store.transaction_or_outbox()?;
    let before = tasks::read_live(&transaction, name)?
        .ok_or_else(|| StoreError::NoSuchTask(name.clone()))?
        .checkpoint;
    require_open(name, &before)?;
    let mut checkpoint = before.clone();
    let evidence = checkpoint.record_run(run.clone(), &workspace.tool)?;
    let is_pass = run.exit_code == 0 && run.disturbed.is_empty();
    if is_pass {
        checkpoint.finish_items(named);
    }
    if checkpoint != before {
        workspace.stamp(&transaction, name, &mut checkpoint)?;
    }
    let change = Change::new(
        format!("check: {} exited {}", run.command, run.exit_code),
        &workspace.tool,
    );
    let task = tasks::save(&mut transaction, name, checkpoint, &change)?.task;

    let checkpoint = &task.checkpoint;
    // A failure, or a command that tests no criterion, says nothing about whether the work holds
    // here.
    let is_telling = !run.subjects.is_empty()
        || checkpoint
            .runs()
            .all(|(_, other)| other.subjects.is_empty());
    if lifecycle::was_transferred(checkpoint) && is_pass && is_telling {
        local::update(&mut transaction, |state| {
            state
                .checked_after
                .insert(name.clone(), checkpoint.latest_transfer());
        })?;
    }
    transaction.commit()?;
    Ok((task, evidence))
}

fn judge(task: Task, evidence: &EntryId, observed: &Observed) -> Result<Checked> {
    let checkpoint = &task.checkpoint;
    let (evidence, run) = checkpoint
        .runs()
        .find(|(recorded, _)| recorded.id == *evidence)
        .ok_or(Refusal::RunNotRecorded)?;
    let verdict = judge_run(evidence, run, observed);
    let criteria = || {
        checkpoint
            .criteria
            .iter()
            .filter(|criterion| run.subjects.contains_key(&criterion.id))
    };
    let items = checkpoint
        .items
        .iter()
        .filter(|item| run.subjects.contains_key(&item.id));
    let judged = criteria().map(|criterion| {
        (
            checkpoint.label_of(criterion),
            checkpoint.judge_criterion(criterion, observed),
        )
    });
    Ok(Checked {
        outweighed: judged
            .filter(|(_, overall)| overall.state != verdict.state)
            .collect(),
        subjects: criteria()
            .map(|criterion| checkpoint.label_of(criterion))
            .chain(items.map(|item| checkpoint.label_of(item)))
            .collect(),
        verdict,
        task: task.name.clone(),
        checkpoint_id: task.id.clone(),
    })
}

/// A result bound to a mistyped path would stay verified for ever.
fn require_files(
    workspace: &Workspace,
    worktree: &WorkingFiles<'_>,
    paths: &BTreeSet<String>,
) -> Result<()> {
    for path in paths {
        let refusal = match workspace
            .repo()
            .trees
            .node_at(worktree.tree, &paths::from_text(path))?
        {
            Some(node) if node.kind == EntryKind::Link => Refusal::PathIsSymlink,
            Some(_) => continue,
            None if !paths::is_work(path.as_bytes()) => Refusal::PathIsOurs,
            None => Refusal::PathUnknown,
        };
        return Err(refusal(path.clone()).into());
    }
    Ok(())
}

/// The files in scope that were written during the run, even if they ended as they began.
fn disturbed(
    before: &WorkingFiles<'_>,
    after: &WorkingFiles<'_>,
    scope: &BTreeSet<String>,
) -> Vec<String> {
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
