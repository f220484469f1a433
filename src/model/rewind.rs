//! Restores an earlier checkpoint of a task.
//!
//! Only what people typed goes back. Handoffs, handles and failed runs record what happened, and
//! other clones may rely on them, so they stay as they are now.

use super::Checkpoint;
use super::evidence::same_command;
use super::lists::{Kind, fields_of};
use crate::error::Result;

impl Checkpoint {
    /// What was typed comes from `earlier`. Handles given out, handoffs made and the steps of the
    /// transfer stay.
    pub fn rewound_to(&self, earlier: Self) -> Result<Self> {
        let now = self.clone();
        let mut rewound = Self {
            // Only `close` may call a task complete.
            status: if earlier.is_open() {
                earlier.status
            } else {
                now.status
            },
            phase: now.phase,
            source_tool: now.source_tool,
            target_tool: now.target_tool,
            branch: now.branch,
            base_commit: now.base_commit,
            handoffs: now.handoffs,
            syncs: now.syncs,
            audit: now.audit,
            prepared: now.prepared,
            review: now.review,
            issued_handles: now.issued_handles,
            ambiguous_handles: now.ambiguous_handles,
            ..earlier
        };
        // An old pass must not come back over a later failure on the same files.
        for (failure, later) in self.runs().filter(|(_, run)| run.exit_code != 0) {
            let is_outdated = |entry: &super::entries::Evidence| {
                entry.run.as_ref().is_some_and(|run| {
                    run.content.tree == later.content.tree
                        && same_command(&run.command, &later.command)
                })
            };
            if rewound.evidence.iter().any(is_outdated) {
                rewound.evidence.retain(|entry| !is_outdated(entry));
                rewound.put(Kind::Evidence, fields_of(failure))?;
            }
        }
        Ok(rewound)
    }
}
