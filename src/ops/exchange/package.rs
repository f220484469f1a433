//! Writing a task's package, and saying how to send it and how to remove it.

use super::intake::{Arrivals, skipped};
use super::{outgoing_snapshots, outgoing_task};
use crate::error::{Error, Result};
use crate::formats::package_document;
use crate::git::{ObjectId, paths};
use crate::model::TaskName;
use crate::ops::Workspace;
use crate::store::layout;
use crate::store::package::{Contents, REPLY, folder_of, path_of};
use crate::store::snapshot::Snapshot;
use crate::store::tasks::Task;
use crate::store::tasks::foreign::Intake;
use crate::views::words::shell_word;
use serde::Serialize;

#[derive(Serialize)]
pub struct Package {
    pub task: TaskName,
    pub checkpoint_id: String,
    /// From the repository's top.
    pub folder: String,
    /// The uncommitted files that it carries. Absent if it has no snapshot.
    pub files: Option<Vec<String>>,
    pub changed: bool,
    /// The command that commits it and nothing else, and pushes the branch. Empty if neither is left to do.
    pub command: String,
}

/// The folder as git takes it from anywhere in the worktree.
fn pathspec(name: &TaskName) -> String {
    format!(":/{}", path_of(name))
}

pub fn write_package(workspace: &Workspace, task: &Task) -> Result<Package> {
    let store = &workspace.store;
    let _lock = store.lock()?;
    let remote = store.choose_remote(None).ok().flatten();
    take_in_replaced(workspace, &task.name, remote.as_deref())?;
    let task = outgoing_task(workspace, &task.name)?;
    let mut snapshots = outgoing_snapshots(workspace, &task, remote.as_deref())?;
    // The patch is for one handoff, and this worktree's own is the one that fits the branch.
    let handoff = store.held_or_newest(&task.name, &task.checkpoint.live_handoffs());
    let is_own = |snapshot: &Snapshot| {
        handoff.is_some_and(|handoff| handoff.snapshot == Some(snapshot.id.into()))
    };
    snapshots.sort_by_key(is_own);
    let own = snapshots.last().filter(|snapshot| is_own(snapshot));
    let patched = own.filter(|snapshot| !snapshot.edits.is_empty());
    let document = package_document::write(&task, &path_of(&task.name), handoff, patched.is_some());
    let contents = store.package_contents(&task, &snapshots, patched, document)?;
    let changed = store.write_package(&task.name, &contents)?;
    let screened = own.and_then(|snapshot| snapshot.base);
    let commands = [
        commit_command(workspace, &task.name, &contents)?,
        push_command(workspace, remote, screened)?,
    ];
    Ok(Package {
        folder: path_of(&task.name),
        files: own.map(|snapshot| {
            snapshot
                .paths()
                .into_iter()
                .map(|path| paths::to_text(path))
                .collect()
        }),
        changed,
        command: commands
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" && "),
        task: task.name,
        checkpoint_id: task.id,
    })
}

/// What the folder holds now may have come with a `git pull`, and be nowhere else in this clone.
fn take_in_replaced(workspace: &Workspace, name: &TaskName, remote: Option<&str>) -> Result<()> {
    let place = layout::in_worktree_folder(workspace.repo(), &folder_of(name))?;
    let Some(package) = workspace.store.package_in(&place, path_of(name))? else {
        let own = [layout::HANDOFF_FILE, REPLY]
            .into_iter()
            .find(|file| place.join(file).exists());
        return own
            .filter(|_| !place.join(".gitattributes").exists())
            .map_or(Ok(()), |file| {
                Err(
                    Error::refused(format!("{}/{file} is not part of a package", path_of(name)))
                        .hint("move it elsewhere"),
                )
            });
    };
    let arrivals = Arrivals {
        workspace,
        remote,
        intake: Intake::Keep,
        name: None,
    };
    match arrivals.take_in(&[package]).pop() {
        Some((package, Err(error))) if place.join(REPLY).exists() => {
            Err(error.about(package.label).hint(format!(
                "its {REPLY} would be lost: mend the package, or move that file"
            )))
        }
        Some((package, Err(error))) => {
            workspace.notice(format!(
                "{} It is replaced.",
                skipped(&package.label, &Error::failed(error.to_string()))
            ));
            Ok(())
        }
        _ => Ok(()),
    }
}

fn commit_command(
    workspace: &Workspace,
    name: &TaskName,
    contents: &Contents,
) -> Result<Option<String>> {
    let repo = workspace.repo();
    let committed = repo.tree_of(repo.head()?.commit)?;
    let mut is_committed = true;
    for (file, content) in contents {
        let there = repo.file_at(committed, format!("{}/{file}", path_of(name)).as_bytes())?;
        is_committed &= there.map(|node| node.id)
            == content
                .as_ref()
                .map(|bytes| repo.blob_id(bytes))
                .transpose()?;
    }
    if repo.operation()?.is_some() && !is_committed {
        workspace
            .notice("git commits no folder alone in the middle of a merge: finish it first, or use `export --bundle`.");
    }
    let folder = pathspec(name);
    let sparse = if repo.flag("core.sparseCheckout") {
        " --sparse"
    } else {
        ""
    };
    // Forced, in case the project ignores the folder. With a path, the commit leaves all else that is staged as it is.
    Ok((!is_committed).then(|| {
        format!("git add -f{sparse} {folder} && git commit -m \"Hand off {name}\" -- {folder}")
    }))
}

/// `screened` is a commit whose history has passed screening already.
fn push_command(
    workspace: &Workspace,
    remote: Option<String>,
    screened: Option<ObjectId>,
) -> Result<Option<String>> {
    let head = workspace.repo().head()?;
    let (Some(remote), Some(_)) = (remote, head.branch) else {
        workspace.notice(
            "The command does not push, since this checkout has no remote or is on no branch.",
        );
        return Ok(None);
    };
    let unscreened = head.commit.filter(|commit| Some(*commit) != screened);
    if let Some(found) = unscreened
        .map(|tip| workspace.store.secret_behind(tip, Some(&remote)))
        .transpose()?
        .flatten()
    {
        workspace.notice(format!(
            "The command does not push, since {} {}.",
            found.path, found.reason
        ));
        return Ok(None);
    }
    Ok(Some(format!("git push {} HEAD", shell_word(&remote))))
}

/// A clone that has nothing but the package would take the task for open.
pub fn mention_leftover_package(workspace: &Workspace, task: &TaskName) {
    let repo = workspace.repo();
    let folder = path_of(task);
    let pathspec = pathspec(task);
    if !matches!(
        workspace
            .store
            .package_in(&repo.workdir().join(&folder), String::new()),
        Ok(Some(_))
    ) {
        return;
    }
    let committed = || repo.node_at(repo.tree_of(repo.head()?.commit)?, folder.as_bytes());
    let command = if matches!(committed(), Ok(Some(_))) {
        format!(
            "git rm -rf {pathspec} && git commit -m \"Remove the package of {task}\" -- {pathspec}"
        )
    } else {
        format!("git rm -rf --ignore-unmatch {pathspec} && git clean -fdx {pathspec}")
    };
    workspace.notice(format!(
        "Its package is still in {folder}. Remove it with:\n{command}"
    ));
}
