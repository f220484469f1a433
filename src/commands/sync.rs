//! `sync`: fetching, merging and sending, on demand.

use crate::error::Result;
use crate::model::TaskName;
use crate::notice::Notice;
use crate::steps::{Workspace, claiming, connecting};
use crate::store::tasks::{self, Record, Task};
use crate::store::{contact, privacy};
use crate::transport::remote::{Reach, ViaRemote};
use crate::transport::{Delivery, Transport};
use serde::Serialize;

#[derive(Serialize)]
pub struct Synced {
    pub remote: String,
    /// Tasks that took in checkpoints from the remote.
    pub received: Vec<TaskName>,
    #[serde(flatten)]
    pub delivery: Delivery,
}

/// With a task named, that one is shared if it was private, and no other is sent.
pub fn sync(workspace: &Workspace) -> Result<Synced> {
    let store = &workspace.store;
    let repo = workspace.repo();
    let via = ViaRemote::chosen(repo)?.reaching(Reach::Everything);
    let remote = via.name().to_owned();
    connecting::connect(workspace, Some(&remote))?;
    // Receiving may give a task another name, but never another first commit.
    let named = workspace.caller.task.as_ref();
    let root_of = |task: &Task| task.tips.first().map(Record::root);
    let root = named.and_then(|name| root_of(&tasks::read(&store.view(), name).ok()??));
    let fetched = via.receive(workspace);

    let mut transaction = store.transaction()?;
    let names = match named {
        None => claiming::with_claimed(&transaction, tasks::unsent(&transaction)?)?,
        Some(name) => {
            let renamed = root.map(|root| name.suffixed(&root.to_string()));
            let renamed = renamed
                .and_then(|renamed| tasks::read(&transaction, &renamed).ok()?)
                .filter(|task| root_of(task) == root);
            let name = renamed
                .map_or_else(|| tasks::require(&transaction, name), Ok)?
                .name;
            if privacy::share(&mut transaction, &name)? {
                workspace.notice(Notice::Shared(name.clone()));
            }
            vec![name]
        }
    };
    transaction.commit()?;

    let received = match fetched {
        Ok(received) => received
            .into_iter()
            .filter_map(|received| Some(received.outcome.ok()?.task))
            .collect(),
        Err(problem) => {
            contact::note(repo, |contact| contact.problem = Some(problem.to_string()));
            return Ok(Synced {
                remote,
                received: Vec::new(),
                delivery: Delivery::failed(problem),
            });
        }
    };
    contact::note(repo, |contact| contact.refuses_notes = false);
    let delivery = via.send(workspace, &names)?;
    claiming::mention_unsettled(workspace, &delivery);
    Ok(Synced {
        remote,
        received,
        delivery,
    })
}
