//! `init`: starting a task, and connecting the clone.

use crate::error::Result;
use crate::model::changes::Changes;
use crate::steps::capturing::{Captured, Capturing};
use crate::steps::{Refusal, Workspace, connecting, launch};
use crate::store::connection::{self, Connection};
use crate::store::privacy;
use serde::Serialize;

#[derive(Default)]
pub struct Init {
    /// Without an objective, only the clone is connected.
    pub changes: Changes,
    pub remote: Option<String>,
    pub private: bool,
}

#[derive(Serialize)]
pub struct Initialized {
    #[serde(flatten)]
    pub started: Option<Captured>,
    pub private: bool,
    #[serde(flatten)]
    pub connection: Connection,
}

pub fn init(workspace: &Workspace, request: &Init) -> Result<Initialized> {
    let remote = connection::choose_remote(workspace.repo(), request.remote.as_deref())?;
    let mut started = None;
    let mut private = false;
    if request.changes.objective.is_some() {
        let changes = workspace.screened(&request.changes)?;
        let mut transaction = workspace.store.transaction_or_outbox()?;
        let (captured, task) =
            Capturing::new(workspace, &changes).start(&mut transaction, request.private)?;
        private = privacy::is_private(&transaction.commit()?, &task.name);
        launch::void_unless_prepared(workspace, &task, None)?;
        started = Some(captured);
    } else if request.private
        || workspace.caller.task.is_some()
        || request.changes != Changes::default()
    {
        return Err(Refusal::NeedsObjective.into());
    }
    Ok(Initialized {
        started,
        private,
        connection: connecting::connect(workspace, remote.as_deref())?,
    })
}
