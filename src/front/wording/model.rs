//! The words for what can go wrong in `model/`.

use super::{damaged, refused};
use crate::error::{Cause, Explanation};
use crate::model::checkpoint::FORMAT_VERSION;
use crate::model::error::{
    BadInput, Document, Gate, JsonMistake, Malformed, NameKind, RecoveryGap,
};
use crate::model::limits;
use crate::model::lists::Kind;

impl Cause for BadInput {
    fn explain(&self) -> Explanation {
        match self {
            Self::NotText => refused("it is not UTF-8 text").hint("save it as UTF-8"),
            Self::NotJson { mistake, reason } => {
                let mistake = match mistake {
                    Some(JsonMistake::Empty) => "it is empty; ",
                    Some(JsonMistake::CodeFence) => "it is inside a Markdown code fence; ",
                    Some(JsonMistake::Comment) => "it has a comment; ",
                    None => "",
                };
                refused(format!("not valid JSON: {mistake}{reason}"))
            }
            Self::WrongShape { expected, reason } => {
                let expected = match expected {
                    Document::Changes => "a set of changes",
                    Document::Evidence => "evidence (a string, an object, or an array of them)",
                    Document::Recovery => "a recovery result",
                    Document::Other(description) => description,
                };
                refused(format!("not {expected}: {reason}"))
            }
            Self::InvalidName { kind, start } => {
                let (what, rule) = name_and_rule(*kind);
                refused(format!("{start:?} is not a valid {what}: use {rule}"))
            }
            Self::PathOutsideRepository(path) => refused(outside_repository(path))
                .hint("give it relative to the repository's top folder"),
            Self::BlankObjective => refused("the objective cannot be blank"),
            Self::IncompleteRecovery(gaps) => {
                let gaps: Vec<_> = gaps.iter().copied().map(recovery_gap).collect();
                refused(format!(
                    "the recovery result is incomplete: {}",
                    gaps.join("; ")
                ))
            }

            Self::TooManyEntries(list) => refused(too_many_entries(*list)),
            Self::EntryNotAnObject(list) => {
                refused(format!("an entry in {} must be an object", list.key()))
            }
            Self::InvalidEntry { list, reason } => {
                refused(format!("invalid {}: {reason}", singular(*list)))
            }
            Self::BlankField { list, field } => refused(format!(
                "the {field} of an entry in {} cannot be blank",
                list.key()
            )),
            Self::RepeatedField { list, field } => {
                refused(format!("an entry in {} has its {field} twice", list.key()))
            }
            Self::UnknownField { list, field, known } => refused(format!(
                "an entry in {} has no field {field:?} that can be typed",
                list.key()
            ))
            .hint(format!("its fields are {}", known.join(", "))),
            Self::NotStrings { field } => refused(format!("{field} must be a list of strings")),
            Self::NoSuchEntry { typed, lists } => {
                refused(format!("this task has no {} {typed:?}", entry_of(lists)))
                    .hint("`git continuity show` lists its entries with their handles")
            }
            Self::AmbiguousHandle { typed, labels } => refused(format!(
                "{typed} is ambiguous: it was given to more than one entry"
            ))
            .hint(format!("use {}", labels.join(" or "))),

            Self::CriterionMarkedDone { typed } => refused(format!(
                "{typed} is a criterion, and saying so does not meet it"
            ))
            .hint(format!(
                "run `git continuity check --for {typed} -- COMMAND`"
            )),
            Self::UndeclaredCommand { typed, declared } => refused(format!(
                "{typed} is verified only by its declared command: {declared}"
            ))
            .hint("run that command, or change it with `git continuity capture --set`"),
            Self::AcceptanceWithoutReason => {
                refused("accepting something needs a reason").hint("add --reason TEXT")
            }
            Self::NothingToAccept { typed } => refused(format!(
                "there is no finding or criterion {typed:?} to accept"
            ))
            .hint("the report shows each finding's id"),
            Self::TestableCriterionAccepted { typed } => refused(format!(
                "{typed} has a command, so only that command can meet it"
            ))
            .hint("make the command pass, or close the task with --abandon"),

            Self::BlankSyncSummary => refused("the sync event's summary is blank"),
            Self::InvalidIdempotencyKey => refused(
                "an idempotency key is up to 128 letters, digits and -_.:/#@+=, and no secret",
            ),
            Self::ReusedIdempotencyKey(key) => refused(format!(
                "the idempotency key {key:?} was used for a different event"
            ))
            .hint("give this event a key of its own"),
            Self::AppliedSyncWithoutEvidence { target } => refused(format!(
                "an applied or complete sync needs evidence with a provenance, a verification \
                 and the destination {target}"
            ))
            .hint("add that evidence, or report the status as recorded"),
        }
    }
}

