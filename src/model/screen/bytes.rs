//! Small steps over bytes that the rules share.
//!
//! A position may be the end of the input. Functions that read forwards also take one past the end.

/// The byte at `at`, or NUL past the end.
pub fn byte_at(bytes: &[u8], at: usize) -> u8 {
    bytes.get(at).copied().unwrap_or(0)
}

/// The byte before `at`. The start of the input reads as the start of a line.
pub fn byte_before(bytes: &[u8], at: usize) -> u8 {
    at.checked_sub(1)
        .map_or(b'\n', |before| byte_at(bytes, before))
}

pub fn tail(bytes: &[u8], at: usize) -> &[u8] {
    bytes.get(at..).unwrap_or_default()
}

/// Where the run of `wanted` bytes that starts at `at` ends, looking at no more than `limit` of
/// them.
pub fn run_end(bytes: &[u8], at: usize, limit: usize, wanted: impl Fn(u8) -> bool) -> usize {
    at + tail(bytes, at)
        .iter()
        .take(limit)
        .take_while(|&&byte| wanted(byte))
        .count()
}

/// Where the run of `wanted` bytes that ends at `at` starts, looking at no more than `limit` of
/// them.
pub fn run_start(bytes: &[u8], at: usize, limit: usize, wanted: impl Fn(u8) -> bool) -> usize {
    at - bytes
        .get(..at)
        .unwrap_or_default()
        .iter()
        .rev()
        .take(limit)
        .take_while(|&&byte| wanted(byte))
        .count()
}

pub fn skip_blanks(bytes: &[u8], at: usize) -> usize {
    run_end(bytes, at, 64, is_blank)
}

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn is_word_or_dash(byte: u8) -> bool {
    is_word(byte) || byte == b'-'
}

/// Whether a word can start at `at`. The letters that end `\n`, `%3D` or a colour code are not part
/// of it.
pub fn starts_word(bytes: &[u8], at: usize) -> bool {
    !byte_before(bytes, at).is_ascii_alphanumeric()
        || follows_escape(bytes, at)
        || matches!(bytes[..at], [.., b'%', b'0' | b'2' | b'3', digit] if digit.is_ascii_hexdigit())
}

/// Whether `at` comes right after a written-out `\n`, `\r` or `\t`, or after a terminal colour
/// code.
pub fn follows_escape(bytes: &[u8], at: usize) -> bool {
    match bytes[..at] {
        [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., b'm' | b'K'] => bytes[..run_start(bytes, at - 1, 24, |byte| {
            byte.is_ascii_digit() || byte == b';'
        })]
            .ends_with(b"\x1b["),
        _ => false,
    }
}

/// The word that ends before `at` once spaces and light punctuation are passed over, and where it
/// starts.
pub fn previous_word(bytes: &[u8], at: usize) -> (usize, &[u8]) {
    let end = run_start(bytes, at, 8, |byte| {
        is_blank(byte) || is_quote(byte) || b":=#(\\".contains(&byte)
    });
    let start = run_start(bytes, end, 40, is_word_or_dash);
    (start, &bytes[start..end])
}

pub fn starts_with_folded(bytes: &[u8], prefix: &[u8]) -> bool {
    bytes
        .get(..prefix.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

pub fn ends_with_folded(bytes: &[u8], suffix: &[u8]) -> bool {
    bytes
        .len()
        .checked_sub(suffix.len())
        .is_some_and(|start| bytes[start..].eq_ignore_ascii_case(suffix))
}

fn contains_folded(bytes: &[u8], part: &[u8]) -> bool {
    bytes
        .windows(part.len())
        .any(|window| window.eq_ignore_ascii_case(part))
}

/// Words separated by single spaces, matched without regard to case. Unlike a slice of strings, one
/// string needs no relocation when the program is loaded.
#[derive(Clone, Copy)]
pub struct Words(pub &'static str);

impl Words {
    fn iter(self) -> impl Iterator<Item = &'static [u8]> {
        self.0.as_bytes().split(|&byte| byte == b' ')
    }

    pub fn has(self, word: &[u8]) -> bool {
        self.iter().any(|listed| listed.eq_ignore_ascii_case(word))
    }

    pub fn has_exactly(self, word: &[u8]) -> bool {
        self.iter().any(|listed| listed == word)
    }

    pub fn one_starts(self, text: &[u8]) -> bool {
        self.iter().any(|listed| starts_with_folded(text, listed))
    }

    pub fn one_ends(self, text: &[u8]) -> bool {
        self.iter().any(|listed| ends_with_folded(text, listed))
    }

    pub fn one_is_in(self, text: &[u8]) -> bool {
        self.iter().any(|listed| contains_folded(text, listed))
    }
}
