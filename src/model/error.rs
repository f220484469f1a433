//! What can go wrong in the model, as facts. `front/wording/model.rs` has the words.
//!
//! There are three enums because there are three culprits: what somebody typed ([`BadInput`]), a
//! document that breaks the format ([`Malformed`]), and a task that is not far enough along for
//! what was asked ([`Gate`]).

use super::checkpoint::Finding;
use super::lists::Kind;
use super::{EntryId, ToolName};

/// Input that is refused. `typed` is always a handle, label or id as the user gave it.
#[derive(Debug, PartialEq)]
pub enum BadInput {
    NotText,
    NotJson {
        mistake: Option<JsonMistake>,
        reason: String,
    },
    WrongShape {
        expected: Document,
        reason: String,
    },
    InvalidName {
        kind: NameKind,
        /// The first characters of the name, which may be of any length.
        start: String,
    },
    PathOutsideRepository(String),
    BlankObjective,
    IncompleteRecovery(Vec<RecoveryGap>),

    TooManyEntries(Kind),
    EntryNotAnObject(Kind),
    InvalidEntry {
        list: Kind,
        reason: String,
    },
    BlankField {
        list: Kind,
        field: &'static str,
    },
    RepeatedField {
        list: Kind,
        field: String,
    },
    UnknownField {
        list: Kind,
        field: String,
        known: &'static [&'static str],
    },
    NotStrings {
        field: String,
    },
    NoSuchEntry {
        typed: String,
        lists: Vec<Kind>,
    },
    AmbiguousHandle {
        typed: String,
        labels: Vec<String>,
    },

    CriterionMarkedDone {
        typed: String,
    },
    /// A check was run for a criterion or item that declares another command.
    UndeclaredCommand {
        typed: String,
        declared: String,
    },
    AcceptanceWithoutReason,
    NothingToAccept {
        typed: String,
    },
    TestableCriterionAccepted {
        typed: String,
    },

    BlankSyncSummary,
    InvalidIdempotencyKey,
    ReusedIdempotencyKey(String),
    AppliedSyncWithoutEvidence {
        target: ToolName,
    },
}

/// Common reasons why a text is not JSON, which the parser's own message does not make clear.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonMistake {
    Empty,
    CodeFence,
    Comment,
}

/// What a JSON document was expected to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Document {
    Changes,
    Evidence,
    Recovery,
    /// One that the model does not know, as its caller describes it.
    Other(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Task,
    Entry,
    Tool,
    GitObject,
}

/// What a recovery result must have and does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecoveryGap {
    Summary,
    NextAction,
    Criterion,
    UniqueIds,
    Verification,
}

/// A document that breaks the format or one of its limits.
#[derive(Debug, PartialEq)]
pub enum Malformed {
    TooLarge,
    TooDeep,
    NewerVersion(u64),
    WrongVersion,
    NotACheckpoint { reason: String },
    BlankObjective,
    PathOutsideRepository(String),
    EmptyCheck { handle: String },
    VerifiedWithoutRun { handle: String },
    TooManyEntries(Kind),
    TooManyHandles { list: Kind, limit: u32 },
    RepeatedId { list: Kind, id: EntryId },
    RepeatedHandle { list: Kind, handle: String },
    UnissuedHandle { list: Kind, handle: String },
}

/// A step of the lifecycle that the task is not ready for.
#[derive(Debug, PartialEq)]
pub enum Gate {
    NotReadyToSwitch { missing: Vec<String> },
    NothingToReview,
    NotReviewed,
    ReviewFailed(Finding),
    Incomplete { missing: Vec<String> },
}
