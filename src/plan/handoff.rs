//! Writing a handoff into its checkpoint, by way of the same audit and preparation that anyone can
//! run by hand. A handoff that is not ready says what is missing, and is made all the same.

use crate::error::{Error, Result};
use crate::model::changes::{Changes, Draft};
use crate::model::checkpoint::Phase;
use crate::model::entries::{Artifact, Handoff, Withheld};
use crate::model::evidence::{Observed, name_some};
use crate::model::lifecycle::{self, Step};
use crate::model::lists::{Kind, fields_of};
use crate::model::names::GitId;
use crate::model::{Checkpoint, EntryId, ToolName, audit, input, review, screened};

/// The role of the artifacts that a handoff takes from the changed files, and how many it takes.
const CHANGED: &str = "changed";
const CHANGED_ARTIFACTS: usize = 50;

/// All that a handoff records beside what the checkpoint says already. Its text is screened.
#[derive(Clone)]
pub struct Facts {
    pub by: ToolName,
    pub to: Option<ToolName>,
    pub reason: Option<String>,
    /// The tree of the working files.
    pub files: GitId,
    /// Absent when screening keeps the snapshot back.
    pub snapshot: Option<GitId>,
    /// It is for another tool on this machine.
    pub local: bool,
    pub unpushed_commits: usize,
    pub withheld: Vec<Withheld>,
    /// The operation under way that cannot travel.
    pub left_behind: Option<String>,
    pub has_lineage: bool,
    pub recap: Option<String>,
    /// The handoffs whose work this worktree has, and so passes on.
    pub held: Vec<EntryId>,
    /// Why the brief would be too long for a receiver, if it would.
    pub too_long: Option<Error>,
}

/// Lists the changed files as artifacts. Those that an earlier handoff listed stay while their
/// files exist, since committing them does not end their part in the work.
pub fn list_artifacts(
    checkpoint: &mut Checkpoint,
    changed: &[String],
    exists: impl Fn(&str) -> bool,
    by: &ToolName,
) -> Result<()> {
    let is_ours = |artifact: &Artifact| artifact.role.as_deref() == Some(CHANGED);
    checkpoint
        .artifacts
        .retain(|artifact| !is_ours(artifact) || exists(&artifact.path));
    let listed = checkpoint
        .artifacts
        .iter()
        .filter(|artifact| is_ours(artifact))
        .count();
    let is_new = |path: &&String| {
        checkpoint
            .artifacts
            .iter()
            .all(|artifact| artifact.path != **path)
    };
    let new = changed
        .iter()
        .filter(is_new)
        .take(CHANGED_ARTIFACTS.saturating_sub(listed));
    let artifacts = new
        .map(|path| Draft::of([("path", path.clone().into()), ("role", CHANGED.into())]))
        .collect();
    Changes {
        artifacts,
        ..Changes::default()
    }
    .apply(checkpoint, by)?;
    Ok(())
}

