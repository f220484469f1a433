//! Taking in the answer of someone who had the package and not this program.

use super::read::parse_id;
use super::{Files, Found, Manifest, REPLY, path_of};
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::changes::Draft;
use crate::model::entries::Handoff;
use crate::model::lists::Kind;
use crate::model::screen::find_secrets;
use crate::model::{Checkpoint, EntryId, TaskName, ToolName, canonical, input, review};
use crate::notice::Notice;
use crate::store::observe::work_only;
use crate::store::tasks::{self, Change, Record, foreign};
use crate::store::{Transaction, View, handoffs, snapshot};
use crate::transport::Local;
use serde_json::json;

/// Applies the reply to the checkpoint that it answers, so that it merges with what happened here
/// meanwhile. Returns false for one that was taken in before, by any clone.
pub(super) fn take_in(
    local: &dyn Local,
    transaction: &mut Transaction<'_>,
    package: &Found,
    manifest: &Manifest,
    name: &TaskName,
) -> Result<bool> {
    let repo = transaction.repo;
    let bytes = package.document(repo, REPLY)?.unwrap_or_default();
    let text = input::tidy(input::text(&bytes)?);
    // History remembers it, since every entry that it adds can be removed again.
    let subject = format!("reply {}", canonical::short_digest(&text));
    let task = tasks::require(transaction, name)?;
    if text.is_empty() || tasks::history(repo, &task).any(|record| record.subject() == subject) {
        return Ok(false);
    }
    let (tool, mut changes) = local.read_reply(&text)?;
    let parent = Record::read(repo, parse_id(repo, &manifest.tip)?)?;
    let (mut checkpoint, _) = parent.checkpoint(repo)?;
    for item in changes.items.iter_mut() {
        recognise(&checkpoint, Kind::Items, item);
    }
    for blocker in changes.blockers.iter_mut() {
        recognise(&checkpoint, Kind::Blockers, blocker);
    }
    let claim = changes
        .summary
        .clone()
        .unwrap_or_else(|| "Answered the package".into());
    changes.evidence.push(Draft::of([
        ("text", claim.into()),
        ("provenance", REPLY.into()),
    ]));
    changes.apply(&mut checkpoint, &tool)?;

    let mut change = Change::new(subject, &tool);
    if task.checkpoint.is_open()
        && let Some(commit) = committed_in(repo, package, manifest)?
    {
        let live = checkpoint.live_handoffs();
        let is_patched =
            |handoff: &&&Handoff| handoff.snapshot.as_ref() == manifest.snapshots.last();
        let answered = live
            .iter()
            .find(is_patched)
            .or(live.last())
            .copied()
            .cloned();
        if answered
            .as_ref()
            .map_or(Ok(true), |handoff| builds_on(transaction, commit, handoff))?
        {
            change.handoff = Some(hand_back(
                repo,
                &mut checkpoint,
                answered,
                commit,
                package,
                &tool,
            )?);
        } else {
            transaction.notice(Notice::ReplyLacksEdits {
                source: package.label.clone(),
            });
        }
    }
    foreign::take_in_change(transaction, name, parent, checkpoint, &change)?;
    Ok(true)
}

/// An entry that was copied from the brief with its handle, as in `i2 Handle a minus sign`, is that
/// entry.
fn recognise(checkpoint: &Checkpoint, kind: Kind, draft: &mut Draft) {
    let Draft::Fields(fields) = draft else { return };
    let text = fields
        .get("text")
        .and_then(|text| text.as_str())
        .unwrap_or_default();
    let (handle, rest) = text.split_once([' ', ':']).unwrap_or((text, ""));
    let Ok((_, id)) = checkpoint.resolve(handle, &[kind]) else {
        return;
    };
    let known = checkpoint
        .list(kind)
        .fields(&id)
        .and_then(|mut known| known.remove("text"));
    let is_same = |known: &str| rest.trim().is_empty() || rest.trim().starts_with(known);
    if known.is_some_and(|known| known.as_str().is_some_and(is_same)) {
        fields.remove("text");
        fields.insert("id".into(), id.to_string().into());
    }
}

/// The commit that brought the reply, and with it the work.
fn committed_in(repo: &Repo, package: &Found, manifest: &Manifest) -> Result<Option<ObjectId>> {
    let path = format!("{}/{REPLY}", path_of(&manifest.task));
    let is_committed = matches!(package.files, Files::Tree(_))
        || repo
            .trees
            .file_at(repo.commits.tree_of(package.carrier)?, path.as_bytes())?
            .is_some();
    Ok(if is_committed { package.carrier } else { None })
}

/// Whether the patch was applied, as far as files can tell. If not, the sender's edits must not
/// give way.
fn builds_on(view: &View<'_>, commit: ObjectId, handoff: &Handoff) -> Result<bool> {
    let Some(snapshot) = handoffs::snapshot_of(view, handoff)? else {
        return Ok(true);
    };
    let repo = view.repo;
    let tree = repo.commits.tree_of(Some(commit))?;
    for path in snapshot.edits.keys() {
        if repo.trees.file_at(tree, path)? == repo.trees.file_at(snapshot.base_tree, path)? {
            return Ok(false);
        }
    }
    // A conflict means that the edits were taken further.
    Ok(repo
        .trees
        .merge(snapshot.base_tree, tree, snapshot.working_tree)?
        .ok()
        .is_none_or(|merged| merged == tree))
}

/// Records the handoff that the writer would have made with this program, so that `pickup` brings
/// the commits.
fn hand_back(
    repo: &Repo,
    checkpoint: &mut Checkpoint,
    answered: Option<Handoff>,
    commit: ObjectId,
    package: &Found,
    by: &ToolName,
) -> Result<EntryId> {
    let answered = answered.map(|handoff| handoff.id);
    for handoff in checkpoint
        .handoffs
        .iter_mut()
        .filter(|handoff| Some(&handoff.id) == answered.as_ref())
    {
        handoff.taken_by.insert(by.clone());
    }
    let branch = package
        .branch
        .clone()
        .filter(|name| find_secrets(name.as_bytes()).is_empty());
    let handoff = json!({
        "files": work_only(repo, repo.commits.tree_of(Some(commit))?)?.to_string(),
        "terms": review::terms(checkpoint),
        "reason": "answered in reply.md",
        "branch": branch,
        "base_commit": commit.to_string(),
        "snapshot": snapshot::clean(repo, commit)?.to_string(),
        "supersedes": Vec::from_iter(answered),
    });
    let id = checkpoint.unused_id(Kind::Handoffs, &handoff);
    checkpoint.add(Kind::Handoffs, &id, by, handoff)?;
    checkpoint.forget_old_handoffs();
    (checkpoint.branch, checkpoint.base_commit) = (branch, Some(commit.into()));
    checkpoint.source_tool = Some(by.clone());
    Ok(id)
}
