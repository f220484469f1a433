//! Taking things off the remote. A purge is the only push that we force.

use super::ViaRemote;
use crate::error::Result;
use crate::git::remote::{PushRef, Pushed};
use crate::model::TaskName;
use crate::store::{Store, layout, tasks, tracking};
use crate::transport::TransportError;

/// Tries against other clones that push the task meanwhile.
const ROUNDS: usize = 5;

impl ViaRemote {
    /// Replaces the remote's task by the tombstone here, and deletes its snapshots and claims.
    pub fn wipe(&self, store: &Store, name: &TaskName) -> Result<()> {
        let remote = self.name().to_owned();
        for _ in 0..ROUNDS {
            // After the first round, another clone may have added to the task.
            let mut transaction = store.transaction()?;
            tasks::entomb(&mut transaction, name)?;
            tracking::drop_outdated(&mut transaction, &layout::task(name))?;
            let view = transaction.commit()?;

            let mut pushes = Vec::new();
            let refs = tasks::refs_of(&view, name)?;
            if refs.local != refs.fetched {
                pushes.push(PushRef {
                    name: layout::task(name),
                    to: refs.local,
                    replacing: Some(refs.fetched),
                });
            }
            let snapshots = tracking::under(&view, &layout::snapshots_of(name))?.into_keys();
            pushes.extend(snapshots.map(|id| PushRef::new(layout::snapshot(name, id), None)));
            if tracking::read(&view, &layout::claims(name))?.is_some() {
                pushes.push(PushRef::new(layout::claims(name), None));
            }
            if pushes.is_empty() {
                return Ok(());
            }
            for result in self.push(store, &pushes)?.into_values() {
                if let Pushed::Refused(reason) = result {
                    return Err(TransportError::PurgeRefused { remote, reason }.into());
                }
            }
            self.fetch(store, &[], false)?;
        }
        Err(TransportError::KeepsChanging { remote }.into())
    }

    /// Deletes refs of ours there.
    pub fn delete(&self, store: &Store, names: Vec<String>) -> Result<()> {
        let deletions: Vec<PushRef> = names
            .into_iter()
            .map(|name| PushRef::new(name, None))
            .collect();
        for result in self.push(store, &deletions)?.into_values() {
            if let Pushed::Refused(reason) | Pushed::NonFastForward(reason) = result {
                return Err(TransportError::DeletionRefused {
                    remote: self.name().into(),
                    reason,
                }
                .into());
            }
        }
        Ok(())
    }
}
