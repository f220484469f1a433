//! Absolute paths: relative if they lie in the repository, otherwise a label.
//!
//! A leading slash also starts routes, slash commands and regular expressions. So a Unix path
//! counts only if it starts in a folder that machines have, or is shaped like a file's.

use std::ops::Range;

use bstr::ByteSlice;

use super::{
    bytes::{
        Words, byte_at, byte_before, follows_escape, is_quote, is_word, is_word_or_dash,
        previous_word, run_end, run_start, starts_with_folded, tail,
    },
    rewrite::Replacement,
};

const SYSTEM_FOLDERS: Words = Words(
    "home Users root tmp var opt mnt srv usr etc proc sys nix snap lib lib64 boot Volumes Library \
     Applications System cygdrive scratch rustc __w",
);
/// Folders on some machines, and routes in some applications.
const DOUBTFUL_FOLDERS: Words = Words(
    "app data media private run dev work workspace workspaces build builds code src project \
     projects repo github",
);
const ROUTE_STARTS: Words = Words("api v1 v2 v3 static assets public docs .well-known");
const WEB_EXTENSIONS: Words = Words("html htm php js css json xml png jpg svg ico gif pdf");
const HTTP_METHODS: Words = Words("GET POST PUT PATCH DELETE HEAD OPTIONS route endpoint");
const STANDARD_DEVICES: Words = Words("null zero full random urandom stdin stdout stderr tty fd");

/// How far a quoted path is followed across spaces.
const QUOTED_LENGTH: usize = 256;

pub fn find(text: &[u8], roots: &[String], home: Option<&str>, found: &mut Vec<Replacement>) {
    let paths = Paths {
        text,
        roots: roots.iter().filter_map(|root| folder(root)).collect(),
        home: home.and_then(folder),
    };
    let mut at = 0;
    while at < text.len() {
        let Some((form, start)) = paths.form_at(at) else {
            at += 1;
            continue;
        };
        let (end, replacement) = paths.judge(at, form, start);
        found.extend(replacement);
        at = end.max(at + 1);
    }
}

/// A folder without its trailing separator. The top of the file system is no use, since every path
/// is under it.
fn folder(path: &str) -> Option<&[u8]> {
    let path = path
        .strip_prefix(r"\\?\")
        .unwrap_or(path)
        .trim_end_matches(['/', '\\'])
        .as_bytes();
    if path.len() < 2 || path.ends_with(b":") {
        return None;
    }
    Some(path)
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Unix,
    /// `~/…` or `~user/…`.
    Home,
    /// A drive letter or a UNC name.
    Windows,
    FileUrl,
    SocketUrl,
}

struct Paths<'a> {
    text: &'a [u8],
    roots: Vec<&'a [u8]>,
    home: Option<&'a [u8]>,
}

