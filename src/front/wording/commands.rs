//! The words for why a command does not do what it was asked.

use super::notices::offers;
use super::{damaged, failed, refused};
use crate::error::{Cause, Explanation};
use crate::model::canonical::variant_name;
use crate::steps::agents::auto::{AT, MODE};
use crate::steps::{Offer, Refusal};
use crate::views::words::{age, one_line};

impl Cause for Refusal {
    fn explain(&self) -> Explanation {
        match self {
            Self::NoCurrentTask => refused("there is no current task here").hint(
                "start one with `git continuity init \"OBJECTIVE\"`, or choose one with \
                 `switch` or `pickup`",
            ),
            Self::NotOpen { task, status } => {
                refused(format!("{task} is {}", variant_name(status))).hint(
                    "start a new task with `git continuity init`, or reopen this one with `git \
                 continuity capture --reopen`",
                )
            }
            Self::Purged(task) => refused(format!("{task} was purged")),
            Self::NoTaskFits(typed) => refused(format!(
                "no task is called {typed:?}, or has that in its objective"
            ))
            .hint("`git continuity list` shows the tasks"),
            Self::SeveralTasksFit { typed, tasks } => {
                choice(&format!("{typed:?} fits several tasks"), tasks)
            }
            Self::NoFreeName => {
                refused("could not find a free task name").hint("give one with --task")
            }
            Self::TellingName(what) => {
                refused(format!("the {what} looks like a secret or a session id"))
                    .hint("choose another")
            }

            Self::NeedsObjective => refused("a new task needs an objective")
                .hint("run `git continuity init \"OBJECTIVE\"`"),
            Self::OtherObjective(task) => refused(format!(
                "there is already a task called {task}, with another objective"
            ))
            .hint(format!(
                "choose another name, or go on with it: git continuity switch {task}"
            )),
            Self::NothingToCapture => refused("there is nothing to capture")
                .hint("`git continuity capture -h` lists what can be given"),

            Self::NoCommand => refused("there is no command to run"),
            Self::BlankCommand => refused("the command is blank"),
            Self::CommandNotRunnable(line) => refused(format!(
                "the stored command {line:?} has screened or hidden parts, and cannot be run as \
                 it stands"
            ))
            .hint("run it yourself with `git continuity check -- COMMAND`"),
            Self::PathIsSymlink(path) => {
                bad_path(path, "is a symlink, whose target could change unseen")
            }
            Self::PathIsOurs(path) => bad_path(path, "never counts as part of the work"),
            Self::PathUnknown(path) => bad_path(path, "does not exist, or git ignores it"),
            Self::RunNotRecorded => failed("the run was not recorded"),

            Self::OtherRemote(remote) => refused(format!(
                "this clone is connected to another remote than {remote}"
            ))
            .hint(format!(
                "connect it with `git continuity init --remote {remote}` first"
            )),
            Self::NothingToPickUp => refused("there is no open task to pick up")
                .hint("hand off in the other clone with `git continuity handoff`"),
            Self::SeveralTasksOpen(tasks) => {
                choice("no handoff waits, and several tasks are open", tasks)
            }
            Self::SeveralTasksWait(tasks) => choice("several handoffs wait", tasks),
            Self::SeveralHandoffsWait { task, handoffs } => refused(format!(
                "several handoffs of {task} wait:\n{}",
                offers(task, handoffs)
            ))
            .hint("run one of these commands; add --worktree DIR to take another beside it"),
            Self::HistoryUnmergeable => damaged("its history cannot be merged"),
            Self::EditsGone => refused(
                "that handoff's edits were dropped by gc, or stayed on the sender's machine",
            ),
            Self::EditsNotArrived => refused(
                "the handoff's edits have not reached this clone, so nothing was changed",
            )
            .hint(
                "run `git continuity sync` in the sender's clone; `pickup --no-apply` shows the \
                 brief meanwhile",
            ),
            Self::NoCommitForWorktree => {
                refused("there is no handed-off commit to make a worktree from")
                    .hint("pick the task up without --worktree")
            }
            Self::NoAutosave => refused("this worktree has no autosave"),
            Self::AutosaveOfOtherCommits => {
                refused("that autosave was made on commits that this branch does not have")
                    .hint("switch to the branch that it was made on")
            }

            Self::TwoTasksOfOneName { name, own } => refused(format!(
                "two different tasks were called {name}, so nothing was purged"
            ))
            .hint(format!("yours is {own} now; purge the one that you mean")),
            Self::ReportNotWritten(error) => {
                error.explain().hint("name another place with --output")
            }
            Self::NothingToImport => refused("found nothing to import")
                .hint("give a path; `git continuity import -h` lists what is read"),
            Self::SourceIsEmpty => refused("there is nothing in it to import"),

            Self::AllWithTask => refused("--all is about every task, and --task names one")
                .hint("leave one of them out"),
            Self::NoRepositoryUnder(folder) => {
                refused(format!("there is no git repository in or under {folder}"))
                    .hint("run this in a repository, or in a folder that holds some")
            }
            Self::EnvironmentNamesOtherRepository => {
                refused("git's environment points at another repository")
                    .hint("unset GIT_DIR and GIT_WORK_TREE")
            }

            Self::NotAnItem(typed) => refused(format!("{typed} is not an item")),
            Self::NoFreeItem(task) => refused(format!("{task} has no free item")).hint(
                "`git continuity status` shows who holds what; `git continuity capture --item \
                 TEXT` adds one",
            ),
            Self::ItemFinished { item, state } => {
                refused(format!("{item} is {}", variant_name(state))).hint(format!(
                    "to open it again: git continuity capture --set {item} state pending"
                ))
            }
            Self::ItemBlocked {
                item,
                blocker: Some(blocker),
            } => refused(format!("{item} is blocked by {blocker}")).hint(format!(
                "unblock it with `git continuity capture --resolve {blocker}`, or claim it with \
                 --force"
            )),
            Self::ItemBlocked {
                item,
                blocker: None,
            } => refused(format!("{item} is blocked")).hint(format!(
                "unblock it with `git continuity capture --set {item} state pending`, or claim \
                 it with --force"
            )),
            Self::ItemHeld {
                item,
                holder,
                last_active,
                is_release: true,
            } => held(item, holder, *last_active).hint("--force releases someone else's claim"),
            Self::ItemHeld {
                item,
                holder,
                last_active,
                ..
            } => held(item, holder, *last_active).hint(
                "`git continuity claim` takes the next free item; --force takes this one over",
            ),
            Self::AlwaysOvertaken => {
                failed("other clones kept getting there first").hint("run the command again")
            }

            Self::SessionNeedsProvider => {
                refused("a session id needs its provider").hint("add --provider NAME")
            }
            Self::PreparedForOther {
                prepared_for,
                target,
            } => refused(format!(
                "the task is prepared for {}, not for {target}",
                prepared_for.clone().unwrap_or_default()
            ))
            .hint(format!(
                "run `git continuity prepare-switch --target-tool {target}`"
            )),
            Self::NotPrepared {
                was_prepared: true,
                missing,
            } => not_prepared("the files changed after the task was prepared", missing),
            Self::NotPrepared { missing, .. } => not_prepared("the task is not prepared", missing),
            Self::Unscreened(kind) => refused(format!("the checkpoint holds an unscreened {kind}"))
                .hint("type that text again with `git continuity capture`"),
            Self::PromptReadBackWrong => failed("it did not read back as written"),
            Self::FolderNameUnusable => {
                refused("this folder's name cannot go in a command; run handoff in the top folder")
            }

            Self::BadAutoMode => refused(format!("{MODE} must be off, suggest or enforce"))
                .hint("set it again with `git continuity auto on`"),
            Self::BadAutoPercent => refused(format!("{AT} must be a percentage from 1 to 100"))
                .hint("set it again with `git continuity auto on`"),
            Self::BadPercentVariable { name, value } => {
                refused(format!("{name} is {value:?}, and must be a percentage"))
            }
            Self::BadLimitVariable { name, value } => {
                refused(format!("{name} is {value:?}, and must be a number above 0"))
            }
            Self::BadStartVariable(value) => refused(format!(
                "HANDOFF_STARTED_AT is {value:?}, and must be seconds since 1970 or a time such \
                 as 2027-01-31T09:00:00Z"
            )),
        }
    }
}

fn choice(cause: &str, tasks: &[Offer]) -> Explanation {
    const SHOWN: usize = 20;
    let mut message = format!("{cause}:");
    for (name, objective) in tasks.iter().take(SHOWN) {
        message += &format!("\n  {name}  {}", one_line(objective, 70));
    }
    if tasks.len() > SHOWN {
        message += &format!(
            "\n  and {} more; see `git continuity list`",
            tasks.len() - SHOWN
        );
    }
    refused(message).hint("run the command again with one of these names")
}

fn bad_path(path: &str, cause: &str) -> Explanation {
    refused(format!("{path} {cause}"))
        .hint("--path takes the files and folders that the command depends on")
}

fn held(item: &str, holder: &str, last_active: Option<i64>) -> Explanation {
    let active = last_active.map(|time| format!(", last active {}", age(time)));
    refused(format!(
        "{item} is held by {holder}{}",
        active.unwrap_or_default()
    ))
}

fn not_prepared(cause: &str, missing: &[String]) -> Explanation {
    let missing: String = missing
        .iter()
        .map(|gap| format!("\n- missing {gap}"))
        .collect();
    refused(format!("{cause}{missing}"))
        .hint("run `git continuity prepare-switch --target-tool TOOL`")
}
