//! Ids of agent sessions, processes and machines. They look like any other id, so the words around
//! them decide.

use std::ops::Range;

use bstr::ByteSlice;

use super::{
    bytes::{
        Words, byte_at, byte_before, ends_with_folded, is_word, previous_word, run_end,
        starts_word, tail,
    },
    rewrite::Replacement,
};

const SESSION: &str = "session id";
const PROCESS: &str = "process id";
const MACHINE: &str = "machine id";

/// A shorter id would match ordinary words.
const MIN_SESSION_ID_LENGTH: usize = 6;

const SESSION_LABELS: Words =
    Words("session sessions thread conversation chat resume resumed resuming rollout");
const MACHINE_LABELS: Words = Words("machine boot host hardware device platform");

pub fn find(text: &[u8], session_ids: &[String], found: &mut Vec<Replacement>) {
    for id in session_ids
        .iter()
        .filter(|id| id.len() >= MIN_SESSION_ID_LENGTH)
    {
        found.extend(
            text.find_iter(id)
                .map(|start| Replacement::label(SESSION, start..start + id.len())),
        );
    }
    let starts = (0..text.len())
        .filter(|&at| (text[at].is_ascii_hexdigit() || text[at] == b's') && starts_word(text, at));
    found.extend(
        starts
            .filter_map(|at| identifier(text, at))
            .map(|(kind, range)| Replacement::label(kind, range)),
    );
}

fn identifier(text: &[u8], at: usize) -> Option<(&'static str, Range<usize>)> {
    if text[at..].starts_with(b"ses_") {
        let end = run_end(text, at + 4, usize::MAX, |byte| {
            byte.is_ascii_alphanumeric()
        });
        let body = &text[at + 4..end];
        let is_generated = body.len() >= 24 && body.iter().any(u8::is_ascii_digit);
        if is_generated || (body.len() >= 4 && is_session(text, at)) {
            return Some((SESSION, at..end));
        }
        return None;
    }
    if let Some(end) = hex_groups_end(text, at, &[8, 4, 4, 4, 12], b'-')
        .or_else(|| hex_groups_end(text, at, &[32], 0))
    {
        if is_session(text, at) {
            return Some((SESSION, at..end));
        }
        if MACHINE_LABELS.one_ends(label(text, at)) {
            return Some((MACHINE, at..end));
        }
        return None;
    }
    if let Some(end) = hex_groups_end(text, at, &[2; 6], b':') {
        // More groups on either side make it a fingerprint, not a network card's address.
        let is_whole = byte_before(text, at) != b':' && byte_at(text, end) != b':';
        return if is_whole {
            Some((MACHINE, at..end))
        } else {
            None
        };
    }
    let end = run_end(text, at, 10, |byte| byte.is_ascii_digit());
    // Process 1 is the same everywhere.
    if end - at >= 2 && !is_word(byte_at(text, end)) && is_process(text, at..end) {
        return Some((PROCESS, at..end));
    }
    None
}

fn hex_groups_end(text: &[u8], mut at: usize, lengths: &[usize], separator: u8) -> Option<usize> {
    for (index, &length) in lengths.iter().enumerate() {
        if index > 0 {
            if byte_at(text, at) != separator {
                return None;
            }
            at += 1;
        }
        let end = run_end(text, at, length, |byte| byte.is_ascii_hexdigit());
        if end != at + length {
            return None;
        }
        at = end;
    }
    if byte_at(text, at).is_ascii_alphanumeric() {
        None
    } else {
        Some(at)
    }
}

/// The word that says what the id at `at` is for: `session` in `session_id=`, `sessionId:` and
/// "session id is".
fn label(text: &[u8], mut at: usize) -> &[u8] {
    if byte_before(text, at) == b'/' {
        at -= 1;
    }
    for _ in 0..4 {
        let (start, mut word) = previous_word(text, at);
        for suffix in ["-", "_", "uuid", "guid", "id", "-", "_"] {
            if ends_with_folded(word, suffix.as_bytes()) {
                word = &word[..word.len() - suffix.len()];
            }
        }
        if !word.is_empty() && !Words("is was with T").has(word) {
            return word;
        }
        at = start;
    }
    b""
}

fn is_session(text: &[u8], at: usize) -> bool {
    let label = label(text, at);
    SESSION_LABELS.one_ends(label) || Words("-r -s --continue").has_exactly(label)
}

fn is_process(text: &[u8], number: Range<usize>) -> bool {
    let before = &text[..number.start];
    let after = tail(text, number.end);
    let (word_start, word) = previous_word(text, number.start);
    let word_before = previous_word(text, word_start).1;
    let is_long = number.len() >= 3;
    Words("pid ppid pgid tid --pid processid process_id process-id").has(word)
        || Words("_pid").one_ends(word)
        || (word.eq_ignore_ascii_case(b"id") && word_before.eq_ignore_ascii_case(b"process"))
        // "process 500 rows" is a verb.
        || (is_long && word.eq_ignore_ascii_case(b"process") && is_said_of_process(after))
        || (is_long && (word == b"kill" || (word.starts_with(b"-") && word_before == b"kill")))
        || before.ends_with(b"(node:")
        // Rust's panic message.
        || (before.ends_with(b"' (") && after.starts_with(b") panicked"))
}

fn is_said_of_process(after: &[u8]) -> bool {
    let next_word = after.trim_ascii_start();
    next_word.is_empty()
        || Words("exited died crashed killed terminated stopped started holds is was has ( ) :")
            .one_starts(next_word)
}
