//! Finds secrets in one pass over the content.
//!
//! Every changed file goes through here, so a rule runs only where a lookup table says that the
//! first three bytes of one of its triggers appear.

use std::{collections::BTreeSet, ops::Range};

use bstr::ByteSlice;

use super::{assignments, commands, formats, key_blocks, names, urls, utf16};

/// A credential found in some content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    /// What it is, such as `github-token` or `password`.
    pub kind: &'static str,
    /// The bytes to keep private: the value, without the name it is assigned to.
    pub range: Range<usize>,
}

/// Every secret in a file's bytes or in a message, sorted and not overlapping.
///
/// The content may be binary, UTF-16, or in any encoding that extends ASCII.
pub fn find_secrets(content: &[u8]) -> Vec<Secret> {
    let mut found = scan(content);
    for stretch in utf16::stretches(content) {
        let narrow = scan(&stretch.narrow);
        found.extend(narrow.into_iter().map(|secret| Secret {
            range: stretch.widen(secret.range),
            ..secret
        }));
    }
    merge_overlapping(found)
}

/// The kind of the first secret in `content` whose text does not already occur in `earlier`, the
/// versions of the file that are already published.
pub fn new_secret(content: &[u8], earlier: &[&[u8]]) -> Option<&'static str> {
    let secrets = find_secrets(content);
    if secrets.is_empty() {
        return None;
    }
    // The set spares a file with many published secrets one search of every version for each of
    // them.
    let mut published: BTreeSet<Vec<u8>> = earlier
        .iter()
        .flat_map(|version| {
            find_secrets(version)
                .into_iter()
                .map(|secret| comparable(&version[secret.range]))
        })
        .collect();
    let is_new = |secret: &Secret| {
        let text = &content[secret.range.clone()];
        published.insert(comparable(text))
            && !earlier.iter().any(|version| version.contains_str(text))
    };
    secrets.into_iter().find(is_new).map(|secret| secret.kind)
}

/// Saving a file with other line endings, or as UTF-16, does not make its secrets new.
fn comparable(text: &[u8]) -> Vec<u8> {
    text.iter()
        .copied()
        .filter(|byte| !matches!(byte, 0 | b'\r'))
        .collect()
}

type Rule = fn(&[u8], usize) -> Option<Secret>;

/// Bit `n` of a trigger wakes rule `n`.
const RULES: [Rule; 5] = [
    formats::find,
    key_blocks::find,
    urls::find,
    commands::find,
    assignments::find,
];

const TRIGGER_BITS: u32 = 13;

/// Which rules may match at a position, by the hash of its first three bytes.
static TRIGGERS: [u8; 1 << TRIGGER_BITS] = {
    let mut table = [0; 1 << TRIGGER_BITS];
    let mut index = 0;
    while index < formats::FORMATS.len() {
        add_triggers(&mut table, formats::FORMATS[index].prefixes, 0);
        index += 1;
    }
    add_triggers(&mut table, key_blocks::TRIGGERS, 1);
    add_triggers(&mut table, urls::TRIGGERS, 2);
    add_triggers(&mut table, commands::TRIGGERS, 3);
    add_triggers(&mut table, names::KEYWORDS.0, 4);
    table
};

/// Registers each of the space-separated `words`, which have at least three bytes.
const fn add_triggers(table: &mut [u8], words: &str, rule: u32) {
    let words = words.as_bytes();
    let mut at = 0;
    while at < words.len() {
        if at == 0 || words[at - 1] == b' ' {
            assert!(words[at + 1] != b' ' && words[at + 2] != b' ');
            table[slot([words[at], words[at + 1], words[at + 2], 0])] |= 1 << rule;
        }
        at += 1;
    }
}

/// Ignores case and the fourth byte, which is there so that the caller needs a single load.
const fn slot(bytes: [u8; 4]) -> usize {
    let folded = (u32::from_le_bytes(bytes) | 0x0020_2020) << 8;
    (folded.wrapping_mul(0x9e37_79b1) >> (32 - TRIGGER_BITS)) as usize
}

fn next_trigger(content: &[u8], from: usize) -> Option<(usize, u8)> {
    content
        .get(from..)?
        .array_windows()
        .enumerate()
        .find_map(|(offset, &window)| {
            let rules = TRIGGERS[slot(window)];
            if rules == 0 {
                None
            } else {
                Some((from + offset, rules))
            }
        })
}

fn scan(content: &[u8]) -> Vec<Secret> {
    let mut found: Vec<Secret> = Vec::new();
    let mut from = 0;
    while let Some((at, woken)) = next_trigger(content, from) {
        // A rule reads a secret to its end, however long. Not looking inside it again keeps the
        // scan linear.
        if let Some(last) = found.last()
            && last.range.contains(&at)
        {
            from = last.range.end;
            continue;
        }
        from = at + 1;
        let mut rules = RULES
            .iter()
            .enumerate()
            .filter(|(bit, _)| woken & (1 << bit) != 0);
        let Some(mut secret) = rules.find_map(|(_, rule)| rule(content, at)) else {
            continue;
        };
        if let Some(issued) = formats::find(content, secret.range.start) {
            // The issuer's name tells the user what to rotate.
            secret = Secret {
                kind: issued.kind,
                range: secret.range.start..secret.range.end.max(issued.range.end),
            };
        }
        found.push(secret);
    }
    found
}

fn merge_overlapping(mut found: Vec<Secret>) -> Vec<Secret> {
    found.sort_by_key(|secret| secret.range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
    found
}
