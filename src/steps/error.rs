//! Why a command does not do what it was asked.

use crate::error::Error;
use crate::model::checkpoint::Status;
use crate::model::entries::ItemState;
use crate::model::{TaskName, ToolName};
use crate::notice::HandoffOffer;

/// A task to choose, with its objective.
pub type Offer = (TaskName, String);

#[derive(Debug)]
pub enum Refusal {
    // Which task.
    NoCurrentTask,
    NotOpen {
        task: TaskName,
        status: Status,
    },
    Purged(TaskName),
    NoTaskFits(String),
    SeveralTasksFit {
        typed: String,
        tasks: Vec<Offer>,
    },
    NoFreeName,
    /// Says what kind of name it is.
    TellingName(&'static str),

    // init and capture.
    NeedsObjective,
    OtherObjective(TaskName),
    NothingToCapture,

    // check.
    NoCommand,
    BlankCommand,
    CommandNotRunnable(String),
    PathIsSymlink(String),
    PathIsOurs(String),
    PathUnknown(String),
    RunNotRecorded,

    // pickup and restore.
    OtherRemote(String),
    NothingToPickUp,
    SeveralTasksOpen(Vec<Offer>),
    SeveralTasksWait(Vec<Offer>),
    SeveralHandoffsWait {
        task: TaskName,
        handoffs: Vec<HandoffOffer>,
    },
    HistoryUnmergeable,
    EditsGone,
    EditsNotArrived,
    NoCommitForWorktree,
    NoAutosave,
    AutosaveOfOtherCommits,

    // purge, report and import.
    TwoTasksOfOneName {
        name: TaskName,
        own: TaskName,
    },
    ReportNotWritten(Error),
    NothingToImport,
    SourceIsEmpty,

    // Many repositories.
    AllWithTask,
    NoRepositoryUnder(String),
    EnvironmentNamesOtherRepository,

    // claim and release.
    NotAnItem(String),
    NoFreeItem(TaskName),
    ItemFinished {
        item: String,
        state: ItemState,
    },
    ItemBlocked {
        item: String,
        blocker: Option<String>,
    },
    ItemHeld {
        item: String,
        holder: String,
        last_active: Option<i64>,
        is_release: bool,
    },
    AlwaysOvertaken,

    // The verified transfer.
    SessionNeedsProvider,
    PreparedForOther {
        prepared_for: Option<ToolName>,
        target: ToolName,
    },
    NotPrepared {
        was_prepared: bool,
        missing: Vec<String>,
    },
    Unscreened(String),
    PromptReadBackWrong,
    FolderNameUnusable,

    // Agents.
    BadAutoMode,
    BadAutoPercent,
    BadPercentVariable {
        name: &'static str,
        value: String,
    },
    BadLimitVariable {
        name: &'static str,
        value: String,
    },
    BadStartVariable(String),
}
