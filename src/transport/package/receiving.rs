//! Taking in packages: their checkpoints, the snapshots that are still wanted, and their replies.

use super::commits::Replay;
use super::read::parse_id;
use super::{Found, HISTORY, LARGEST, Manifest, REPLY, SNAPSHOTS, reply};
use crate::error::Result;
use crate::git::ObjectId;
use crate::model::{Checkpoint, TaskName, canonical, input};
use crate::notice::Notice;
use crate::store::tasks::{self, foreign};
use crate::store::{Transaction, View, handoffs, layout, snapshot};
use crate::transport::intake::{Intake, admit, wanted_snapshots};
use crate::transport::{Arrived, Received, TransportError};

/// All checkpoints go first, since only together do they say which handoffs are still wanted.
pub fn take_in(
    intake: &Intake<'_>,
    transaction: &mut Transaction<'_>,
    packages: &[Found],
) -> Vec<Received> {
    let merged: Vec<_> = packages
        .iter()
        .map(|package| checkpoints(intake, transaction, package))
        .collect();
    let mut received = Vec::new();
    for (package, merged) in packages.iter().zip(merged) {
        let outcome = merged.and_then(|(arrived, manifest)| {
            the_rest(intake, transaction, package, &manifest, arrived)
        });
        received.push(Received {
            source: package.label.clone(),
            outcome,
        });
    }
    received
}

fn checkpoints(
    intake: &Intake<'_>,
    transaction: &mut Transaction<'_>,
    package: &Found,
) -> Result<(Arrived, Manifest)> {
    let repo = transaction.repo;
    let manifest = package.manifest(repo)?;
    let root = parse_id(repo, &manifest.root)?;
    let tip = parse_id(repo, &manifest.tip)?;
    let mut events = None;
    let arrived = intake.history(transaction, &manifest.task, root, tip, || {
        let rebuilt = package
            .files
            .required(repo, HISTORY, LARGEST)
            .and_then(|lines| Replay::new(repo).history(&lines));
        if !events
            .insert(rebuilt.map_err(|error| error.about(HISTORY))?)
            .contains_key(&tip)
        {
            return Err(TransportError::LacksLatestCheckpoint.into());
        }
        Ok(())
    })?;
    if let Some(events) = events {
        foreign::take_in_events(transaction, &arrived.task, &events)?;
    }
    Ok((arrived, manifest))
}

fn the_rest(
    intake: &Intake<'_>,
    transaction: &mut Transaction<'_>,
    package: &Found,
    manifest: &Manifest,
    mut arrived: Arrived,
) -> Result<Arrived> {
    if arrived.is_purged {
        return Ok(arrived);
    }
    let name = &arrived.task;
    let has_reply = package.document(transaction.repo, REPLY)?.is_some();
    let mut unbuilt = Vec::new();
    for id in wanted_snapshots(transaction, name)?
        .into_iter()
        .filter(|id| manifest.snapshots.contains(&(*id).into()))
    {
        match rebuild_snapshot(transaction, package, id) {
            Ok(rebuilt) => {
                // A stand-in is of no use to another clone.
                admit(transaction, name, rebuilt, rebuilt == id)?;
                arrived.changed = true;
            }
            Err(error) => unbuilt.push((id, error.about(SNAPSHOTS))),
        }
    }
    if has_reply {
        arrived.changed |= reply::take_in(intake.local, transaction, package, manifest, name)
            .map_err(|error| error.about(REPLY))?;
        arrived.changed |= rebuild_clean_snapshots(transaction, name)?;
    }
    mention_edited_checkpoint(transaction, package, manifest, name)?;
    // A reply can make a snapshot needless, so only now is one that is missing a failure.
    for (id, error) in unbuilt {
        if wanted_snapshots(transaction, name)?.contains(&id) {
            return Err(TransportError::OnlyCheckpointsArrived(error).into());
        }
    }
    Ok(arrived)
}

/// Rebuilds one of a package's snapshots in memory, and returns it or its stand-in.
fn rebuild_snapshot(
    transaction: &mut Transaction<'_>,
    package: &Found,
    id: ObjectId,
) -> Result<ObjectId> {
    let lines = package
        .files
        .required(transaction.repo, SNAPSHOTS, LARGEST)?;
    let rebuilt = Replay::new(transaction.repo)
        .snapshots(&lines, package.carrier)?
        .remove(&id)
        .ok_or(TransportError::LacksSnapshot)?;
    if rebuilt != id {
        transaction.notice(Notice::EditsOnOtherCommit {
            source: package.label.clone(),
            branch: package.branch.clone(),
        });
        handoffs::set_stand_in(transaction, id, rebuilt)?;
    }
    Ok(rebuilt)
}

/// A reply's handoff has no edits, so its snapshot follows from its commit in any clone.
fn rebuild_clean_snapshots(transaction: &mut Transaction<'_>, name: &TaskName) -> Result<bool> {
    let repo = transaction.repo;
    let wanted = wanted_snapshots(transaction, name)?;
    let mut changed = false;
    for handoff in tasks::require(transaction, name)?
        .checkpoint
        .live_handoffs()
    {
        let base = handoff
            .base_commit
            .as_ref()
            .and_then(|id| repo.objects.parse_id(id));
        let Some(base) = base.filter(|id| repo.objects.has(*id)) else {
            continue;
        };
        let clean = snapshot::clean(repo, base)?;
        if wanted.contains(&clean) {
            admit(transaction, name, clean, true)?;
            changed = true;
        }
    }
    Ok(changed)
}

/// That file is a copy to read, and someone who answered in it should hear that nobody will.
fn mention_edited_checkpoint(
    view: &View<'_>,
    package: &Found,
    manifest: &Manifest,
    name: &TaskName,
) -> Result<()> {
    let Ok(Some(copy)) = package.document(view.repo, layout::CHECKPOINT_FILE) else {
        return Ok(());
    };
    let parsed =
        input::json(&copy).and_then(|json| input::typed::<Checkpoint>(json, "a checkpoint"));
    let is_intact =
        parsed.is_ok_and(|checkpoint| canonical::digest(&checkpoint) == manifest.checkpoint_id);
    if !is_intact && tasks::require(view, name)?.checkpoint.is_open() {
        view.notice(Notice::PackageCheckpointEdited {
            source: package.label.clone(),
        });
    }
    Ok(())
}
