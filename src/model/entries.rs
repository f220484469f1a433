//! The entries of a checkpoint's keyed lists.
//!
//! Every entry has a stable id, a short handle and the name of the tool that added it. These types
//! are the stored format, and their doc comments become the descriptions in `schemas/`.

use super::event::SyncStatus;
use super::names::{EntryId, GitId, ToolName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use std::collections::{BTreeMap, BTreeSet};

/// What every entry has.
pub trait Entry: Serialize + DeserializeOwned {
    fn id(&self) -> &EntryId;
    fn handle(&self) -> &str;
    fn by(&self) -> &ToolName;
    /// Takes the handle and the tool of `other`, so that comparing the two compares their content.
    fn copy_origin(&mut self, other: &Self);
}

/// Declares an entry type: the three common fields, its required fields, then those left out when
/// empty.
macro_rules! entry {
    ($(#[$doc:meta])* $name:ident {
        $($(#[$required_doc:meta])* $required:ident: $required_type:ty,)*
    } $(optional {
        $($(#[$optional_doc:meta])* $optional:ident: $optional_type:ty,)*
    })?) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            pub id: EntryId,
            /// Short to type, such as `c1`. Its number gives the entry's place in the list.
            pub handle: String,
            /// The tool that added the entry.
            pub by: ToolName,
            $($(#[$required_doc])* pub $required: $required_type,)*
            $($(
                $(#[$optional_doc])*
                #[serde(default, skip_serializing_if = "is_default")]
                pub $optional: $optional_type,
            )*)?
        }

        impl Entry for $name {
            fn id(&self) -> &EntryId {
                &self.id
            }
            fn handle(&self) -> &str {
                &self.handle
            }
            fn by(&self) -> &ToolName {
                &self.by
            }
            fn copy_origin(&mut self, other: &Self) {
                self.handle.clone_from(&other.handle);
                self.by.clone_from(&other.by);
            }
        }
    };
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

entry! {
    /// A constraint, assumption, question, note or unavailable capability.
    Statement { text: String, }
}

entry! {
    /// Something that must hold for the task to be complete.
    Criterion { text: String, } optional {
        /// When set, only this command can verify the criterion.
        command: Option<String>,
    }
}

entry! {
    /// A part of the work that one person can take.
    Item { text: String, state: ItemState, } optional {
        criteria: BTreeSet<EntryId>,
        files: BTreeSet<String>,
        test: Option<String>,
        next_action: Option<String>,
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ItemState {
    #[default]
    Pending,
    InProgress,
    Done,
    Blocked,
    Skipped,
}

entry! {
    Decision { text: String, } optional { rationale: Option<String>, }
}

entry! {
    Blocker { text: String, } optional {
        /// The items that it stops.
        items: BTreeSet<EntryId>,
        /// The person whose answer or action it needs.
        waiting_on: Option<String>,
        resolved: bool,
    }
}

entry! {
    /// A file or folder that the work is about.
    Artifact { path: String, } optional {
        role: Option<String>,
        /// Its git object id when it was last audited.
        digest: Option<GitId>,
    }
}

entry! {
    /// A declared way to verify the work: a command, or text for a person to follow.
    Check {} optional {
        command: Option<String>,
        text: Option<String>,
        /// The files that the command depends on. Empty means all.
        paths: BTreeSet<String>,
        /// The criteria and items that a pass verifies.
        covers: BTreeSet<EntryId>,
    }
}

entry! {
    Evidence { text: String, confidence: Confidence, } optional {
        kind: Option<String>,
        provenance: Option<String>,
        owner: Option<String>,
        next_action: Option<String>,
        /// Present when `check` ran a command itself.
        run: Option<Run>,
        /// Keys of the input that have no field here.
        extra: Map<String, Value>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    Verified,
    Claimed,
    Unknown,
}

/// One run of a check, bound to what it saw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    pub command: String,
    pub paths: BTreeSet<String>,
    pub exit_code: i32,
    /// The screened end of its output.
    pub tail: String,
    /// A digest of the text of each criterion and item that it was run for.
    pub subjects: BTreeMap<EntryId, String>,
    pub content: Content,
    /// Files that changed while it ran. With any, it verifies nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub disturbed: Vec<String>,
}

/// The working files at one moment. The tree is stored nowhere, so the rest says how to rebuild it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Content {
    pub tree: GitId,
    pub base_commit: Option<GitId>,
    /// Paths that differed from the base commit: `MODE ID`, or null for a deletion. Absent when
    /// there were too many.
    pub changed: Option<BTreeMap<String, Option<String>>>,
}

entry! {
    Handoff {
        /// The working files, withheld ones included.
        files: GitId,
        /// SHA-256 of the objective, scope and criteria as they were handed off.
        terms: String,
    } optional {
        reason: Option<String>,
        to: Option<ToolName>,
        /// Absent for a detached HEAD.
        branch: Option<String>,
        /// Absent on an unborn branch.
        base_commit: Option<GitId>,
        /// The snapshot commit. Absent when it was kept back as a whole.
        snapshot: Option<GitId>,
        /// The snapshot stays on the sender's machine.
        local: bool,
        /// `gc` has dropped the snapshot.
        expired: bool,
        unpushed_commits: u32,
        withheld: Vec<Withheld>,
        /// A git operation that was under way and does not travel, such as a rebase.
        left_behind: Option<String>,
        /// What kept the task from being ready. Empty when it was.
        missing: Vec<String>,
        /// The sender's machine knows which native session this came from. Otherwise lineage was
        /// unavailable.
        has_lineage: bool,
        /// The sender's last exchange with its agent, which is a claim.
        recap: Option<String>,
        supersedes: BTreeSet<EntryId>,
        /// The receipts: tools that picked it up.
        taken_by: BTreeSet<ToolName>,
    }
}

/// Something that a handoff did not carry.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Withheld {
    /// A path, or `commit ID`.
    pub path: String,
    pub reason: String,
}

entry! {
    /// The free text of a sync event that a tracker or other mirror reported.
    SyncRecord {
        text: String,
        idempotency_key: String,
        source_tool: ToolName,
        target_tool: ToolName,
        status: SyncStatus,
    } optional {
        provenance: Option<String>,
        /// As reported, so claimed.
        evidence: Vec<Value>,
    }
}

entry! {
    /// A finding or criterion that someone consciously accepted.
    Acceptance {
        /// The finding's id, or the criterion's.
        subject: EntryId,
        /// What was accepted. The acceptance lapses when this no longer matches.
        text: String,
        reason: String,
    }
}
