//! Writing a package's files.

use super::commits::{self, Compared};
use super::{
    ATTRIBUTES, FORMAT_VERSION, Files, HISTORY, LARGEST, MANIFEST, Manifest, PATCH, REPLY,
    SNAPSHOTS, find_in, folder_of, passing_on, path_of, receiving,
};
use crate::error::{Context, Result};
use crate::files::{self, Durability};
use crate::git::Repo;
use crate::git::commits::Commit;
use crate::model::work::Snapshot;
use crate::model::{TaskName, canonical};
use crate::notice::Notice;
use crate::store::tasks::{self, Task};
use crate::store::{StoreError, Transaction, View, connection, events, layout};
use crate::transport::intake::Intake;
use crate::transport::{Local, Received, TransportError, Written, outgoing};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Line endings or an LFS filter would change the files on their way, and a patch has spaces at the
/// ends of lines.
const NO_CONVERSION: &str =
    "* -text -filter -ident !working-tree-encoding -whitespace\n*.jsonl linguist-generated\n";

/// A package's files by name. Those without content must not be there.
pub type Contents = BTreeMap<&'static str, Option<Vec<u8>>>;

/// Writes a task's package into this worktree.
pub fn write(local: &dyn Local, name: &TaskName) -> Result<Written> {
    let repo = &local.store().repo;
    let remote = connection::choose_remote(repo, None).ok().flatten();
    let mut transaction = local.store().transaction()?;
    take_in_replaced(local, &mut transaction, name)?;
    let task = outgoing::task(&mut transaction, name)?;
    let mut snapshots = outgoing::snapshots(&mut transaction, &task, remote.as_deref())?;
    let view = transaction.commit()?;

    // The patch is for one handoff, and this worktree's own is the one that fits the branch.
    let handoff = crate::store::local::read(&view)
        .held_or_newest(&task.name, &task.checkpoint.live_handoffs());
    let is_own = |snapshot: &Snapshot| {
        handoff.is_some_and(|handoff| handoff.snapshot == Some(snapshot.id.into()))
    };
    snapshots.sort_by_key(is_own);
    let own = snapshots.last().filter(|snapshot| is_own(snapshot));
    let patched = own.filter(|snapshot| !snapshot.edits.is_empty());
    let document = local.package_document(&task, handoff, patched.is_some());
    let contents = contents_of(&view, &task, &snapshots, patched, document)?;
    Ok(Written {
        changed: write_files(repo, &task.name, &contents)?,
        command: passing_on::command(
            &view,
            &task.name,
            &contents,
            remote,
            own.and_then(|snapshot| snapshot.base),
        )?,
        files: own.map(outgoing::files_of),
        builds_on: None,
        task: task.name,
        checkpoint_id: task.id,
    })
}

/// What the folder holds now may have come with a `git pull`, and be nowhere else in this clone.
fn take_in_replaced(
    local: &dyn Local,
    transaction: &mut Transaction<'_>,
    name: &TaskName,
) -> Result<()> {
    let place = layout::in_worktree_folder(transaction.repo, &folder_of(name))?;
    let Some(package) = find_in(transaction.repo, &place, path_of(name))? else {
        return match [layout::HANDOFF_FILE, REPLY]
            .into_iter()
            .find(|file| place.join(file).exists())
        {
            Some(file) if !place.join(ATTRIBUTES).exists() => {
                Err(TransportError::ForeignFile(format!("{}/{file}", path_of(name))).into())
            }
            _ => Ok(()),
        };
    };
    for Received { source, outcome } in
        receiving::take_in(&Intake { local, name: None }, transaction, &[package])
    {
        match outcome {
            Err(error) if place.join(REPLY).exists() => {
                return Err(TransportError::ReplyWouldBeLost(error.about(source)).into());
            }
            Err(error) => transaction.notice(Notice::PackageReplaced { source, error }),
            Ok(_) => {}
        }
    }
    Ok(())
}

