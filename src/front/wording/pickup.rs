//! The words for why a pickup changes nothing.

use super::{damaged, refused};
use crate::error::{Cause, Explanation};
use crate::model::evidence::name_some;
use crate::model::paths::to_text;
use crate::plan::pickup::Refusal;
use bstr::BString;

impl Cause for Refusal {
    fn explain(&self) -> Explanation {
        match self {
            Self::ReservedPath(path) => damaged(format!("the path {} is reserved", to_text(path))),
            Self::UnsafeBranch(name) => damaged(format!(
                "the handoff names the branch {name:?}, which is not a safe branch name"
            )),
            Self::OperationUnderWay(operation) => unchanged(
                &format!("a {operation} is under way here"),
                "finish or abort it",
            ),
            Self::MergeUnderWay => unchanged(
                "a merge, cherry-pick or revert is under way here",
                "finish or abort it",
            ),
            Self::MergeOnOtherCommit => unchanged(
                "the work is in the middle of a merge, on another commit than this branch's",
                "check out that commit",
            ),
            Self::NoCommonHistory => unchanged(
                "this branch shares no history with the work",
                "switch to the default branch",
            ),
            Self::ConflictsWithCommits { paths, base } => {
                let base = base
                    .map(|id| id.to_hex_with_len(12).to_string())
                    .unwrap_or_default();
                let paths = name(paths);
                unchanged(
                    &format!("the work conflicts with this branch's commits in {paths}"),
                    &format!("merge the sender's commit {base} yourself first"),
                )
            }
            Self::WouldOverwriteEdits(paths) => unchanged(
                &format!("your own changes to {} would be overwritten", name(paths)),
                "commit or stash them",
            ),
        }
    }
}

fn unchanged(cause: &str, remedy: &str) -> Explanation {
    refused(format!("{cause}, so nothing was changed")).hint(format!(
        "{remedy}, or take the work into a new worktree with `git continuity pickup --worktree DIR`"
    ))
}

fn name(paths: &[BString]) -> String {
    name_some(&paths.iter().map(|path| to_text(path)).collect::<Vec<_>>())
}
