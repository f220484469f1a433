//! Finds the output of `env`, `printenv` or `export -p`.
//!
//! Settings before a command look the same, so a dump must have variables that only a login sets.

use std::ops::Range;

use bstr::ByteSlice;

use super::{
    bytes::{Words, byte_at, is_word, run_end},
    rewrite::Replacement,
};

/// Variables that a login sets, and that a command seldom does.
const LOGIN_VARIABLES: Words = Words(
    "HOME USER USERNAME USERPROFILE LOGNAME SHELL PATH Path PWD OLDPWD SHLVL HOSTNAME COMPUTERNAME \
     TERM DISPLAY SSH_AUTH_SOCK SSH_CLIENT SSH_CONNECTION SSH_TTY XDG_RUNTIME_DIR XDG_SESSION_ID \
     LS_COLORS APPDATA _",
);

/// Settings that follow one another.
#[derive(Default)]
struct Run {
    range: Range<usize>,
    settings: usize,
    from_login: usize,
}

pub fn find(text: &[u8], found: &mut Vec<Replacement>) {
    if text.find_iter("=").nth(2).is_none() {
        return;
    }
    let lines = runs(text, |byte| *byte == b'\n')
        .into_iter()
        .filter(|run| run.settings >= 3 && run.from_login >= 1);
    let words = runs(text, |byte| b" \n\0".contains(byte))
        .into_iter()
        .filter(|run| run.from_login >= 3);
    found.extend(
        lines
            .chain(words)
            .map(|run| Replacement::label("environment dump", run.range)),
    );
}

fn runs(text: &[u8], is_separator: fn(&u8) -> bool) -> Vec<Run> {
    let mut runs = Vec::new();
    let mut current: Option<Run> = None;
    let mut start = 0;
    for piece in text.split(is_separator) {
        if let Some((name, value)) = setting(piece) {
            let run = current.get_or_insert(Run {
                range: start..start,
                ..Run::default()
            });
            run.range.end = start + piece.trim_ascii_end().len();
            run.settings += 1;
            // A script extends `$PATH`; a dump shows what it came to.
            if !value.contains(&b'$') && LOGIN_VARIABLES.has_exactly(name) {
                run.from_login += 1;
            }
        } else {
            runs.extend(current.take());
        }
        start += piece.len() + 1;
    }
    runs.extend(current);
    runs
}

fn setting(piece: &[u8]) -> Option<(&[u8], &[u8])> {
    let piece = piece.trim_ascii_start();
    let piece = piece
        .strip_prefix(b"declare -x ")
        .or_else(|| piece.strip_prefix(b"export "))
        .unwrap_or(piece);
    let name_end = run_end(piece, 0, 128, is_word);
    if name_end == 0 || byte_at(piece, name_end) != b'=' {
        return None;
    }
    Some((&piece[..name_end], &piece[name_end + 1..]))
}
