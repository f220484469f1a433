//! `claims.json`, the one file in a commit of `refs/continuity/claims/<task>`.

use super::Holder;
use crate::error::Result;
use crate::git::ObjectId;
use crate::git::commits::Author;
use crate::model::names::GitId;
use crate::model::tree::{Folder, Node};
use crate::model::{EntryId, ToolName, canonical, limits};
use crate::notice::Notice;
use crate::store::tasks::Task;
use crate::store::{StoreError, View};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

const FILE: &str = "claims.json";
const FORMAT_VERSION: u64 = 1;

/// Claims by the id of their item.
pub type Ledger = BTreeMap<EntryId, Claim>;

/// Times are in seconds since 1970.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub tool: ToolName,
    pub holder: Holder,
    pub since: i64,
    pub renewed: i64,
    /// Seconds without activity after which it lapses. It travels with the claim so that every
    /// clone agrees.
    pub timeout: u32,
    /// The holder that it was forced from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub taken_from: Option<Holder>,
}

impl Claim {
    /// Whether it is one and the same hold on an item, renewed or not.
    pub fn is_same_hold(&self, other: &Self) -> bool {
        (&self.holder, &self.tool) == (&other.holder, &other.tool)
    }
}

/// Who holds it.
impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (holder {})", self.tool, self.holder)
    }
}

#[derive(Serialize, Deserialize)]
struct Document {
    format_version: u64,
    /// The task's first commit, which tells it from a purged or unrelated task of the same name.
    task_root: Option<GitId>,
    claims: Ledger,
}

fn root_of(task: &Task) -> Option<GitId> {
    task.tips.first().map(|tip| tip.root().into())
}

/// The claims on `task` in a commit that may come from anywhere. Malformed ones count as none,
/// since otherwise one bad push would stop everyone from claiming.
pub(super) fn read(view: &View<'_>, task: &Task, commit: Option<ObjectId>) -> Result<Ledger> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u64,
    }
    let Some(commit) = commit else {
        return Ok(Ledger::new());
    };
    let bytes = match view
        .repo
        .trees
        .file_at(view.repo.commits.read(commit)?.tree, FILE.as_bytes())?
        .filter(Node::has_blob)
    {
        Some(file) if view.repo.objects.size_of(file.id)? <= limits::DOCUMENT_BYTES as u64 => {
            view.repo.objects.read_blob(file.id)?
        }
        _ => Vec::new(),
    };
    if serde_json::from_slice::<Versioned>(&bytes)
        .is_ok_and(|found| found.format_version > FORMAT_VERSION)
    {
        return Err(StoreError::NewerClaims(task.name.clone()).into());
    }
    let Ok(document) = serde_json::from_slice::<Document>(&bytes) else {
        view.notice(Notice::MalformedClaims(task.name.clone()));
        return Ok(Ledger::new());
    };
    Ok(if document.task_root == root_of(task) {
        document.claims
    } else {
        Ledger::new()
    })
}

pub(super) fn make(
    view: &View<'_>,
    task: &Task,
    claims: Ledger,
    parent: Option<ObjectId>,
    subject: &str,
) -> Result<ObjectId> {
    let document = Document {
        format_version: FORMAT_VERSION,
        task_root: root_of(task),
        claims,
    };
    let file = Node::file(view.repo.objects.add_blob(canonical::to_bytes(&document))?);
    let tree = view
        .repo
        .trees
        .add_folder(Folder::from([(FILE.into(), file)]))?;
    view.repo.commits.add(
        tree,
        parent.as_slice(),
        &format!("continuity({}): {subject}", task.name),
        Author::User,
    )
}
