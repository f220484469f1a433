//! Our marked block in a Markdown file that is otherwise the user's.

use crate::error::{Error, Result};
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
    let before = &text[..block.start];
    let before = before
        .strip_suffix('\n')
        .filter(|rest| rest.ends_with('\n'))
        .unwrap_or(before);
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
        _ => Err(Error::refused(format!(
            "expected one line {BEGIN} followed by one line {END}"
        ))),
    }
}
