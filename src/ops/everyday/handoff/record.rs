//! Writing a handoff into its checkpoint, by way of the same audit and preparation that anyone can run by hand.

use super::packing::Packed;
use super::{HandOff, Route};
use crate::error::{Error, Result};
use crate::model::changes::{Changes, Draft};
use crate::model::checkpoint::Phase;
use crate::model::entries::Handoff;
use crate::model::evidence::{Observed, name_some};
use crate::model::lifecycle::{self, Step};
use crate::model::lists::{Kind, fields_of};
use crate::model::{Checkpoint, EntryId, TaskName, audit, review, screened};
use crate::ops::{Workspace, agents};
use crate::views::brief::Brief;

/// The role of the artifacts that a handoff takes from the changed files, and how many it takes.
const CHANGED: &str = "changed";
const CHANGED_ARTIFACTS: usize = 50;

pub fn record(
    workspace: &Workspace,
    name: &TaskName,
    checkpoint: &mut Checkpoint,
    request: &HandOff,
    packed: &Packed<'_>,
    has_lineage: bool,
) -> Result<(Handoff, Observed)> {
    let by = &workspace.tool;
    workspace.stamp_here(checkpoint)?;
    checkpoint.source_tool = Some(by.clone());
    let is_aimed = matches!(
        checkpoint.phase,
        Phase::Prepare | Phase::Sync | Phase::Switch
    );
    let target = request
        .to
        .clone()
        .or(checkpoint.target_tool.clone().filter(|_| is_aimed));
    take_artifacts(workspace, checkpoint, packed)?;
    let observed = packed.worktree.observe(checkpoint)?;
    let report = audit::audit(checkpoint, &observed, &screened::leaks(checkpoint));
    lifecycle::advance(checkpoint, Step::Audit(&report), &observed, by)?;
    let mut missing = lifecycle::missing_to_prepare(checkpoint, &observed);
    missing.extend(
        report
            .violations
            .iter()
            .map(|violation| format!("a fix, since {}", violation.text)),
    );
    if !packed.withheld.is_empty() {
        missing.push(format!(
            "what was withheld: {}",
            name_some(
                &packed
                    .withheld
                    .iter()
                    .map(|withheld| &withheld.path)
                    .collect::<Vec<_>>()
            )
        ));
    }
    missing.extend(
        Brief::new(Some(name), &"0".repeat(64), checkpoint, &observed)
            .context()
            .err()
            .map(|error| format!("less text, since {error}")),
    );
    if missing.is_empty() {
        lifecycle::advance(
            checkpoint,
            Step::Prepare {
                target: target.clone(),
            },
            &observed,
            by,
        )?;
    } else {
        (checkpoint.prepared, checkpoint.target_tool) = (None, target.clone());
    }
    lifecycle::advance(checkpoint, Step::Switch, &observed, by)?;

    let held = workspace
        .store
        .worktree_state()
        .held_handoffs(name)
        .to_vec();
    let recap = request
        .sends_recap
        .then(|| agents::recap(workspace, name))
        .flatten();
    let recap = recap
        .map(|recap| recap.to_text())
        .filter(|text| !text.is_empty());
    if request.sends_recap && recap.is_none() {
        workspace
            .notice("There is no recap to send: no agent hook has recorded one for this task.");
    }
    let handoff = Handoff {
        id: EntryId::derive('h', &()),
        handle: String::new(),
        by: by.clone(),
        files: packed.worktree.tree.into(),
        terms: review::terms(checkpoint),
        reason: request
            .reason
            .as_deref()
            .map(crate::model::input::tidy)
            .filter(|reason| !reason.is_empty()),
        to: target,
        branch: checkpoint.branch.clone(),
        base_commit: checkpoint.base_commit.clone(),
        snapshot: packed.travels.then(|| packed.snapshot.id.into()),
        local: request.route == Route::Local,
        expired: false,
        unpushed_commits: packed.unpushed.len().try_into().unwrap_or(u32::MAX),
        withheld: packed.withheld.clone(),
        left_behind: workspace
            .repo()
            .unportable_operation()
            .filter(|_| request.route != Route::Local)
            .map(Into::into),
        missing,
        has_lineage,
        recap: workspace.screened(&recap)?,
        supersedes: held
            .into_iter()
            .filter(|id| checkpoint.handoff(id).is_some())
            .collect(),
        taken_by: Default::default(),
    };
    Ok((add_unless_repeated(checkpoint, handoff)?, observed))
}

fn add_unless_repeated(checkpoint: &mut Checkpoint, handoff: Handoff) -> Result<Handoff> {
    let is_repeat = |earlier: &&Handoff| {
        let Handoff {
            id,
            handle,
            supersedes,
            unpushed_commits,
            ..
        } = (*earlier).clone();
        // Pushing the branch in between changes the count of unpushed commits, and nothing about the work.
        // It builds on what the earlier one did if that was killed before this worktree came to hold it.
        (handoff.supersedes.iter().eq([&id]) || handoff.supersedes == supersedes)
            && **earlier
                == Handoff {
                    id,
                    handle,
                    supersedes,
                    unpushed_commits,
                    ..handoff.clone()
                }
    };
    if let Some(earlier) = checkpoint.waiting_handoffs().into_iter().find(is_repeat) {
        return Ok(earlier.clone());
    }
    let id = checkpoint.unused_id(Kind::Handoffs, &handoff);
    checkpoint.add(Kind::Handoffs, &id, &handoff.by, fields_of(&handoff).into())?;
    checkpoint.forget_old_handoffs();
    checkpoint
        .handoff(&id)
        .cloned()
        .ok_or_else(|| Error::failed("the handoff was not recorded"))
}

/// Artifacts that an earlier handoff took stay while their files exist, since committing them does not end their part.
fn take_artifacts(
    workspace: &Workspace,
    checkpoint: &mut Checkpoint,
    packed: &Packed<'_>,
) -> Result<()> {
    let is_taken =
        |artifact: &crate::model::entries::Artifact| artifact.role.as_deref() == Some(CHANGED);
    checkpoint.artifacts.retain(|artifact| {
        !is_taken(artifact)
            || packed
                .worktree
                .digest_of(&artifact.path)
                .is_ok_and(|digest| digest.is_some())
    });
    let room = CHANGED_ARTIFACTS.saturating_sub(
        checkpoint
            .artifacts
            .iter()
            .filter(|artifact| is_taken(artifact))
            .count(),
    );
    let new = packed.changed_files(workspace)?.into_iter().filter(|path| {
        checkpoint
            .artifacts
            .iter()
            .all(|artifact| artifact.path != *path)
    });
    let artifacts = new
        .take(room)
        .map(|path| Draft::of([("path", path.into()), ("role", CHANGED.into())]))
        .collect();
    Changes {
        artifacts,
        ..Changes::default()
    }
    .apply(checkpoint, &workspace.tool)
    .map(drop)
}
