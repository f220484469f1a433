//! A merge, cherry-pick or revert that has stopped halfway.

use super::refs::RefMove;
use super::{ObjectId, Repo};
use crate::error::Result;
use crate::files::{self, Durability};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OperationKind {
    Merge,
    CherryPick,
    Revert,
}

/// All that git needs, beside the index, to continue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Operation {
    pub kind: OperationKind,
    /// The commits being merged, picked or reverted.
    pub commits: Vec<crate::model::names::GitId>,
    pub message: String,
}

const PICKS: [(OperationKind, &str); 2] = [
    (OperationKind::CherryPick, "CHERRY_PICK_HEAD"),
    (OperationKind::Revert, "REVERT_HEAD"),
];

impl Repo {
    /// The name of an operation under way whose plan of further steps lives only in this worktree.
    pub fn unportable_operation(&self) -> Option<&'static str> {
        let markers = [
            ("rebase-merge", "rebase"),
            ("rebase-apply/applying", "git am"),
            ("rebase-apply", "rebase"),
            (
                "sequencer/todo",
                "rest of the sequence of cherry-picks or reverts",
            ),
            ("BISECT_LOG", "bisect"),
        ];
        markers
            .into_iter()
            .find(|(marker, _)| self.git_dir.join(marker).exists())
            .map(|(_, name)| name)
    }

    pub fn operation(&self) -> Result<Option<Operation>> {
        // Each of the three leaves this file, so its absence spares the other lookups.
        let Some(message) = files::read(&self.git_dir.join("MERGE_MSG"))? else {
            return Ok(None);
        };
        if self.unportable_operation() == Some("rebase") {
            return Ok(None);
        }
        let operation = |kind, commits: Vec<ObjectId>| Operation {
            kind,
            commits: commits.into_iter().map(Into::into).collect(),
            message: String::from_utf8_lossy(&message).into_owned(),
        };
        if let Some(heads) = files::read(&self.git_dir.join("MERGE_HEAD"))? {
            let commits = String::from_utf8_lossy(&heads)
                .lines()
                .filter_map(|line| self.object_id(line))
                .collect();
            return Ok(Some(operation(OperationKind::Merge, commits)));
        }
        for (kind, name) in PICKS {
            if let Some(commit) = self.read_ref(name)? {
                return Ok(Some(operation(kind, vec![commit])));
            }
        }
        Ok(None)
    }

    /// Makes `operation` the one under way, or ends the one that is.
    pub(super) fn set_operation(&self, operation: Option<&Operation>) -> Result<()> {
        let of_kind = |kind| operation.filter(|operation| operation.kind == kind);
        let heads = of_kind(OperationKind::Merge).map(|merge| {
            merge
                .commits
                .iter()
                .map(|id| format!("{id}\n"))
                .collect::<String>()
        });
        for (name, content) in [
            ("MERGE_MSG", operation.map(|operation| &operation.message)),
            ("MERGE_HEAD", heads.as_ref()),
            ("MERGE_MODE", None),
        ] {
            let path = self.git_dir.join(name);
            content.map_or_else(
                || files::remove(&path),
                |text| files::write(&path, text.as_bytes(), files::PLAIN, Durability::Flushed),
            )?;
        }
        for (kind, name) in PICKS {
            let to = of_kind(kind).and_then(|operation| self.object_id(operation.commits.first()?));
            let step = RefMove {
                name: name.into(),
                from: self.read_ref(name)?,
                to,
            };
            if step.from != step.to {
                self.move_refs_with_git(&[&step], "git continuity pickup")?;
            }
        }
        Ok(())
    }
}