impl Paths<'_> {
    /// The form of what starts at `at`, and where its path starts once any scheme is passed.
    fn form_at(&self, at: usize) -> Option<(Form, usize)> {
        let text = self.text;
        let found = match text[at..] {
            [b'/', next, ..] if next != b'/' => (Form::Unix, at),
            [b'~', b'/' | b'\\', next, ..] if is_path_byte(next) => (Form::Home, at),
            [b'~', b'a'..=b'z', ..]
                if byte_at(text, run_end(text, at + 1, 32, is_word)) == b'/' =>
            {
                (Form::Home, at)
            }
            [b'\\', b'\\', b'?', b'\\', next, ..] if is_path_byte(next) => (Form::Windows, at + 4),
            [b'\\', b'\\', ..] if is_unc(&text[at..]) => (Form::Windows, at),
            [_, b':', ..] if is_drive(&text[at..]) => (Form::Windows, at),
            [b'f' | b'F', ..] if starts_with_folded(&text[at..], b"file:/") => {
                let path = run_end(text, at + 5, 3, |byte| byte == b'/');
                if !is_path_byte(byte_at(text, path)) {
                    return None;
                }
                (
                    Form::FileUrl,
                    if is_drive(tail(text, path)) {
                        path
                    } else {
                        path - 1
                    },
                )
            }
            [b'u', b'n', b'i', b'x', b':', b'/' | b'@', ..] => (Form::SocketUrl, at + 5),
            _ => return None,
        };
        if can_start_path(text, at) || self.is_unmistakable(at) {
            Some(found)
        } else {
            None
        }
    }

    /// A known folder of two or more parts is itself wherever it stands, as in `**/home/ada**` or
    /// `sqlite:///home/ada`.
    fn is_unmistakable(&self, at: usize) -> bool {
        let before = byte_before(self.text, at);
        let mut folders = self
            .roots
            .iter()
            .chain(&self.home)
            .filter(|folder| folder[1..].contains(&b'/'));
        !is_word(before)
            && before != b'.'
            && folders.any(|folder| folder_end(self.text, at, folder).is_some())
    }

    /// Where the path written at `at` ends, and what takes its place.
    fn judge(&self, at: usize, form: Form, start: usize) -> (usize, Option<Replacement>) {
        let text = self.text;
        let home_end = self.home.and_then(|home| folder_end(text, start, home));
        let root_end = self.root_end(form, start);
        let is_windows = form == Form::Windows
            || is_drive(tail(text, start))
            || byte_at(text, start + 1) == b'\\';
        let known_end = root_end.or(home_end);
        let unknown_start = if is_drive(tail(text, start)) {
            start + 2
        } else {
            start + 1
        };
        let end = path_end(text, at, known_end.unwrap_or(unknown_start), is_windows);
        let path = &text[start..end];
        let is_route = || {
            HTTP_METHODS.has_exactly(previous_word(text, at).1)
                || (byte_before(text, at) == b'<' && byte_at(text, end) == b'>')
        };
        if form == Form::Unix && !self.is_unmistakable(at) && is_route() {
            return (end, None);
        }
        if let Some(inside) = root_end
            .map(|root_end| &text[root_end..end])
            .filter(|inside| !climbs_out(inside))
        {
            let with = relative(inside, is_windows, starts_command(text, at));
            return (
                end,
                Some(Replacement {
                    range: at..end,
                    kind: "repository path",
                    with,
                }),
            );
        }
        let is_socket = form == Form::SocketUrl
            || Words(".sock .socket").one_ends(path)
            || path.contains_str(r"\pipe\");
        let is_local =
            form != Form::Unix || known_end.is_some() || is_socket || is_local_unix_path(path);
        if !is_local {
            return (end, None);
        }
        let kind = if is_socket { "socket" } else { "local path" };
        (end, Some(Replacement::label(kind, at..end)))
    }

    /// Where the longest spelling of the repository's folder ends, if the path at `start` begins
    /// with one.
    fn root_end(&self, form: Form, start: usize) -> Option<usize> {
        let end_of = |root: &&[u8]| match form {
            Form::Home => {
                let below_home = root.strip_prefix(self.home?)?;
                if !is_separator(byte_at(self.text, start + 1)) {
                    return None;
                }
                folder_end(self.text, start + 1, below_home)
            }
            Form::SocketUrl => None,
            _ => folder_end(self.text, start, root),
        };
        self.roots.iter().filter_map(end_of).max()
    }
}

fn can_start_path(text: &[u8], at: usize) -> bool {
    match text[..at] {
        [] => true,
        // A compiler's `-I/usr/include`.
        [.., b' ', b'-', flag] if flag.is_ascii_uppercase() => text[at] == b'/',
        // The slashes of `sqlite:///…`.
        [.., b':', b'/', b'/'] => text[at] == b'/',
        // Curly quotes, dashes and arrows, but not the letters of a folder's name.
        [.., 0xe2, _, _] => true,
        [.., before] => {
            before <= b' '
                || is_quote(before)
                || b"([{<>=,;:|&@".contains(&before)
                || follows_escape(text, at)
        }
    }
}

