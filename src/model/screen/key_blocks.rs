//! Private keys in PEM, OpenSSH, OpenPGP and PuTTY form, even with their first or last line cut
//! off.
//!
//! The lines may be indented, quoted, commented out or joined by a written-out `\n`. A marker
//! without key material, as in a parser's source, is no secret.

use std::ops::Range;

use bstr::ByteSlice;

use super::{
    Secret,
    bytes::{byte_at, byte_before, run_end, run_start, tail},
    values,
};

pub const TRIGGERS: &str = "PRIVATE";

/// Room for headers such as `Proc-Type` and `Comment` between the marker and the material.
const HEADERS_LENGTH: usize = 200;
/// Room for a short last line, a checksum, and whatever a log or a source file puts around each
/// line.
const GAP_LENGTH: usize = 96;
/// Full lines have 64 characters or more. Made-up keys have fewer.
const MIN_LINE_LENGTH: usize = 24;

/// The key whose marker has the word `PRIVATE` at `at`.
pub fn find(content: &[u8], at: usize) -> Option<Secret> {
    let range = if content[at..].starts_with(b"Private-Lines: ") {
        at..material_end(content, at + "Private-Lines: ".len())?
    } else {
        match marker(content, at)? {
            (Edge::Begin, marker) => marker.start..material_end(content, marker.end)?,
            (Edge::End, marker) => material_start(content, marker.start)?..marker.end,
        }
    };
    Some(Secret {
        kind: "private-key",
        range,
    })
}

enum Edge {
    Begin,
    End,
}

fn marker(content: &[u8], at: usize) -> Option<(Edge, Range<usize>)> {
    if !content[at..].starts_with(b"PRIVATE KEY") {
        return None;
    }
    let is_label = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ';
    let label = run_start(content, at, 32, is_label)..run_end(content, at, 18, is_label);
    let range =
        run_start(content, label.start, 5, is_dash)..run_end(content, label.end, 5, is_dash);
    // Without dashes after them, the words are only a mention.
    if range.end == label.end {
        return None;
    }
    let words = content[label].trim_ascii_start();
    if words.starts_with(b"BEGIN ") {
        Some((Edge::Begin, range))
    } else if words.starts_with(b"END ") {
        Some((Edge::End, range))
    } else {
        None
    }
}

/// Where the key that starts at `from` ends: after its closing marker, or else after its last line.
fn material_end(content: &[u8], from: usize) -> Option<usize> {
    let mut end = None;
    let mut limit = from + HEADERS_LENGTH;
    let mut at = from;
    while at < content.len().min(limit) {
        if content[at..].starts_with(b"----") {
            let label = &content[at..content.len().min(at + 48)];
            if let Some((Edge::End, marker)) = label
                .find("PRIVATE")
                .and_then(|word| marker(content, at + word))
            {
                let has_body = end.is_some() || is_short_body(&content[from..at]);
                return if has_body { Some(marker.end) } else { None };
            }
            break;
        }
        let run = at..run_end(content, at, usize::MAX, is_base64);
        if is_material(&content[run.clone()]) {
            end = Some(run.end);
            limit = run.end + GAP_LENGTH;
        }
        at = run.end.max(at + 1);
    }
    end.map(|end| short_line_end(content, end))
}

fn short_line_end(content: &[u8], end: usize) -> usize {
    let start = run_end(content, end, 2, |byte| b"\r\n".contains(&byte));
    let line_end = run_end(content, start, MIN_LINE_LENGTH, is_base64);
    if line_end > start && b"\r\n\0".contains(&byte_at(content, line_end)) {
        line_end
    } else {
        end
    }
}

/// Where the key starts whose closing marker is at `to` and whose opening marker is missing.
fn material_start(content: &[u8], to: usize) -> Option<usize> {
    let mut start = None;
    let mut at = to;
    while at > start.unwrap_or(to).saturating_sub(GAP_LENGTH) && !content[..at].ends_with(b"----") {
        let run = run_start(content, at, usize::MAX, is_base64)..at;
        if is_material(&content[run.clone()]) {
            start = Some(run.start);
        }
        at = run.start.min(at - 1);
    }
    // The cut may have fallen inside a line, even the last one.
    let first = start.unwrap_or(to);
    if first > 0
        && run_start(content, first, GAP_LENGTH, |byte| {
            is_base64(byte) || b"\r\n".contains(&byte)
        }) == 0
    {
        return Some(0);
    }
    // The letter of a written-out `\n` is no part of the key.
    let start = start?;
    if byte_before(content, start) == b'\\' {
        Some(start + 1)
    } else {
        Some(start)
    }
}

fn is_material(run: &[u8]) -> bool {
    let capitals = run.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let is_der = run.len() >= 12 && (run.starts_with(b"MII") || tail(run, 1).starts_with(b"MII"));
    is_der || (run.len() >= MIN_LINE_LENGTH && (4 * capitals > run.len() || values::is_random(run)))
}

/// Whether nothing but a little base64 stands between two markers.
fn is_short_body(body: &[u8]) -> bool {
    let body = body.trim_ascii();
    body.len() >= 6
        && body
            .iter()
            .all(|&byte| is_base64(byte) || b"\r\n".contains(&byte))
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

fn is_dash(byte: u8) -> bool {
    byte == b'-'
}
