//! Reads ASCII out of UTF-16, in either byte order.
//!
//! It goes by stretches and not by a byte order mark, because PowerShell's `>>` appends UTF-16 to a UTF-8 file.

use std::ops::Range;

use bstr::ByteSlice;

/// No secret with its context is shorter.
const MIN_CHARACTERS: usize = 10;

/// Text in which every second byte was NUL.
pub struct Stretch {
    pub narrow: Vec<u8>,
    start: usize,
}

impl Stretch {
    /// Where a non-empty range of `narrow` lies in the content: from its first character's byte to its last one's.
    pub fn widen(&self, range: Range<usize>) -> Range<usize> {
        self.start + 2 * range.start..self.start + 2 * range.end - 1
    }
}

pub fn stretches(content: &[u8]) -> impl Iterator<Item = Stretch> {
    let mut at = content
        .find_byte(0)
        .map_or(content.len(), |nul| nul.saturating_sub(1));
    std::iter::from_fn(move || {
        while at < content.len() {
            let start = at;
            let units = content[start..].chunks(2);
            let length = units
                .clone()
                .take_while(|unit| matches!(unit, [1..=255, 0] | [1..=255]))
                .count();
            at += (2 * length).max(1);
            if length >= MIN_CHARACTERS {
                return Some(Stretch {
                    narrow: units.take(length).map(|unit| unit[0]).collect(),
                    start,
                });
            }
        }
        None
    })
}