fn is_separator(byte: u8) -> bool {
    matches!(byte, b'/' | b'\\')
}

fn is_path_byte(byte: u8) -> bool {
    is_word_or_dash(byte) || !byte.is_ascii() || b"./~+@%".contains(&byte)
}

fn is_drive(text: &[u8]) -> bool {
    let [letter, b':', ref rest @ ..] = *text else {
        return false;
    };
    match *rest {
        [b'/', next, ..] => {
            letter.is_ascii_alphabetic()
                && next.is_ascii_alphabetic()
                && !is_short_name(rest, letter)
        }
        [b'\\', b'\\', next, ..] | [b'\\', next, ..] => {
            letter.is_ascii_alphabetic()
                && (is_word(next) || !next.is_ascii())
                && !is_short_name(rest, letter)
        }
        _ => false,
    }
}

/// As in `x:\n` and `a:\d+`, which are escapes after a label.
fn is_short_name(rest: &[u8], letter: u8) -> bool {
    let start = run_end(rest, 0, 2, is_separator);
    let end = run_end(rest, start, 2, is_path_byte);
    end - start < 2 && !(letter.is_ascii_uppercase() && is_separator(byte_at(rest, end)))
}

/// `\\server\share` or `\\.\pipe`, but not the doubled escapes of a pattern such as `\\d\\w`.
fn is_unc(text: &[u8]) -> bool {
    let server = run_end(text, 0, 4, |byte| byte == b'\\');
    let server_end = run_end(text, server, 64, |byte| {
        is_word_or_dash(byte) || b".$".contains(&byte)
    });
    let share = run_end(text, server_end, 2, |byte| byte == b'\\');
    let is_named = server_end - server >= 2 || tail(text, server).starts_with(br".\pipe");
    is_named && share - server_end == server / 2 && is_word(byte_at(text, share))
}

/// Where `folder` ends if the text spells it at `at`. Windows takes either case and either
/// separator.
fn folder_end(text: &[u8], mut at: usize, folder: &[u8]) -> Option<usize> {
    let is_windows = byte_at(folder, 1) == b':' || folder.contains(&b'\\');
    for (index, &wanted) in folder.iter().enumerate() {
        let written = byte_at(text, at);
        if is_windows && is_separator(wanted) && is_separator(written) {
            // JSON and debug output double each backslash.
            at = run_end(
                text,
                at,
                if is_separator(byte_at(folder, index + 1)) {
                    1
                } else {
                    2
                },
                is_separator,
            );
        } else if at < text.len()
            && (written == wanted || (is_windows && written.eq_ignore_ascii_case(&wanted)))
        {
            at += 1;
        } else {
            return None;
        }
    }
    let after_dots = run_end(text, at, 3, |byte| byte == b'.');
    let ends_name = byte_at(text, at) == b'/' || !continues_path(text, after_dots);
    if ends_name { Some(at) } else { None }
}

fn continues_path(text: &[u8], at: usize) -> bool {
    // General punctuation, such as a closing curly quote.
    is_path_byte(byte_at(text, at)) && !tail(text, at).starts_with(&[0xe2, 0x80])
}

/// Where the path that is written from `at` and known up to `from` ends.
fn path_end(text: &[u8], at: usize, from: usize, is_windows: bool) -> usize {
    let mut end = from;
    loop {
        let next = byte_at(text, end + 1);
        end += match byte_at(text, end) {
            _ if continues_path(text, end) => 1,
            b'\\' if is_windows && !is_quote(next) => 1,
            b'$' if is_windows => 1,
            b'\\' if next == b' ' => 2,
            b' ' if end > from && is_space_in_name(text, end) => 1,
            b' ' if is_windows && text[end..].starts_with(b" (x86)") => 6,
            _ => break,
        };
    }
    quoted_end(text, at, end).unwrap_or_else(|| without_full_stop(text, from..end))
}

