//! The words for what goes wrong in a repository.

use super::{damaged, failed, refused};
use crate::error::{Cause, ErrorKind, Explanation};
use crate::git::GitError;
use crate::git::remote::Transfer;
use crate::model::evidence::name_some;
use crate::model::limits::{PATH_BYTES, PATH_DEPTH};
use crate::model::paths::STAGING_FOLDER;

const ELSEWHERE: &str = "use `git continuity pickup --worktree DIR`";

impl Cause for GitError {
    fn explain(&self) -> Explanation {
        match self {
            Self::Command { name, said } => failed(format!("git {name} failed: {said}")),

            Self::NoRepository(error) => refused(error.to_string()).hint(
                "run this inside a git repository that you own or that safe.directory names, or \
                 start one with `git init`",
            ),
            Self::Bare => refused("this repository has no working files")
                .hint("run this in a clone that is not bare"),
            Self::ObjectDirectoryOverridden => {
                refused("GIT_OBJECT_DIRECTORY is not supported").hint("run this with it unset")
            }
            Self::BadNumber { key } => failed(format!(
                "could not read the setting {key}: it must be a number, 0 or more"
            )),
            Self::ReadOnly => Explanation::new(
                ErrorKind::ReadOnly,
                "the git directory is read-only here, as in an agent's sandbox",
            )
            .hint("use the git-continuity MCP server's tools, or run this outside the sandbox"),
            Self::WrittenMeanwhile => failed("another git continuity command wrote meanwhile")
                .hint("run the command again"),

            Self::MissingObject(id) => {
                damaged(format!("object {id} is missing")).hint("run `git continuity sync`")
            }
            Self::WrongKind {
                id,
                found,
                expected,
            } => damaged(format!("object {id} is a {found}, not a {expected}")),
            Self::BadTreeEntry { tree, name } => damaged(format!(
                "tree {tree} has the unsafe or repeated name {name}"
            )),
            Self::TooManyChanges { limit } => {
                damaged(format!("more than the limit of {limit} paths changed"))
            }
            Self::PathTooLong => damaged(format!(
                "a path is longer than the limit of {PATH_BYTES} bytes"
            )),
            Self::PathTooDeep => damaged(format!(
                "a path is more than the limit of {PATH_DEPTH} folders deep"
            )),
            Self::Signing(error) => failed(error.to_string()).hint(
                "check that `git commit -S` works, or run this once as `git -c \
                 commit.gpgSign=false continuity …`",
            ),
            Self::BundleLacksCommits(error) => damaged(error.to_string())
                .hint("it builds on commits of the sender's remote, so run `git fetch` first"),
            Self::BundleDamaged(error) => {
                damaged(error.to_string()).hint("copy or export the bundle again")
            }
            Self::BundleIncomplete(error) => damaged(format!("the bundle is incomplete: {error}")),

            Self::OutsideRepository { typed } => {
                refused(format!("{typed:?} is not a path inside the repository"))
            }
            Self::UnsafePath(path) => damaged(format!("the path {path} is unsafe")),
            Self::ReservedPath(path) => damaged(format!("the path {path} is reserved")),
            Self::StagingFolderInTheWay => {
                refused(format!("{STAGING_FOLDER} is in the way")).hint("move it elsewhere")
            }
            Self::CheckoutUnfinished => refused("an interrupted pickup has to be finished first")
                .hint("run `git continuity status` to see why it is not"),
            Self::CheckoutInterrupted(error) => error
                .explain()
                .hint("the files are in place; the next git continuity command finishes the rest"),
            Self::IndexLocked(path) => failed(format!(
                "could not create {}: it exists already",
                path.display()
            ))
            .hint("another git command holds it; if none is running, remove that file"),
            Self::WorktreeChanged => failed("another git command changed this worktree meanwhile")
                .hint("run the command again"),
            Self::FileChanged(path) => {
                failed(format!("{path} changed meanwhile")).hint("run the command again")
            }
            Self::WouldOverwrite(paths) => refused(format!(
                "this would overwrite {}, which git does not have",
                name_some(paths)
            ))
            .hint(format!("move that away, or {ELSEWHERE}")),
            Self::BranchNameClash { branch, other } => {
                refused(format!("the branch {branch} cannot exist beside {other}"))
                    .hint(format!("rename {other}, or {ELSEWHERE}"))
            }
            Self::BranchCheckedOut { branch, folder } => {
                refused(format!("{branch} is checked out in {}", folder.display()))
                    .hint(format!("pick it up there, or {ELSEWHERE}"))
            }
            Self::BranchMoved(branch) => failed(format!("{branch} has moved meanwhile")),

            Self::NoSuchRemote(remote) => refused(format!("there is no remote called {remote}"))
                .hint("choose one with `git continuity init --remote NAME`"),
            Self::Transfer {
                transfer,
                remote,
                said,
            } => transfer_failed(transfer, remote, said),
            Self::Timeout {
                remote,
                seconds,
                said,
            } if said.is_empty() => failed(format!("{remote} did not answer within {seconds} s")),
            Self::Timeout {
                remote,
                seconds,
                said,
            } => failed(format!(
                "{remote} did not answer within {seconds} s: {said}"
            )),
        }
    }
}

fn transfer_failed(transfer: &Transfer, remote: &str, said: &str) -> Explanation {
    let action = match transfer {
        Transfer::List => "reach",
        Transfer::Fetch => "fetch from",
        Transfer::FetchOmitted => "fetch what this partial clone omits from",
        Transfer::Push => "push to",
        Transfer::LfsDownload => "download LFS content from",
        Transfer::LfsUpload => "upload LFS content to",
    };
    let failure = failed(format!("could not {action} {remote}: {said}"));
    if said.contains("cannot run : ") {
        return failure.hint(
            "this shell blanks core.sshCommand, as Gemini CLI's does: use the MCP tools, or \
             another terminal",
        );
    }
    failure
}
