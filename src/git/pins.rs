//! Keeping commits from `git gc` without a ref that `git push --mirror` would send.
//!
//! A pinned commit is an entry in the reflog of one ref, which itself stays at an empty commit.

use super::commits::{Author, FIXED_TIME};
use super::config::ConfigEdit;
use super::objects::Destination;
use super::{ObjectId, Repo};
use crate::error::{Context, Result};
use std::collections::BTreeSet;

const REF: &str = "refs/continuity-local/keep";

/// The messages in the reflog, newest first. Each starts with the id of its pinned commit.
pub fn messages(repo: &Repo) -> Result<Vec<String>> {
    if repo.refs.read(REF)?.is_none() {
        return Ok(Vec::new());
    }
    let log = repo
        .git([
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--format=%gs",
            REF,
            "--",
        ])
        .run()?;
    Ok(log.to_string().lines().map(str::to_owned).collect())
}

/// Those of `commits` that are not pinned.
pub fn missing(repo: &Repo, mut commits: BTreeSet<ObjectId>) -> Result<BTreeSet<ObjectId>> {
    if commits.is_empty() {
        return Ok(commits);
    }
    // Every autosave asks, so git is not started where the reflog is a plain file.
    let log = match std::fs::read_to_string(repo.common_dir().join("logs").join(REF)) {
        Ok(log) => log,
        Err(_) => messages(repo)?.concat(),
    };
    commits.retain(|commit| !log.contains(&commit.to_string()));
    Ok(commits)
}

/// Pins commits that are in the repository.
pub fn add(repo: &Repo, commits: &BTreeSet<ObjectId>) -> Result<()> {
    if commits.is_empty() {
        return Ok(());
    }
    let subject = "continuity: local saves are in this ref's reflog";
    let anchor = repo.commits.add(
        repo.trees.empty(),
        &[],
        subject,
        Author::Neutral(FIXED_TIME),
    )?;
    let never = |key| ConfigEdit::Set(format!("gc.{REF}.{key}"), "never".into());
    repo.config
        .edit(&[never("reflogExpire"), never("reflogExpireUnreachable")])?;
    let current = repo.refs.read(REF)?;
    let _stored = repo
        .objects
        .store(Destination::Repository, &[anchor], current.as_slice())?;
    for commit in commits {
        // git writes a reflog only by moving its ref, so the ref goes to the commit and back.
        let script =
            format!("start\nupdate {REF} {commit}\ncommit\nstart\nupdate {REF} {anchor}\ncommit\n");
        let update = repo.git([
            "update-ref",
            "--create-reflog",
            "-m",
            &commit.to_string(),
            "--stdin",
        ]);
        // git dies of a closed pipe, and must not do so between the two moves.
        let answers = std::fs::File::create(repo.objects.scratch()?.join("answers"));
        let answers = answers.context("write a temporary file")?;
        update
            .with(["core.filesRefLockTimeout=2000"])
            .flushed()
            .without_hooks()
            .shielded()
            .input(script)
            .output_to(answers)
            .run()?;
    }
    repo.refs.forget();
    Ok(())
}

/// Lets go of every commit but `needed`.
pub fn retain(repo: &Repo, needed: &BTreeSet<ObjectId>) -> Result<()> {
    let is_needed = |message: &str| {
        let commit = message
            .split(' ')
            .next()
            .and_then(|id| repo.objects.parse_id(id));
        commit.is_some_and(|commit| needed.contains(&commit))
    };
    // Oldest first, so that each deletion leaves the numbers of the rest alone.
    let messages = messages(repo)?;
    let unneeded = messages
        .iter()
        .enumerate()
        .rev()
        .filter(|(_, message)| !is_needed(message));
    let entries: Vec<String> = unneeded
        .map(|(age, _)| format!("{REF}@{{{age}}}"))
        .collect();
    if !entries.is_empty() {
        repo.git(["reflog", "delete", "--rewrite"])
            .args(entries)
            .without_hooks()
            .shielded()
            .run()?;
    }
    Ok(())
}
