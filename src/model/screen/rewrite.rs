//! Replacements in a text, and applying them.
//!
//! Each rule only reports ranges. They are applied together, so that no rule sees another's output
//! within a round.

use std::{cmp::Reverse, ops::Range};

pub struct Replacement {
    pub range: Range<usize>,
    pub kind: &'static str,
    pub with: String,
}

impl Replacement {
    /// Puts `[kind]` in the range's place.
    pub fn label(kind: &'static str, range: Range<usize>) -> Self {
        Self {
            range,
            kind,
            with: format!("[{kind}]"),
        }
    }
}

/// Applies the replacements and adds their kinds to `kinds`, each once. Of two that overlap, the
/// one that starts first is applied, and of two that start together the longer.
pub fn apply(
    text: &str,
    mut replacements: Vec<Replacement>,
    kinds: &mut Vec<&'static str>,
) -> String {
    replacements
        .sort_by_key(|replacement| (replacement.range.start, Reverse(replacement.range.end)));
    let mut rewritten = String::with_capacity(text.len());
    let mut copied = 0;
    for Replacement { range, kind, with } in replacements {
        // The rules work on bytes, and a length limit can fall inside a character.
        let start = text.floor_char_boundary(range.start);
        if start < copied {
            continue;
        }
        rewritten.push_str(&text[copied..start]);
        rewritten.push_str(&with);
        copied = text.ceil_char_boundary(range.end);
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }
    rewritten.push_str(&text[copied..]);
    rewritten
}
