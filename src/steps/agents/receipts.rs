//! Proof that a host really ran our hook. Receipts are only ever appended.

use crate::error::{Context, Result};
use crate::files;
use crate::hosts::table::Host;
use crate::model::{TaskName, canonical};
use crate::steps::Workspace;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::PathBuf;

/// At this size the log becomes the earlier one, and a new one starts.
const LOG_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LiveReceipt {
    /// In seconds since 1970.
    pub time: i64,
    pub host: Host,
    /// Stands for the session, as in lineage.
    pub receipt: String,
    /// The task whose brief the session was given.
    pub task: Option<TaskName>,
}

fn logs(workspace: &Workspace) -> [PathBuf; 2] {
    ["receipts.earlier.jsonl", "receipts.jsonl"]
        .map(|name| workspace.repo().worktree_state_dir().join(name))
}

pub fn append(workspace: &Workspace, receipt: &LiveReceipt) -> Result<()> {
    let [earlier, log] = logs(workspace);
    if log.metadata().is_ok_and(|log| log.len() > LOG_BYTES) {
        fs::rename(&log, earlier).context("start a new log of receipts")?;
    }
    files::append(&log, &[canonical::to_bytes(receipt), b"\n".into()].concat())
}

/// Oldest first.
pub fn read(workspace: &Workspace) -> Vec<LiveReceipt> {
    let bytes = logs(workspace)
        .map(|log| fs::read(log).unwrap_or_default())
        .concat();
    bytes
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect()
}
