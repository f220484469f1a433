//! The git commands with which a user sends a package, and removes it.

use super::write::Contents;
use super::{Files, Found, find_in, path_of};
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::TaskName;
use crate::model::tree::Node;
use crate::notice::Notice;
use crate::store::{View, tasks};
use crate::transport::ancestry;

/// The folder as git takes it from anywhere in the worktree.
fn pathspec(name: &TaskName) -> String {
    format!(":/{}", path_of(name))
}

fn in_head(repo: &Repo, path: &str) -> Result<Option<Node>> {
    repo.trees.node_at(
        repo.commits.tree_of(repo.refs.head()?.commit)?,
        path.as_bytes(),
    )
}

/// The command that commits the package and nothing else, and pushes the branch, as far as those
/// are left to do. `screened` is a commit whose history has passed screening already.
pub fn command(
    view: &View<'_>,
    name: &TaskName,
    contents: &Contents,
    remote: Option<String>,
    screened: Option<ObjectId>,
) -> Result<Option<String>> {
    let steps: Vec<String> = [
        commit_command(view, name, contents)?,
        push_command(view, remote, screened)?,
    ]
    .into_iter()
    .flatten()
    .collect();
    Ok(if steps.is_empty() {
        None
    } else {
        Some(steps.join(" && "))
    })
}

fn commit_command(view: &View<'_>, name: &TaskName, contents: &Contents) -> Result<Option<String>> {
    let repo = view.repo;
    let mut is_committed = true;
    for (file, content) in contents {
        let there = in_head(repo, &format!("{}/{file}", path_of(name)))?;
        is_committed &= there.map(|node| node.id)
            == content
                .as_ref()
                .map(|bytes| repo.objects.blob_id(bytes))
                .transpose()?;
    }
    if is_committed {
        return Ok(None);
    }
    if repo.worktree().operation()?.is_some() {
        view.notice(Notice::PackageDuringMerge);
    }
    let folder = pathspec(name);
    let sparse = if repo.config.flag("core.sparseCheckout") {
        " --sparse"
    } else {
        ""
    };
    // Forced, in case the project ignores the folder. With a path, the commit leaves all else that
    // is staged as it is.
    Ok(Some(format!(
        "git add -f{sparse} {folder} && git commit -m \"Hand off {name}\" -- {folder}"
    )))
}

fn push_command(
    view: &View<'_>,
    remote: Option<String>,
    screened: Option<ObjectId>,
) -> Result<Option<String>> {
    let head = view.repo.refs.head()?;
    let (Some(remote), Some(_)) = (remote, head.branch) else {
        view.notice(Notice::PackageHasNowhereToGo);
        return Ok(None);
    };
    if let Some(tip) = head.commit
        && head.commit != screened
        && let Some(found) = ancestry::secret_behind(view.repo, tip, Some(&remote))?
    {
        view.notice(Notice::PackageNotPushed(found));
        return Ok(None);
    }
    Ok(shlex::try_quote(&remote)
        .ok()
        .map(|remote| format!("git push {remote} HEAD")))
}

/// Whether the package in HEAD has all of the task's checkpoints, so that pushing the branch
/// delivers them.
pub fn is_committed(view: &View<'_>, name: &TaskName) -> bool {
    let answer = || {
        let tree = in_head(view.repo, &path_of(name)).ok()??;
        let package = Found {
            files: Files::Tree(tree.id),
            label: path_of(name),
            carrier: None,
            branch: None,
        };
        Some(
            package.manifest(view.repo).ok()?.tip == tasks::refs_of(view, name).ok()?.local?.into(),
        )
    };
    answer().unwrap_or(false)
}

/// How to remove the task's package from this worktree, if it has one.
pub fn removal_command(repo: &Repo, task: &TaskName) -> Option<String> {
    let folder = path_of(task);
    let pathspec = pathspec(task);
    find_in(repo, &repo.workdir().join(&folder), String::new()).ok()??;
    Some(match in_head(repo, &folder) {
        Ok(Some(_)) => format!(
            "git rm -rf {pathspec} && git commit -m \"Remove the package of {task}\" -- {pathspec}"
        ),
        _ => format!("git rm -rf --ignore-unmatch {pathspec} && git clean -fdx {pathspec}"),
    })
}