impl Cause for Malformed {
    fn explain(&self) -> Explanation {
        match self {
            Self::TooLarge => damaged(format!(
                "it is larger than the limit of {} MiB",
                limits::DOCUMENT_BYTES >> 20
            )),
            Self::TooDeep => damaged(format!(
                "it nests deeper than the limit of {}",
                limits::NESTING
            )),
            Self::NewerVersion(version) => damaged(format!(
                "the checkpoint has format version {version}, and this program reads version \
                 {FORMAT_VERSION}"
            ))
            .hint("install a newer git-continuity"),
            Self::WrongVersion => damaged(format!("format_version must be {FORMAT_VERSION}")),
            Self::NotACheckpoint { reason } => damaged(format!("not a valid checkpoint: {reason}")),
            Self::BlankObjective => damaged("the objective is blank"),
            Self::PathOutsideRepository(path) => damaged(outside_repository(path)),
            Self::EmptyCheck { handle } => {
                damaged(format!("check {handle} has neither a command nor a text"))
            }
            Self::VerifiedWithoutRun { handle } => damaged(format!(
                "evidence {handle} calls itself verified, but records no run"
            )),
            Self::TooManyEntries(list) => damaged(too_many_entries(*list)),
            Self::TooManyHandles { list, limit } => damaged(format!(
                "the handles of {} are past the limit of {limit}",
                list.key()
            )),
            Self::RepeatedId { list, id } => {
                damaged(format!("{} has the id {id} twice", list.key()))
            }
            Self::RepeatedHandle { list, handle } => {
                damaged(format!("{} has the handle {handle} twice", list.key()))
            }
            Self::UnissuedHandle { list, handle } => damaged(format!(
                "{} has the handle {handle:.20}, which was never issued",
                list.key()
            )),
        }
    }
}

impl Cause for Gate {
    fn explain(&self) -> Explanation {
        match self {
            Self::NotReadyToSwitch { missing } => refused(format!(
                "the task is not ready to switch. Missing:\n- {}",
                missing.join("\n- ")
            )),
            Self::NothingToReview => refused("there is no transfer to review").hint(
                "the sender runs `git continuity handoff` or `git continuity prepare-switch` first",
            ),
            Self::NotReviewed => refused("cannot resume: the transfer has not been reviewed")
                .hint("run `git continuity review`"),
            Self::ReviewFailed(finding) => refused(format!("cannot resume: {}", finding.text))
                .hint(format!(
                    "{}, or accept it: git continuity review --accept {} --reason TEXT",
                    finding.next_action, finding.id
                )),
            Self::Incomplete { missing } => refused(format!(
                "the task is not complete:\n- {}",
                missing.join("\n- ")
            ))
            .hint(
                "`close --run` reruns the checks, `close --accept ID --reason TEXT` accepts a \
                     criterion that no command can test, and `close --abandon` gives the task up",
            ),
        }
    }
}

fn outside_repository(path: &str) -> String {
    format!("{path:?} is not a path inside the repository")
}

fn too_many_entries(list: Kind) -> String {
    format!(
        "{} has more than the limit of {} entries",
        list.key(),
        limits::LIST_ENTRIES
    )
}

fn name_and_rule(kind: NameKind) -> (&'static str, &'static str) {
    match kind {
        NameKind::Task => (
            "task name",
            "up to 80 lower-case letters, digits, '-', '_' and '.', starting with a letter or \
             digit",
        ),
        NameKind::Entry => (
            "id",
            "up to 64 letters, digits, '-', '_' and '.', starting with a letter or digit",
        ),
        NameKind::Tool => (
            "tool name",
            "up to 40 letters, digits, spaces, '-', '_' and '.', starting with a letter or digit",
        ),
        NameKind::GitObject => ("git object id", "40 or 64 lower-case hexadecimal digits"),
    }
}

fn recovery_gap(gap: RecoveryGap) -> &'static str {
    match gap {
        RecoveryGap::Summary => "context.summary is blank",
        RecoveryGap::NextAction => "context.next_action is blank",
        RecoveryGap::Criterion => "acceptance has no criterion",
        RecoveryGap::UniqueIds => "acceptance has an id twice",
        RecoveryGap::Verification => "verification has no command or check",
    }
}

/// What to call an entry that could be in any of these lists.
fn entry_of(lists: &[Kind]) -> String {
    if lists.len() > 3 {
        return "entry".into();
    }
    let names: Vec<_> = lists.iter().copied().map(singular).collect();
    names.join(" or ")
}

fn singular(list: Kind) -> &'static str {
    match list {
        Kind::Criteria => "criterion",
        Kind::Items => "item",
        Kind::Decisions => "decision",
        Kind::Constraints => "constraint",
        Kind::Assumptions => "assumption",
        Kind::Questions => "question",
        Kind::Blockers => "blocker",
        Kind::Artifacts => "artifact",
        Kind::Checks => "check",
        Kind::Evidence => "evidence",
        Kind::Notes => "note",
        Kind::Unavailable => "unavailable capability",
        Kind::Handoffs => "handoff",
        Kind::Syncs => "sync",
        Kind::Acceptances => "acceptance",
    }
}