/// The package of a task that has one tip. `patched` is the one of `snapshots` that is given as a
/// patch too.
fn contents_of(
    view: &View<'_>,
    task: &Task,
    snapshots: &[Snapshot],
    patched: Option<&Snapshot>,
    document: String,
) -> Result<Contents> {
    let repo = view.repo;
    let tip = task
        .tips
        .first()
        .ok_or_else(|| StoreError::NoSuchTask(task.name.clone()))?;
    let manifest = Manifest {
        format_version: FORMAT_VERSION,
        task: task.name.clone(),
        root: tip.root().into(),
        tip: tip.commit.id.into(),
        checkpoint_id: task.id.clone(),
        snapshots: snapshots
            .iter()
            .map(|snapshot| snapshot.id.into())
            .collect(),
    };
    let mut history: Vec<Commit> = tasks::history(repo, task)
        .map(|record| record.commit)
        .collect();
    history.reverse();
    let events = events::of_task(view, &task.name)?;
    let history = commits::to_lines(
        repo,
        &history,
        compared_before(repo, &task.name),
        |commit| events.on(commit),
    )?;
    let mut parts = Vec::new();
    for snapshot in snapshots {
        parts.extend(commits_of(repo, snapshot)?);
    }
    let parts = commits::to_lines(repo, &parts, Compared::new(), |_| Vec::new())?;
    let patch = patched
        .map(|snapshot| repo.trees.patch(snapshot.base_tree, snapshot.working_tree))
        .transpose()?;
    Ok(Contents::from([
        (ATTRIBUTES, Some(NO_CONVERSION.into())),
        (MANIFEST, Some(pretty(&manifest)?)),
        (layout::CHECKPOINT_FILE, Some(pretty(&task.checkpoint)?)),
        (layout::HANDOFF_FILE, Some(document.into())),
        (HISTORY, Some(history)),
        (SNAPSHOTS, Some(parts).filter(|lines| !lines.is_empty())),
        (PATCH, patch.map(Into::into)),
        // The caller has taken it in, and it would read as the answer to this package.
        (REPLY, None),
    ]))
}

/// Holds the SHA-256 of the history that was last written for the task in this worktree.
fn history_digest_path(repo: &Repo, name: &TaskName) -> PathBuf {
    repo.worktree_state_dir().join("packaged").join(&**name)
}

/// Comparing each checkpoint with the one before reads the whole history, so the last package is
/// drawn on. Its file may have been edited or pulled since, and then it counts for nothing.
fn compared_before(repo: &Repo, name: &TaskName) -> Compared {
    let unchanged = || {
        let digest = files::read(&history_digest_path(repo, name)).ok()??;
        let folder = Files::Folder(repo.workdir().join(path_of(name)));
        let lines = folder.required(repo, HISTORY, LARGEST).ok()?;
        (canonical::sha256(&lines).as_bytes() == digest).then(|| commits::compared_in(&lines))
    };
    unchanged().unwrap_or_default()
}

/// The commits that make up a snapshot and are not the user's, each after its parents.
fn commits_of(repo: &Repo, snapshot: &Snapshot) -> Result<Vec<Commit>> {
    let top = repo.commits.read(snapshot.id)?;
    let index = top
        .parents
        .get(1)
        .map(|index| repo.commits.read(*index))
        .transpose()?;
    let extras = index.iter().flat_map(|index| index.parents.get(1));
    let parents = top
        .parents
        .iter()
        .filter(|parent| Some(**parent) != snapshot.base);
    let (unborn, others): (Vec<_>, Vec<_>) =
        parents.partition(|parent| top.parents.first() == Some(parent));
    let ids = unborn
        .into_iter()
        .chain(extras)
        .chain(others)
        .chain([&snapshot.id]);
    ids.map(|id| repo.commits.read(*id)).collect()
}

/// Returns whether any file changed.
fn write_files(repo: &Repo, name: &TaskName, contents: &Contents) -> Result<bool> {
    let place = |file| layout::in_worktree_folder(repo, &format!("{}/{file}", folder_of(name)));
    let places: Vec<_> = contents.keys().map(place).collect::<Result<_>>()?;
    let mut changed = false;
    for (path, content) in places.iter().zip(contents.values()) {
        if files::read(path)? != *content {
            changed = true;
            match content {
                Some(content) => files::write(path, content, files::PLAIN, Durability::Flushed)?,
                None => files::remove(path)?,
            }
        }
    }
    if changed && let Some(Some(history)) = contents.get(HISTORY) {
        let digest = canonical::sha256(history);
        files::write(
            &history_digest_path(repo, name),
            digest.as_bytes(),
            files::PLAIN,
            Durability::Cached,
        )?;
    }
    Ok(changed)
}

fn pretty(value: &impl serde::Serialize) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(value).context("encode the package")?;
    bytes.push(b'\n');
    Ok(bytes)
}
