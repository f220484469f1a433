//! Tasks and their work as one git bundle.

use super::intake::{self, Intake};
use super::package::LARGEST;
use super::{
    Arrived, Delivery, Local, Received, Transport, TransportError, Written, ancestry, outgoing,
};
use crate::error::{Context, Result};
use crate::files::{self, Durability};
use crate::git::ObjectId;
use crate::git::bundle::{self, is_bundle};
use crate::model::TaskName;
use crate::notice::Notice;
use crate::store::tasks::Record;
use crate::store::{Transaction, connection, layout};
use bstr::ByteSlice;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

pub struct ViaBundle {
    pub file: PathBuf,
    /// What the user is told that it is.
    pub label: String,
    /// The name for a task that is new here, instead of its own.
    pub name: Option<TaskName>,
}

/// The start of a file, which in a bundle lists its refs.
fn header_of(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if path.is_file() {
        let _ =
            std::fs::File::open(path).and_then(|file| file.take(1 << 16).read_to_end(&mut start));
    }
    start
}

pub fn is_bundle_file(path: &Path) -> bool {
    is_bundle(&header_of(path))
}

pub fn holds_task(path: &Path) -> bool {
    let header = header_of(path);
    is_bundle(&header) && header.contains_str(layout::TASKS)
}

impl ViaBundle {
    /// Refuses to replace a file that is anything but a bundle of ours.
    pub fn require_replaceable(&self) -> Result<()> {
        if self
            .file
            .metadata()
            .is_ok_and(|present| !present.is_file() || present.len() > 0)
            && !holds_task(&self.file)
        {
            return Err(TransportError::NotABundle(self.file.clone()).into());
        }
        Ok(())
    }
}

impl Transport for ViaBundle {
    fn send(&self, local: &dyn Local, tasks: &[TaskName]) -> Result<Delivery> {
        self.require_replaceable()?;
        let repo = &local.store().repo;
        let remote = connection::choose_remote(repo, None).ok().flatten();
        let published =
            Vec::from_iter(ancestry::branches_of(repo, remote.as_deref())?.into_values());
        let mut delivery = Delivery::default();
        let mut refs = BTreeMap::new();
        let mut transaction = local.store().transaction()?;
        for name in tasks {
            let task = outgoing::task(&mut transaction, name)?;
            let snapshots = outgoing::snapshots(&mut transaction, &task, remote.as_deref())?;
            refs.extend(task.commit().map(|tip| (layout::task(&task.name), tip)));
            refs.extend(
                snapshots
                    .iter()
                    .map(|snapshot| (layout::snapshot(&task.name, snapshot.id), snapshot.id)),
            );
            delivery.sent.insert(task.name.clone());
            delivery.written.push(Written {
                task: task.name,
                checkpoint_id: task.id,
                files: Some(snapshots.iter().flat_map(outgoing::files_of).collect()),
                changed: true,
                command: None,
                builds_on: if published.is_empty() || snapshots.is_empty() {
                    None
                } else {
                    remote.clone()
                },
            });
        }
        transaction.commit()?;
        files::write(
            &self.file,
            &bundle::create(repo, &refs, &published)?,
            files::PLAIN,
            Durability::Flushed,
        )?;
        Ok(delivery)
    }

    fn receive(&self, local: &dyn Local) -> Result<Vec<Received>> {
        if self.file.metadata().context("read the bundle")?.len() > LARGEST {
            return Err(TransportError::TooLarge { limit: LARGEST }.into());
        }
        let mut transaction = local.store().transaction()?;
        let refs = bundle::unbundle(transaction.repo, &self.file)?;
        let task_in = |(name, tip): (&String, &ObjectId)| {
            Some((name.strip_prefix(layout::TASKS)?.parse().ok()?, *tip))
        };
        let tasks: Vec<(TaskName, ObjectId)> = refs.iter().filter_map(task_in).collect();
        if tasks.is_empty() {
            return Err(TransportError::NoTaskInBundle.into());
        }
        let is_foreign = |name: &&String| {
            !name.starts_with(layout::TASKS) && !name.starts_with(layout::SNAPSHOTS)
        };
        let others: Vec<String> = refs.keys().filter(is_foreign).cloned().collect();
        if !others.is_empty() {
            transaction.notice(Notice::BundleHasOtherRefs(others));
        }
        let intake = Intake {
            local,
            name: self.name.as_ref(),
        };
        let mut received = Vec::new();
        for (name, tip) in tasks {
            received.push(Received {
                source: self.label.clone(),
                outcome: take_in(&intake, &mut transaction, &name, tip, &refs),
            });
        }
        transaction.commit()?;
        Ok(received)
    }
}

fn take_in(
    intake: &Intake<'_>,
    transaction: &mut Transaction<'_>,
    name: &TaskName,
    tip: ObjectId,
    refs: &BTreeMap<String, ObjectId>,
) -> Result<Arrived> {
    let root = Record::read(transaction.repo, tip)?.root();
    let mut arrived = intake.history(transaction, name, root, tip, || Ok(()))?;
    if arrived.is_purged {
        return Ok(arrived);
    }
    for id in intake::wanted_snapshots(transaction, &arrived.task)? {
        if refs.get(&layout::snapshot(name, id)) == Some(&id) {
            intake::admit(transaction, &arrived.task, id, true)?;
            arrived.changed = true;
        }
    }
    Ok(arrived)
}
