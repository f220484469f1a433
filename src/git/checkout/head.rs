//! Moving HEAD and the user's branch, through git, so that reflogs and hooks see it.

use crate::error::Result;
use crate::git::refs::RefMove;
use crate::git::{GitError, ObjectId, Repo};
use crate::plan::checkout::{HeadMove, Position};

/// Refuses now what git would refuse after the files have changed.
pub fn check(repo: &Repo, step: &HeadMove) -> Result<()> {
    let Some(branch) = step.to.branch.clone() else {
        return Ok(());
    };
    if step.is_empty() {
        return Ok(());
    }
    if let Some(other) = repo.refs.branch_in_the_way(&branch)? {
        return Err(GitError::BranchNameClash { branch, other }.into());
    }
    if step.from.branch != step.to.branch
        && let Some(folder) = repo.worktrees().on_branch(&branch)?
    {
        return Err(GitError::BranchCheckedOut { branch, folder }.into());
    }
    Ok(())
}

pub fn is_pending_or_done(repo: &Repo, step: &HeadMove) -> Result<bool> {
    let now = Position::from(&repo.refs.head()?);
    Ok(now == step.from || now == step.to)
}

pub fn make(repo: &Repo, step: &HeadMove) -> Result<()> {
    if step.is_empty() {
        return Ok(());
    }
    let describe = |position: &Position| {
        position
            .branch
            .clone()
            .or(position.commit.as_deref().map(str::to_owned))
            .unwrap_or_default()
    };
    // In this form, `git switch -` leads back.
    let reason = format!(
        "checkout: moving from {} to {}",
        describe(&step.from),
        describe(&step.to)
    );
    let run = |words: &[&str]| repo.git(words).flushed().shielded().run();
    let commit = step
        .to
        .commit
        .as_deref()
        .and_then(|id| repo.objects.parse_id(id));
    if let Some(branch) = &step.to.branch {
        if let Some(commit) = commit {
            advance_branch(repo, branch, commit)?;
        }
        if step.from.branch != step.to.branch {
            run(&[
                "symbolic-ref",
                "-m",
                &reason,
                "HEAD",
                &format!("refs/heads/{branch}"),
            ])?;
        }
    } else if let Some(commit) = commit {
        run(&[
            "update-ref",
            "-m",
            &reason,
            "--no-deref",
            "HEAD",
            &commit.to_string(),
        ])?;
    }
    repo.refs.forget();
    Ok(())
}

/// Creates the branch at `commit`, or fast-forwards it there. Any other move is refused.
pub fn advance_branch(repo: &Repo, branch: &str, commit: ObjectId) -> Result<()> {
    let name = format!("refs/heads/{branch}");
    match repo.refs.read(&name)? {
        Some(from) if from == commit => Ok(()),
        Some(from) if !repo.commits.is_ancestor(from, commit)? => {
            Err(GitError::BranchMoved(branch.into()).into())
        }
        from => repo.refs.update_for_user(
            &[RefMove {
                name,
                from,
                to: Some(commit),
            }],
            "git continuity pickup",
        ),
    }
}
