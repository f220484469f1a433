//! What hooks remember between events in one worktree. All of it can be lost without losing work.

use super::gauge::Gauge;
use super::recap::Exchange;
use crate::error::{Context, Result};
use crate::files;
use crate::hosts::setup::Level;
use crate::hosts::table::Host;
use crate::model::entries::Withheld;
use crate::model::names::GitId;
use crate::model::{TaskName, canonical};
use crate::plan::hook;
use crate::steps::Workspace;
use serde::{Deserialize, Serialize};
use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

const SESSIONS_KEPT: usize = 12;
const READ_TIMEOUT: Duration = Duration::from_millis(200);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Activity {
    /// The one last heard from is last.
    pub sessions: Vec<SessionState>,
    pub exchange: Option<Exchange>,
    /// The task that a hook last started. It is private only because nobody has chosen yet.
    pub started: Option<TaskName>,
    /// What the last autosave had to leave out.
    pub omitted: Vec<Withheld>,
    /// What a hook could not do.
    pub problem: Option<String>,
}

/// Tells sessions apart without holding their ids.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionKey {
    pub host: Host,
    session: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SessionState {
    pub key: SessionKey,
    /// The working files before the session's edits.
    pub baseline: Option<Baseline>,
    pub first_prompt: Option<FirstPrompt>,
    pub gauges: Vec<Gauge>,
    #[serde(flatten)]
    pub context: hook::Context,
    /// Which installed hook last gave the brief at a start, and when.
    pub briefed: Option<(Registration, i64)>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    pub tree: GitId,
    pub branch: Option<String>,
}

/// Becomes a task's objective if the session edits a file before it has a task.
#[derive(Clone, Serialize, Deserialize)]
pub struct FirstPrompt {
    pub text: String,
    /// The task that was current, and closed, at the time.
    pub after: Option<TaskName>,
}

/// One place where our hook is installed. A host may run several for one event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Registration {
    pub host: Host,
    pub level: Level,
}

impl SessionKey {
    pub fn new(host: Host, native_id: Option<&str>) -> Self {
        Self {
            host,
            session: canonical::short_digest(&native_id),
        }
    }
}

impl Activity {
    fn path(workspace: &Workspace) -> PathBuf {
        workspace.repo().worktree_state_dir().join("agents.json")
    }

    pub fn read(workspace: &Workspace) -> Self {
        let Ok(file) = File::open(Self::path(workspace)) else {
            return Self::default();
        };
        // A writer is done in an instant. One that is suspended must not hold up a report.
        let start = Instant::now();
        while matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
            && start.elapsed() < READ_TIMEOUT
        {
            std::thread::sleep(Duration::from_millis(1));
        }
        serde_json::from_str(&io::read_to_string(file).unwrap_or_default()).unwrap_or_default()
    }

    /// Hooks run side by side. The file is its own lock, so that a status line never waits for a
    /// save. It is written in place: a hook does this several times, and replacing a file makes the
    /// file system wait for the disk.
    pub fn update<T>(workspace: &Workspace, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let action = "keep the hooks' state";
        let mut file = files::lock(&Self::path(workspace), files::PLAIN)?;
        let mut before = Vec::new();
        file.read_to_end(&mut before).context(action)?;
        let mut activity = serde_json::from_slice(&before).unwrap_or_default();
        let outcome = change(&mut activity);
        let mut after = serde_json::to_vec(&activity).context(action)?;
        // Padded, so that one write leaves a whole document.
        after.resize(after.len().max(before.len()), b' ');
        if after != before {
            file.rewind()
                .and_then(|()| file.write_all(&after))
                .context(action)?;
        }
        Ok(outcome)
    }

    /// The session's state, which also becomes the latest.
    pub fn session(&mut self, key: &SessionKey) -> &mut SessionState {
        let known = self
            .sessions
            .iter()
            .position(|session| session.key == *key)
            .map(|place| self.sessions.remove(place));
        self.sessions
            .drain(..self.sessions.len().saturating_sub(SESSIONS_KEPT - 1));
        self.sessions
            .push_mut(known.unwrap_or_else(|| SessionState {
                key: key.clone(),
                baseline: None,
                first_prompt: None,
                gauges: Vec::new(),
                context: hook::Context::default(),
                briefed: None,
            }))
    }
}
