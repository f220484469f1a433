//! What a command mentions besides its result: the facts alone. `front/wording/notices.rs` has the
//! words.

use crate::error::Error;
use crate::model::entries::Withheld;
use crate::model::tree::ObjectId;
use crate::model::{TaskName, ToolName};
use std::path::PathBuf;

#[derive(Clone, Debug)]
pub enum Notice {
    /// A notice about one of several repositories.
    At {
        place: String,
        notice: Box<Notice>,
    },

    // Setting up.
    Connected {
        remote: String,
        has_refspecs: bool,
    },
    WhoCanRead {
        remote: String,
    },
    HooksInstalled {
        installed: Vec<&'static str>,
        chained: Vec<&'static str>,
    },
    HooksConfigured,
    HookNeedsLine {
        hook: &'static str,
        line: String,
    },
    EditsStayBehind {
        remote: String,
    },
    Enforcing {
        remote: Option<String>,
    },
    StatusLineStaysWrapped,
    TranscriptNotMeasured,

    // What was interrupted, or cannot be read.
    PickupFinished,
    PickupUndone,
    PickupUnfinished(Error),
    WriteUnfinished(Error),
    TaskSkipped(Error),
    OutboxUnreadable(Error),
    LineageUnavailable(Error),

    // Recording.
    PathsMadeRelative,
    /// The kinds of text that were replaced.
    ScreenedOut(Vec<String>),
    OutputRedacted,
    EvidenceDowngraded,
    WaitsInOutbox,
    PromptRemoved,
    NoRecap,

    // Sending and fetching.
    Shared(TaskName),
    SharedByHandoff(TaskName),
    Withheld(Withheld),
    MayBeDryRun,
    EventsUnsent,
    EventsRefused {
        remote: String,
    },
    EventsIgnored(Error),
    FetchedIgnored {
        task: TaskName,
        error: Error,
    },
    NameClash(TaskName),
    Renamed {
        old: TaskName,
        new: TaskName,
    },
    PurgedOnRemote {
        task: TaskName,
        last: ObjectId,
    },
    UsingEarlierFetch(Error),
    ReceiptWaits(Error),
    GoneOnElsewhere(TaskName),
    IndexRemoved,

    // Picking up.
    AnotherHandoffWaits {
        task: TaskName,
        handoffs: Vec<HandoffOffer>,
    },
    SeveralHandoffsWait {
        task: TaskName,
        handoffs: Vec<HandoffOffer>,
    },
    OtherTaskWaits(TaskName),
    EditsUnavailable(Error),
    LfsContentMissing(Error),
    WithheldEarlier(String),
    /// The copies of files that held more than git would store of them.
    HiddenBytesCopied(Vec<PathBuf>),

    // Packages, bundles and exported files. `source` names one.
    PrivateTaskExported(TaskName),
    EditsLeftOut {
        handoff: String,
    },
    LfsAsPointers,
    ExportMakesChecksStale,
    ExportNotRead {
        source: String,
        task: TaskName,
    },
    BundleHasOtherRefs(Vec<String>),
    PackageRead(String),
    PackageTakenIn(String),
    PackageSkipped {
        source: String,
        error: Error,
    },
    PackageReplaced {
        source: String,
        error: Error,
    },
    PackageCheckpointEdited {
        source: String,
    },
    PackageDuringMerge,
    PackageHasNowhereToGo,
    PackageNotPushed(Withheld),
    PackageLeftOver {
        folder: String,
        command: String,
    },
    ArrivedRenamed {
        wanted: TaskName,
        given: TaskName,
    },
    ArrivedEditsStay {
        task: TaskName,
        found: Withheld,
    },
    EditsOnOtherCommit {
        source: String,
        branch: Option<String>,
    },
    ReplyLacksEdits {
        source: String,
    },

    // Claims.
    ItemsOverlap {
        item: String,
        holder: String,
        files: Vec<String>,
    },
    ClaimLost {
        item: String,
        winner: String,
    },
    ClaimsProvisional(Error),
    ClaimsUnknown(Error),
    MalformedClaims(TaskName),
    Released {
        task: TaskName,
        items: Vec<String>,
    },
    NothingReleased(Error),
}

impl Notice {
    /// Says which repository it is about.
    pub fn at(self, place: &str) -> Self {
        Self::At {
            place: place.into(),
            notice: Box::new(self),
        }
    }
}

/// A handoff to choose, with what tells it from the others.
#[derive(Clone, Debug)]
pub struct HandoffOffer {
    pub handle: String,
    pub from: ToolName,
    pub author: Option<String>,
    pub time: Option<i64>,
    pub branch: Option<String>,
    pub reason: Option<String>,
}
