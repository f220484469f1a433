//! What must hold for any checkpoint, beyond what its types say.

use super::checkpoint::FORMAT_VERSION;
use super::entries::Confidence;
use super::lists::{Kind, handle_number};
use super::names::repository_path;
use super::{Checkpoint, limits};
use crate::error::{Error, Result};
use serde_json::Value;
use std::collections::HashSet;

/// Keeps handle counters far from overflow, whatever was fetched.
const HIGHEST_HANDLE: u32 = 100_000_000;

pub fn within_size(bytes: usize) -> Result<()> {
    require(bytes <= limits::DOCUMENT_BYTES, || {
        format!(
            "it is larger than the limit of {} MiB",
            limits::DOCUMENT_BYTES >> 20
        )
    })
}

pub fn within_nesting(value: &Value) -> Result<()> {
    within_nesting_below(value, 0)
}

/// The outermost `wrappers` levels are our own, and do not count.
fn within_nesting_below(value: &Value, wrappers: usize) -> Result<()> {
    fn depth(value: &Value) -> usize {
        match value {
            Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    require(depth(value) <= limits::NESTING + wrappers, || {
        format!("it nests deeper than the limit of {}", limits::NESTING)
    })
}

/// Checks version, ids, handles, paths and limits.
pub fn structure(checkpoint: &Checkpoint) -> Result<()> {
    require(checkpoint.format_version == FORMAT_VERSION, || {
        format!("format_version must be {FORMAT_VERSION}")
    })?;
    require(!checkpoint.objective.trim().is_empty(), || {
        "the objective is blank".into()
    })?;
    for kind in Kind::ALL {
        keys(checkpoint, *kind)?;
    }
    let artifact_paths = checkpoint.artifacts.iter().map(|artifact| &artifact.path);
    let check_paths = checkpoint.checks.iter().flat_map(|check| &check.paths);
    for path in artifact_paths
        .chain(check_paths)
        .chain(checkpoint.items.iter().flat_map(|item| &item.files))
    {
        repository_path(path).map_err(|error| Error::damaged(error.explain().message))?;
    }
    for check in &checkpoint.checks {
        require(check.command.is_some() || check.text.is_some(), || {
            format!("check {} has neither a command nor a text", check.handle)
        })?;
    }
    for evidence in &checkpoint.evidence {
        require(
            evidence.run.is_some() || evidence.confidence != Confidence::Verified,
            || {
                format!(
                    "evidence {} calls itself verified, but records no run",
                    evidence.handle
                )
            },
        )?;
    }
    // A conflict may hold a whole entry, and in that a list or map of values.
    for value in checkpoint
        .conflicts
        .iter()
        .flat_map(|conflict| &conflict.values)
    {
        within_nesting_below(value, 2)?;
    }
    let extras = checkpoint
        .evidence
        .iter()
        .flat_map(|evidence| evidence.extra.values());
    let reported = checkpoint.syncs.iter().flat_map(|sync| &sync.evidence);
    extras.chain(reported).try_for_each(within_nesting)
}

fn keys(checkpoint: &Checkpoint, kind: Kind) -> Result<()> {
    let keys = checkpoint.list(kind).keys();
    let list = kind.key();
    require(keys.len() <= limits::LIST_ENTRIES, || {
        format!(
            "{list} has more than the limit of {} entries",
            limits::LIST_ENTRIES
        )
    })?;
    let issued = checkpoint
        .issued_handles
        .get(&kind.letter().to_string())
        .copied()
        .unwrap_or(0);
    require(issued <= HIGHEST_HANDLE, || {
        format!("the handles of {list} are past the limit of {HIGHEST_HANDLE}")
    })?;
    let mut ids = HashSet::new();
    let mut handles = HashSet::new();
    for (id, handle) in keys {
        require(ids.insert(id), || format!("{list} has the id {id} twice"))?;
        let was_issued = handle.starts_with(kind.letter())
            && handle_number(handle).is_some_and(|number| number <= issued);
        require(was_issued, || {
            format!("{list} has the handle {handle:.20}, which was never issued")
        })?;
        require(
            handles.insert(handle) || checkpoint.ambiguous_handles.contains(handle),
            || format!("{list} has the handle {handle} twice"),
        )?;
    }
    Ok(())
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::damaged(otherwise()))
    }
}