fn without_full_stop(text: &[u8], path: Range<usize>) -> usize {
    if text[path.clone()].ends_with(b"/..") {
        return path.end;
    }
    run_start(text, path.end, path.len(), |byte| byte == b'.')
}

/// As in `Application Support/` and `Jane Doe\`: capitalised words, with more of the path after
/// them.
fn is_space_in_name(text: &[u8], space: usize) -> bool {
    let left = run_start(text, space, 32, is_word);
    let right_end = run_end(text, space + 1, 32, is_word);
    byte_at(text, left).is_ascii_uppercase()
        && is_separator(byte_before(text, left))
        && byte_at(text, space + 1).is_ascii_uppercase()
        && (is_separator(byte_at(text, right_end)) || tail(text, right_end).starts_with(b" (x86)"))
}

/// The closing quote of a path with spaces, unless the quotes hold a whole command or message.
fn quoted_end(text: &[u8], at: usize, end: usize) -> Option<usize> {
    let quote = byte_before(text, at);
    if !is_quote(quote) || byte_at(text, end) != b' ' {
        return None;
    }
    let close = run_end(text, end, QUOTED_LENGTH, |byte| {
        is_path_byte(byte) || b" \\()".contains(&byte)
    });
    let rest = &text[end..close];
    let is_path = rest.find_byteset("/\\.").is_some() && !rest.ends_with(b".");
    let has_argument = [" -", " /", " ~", " ."]
        .iter()
        .any(|start| rest.contains_str(start));
    if byte_at(text, close) == quote && is_path && !has_argument {
        Some(close)
    } else {
        None
    }
}

fn parts(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.split(|&byte| is_separator(byte))
        .filter(|part| !part.is_empty())
}

fn climbs_out(inside: &[u8]) -> bool {
    let depth = parts(inside).try_fold(0_usize, |depth, part| match part {
        b".." => depth.checked_sub(1),
        b"." => Some(depth),
        _ => Some(depth + 1),
    });
    depth.is_none()
}

fn starts_command(text: &[u8], at: usize) -> bool {
    b"\n;&|".contains(&byte_before(
        text,
        run_start(text, at, 4, |byte| byte == b' '),
    ))
}

/// Always with forward slashes, so that every machine stores the same text.
fn relative(inside: &[u8], is_windows: bool, starts_command: bool) -> String {
    let inside = inside.to_str_lossy();
    let inside = if is_windows {
        inside.replace(r"\\", "/").replace('\\', "/")
    } else {
        inside.into_owned()
    };
    match inside.trim_start_matches('/') {
        // What follows may be a glob, as in `./*.rs`.
        "" if !inside.is_empty() => "./".to_owned(),
        "" => ".".to_owned(),
        // A shell would look for a bare name on the search path.
        script if starts_command && script.ends_with(".sh") && !script.contains('/') => {
            format!("./{script}")
        }
        path => path.to_owned(),
    }
}

fn is_local_unix_path(path: &[u8]) -> bool {
    let parts: Vec<_> = parts(path).collect();
    let [first, .., last] = parts[..] else {
        return false;
    };
    let extension = last.rsplit_once_str(".").map(|(_, extension)| extension);
    let extension = extension.filter(|extension| byte_at(extension, 0).is_ascii_alphabetic());
    let is_file = extension.is_some_and(|extension| !WEB_EXTENSIONS.has(extension));
    match parts[..] {
        // The same on every machine.
        [b"bin" | b"sbin", _] | [b"usr", b"bin" | b"sbin", _] => false,
        [b"dev", device, ..] if STANDARD_DEVICES.has_exactly(device) => false,
        // A drive as Git for Windows writes it.
        [[_], b"Users", ..] => true,
        _ if SYSTEM_FOLDERS.has_exactly(first) => true,
        _ if DOUBTFUL_FOLDERS.has_exactly(first) => {
            is_file || parts.len() >= 3 || first.starts_with(b"work")
        }
        _ => is_file && parts.len() >= 3 && !ROUTE_STARTS.has(first),
    }
}
