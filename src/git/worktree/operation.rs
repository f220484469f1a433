//! A merge, cherry-pick or revert that has stopped halfway.

use super::Worktree;
use crate::error::Result;
use crate::files::{self, Durability};
use crate::git::ObjectId;
use crate::git::refs::RefMove;
use crate::model::work::{Operation, OperationKind};

const PICKS: [(OperationKind, &str); 2] = [
    (OperationKind::CherryPick, "CHERRY_PICK_HEAD"),
    (OperationKind::Revert, "REVERT_HEAD"),
];

impl Worktree<'_> {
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
            .find(|(marker, _)| self.repo.places.git_dir.join(marker).exists())
            .map(|(_, name)| name)
    }

    pub fn operation(&self) -> Result<Option<Operation>> {
        // Each of the three leaves this file, so its absence spares the other lookups.
        let Some(message) = files::read(&self.repo.places.git_dir.join("MERGE_MSG"))? else {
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
        if let Some(heads) = files::read(&self.repo.places.git_dir.join("MERGE_HEAD"))? {
            let commits = String::from_utf8_lossy(&heads)
                .lines()
                .filter_map(|line| self.repo.objects.parse_id(line))
                .collect();
            return Ok(Some(operation(OperationKind::Merge, commits)));
        }
        for (kind, name) in PICKS {
            if let Some(commit) = self.repo.refs.read(name)? {
                return Ok(Some(operation(kind, vec![commit])));
            }
        }
        Ok(None)
    }

    /// Makes `operation` the one under way, or ends the one that is.
    pub(in crate::git) fn set_operation(&self, operation: Option<&Operation>) -> Result<()> {
        let of_kind = |kind| operation.filter(|operation| operation.kind == kind);
        let heads =
            of_kind(OperationKind::Merge).map(|merge| crate::git::process::lines(&merge.commits));
        let message = operation.map(|operation| &operation.message);
        for (name, content) in [
            ("MERGE_MSG", message),
            ("MERGE_HEAD", heads.as_ref()),
            ("MERGE_MODE", None),
        ] {
            let path = self.repo.places.git_dir.join(name);
            match content {
                Some(text) => {
                    files::write(&path, text.as_bytes(), files::PLAIN, Durability::Flushed)?
                }
                None => files::remove(&path)?,
            }
        }
        for (kind, name) in PICKS {
            let to = of_kind(kind)
                .and_then(|operation| self.repo.objects.parse_id(operation.commits.first()?));
            let from = self.repo.refs.read(name)?;
            if from != to {
                self.repo.refs.update_for_user(
                    &[RefMove {
                        name: name.into(),
                        from,
                        to,
                    }],
                    "git continuity pickup",
                )?;
            }
        }
        Ok(())
    }
}