/// Adds the handoff, unless it repeats one that waits, and returns it.
pub fn record(checkpoint: &mut Checkpoint, observed: &Observed, facts: Facts) -> Result<Handoff> {
    let by = &facts.by;
    checkpoint.source_tool = Some(by.clone());
    let mut target = facts.to.clone();
    if target.is_none()
        && matches!(
            checkpoint.phase,
            Phase::Prepare | Phase::Sync | Phase::Switch
        )
    {
        target.clone_from(&checkpoint.target_tool);
    }

    let report = audit::audit(checkpoint, observed, &screened::leaks(checkpoint));
    lifecycle::advance(checkpoint, Step::Audit(&report), observed, by)?;
    let mut missing = lifecycle::missing_to_prepare(checkpoint, observed);
    missing.extend(
        report
            .violations
            .iter()
            .map(|violation| format!("a fix, since {}", violation.text)),
    );
    if !facts.withheld.is_empty() {
        let paths: Vec<_> = facts
            .withheld
            .iter()
            .map(|withheld| &withheld.path)
            .collect();
        missing.push(format!("what was withheld: {}", name_some(&paths)));
    }
    missing.extend(
        facts
            .too_long
            .map(|error| format!("less text, since {error}")),
    );
    tracing::debug!(
        missing = missing.len(),
        withheld = facts.withheld.len(),
        "recording the handoff"
    );
    if missing.is_empty() {
        lifecycle::advance(
            checkpoint,
            Step::Prepare {
                target: target.clone(),
            },
            observed,
            by,
        )?;
    } else {
        checkpoint.prepared = None;
        checkpoint.target_tool.clone_from(&target);
    }
    lifecycle::advance(checkpoint, Step::Switch, observed, by)?;

    let handoff = Handoff {
        id: EntryId::derive('h', &()),
        handle: String::new(),
        by: facts.by,
        files: facts.files,
        terms: review::terms(checkpoint),
        reason: facts
            .reason
            .as_deref()
            .map(input::tidy)
            .filter(|reason| !reason.is_empty()),
        to: target,
        branch: checkpoint.branch.clone(),
        base_commit: checkpoint.base_commit.clone(),
        snapshot: facts.snapshot,
        local: facts.local,
        expired: false,
        unpushed_commits: facts.unpushed_commits.try_into().unwrap_or(u32::MAX),
        withheld: facts.withheld,
        left_behind: facts.left_behind,
        missing,
        has_lineage: facts.has_lineage,
        recap: facts.recap,
        supersedes: facts
            .held
            .into_iter()
            .filter(|id| checkpoint.handoff(id).is_some())
            .collect(),
        taken_by: Default::default(),
    };
    if let Some(earlier) = checkpoint
        .waiting_handoffs()
        .into_iter()
        .find(|earlier| repeats(&handoff, earlier))
    {
        return Ok(earlier.clone());
    }
    let id = checkpoint.unused_id(Kind::Handoffs, &handoff);
    checkpoint.add(Kind::Handoffs, &id, &handoff.by, fields_of(&handoff).into())?;
    checkpoint.forget_old_handoffs();
    // Adding it gave it a handle.
    Ok(checkpoint.handoff(&id).cloned().unwrap_or(handoff))
}

/// Pushing the branch in between changes the count of unpushed commits, and nothing about the work.
fn repeats(handoff: &Handoff, earlier: &Handoff) -> bool {
    let Handoff {
        id,
        handle,
        supersedes,
        unpushed_commits,
        ..
    } = earlier.clone();
    let follows_it = handoff.supersedes.iter().eq([&id]) || handoff.supersedes == supersedes;
    follows_it
        && *earlier
            == Handoff {
                id,
                handle,
                supersedes,
                unpushed_commits,
                ..handoff.clone()
            }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::testing::{id_of, seeded};
    use proptest::prelude::*;

    fn facts(files: u8, held: Option<&Handoff>) -> Facts {
        Facts {
            by: ToolName::default(),
            to: None,
            reason: None,
            files: id_of(&files).into(),
            snapshot: Some(id_of(&files).into()),
            local: false,
            unpushed_commits: 0,
            withheld: Vec::new(),
            left_behind: None,
            has_lineage: false,
            recap: None,
            held: held.iter().map(|handoff| handoff.id.clone()).collect(),
            too_long: None,
        }
    }

    #[test]
    fn a_withheld_file_makes_it_not_ready_and_stops_nothing() {
        let withheld = vec![Withheld {
            path: "key.pem".into(),
            reason: "holds a secret".into(),
        }];
        let mut checkpoint = Checkpoint::new("Tides");
        let handoff = record(
            &mut checkpoint,
            &Observed::default(),
            Facts {
                withheld,
                ..facts(1, None)
            },
        )
        .unwrap();
        assert!(
            handoff
                .missing
                .contains(&"what was withheld: key.pem".to_owned())
        );
        assert_eq!(checkpoint.waiting_handoffs(), [&handoff]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn one_worktree_has_one_waiting_handoff_and_a_repeat_adds_none(
            states in prop::collection::vec(0..3u8, 1..10),
        ) {
            let mut checkpoint = Checkpoint::new("Tides");
            let mut last = None;
            for files in &states {
                let facts = facts(*files, last.as_ref());
                let handoff = record(&mut checkpoint, &Observed::default(), facts).unwrap();
                prop_assert_eq!(checkpoint.waiting_handoffs(), [&handoff]);
                last = Some(handoff);
            }
            prop_assert_eq!(checkpoint.handoffs.len(), states.chunk_by(u8::eq).count());
        }
    }
}
