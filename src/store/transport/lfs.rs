//! Uploading the LFS content of snapshots, which a push without hooks does not.

use super::sending::{Delivery, Outgoing};
use crate::error::Result;
use crate::git::network::Patience;
use crate::git::trees::Node;
use crate::git::{ObjectId, lfs};
use crate::store::{Store, layout};
use std::collections::BTreeSet;

impl Store {
    /// A snapshot whose LFS content did not arrive stays back, since it could not be restored.
    pub(super) fn upload_lfs(
        &self,
        remote: &str,
        outgoing: &mut Vec<Outgoing>,
        patience: Patience,
        delivery: &mut Delivery,
    ) {
        outgoing.retain(|item| {
            let Some(snapshot) = item
                .push
                .to
                .filter(|_| item.push.name.starts_with(layout::SNAPSHOTS) && self.repo.uses_lfs())
            else {
                return true;
            };
            let uploaded = self
                .lfs_objects_of(remote, snapshot)
                .and_then(|ids| self.repo.push_lfs(remote, &ids, patience));
            uploaded
                .map_err(|error| delivery.problem = Some(error))
                .is_ok()
        });
    }

    /// The LFS objects that the remote needs to restore a snapshot.
    fn lfs_objects_of(&self, remote: &str, snapshot: ObjectId) -> Result<Vec<String>> {
        let mut pointed_to = BTreeSet::new();
        for id in self.unpushed_commits(Some(remote), &[snapshot])? {
            let commit = self.repo.read_commit(id)?;
            let edits = self.repo.edits_between(
                self.repo.tree_of(commit.parents.first().copied())?,
                commit.tree,
            )?;
            for node in edits.into_values().flatten().filter(Node::has_blob) {
                if self.repo.size_of(node.id)? <= lfs::POINTER_BYTES {
                    pointed_to.extend(
                        lfs::pointed_to(&self.repo.read_blob(node.id)?)
                            .filter(|id| self.repo.lfs_object(id).is_some()),
                    );
                }
            }
        }
        Ok(pointed_to.into_iter().collect())
    }
}
