//! Finds UTF-16 in content, and turns it into UTF-8 for the rules to read.
//!
//! It goes by stretches and not by whole files, because PowerShell's `>>` appends UTF-16 to a UTF-8
//! file. ASCII is read in either byte order. Other scripts are read as little-endian, unless the
//! content starts with a big-endian byte order mark.

use std::ops::Range;

use bstr::ByteSlice;

use super::bytes::byte_at;

/// No secret with its context is shorter.
const MIN_CHARACTERS: usize = 10;
/// A stretch starts with this many Latin-1 characters, as every name of a secret does.
const MIN_OPENING: usize = 4;
/// Any two bytes can be read as a character, so a stretch ends after this many beyond Latin-1.
const MAX_WIDE_RUN: usize = 64;

/// A piece of UTF-16 text.
pub struct Stretch {
    /// The text as UTF-8.
    pub narrow: Vec<u8>,
    /// Where the low byte of its first character is in the content.
    start: usize,
    /// For each character that is not ASCII, where it ends in `narrow`, and how many characters
    /// there are up to there.
    marks: Vec<(usize, usize)>,
}

impl Stretch {
    /// Where a non-empty range of `narrow` lies in the content: from the low byte of its first
    /// character to that of its last.
    pub fn widen(&self, range: Range<usize>) -> Range<usize> {
        let first = self.character_at(range.start);
        let last = self.character_at(range.end - 1);
        self.start + 2 * first..self.start + 2 * last + 1
    }

    /// The number of the character that has the byte at `offset` of `narrow`.
    fn character_at(&self, offset: usize) -> usize {
        let passed = self.marks.partition_point(|&(end, _)| end <= offset);
        let (from, characters) = self.marks[..passed].last().copied().unwrap_or_default();
        let ascii = offset - from;
        match self.marks.get(passed) {
            // The offset may be inside the next wide character.
            Some(&(_, through_next)) => (characters + ascii).min(through_next - 1),
            None => characters + ascii,
        }
    }
}

pub fn stretches(content: &[u8]) -> Vec<Stretch> {
    let Some(first_nul) = content.find_byte(0) else {
        return Vec::new();
    };
    let is_big_endian = content.starts_with(&[0xfe, 0xff]);
    let high_byte = |at: usize| {
        let high = if is_big_endian {
            at.wrapping_sub(1)
        } else {
            at + 1
        };
        byte_at(content, high)
    };
    let is_narrow = |at| high_byte(at) == 0 && byte_at(content, at) != 0;
    let unit_at = |at| u16::from_be_bytes([high_byte(at), byte_at(content, at)]);
    let mut found = Vec::new();
    let mut at = first_nul.saturating_sub(1);
    while at < content.len() {
        // This runs for every byte of a binary file, so the quickest test comes first.
        if !is_narrow(at) || !(1..MIN_OPENING).all(|index| is_narrow(at + 2 * index)) {
            at += 1;
            continue;
        }
        let units = (at..content.len()).step_by(2).map(unit_at);
        let (length, through_last_narrow) = measure(units.clone());
        if length >= MIN_CHARACTERS {
            found.push(decode(at, units.take(length)));
        }
        // Wide characters at the end may really be the start of a stretch at an odd offset.
        at += 2 * through_last_narrow;
    }
    found
}

/// How many of the units are text, and how many there are up to the last Latin-1 one of those.
fn measure(units: impl Iterator<Item = u16>) -> (usize, usize) {
    let mut length = 0;
    let mut through_last_narrow = 0;
    for unit in units {
        if unit == 0 || (unit > 255 && length - through_last_narrow == MAX_WIDE_RUN) {
            break;
        }
        length += 1;
        if unit <= 255 {
            through_last_narrow = length;
        }
    }
    (length, through_last_narrow)
}

fn decode(start: usize, units: impl Iterator<Item = u16>) -> Stretch {
    let mut text = String::new();
    let mut marks = Vec::new();
    for (index, unit) in units.enumerate() {
        // Each half of a surrogate pair becomes a character, which keeps one character to a unit.
        let character = char::from_u32(unit.into()).unwrap_or(char::REPLACEMENT_CHARACTER);
        text.push(character);
        if !character.is_ascii() {
            marks.push((text.len(), index + 1));
        }
    }
    Stretch {
        narrow: text.into_bytes(),
        start,
        marks,
    }
}
