//! Adds and removes our block in a Markdown file that is otherwise the user's, such as `AGENTS.md`.
//!
//! The block lies between two HTML comments, and nothing outside them is changed.

use crate::error::Result;
use crate::hosts::HostError;
use std::ops::Range;

const BEGIN: &str = "<!-- git-continuity:begin -->";
const END: &str = "<!-- git-continuity:end -->";

pub(super) fn add(text: &str, body: &str) -> Result<String> {
    let block = format!("{BEGIN}\n{body}{END}\n");
    Ok(match find(text)? {
        Some(old) if text[old.clone()].lines().eq(block.lines()) => text.to_owned(),
        Some(old) => [&text[..old.start], &block, &text[old.end..]].concat(),
        None if text.is_empty() => block,
        None if text.ends_with('\n') => format!("{text}\n{block}"),
        None => format!("{text}\n\n{block}"),
    })
}

pub(super) fn remove(text: &str) -> Result<String> {
    let Some(block) = find(text)? else {
        return Ok(text.to_owned());
    };
    let mut before = &text[..block.start];
    // `add` put an empty line above the block.
    if before.ends_with("\n\n") {
        before = &before[..before.len() - 1];
    }
    Ok([before, &text[block.end..]].concat())
}

/// Markers count only on lines of their own, so that prose can mention them.
fn find(text: &str) -> Result<Option<Range<usize>>> {
    let mut markers = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if let marker @ (BEGIN | END) = line.trim() {
            markers.push((marker, start..start + line.len()));
        }
        start += line.len();
    }
    match markers.as_slice() {
        [] => Ok(None),
        [(BEGIN, first), (END, last)] => Ok(Some(first.start..last.end)),
        _ => Err(HostError::UnpairedMarkers {
            begin: BEGIN,
            end: END,
        }
        .into()),
    }
}
