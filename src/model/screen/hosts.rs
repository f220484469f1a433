//! This machine's name, and names and addresses that mean something only on a private network.
//!
//! File and package names can end as private hosts do, so the position of a name counts too.

use std::{
    net::{Ipv4Addr, Ipv6Addr},
    ops::Range,
};

use super::{
    bytes::{
        Words, byte_at, byte_before, follows_escape, is_word, is_word_or_dash, previous_word,
        run_end, run_start, starts_with_folded, tail,
    },
    rewrite::Replacement,
};

const PRIVATE_ENDINGS: Words =
    Words(".local .internal .lan .corp .intranet .localdomain .home.arpa .ts.net");
/// Companies put these inside their public domain, as in `git.corp.example.com`.
const PRIVATE_ZONES: Words = Words(".corp. .internal. .intranet.");
const PUBLIC_ENDINGS: Words = Words(".com .net .org .io .dev .co .cloud");
/// The same on every machine.
const UNIVERSAL_NAMES: Words =
    Words("localhost localhost.localdomain host.docker.internal gateway.docker.internal");
/// First parts of file, package and field names that end as private hosts do.
const NOT_HOSTS: Words = Words(
    "settings config configuration conf env envrc rc application values compose docker-compose \
     dockerfile makefile gemfile claude agents vimrc zshrc bashrc gitconfig jail threading self \
     this args options opts props state scope storage session user ctx com org net io java javax \
     jdk sun kotlin android google",
);
const WORDS_BEFORE_HOSTS: Words =
    Words("ssh ping host hostname machine server --host -h nslookup dig telnet");

pub fn find(text: &[u8], host_name: Option<&str>, found: &mut Vec<Replacement>) {
    let own_name = host_name
        .map(str::as_bytes)
        .filter(|name| !name.is_empty() && !UNIVERSAL_NAMES.has(name));
    let mut at = 0;
    while at < text.len() {
        if !text[at].is_ascii_alphanumeric()
            || follows_escape(text, at + 1)
            || is_colour_code(text, at)
        {
            at += 1;
            continue;
        }
        let end = run_end(text, at, usize::MAX, |byte| {
            is_word_or_dash(byte) || byte == b'.'
        });
        let name = at..run_start(text, end, end - at, |byte| !byte.is_ascii_alphanumeric());
        if let Some(end) = private_ipv6_end(text, at) {
            found.push(Replacement::label("private address", at..end));
        } else if own_name.is_some_and(|own_name| is_this_machine(text, name.clone(), own_name)) {
            found.push(Replacement::label("host name", name));
        } else if is_private_ipv4(text, name.clone()) {
            found.push(Replacement::label("private address", name));
        } else if is_private_name(text, name.clone()) {
            found.push(Replacement::label("private host", name));
        }
        at = end;
    }
}

fn is_colour_code(text: &[u8], at: usize) -> bool {
    let end = run_end(text, at, 24, |byte| byte.is_ascii_digit() || byte == b';');
    end > at && byte_at(text, end) == b'm' && follows_escape(text, end + 1)
}

fn first_label(name: &[u8]) -> &[u8] {
    &name[..run_end(name, 0, usize::MAX, |byte| byte != b'.')]
}

/// Whether only a host can stand here: in a URL, after `user@`, before a port, or after a word such
/// as `ssh`.
fn is_in_host_position(text: &[u8], name: Range<usize>) -> bool {
    let has_port = byte_at(text, name.end) == b':' && byte_before(text, name.start) != b'/' && {
        // Fewer digits are more likely a line number.
        run_end(text, name.end + 1, 5, |byte| byte.is_ascii_digit()) - name.end > 4
    };
    has_port
        || text[..name.start].ends_with(b"://")
        || matches!(text[..name.start], [.., user, b'@'] if is_word(user) || user == b']')
        || WORDS_BEFORE_HOSTS.has(previous_word(text, name.start).1)
}

fn is_this_machine(text: &[u8], name: Range<usize>, own_name: &[u8]) -> bool {
    let written = &text[name.clone()];
    let short = first_label(own_name);
    let is_same = written.eq_ignore_ascii_case(own_name)
        || written.eq_ignore_ascii_case(short)
        || (first_label(written).eq_ignore_ascii_case(short)
            && PRIVATE_ENDINGS.has(tail(written, short.len())));
    // A machine called `build` or `ubuntu` must not cost every sentence that word.
    let could_be_word = || written.len() < 12 && written.iter().all(u8::is_ascii_alphabetic);
    is_same
        && (!could_be_word()
            || is_in_host_position(text, name.clone())
            || Words("on").has(previous_word(text, name.start).1))
}

fn is_private_name(text: &[u8], name: Range<usize>) -> bool {
    let written = &text[name.clone()];
    if !written.contains(&b'.') {
        return false;
    }
    let is_private = PRIVATE_ENDINGS.one_ends(written)
        || (PUBLIC_ENDINGS.one_ends(written) && PRIVATE_ZONES.one_is_in(written));
    if !is_private || UNIVERSAL_NAMES.has(written) {
        return false;
    }
    let is_file_or_code = b"/\\.$".contains(&byte_before(text, name.start))
        || byte_at(text, name.end) == b'('
        || NOT_HOSTS.has(first_label(written));
    !is_file_or_code || is_in_host_position(text, name)
}

fn is_private_ipv4(text: &[u8], name: Range<usize>) -> bool {
    // Every private range starts with this digit.
    if text[name.start] != b'1' {
        return false;
    }
    let Some(address) = parse::<Ipv4Addr>(&text[name.clone()]) else {
        return false;
    };
    let [first, second, _, last] = address.octets();
    let is_carrier_grade = first == 100 && (64..128).contains(&second);
    let is_network = last == 0 && byte_at(text, name.end) == b'/';
    let is_version = Words("version release").has(previous_word(text, name.start).1)
        || text[..name.start].ends_with(b"==");
    (address.is_private() || address.is_link_local() || is_carrier_grade)
        && !is_network
        && !is_version
}

fn private_ipv6_end(text: &[u8], at: usize) -> Option<usize> {
    if !starts_with_folded(&text[at..], b"f") || byte_at(text, at + 4) != b':' {
        return None;
    }
    let end = run_end(text, at, 39, |byte| {
        byte.is_ascii_hexdigit() || byte == b':'
    });
    let end = run_start(text, end, end - at, |byte| byte == b':');
    let address = parse::<Ipv6Addr>(&text[at..end])?;
    let is_private = address.is_unique_local() || address.is_unicast_link_local();
    if is_private { Some(end) } else { None }
}

fn parse<Address: std::str::FromStr>(written: &[u8]) -> Option<Address> {
    str::from_utf8(written).ok()?.parse().ok()
}
