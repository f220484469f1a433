//! What must hold for any checkpoint, beyond what its types say.
//!
//! This runs on every checkpoint that is read, merged or saved. Fetched data is untrusted, so the
//! rest of the program may rely only on what is checked here.

use super::checkpoint::FORMAT_VERSION;
use super::entries::Confidence;
use super::error::Malformed;
use super::lists::{Kind, handle_number};
use super::names::repository_path;
use super::{Checkpoint, limits};
use crate::error::Result;
use serde_json::Value;
use std::collections::HashSet;

/// Keeps handle counters far from overflow, whatever was fetched.
const HIGHEST_HANDLE: u32 = 100_000_000;

pub fn within_size(bytes: usize) -> Result<()> {
    if bytes > limits::DOCUMENT_BYTES {
        return Err(Malformed::TooLarge.into());
    }
    Ok(())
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
    if depth(value) > limits::NESTING + wrappers {
        return Err(Malformed::TooDeep.into());
    }
    Ok(())
}

/// Checks version, ids, handles, paths and limits.
pub fn structure(checkpoint: &Checkpoint) -> Result<()> {
    if checkpoint.format_version != FORMAT_VERSION {
        return Err(Malformed::WrongVersion.into());
    }
    if checkpoint.objective.trim().is_empty() {
        return Err(Malformed::BlankObjective.into());
    }
    for kind in Kind::ALL {
        keys(checkpoint, *kind)?;
    }
    let artifact_paths = checkpoint.artifacts.iter().map(|artifact| &artifact.path);
    let check_paths = checkpoint.checks.iter().flat_map(|check| &check.paths);
    for path in artifact_paths
        .chain(check_paths)
        .chain(checkpoint.items.iter().flat_map(|item| &item.files))
    {
        if repository_path(path).is_err() {
            return Err(Malformed::PathOutsideRepository(path.clone()).into());
        }
    }
    for check in &checkpoint.checks {
        if check.command.is_none() && check.text.is_none() {
            let handle = check.handle.clone();
            return Err(Malformed::EmptyCheck { handle }.into());
        }
    }
    for evidence in &checkpoint.evidence {
        if evidence.confidence == Confidence::Verified && evidence.run.is_none() {
            let handle = evidence.handle.clone();
            return Err(Malformed::VerifiedWithoutRun { handle }.into());
        }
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

fn keys(checkpoint: &Checkpoint, list: Kind) -> Result<(), Malformed> {
    let keys = checkpoint.list(list).keys();
    if keys.len() > limits::LIST_ENTRIES {
        return Err(Malformed::TooManyEntries(list));
    }
    let issued = checkpoint
        .issued_handles
        .get(&list.letter().to_string())
        .copied()
        .unwrap_or(0);
    if issued > HIGHEST_HANDLE {
        let limit = HIGHEST_HANDLE;
        return Err(Malformed::TooManyHandles { list, limit });
    }
    let mut ids = HashSet::new();
    let mut handles = HashSet::new();
    for (id, handle) in keys {
        if !ids.insert(id) {
            let id = id.clone();
            return Err(Malformed::RepeatedId { list, id });
        }
        let was_issued = handle.starts_with(list.letter())
            && handle_number(handle).is_some_and(|number| number <= issued);
        if !was_issued {
            let handle = handle.into();
            return Err(Malformed::UnissuedHandle { list, handle });
        }
        if !handles.insert(handle) && !checkpoint.ambiguous_handles.contains(handle) {
            let handle = handle.into();
            return Err(Malformed::RepeatedHandle { list, handle });
        }
    }
    Ok(())
}
