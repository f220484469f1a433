//! The words for every notice.

use crate::model::TaskName;
use crate::model::evidence::name_some;
use crate::notice::{HandoffOffer, Notice};
use crate::store::layout::CHECKPOINT_FILE;
use crate::transport::package::REPLY;
use crate::views::words::{age, one_line};
use std::fmt;

/// One line for each notice. What several steps of a command noticed is said once.
pub fn lines(notices: &[Notice]) -> Vec<String> {
    let mut said = std::collections::HashSet::new();
    notices
        .iter()
        .map(Notice::text)
        .filter(|line| said.insert(line.clone()))
        .collect()
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())
    }
}

impl Notice {
    fn text(&self) -> String {
        match self {
            Self::At { place, notice } => format!("{place}: {notice}"),

            Self::Connected {
                remote,
                has_refspecs: true,
            } => format!(
                "Connected to {remote}: set continuity.remote, and added fetch refspecs for \
                 refs/continuity/* and its notes."
            ),
            Self::Connected { remote, .. } => {
                format!("Connected to {remote}: set continuity.remote.")
            }
            Self::WhoCanRead { remote } => format!(
                "Anyone who can read {remote} can read the checkpoints of shared tasks, and the \
                 edits that you hand off."
            ),
            Self::HooksInstalled { installed, chained } => hooks_installed(installed, chained),
            Self::HooksConfigured => {
                "Your hook files were left alone; git runs our hooks from its configuration.".into()
            }
            Self::HookNeedsLine { hook, line } => format!(
                "Your hook files are managed elsewhere and were left alone. Add to {hook}: {line}"
            ),
            Self::EditsStayBehind { remote } => format!(
                "Edits handed off earlier stay on this machine; hand off again to send them to \
                 {remote}."
            ),
            Self::Enforcing {
                remote: Some(remote),
            } => format!(
                "Near a limit, the task and its screened edits are pushed to {remote} without \
                 asking."
            ),
            Self::Enforcing { remote: None } => {
                "This clone has no remote, so an automatic handoff stays here.".into()
            }
            Self::StatusLineStaysWrapped => {
                "Your own status line stays wrapped for other repositories; `git continuity \
                 uninstall --user claude-code` restores it."
                    .into()
            }
            Self::TranscriptNotMeasured => {
                "The transcript is not measured without HANDOFF_MAX_CHARS.".into()
            }

            Self::PickupFinished => "Finished restoring the files of an interrupted pickup.".into(),
            Self::PickupUndone => {
                "Undid an interrupted pickup; the files are as they were before it.".into()
            }
            Self::PickupUnfinished(error) => {
                format!("An interrupted pickup is still to be finished or undone: {error}")
            }
            Self::WriteUnfinished(error) => {
                format!("What an earlier command began to write is not finished yet: {error}")
            }
            Self::TaskSkipped(error) => format!("Skipped {error}"),
            Self::OutboxUnreadable(error) => {
                format!("Ignored what waits in .continuity/outbox/: {error}")
            }
            Self::LineageUnavailable(error) => {
                format!("Lineage is unavailable: {}", error.in_one_line())
            }

            Self::PathsMadeRelative => "Paths inside the repository were made relative.".into(),
            Self::ScreenedOut(kinds) => {
                format!("Screened out before storing: {}.", kinds.join(", "))
            }
            Self::OutputRedacted => {
                "A secret in the command's output was redacted before storing.".into()
            }
            Self::EvidenceDowngraded => {
                "Evidence that calls itself verified is stored as claimed; only `check` and \
                 `audit` verify."
                    .into()
            }
            Self::WaitsInOutbox => {
                "The git directory is read-only, so this waits in .continuity/outbox/ for the \
                 next hook or unsandboxed command."
                    .into()
            }
            Self::PromptRemoved => {
                "The task is no longer as it was prepared, so its launch prompt was removed.".into()
            }
            Self::NoRecap => {
                "There is no recap to send: no agent hook has recorded one for this task.".into()
            }

            Self::Shared(task) => format!("{task} is shared now, history included."),
            Self::SharedByHandoff(task) => {
                format!("{task} was private and is shared now, history included.")
            }
            Self::Withheld(file) => format!("Withheld {}: it {}", file.path, file.reason),
            Self::MayBeDryRun => {
                "the pre-push hook could not tell whether the push was a dry run, so it sent \
                 nothing"
                    .into()
            }
            Self::EventsUnsent => {
                "The sync events could not be sent; the next sync tries again.".into()
            }
            Self::EventsRefused { remote } => format!(
                "{remote} does not take sync events (git notes); handoffs work without them."
            ),
            Self::EventsIgnored(error) => format!("Ignored the fetched sync events: {error}"),
            Self::FetchedIgnored { task, error } => format!(
                "Ignored what was fetched for {task}: {}",
                error.in_one_line()
            ),
            Self::NameClash(task) => format!(
                "The remote has a different task called {task}; the next sync or pickup renames \
                 this one and keeps both."
            ),
            Self::Renamed { old, new } => {
                format!("The remote has a different task called {old}, so yours is now {new}.")
            }
            Self::PurgedOnRemote { task, last } => format!(
                "{task} was purged on the remote. Until `git continuity gc` drops it, `git show \
                 {last}:handoff.md` prints your last copy; `git continuity purge {task}` drops \
                 it now."
            ),
            Self::UsingEarlierFetch(problem) => {
                format!("Using what was fetched earlier, since {problem}")
            }
            Self::ReceiptWaits(problem) => {
                format!("The receipt goes with the next push, since {problem}")
            }
            Self::GoneOnElsewhere(task) => format!(
                "{task} has gone on elsewhere and nothing here is new, so it is only listed."
            ),
            Self::IndexRemoved => {
                "Removed the index that listed it; `git continuity handoff --all` writes a new \
                 one."
                    .into()
            }

            Self::AnotherHandoffWaits { task, handoffs } => {
                format!("Another handoff waits: {}", offers(task, handoffs).trim())
            }
            Self::SeveralHandoffsWait { task, handoffs } => {
                format!("Several handoffs wait:\n{}", offers(task, handoffs))
            }
            Self::OtherTaskWaits(task) => {
                format!("A handoff of another task waits: git continuity pickup {task}")
            }
            Self::EditsUnavailable(error) => error.to_string(),
            Self::LfsContentMissing(error) => {
                format!("Some LFS content is not here yet, since {error}")
            }
            Self::WithheldEarlier(path) => format!(
                "{path} was withheld by an earlier handoff, so this one says nothing about it."
            ),
            Self::HiddenBytesCopied(copies) => format!(
                "A filter hides from git part of what was overwritten, so the old content is in \
                 {}.",
                name_some(&Vec::from_iter(
                    copies.iter().map(|copy| copy.to_string_lossy())
                ))
            ),

            Self::PrivateTaskExported(task) => format!(
                "{task} is private, and whoever gets this export can read its whole history."
            ),
            Self::EditsLeftOut { handoff } => format!(
                "The edits of handoff {handoff} are left out: they are not here, or not screened."
            ),
            Self::LfsAsPointers => {
                "Files in LFS travel as pointers; their content is not included.".into()
            }
            Self::ExportMakesChecksStale => {
                "Unless git ignores it, this file makes checks read as stale. One under \
                 .continuity/ would not."
                    .into()
            }
            Self::ExportNotRead { source, task } => format!(
                "{source} is an export of {task}, so what was written into it is not read; \
                 record that with `git continuity capture`."
            ),
            Self::BundleHasOtherRefs(refs) => format!(
                "Left for `git fetch`, since they are no tasks: {}.",
                name_some(refs)
            ),
            Self::PackageRead(source) => format!("Read {source}."),
            Self::PackageTakenIn(source) => format!("Took in {source}."),
            Self::PackageSkipped { source, error } => {
                format!("Could not take in {source}: {}.", error.in_one_line())
            }
            Self::PackageReplaced { source, error } => {
                format!("Could not take in {source}: {error}. It is replaced.")
            }
            Self::PackageCheckpointEdited { source } => format!(
                "{source}/{CHECKPOINT_FILE} was edited, and such edits are not read. An answer \
                 belongs in {REPLY}."
            ),
            Self::PackageDuringMerge => {
                "git commits no folder alone in the middle of a merge: finish it first, or use \
                 `export --bundle`."
                    .into()
            }
            Self::PackageHasNowhereToGo => {
                "The command does not push, since this checkout has no remote or is on no branch."
                    .into()
            }
            Self::PackageNotPushed(found) => format!(
                "The command does not push, since {} {}.",
                found.path, found.reason
            ),
            Self::PackageLeftOver { folder, command } => {
                format!("Its package is still in {folder}. Remove it with:\n{command}")
            }
            Self::ArrivedRenamed { wanted, given } => format!(
                "A different task is called {wanted} here, so the one that came is {given}."
            ),
            Self::ArrivedEditsStay { task, found } => format!(
                "The edits that came for {task} stay on this machine, since {} {}.",
                found.path, found.reason
            ),
            Self::EditsOnOtherCommit { source, branch } => format!(
                "This clone lacks the commit that the edits in {source} were made on, so they \
                 are put on {}. A package carries no commits.",
                branch.as_deref().unwrap_or("HEAD")
            ),
            Self::ReplyLacksEdits { source } => format!(
                "The commits that came with {source}/{REPLY} lack the handed-off edits, so they \
                 are left for `git pull` or `git merge`."
            ),

            Self::ItemsOverlap {
                item,
                holder,
                files,
            } => format!(
                "warning: {item}, held by {holder}, also touches {}",
                name_some(files)
            ),
            Self::ClaimLost { item, winner } => {
                format!("The provisional claim on {item} lost: {winner} got there first.")
            }
            Self::ClaimsProvisional(problem) => {
                format!("The claims are still provisional, since {problem}")
            }
            Self::ClaimsUnknown(error) => format!("Who holds which item is unknown, since {error}"),
            Self::MalformedClaims(task) => {
                format!("Ignored malformed claims on {task}; the next claim replaces them.")
            }
            Self::Released { task, items } => format!("Released {} of {task}.", items.join(", ")),
            Self::NothingReleased(error) => format!("No claim was released, since {error}"),
        }
    }
}

fn hooks_installed(installed: &[&str], chained: &[&str]) -> String {
    let mut text = format!("Installed the {} hooks", installed.join(", "));
    if !chained.is_empty() {
        text += &format!("; your own {} still runs first", chained.join(", "));
    }
    text + ". `git continuity uninstall` takes it all out."
}

/// The command that picks up each of a task's handoffs.
pub(super) fn offers(task: &TaskName, handoffs: &[HandoffOffer]) -> String {
    let line = |offer: &HandoffOffer| {
        let mut facts = vec![format!("from {}", offer.from)];
        facts.extend(offer.author.clone());
        facts.extend(offer.time.map(age));
        facts.extend(offer.branch.as_ref().map(|branch| format!("on {branch}")));
        facts.extend(offer.reason.clone());
        let facts = one_line(&facts.join(", "), 200);
        format!(
            "  git continuity pickup {task} --handoff {}   # {facts}",
            offer.handle
        )
    };
    handoffs.iter().map(line).collect::<Vec<_>>().join("\n")
}
