//! Values given to secret-like names: in env files, JSON, YAML, TOML, XML, code, headers, flags and
//! sentences.
//!
//! The surer the syntax makes it that the value is a literal, the plainer a value may be and still
//! count.

use std::ops::Range;

use bstr::ByteSlice;

use super::{
    Secret,
    bytes::{
        Words, byte_at, byte_before, follows_escape, is_blank, is_quote, is_word, is_word_or_dash,
        previous_word, run_end, run_start, skip_blanks, tail,
    },
    letters,
    names::{self, Holds},
    references, values,
};

const NAME_LENGTH: usize = 64;
/// How much of a value decides whether it is a credential.
const JUDGED_LENGTH: usize = 256;

/// What stands between the name and the value.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// `=` with no space around it.
    TightEquals,
    /// `=`, `:=` or `=>` as code has them.
    Equals,
    Colon,
    /// An XML element, or a name and a value listed as a pair.
    Markup,
    /// A space, or the word "is".
    Space,
}

struct Assignment<'a> {
    content: &'a [u8],
    name: Range<usize>,
    holds: Holds,
    link: Link,
    quote: Option<u8>,
    value: Range<usize>,
}

/// The value of the name that has a keyword at `at`.
pub fn find(content: &[u8], at: usize) -> Option<Secret> {
    let name_end = run_end(content, at, 32, is_word_or_dash);
    let (link, value_start) = link_after(content, name_end)?;
    // Most keywords in code and prose are followed by a short word or by nothing, so this comes
    // before the name.
    let first_word_end = run_end(content, value_start, 4, |byte| byte > b' ');
    if first_word_end - value_start < 4 && !is_quote(byte_at(content, value_start)) {
        return None;
    }
    if !names::KEYWORDS.one_starts(&content[at..name_end]) {
        return None;
    }
    let mut name = run_start(content, at, NAME_LENGTH, is_word_or_dash)..name_end;
    // The letter of a written-out `\n` is no part of the name.
    if name.start < at && follows_escape(content, name.start + 1) {
        name.start += 1;
    }
    let holds = names::classify(&content[name.clone()], previous_word(content, name.start).1)?;
    let (quote, start) = opening_quote(content, value_start);
    // `PASS: name` is a test's result.
    if quote.is_none()
        && link != Link::TightEquals
        && content[name.clone()].eq_ignore_ascii_case(b"pass")
    {
        return None;
    }
    let mut assignment = Assignment {
        content,
        name,
        holds,
        link,
        quote,
        value: start..start,
    };
    if matches!(holds, Holds::Authorization | Holds::Bearer) {
        return assignment.header_credential();
    }
    assignment.value.end = assignment.value_end(JUDGED_LENGTH);
    if !assignment.is_secret() {
        return None;
    }
    Some(Secret {
        kind: holds.kind(),
        range: start..assignment.value_end(usize::MAX),
    })
}

/// The link that follows the name ending at `name_end`, and where the value starts.
fn link_after(content: &[u8], name_end: usize) -> Option<(Link, usize)> {
    let mut closed = run_end(content, name_end, 2, |byte| is_quote(byte) || byte == b'\\');
    let was_quoted = closed > name_end;
    if was_quoted && byte_at(content, closed) == b']' {
        closed += 1;
    }
    let at = skip_blanks(content, closed);
    let after = |length| skip_blanks(content, at + length);
    match tail(content, at) {
        [b'=', b'=', ..] | [b':', b':', ..] => None,
        [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => Some((Link::Equals, after(2))),
        [b'=', ..] if at == name_end && after(1) == at + 1 => Some((Link::TightEquals, at + 1)),
        // `A= command` sets A to nothing, but a quoted value after the space is meant for A.
        [b'=', ..] if at == name_end && !is_quote(byte_at(content, after(1))) => None,
        [b'=', ..] => Some((Link::Equals, after(1))),
        [b':', ..] => match after_type(content, after(1)) {
            Some(value) if opening_quote(content, value).0.is_some() => Some((Link::Equals, value)),
            Some(_) => None,
            None => Some((Link::Colon, after(1))),
        },
        [b'>', ..] if at == name_end => Some((Link::Markup, at + 1)),
        [b',', ..] if was_quoted && is_first_argument(content, name_end) => {
            Some((Link::Equals, after(1)))
        }
        [b'\r' | b'\n', ..] => {
            let next_line = run_end(content, at, 40, |byte| byte.is_ascii_whitespace());
            if !tail(content, next_line).starts_with(b"value:") {
                return None;
            }
            Some((Link::Colon, skip_blanks(content, next_line + 6)))
        }
        rest if was_quoted && rest.starts_with(b"value=\"") => Some((Link::Markup, at + 6)),
        _ if was_quoted => None,
        [b'i', b's', b' ' | b':', ..] if at > closed => Some((Link::Space, after(3))),
        _ if at > closed => Some((Link::Space, at)),
        _ => None,
    }
}

/// Passes over the type in `name: type = "value"`.
fn after_type(content: &[u8], at: usize) -> Option<usize> {
    let end = run_end(content, at, 48, |byte| {
        is_word(byte) || b"&' []".contains(&byte)
    });
    let is_type =
        end > at && byte_before(content, end) == b' ' && tail(content, end).starts_with(b"= ");
    if is_type { Some(end + 2) } else { None }
}

/// As in `define('NAME', …)` and `getenv("NAME", …)`.
fn is_first_argument(content: &[u8], name_end: usize) -> bool {
    let start = run_start(content, name_end, NAME_LENGTH, is_word);
    names::is_shouted(&content[start..name_end])
        && matches!(content[..start], [.., b'(', b'"' | b'\''])
}

fn opening_quote(content: &[u8], at: usize) -> (Option<u8>, usize) {
    match *tail(content, at) {
        [b'\\' | b'b' | b'r' | b'u', quote @ (b'"' | b'\''), ..] => (Some(quote), at + 2),
        [quote, ..] if is_quote(quote) => (Some(quote), at + 1),
        _ => (None, at),
    }
}

impl Assignment<'_> {
    fn name(&self) -> &[u8] {
        &self.content[self.name.clone()]
    }

    fn value(&self) -> &[u8] {
        &self.content[self.value.clone()]
    }

    fn value_end(&self, limit: usize) -> usize {
        let content = self.content;
        let start = self.value.start;
        let separator = match byte_before(content, self.name.start) {
            b'?' | b'&' => b'&',
            b';' => b';',
            _ => b' ',
        };
        let mut end = start;
        while end < content.len() && end - start < limit {
            let byte = content[end];
            let next = byte_at(content, end + 1);
            let ends_line = byte < b' ' || (byte == b'\\' && (next == b'n' || is_quote(next)));
            let is_end = match self.quote {
                Some(quote) => byte == quote,
                None => {
                    byte == b' '
                        || byte == separator
                        || is_quote(byte)
                        || (byte == b'<' && next == b'/')
                }
            };
            if ends_line || is_end {
                break;
            }
            end += 1;
        }
        if self.quote.is_some() {
            return end;
        }
        run_start(content, end, end - start, |byte| b".,;:)]}".contains(&byte))
    }

    /// The credential after `Authorization: Scheme` or a bare `Bearer`.
    fn header_credential(&self) -> Option<Secret> {
        let content = self.content;
        let scheme_end = run_end(content, self.value.start, 10, |byte| {
            byte.is_ascii_alphabetic()
        });
        let scheme = &content[self.value.start..scheme_end];
        let has_scheme = byte_at(content, scheme_end) == b' '
            && Words("basic bearer token apikey bot key").has(scheme);
        let start = if has_scheme {
            skip_blanks(content, scheme_end)
        } else {
            self.value.start
        };
        let end = |limit| {
            let end = run_end(content, start, limit, |byte| {
                is_word_or_dash(byte) || b".~+/=|".contains(&byte)
            });
            run_start(content, end, end - start, |byte| byte == b'.')
        };
        let value = &content[start..end(JUDGED_LENGTH)];
        let is_plausible = if has_scheme && self.link != Link::Space {
            let has_inner_capital =
                value.iter().skip(1).any(u8::is_ascii_uppercase) && !names::is_shouted(value);
            value.len() >= 6
                && (values::has_letter_and_digit(value) || has_inner_capital || value.len() >= 20)
        } else {
            values::has_generated_part(value)
        };
        let is_secret = is_plausible
            && !values::is_phrase(value)
            && !values::is_placeholder(value)
            && !references::is_reference(value);
        let holds = if scheme.eq_ignore_ascii_case(b"bearer") {
            Holds::Bearer
        } else {
            self.holds
        };
        if !is_secret {
            return None;
        }
        Some(Secret {
            kind: holds.kind(),
            range: start..end(usize::MAX),
        })
    }

    fn is_secret(&self) -> bool {
        let value = self.value();
        // A key block has a rule of its own, which knows where it ends.
        if letters::length(value) < 4 || value.starts_with(b"-----") {
            return false;
        }
        let is_plausible = if self.is_environment_setting() {
            self.suits_environment_setting()
        } else if self.link == Link::Space {
            self.suits_sentence_or_flag()
        } else if self.quote.is_some() || (self.link == Link::Markup && self.is_followed_by(b"</"))
        {
            self.suits_string()
        } else {
            self.link != Link::Markup && self.suits_bare_word()
        };
        is_plausible && !references::is_reference(value) && !values::is_placeholder(value)
    }

    /// `NAME=value`, as in an env file or before a command.
    fn is_environment_setting(&self) -> bool {
        let is_argument =
            self.quote.is_none() && (self.is_followed_by(b",") || self.is_followed_by(b")"));
        self.link == Link::TightEquals
            && names::is_shouted(self.name())
            && (!is_argument || values::is_hardened_word(self.value()))
    }

    fn suits_environment_setting(&self) -> bool {
        let value = self.value();
        let names_variable =
            value.is_ascii() && names::is_shouted(value) && values::is_phrase(value);
        let reads_setting = value.find_byteset("([").is_some()
            || Words("self. settings. config.").one_starts(value);
        let is_code = self.quote.is_none()
            && reads_setting
            && is_expression(value)
            && !values::is_hardened_word(value);
        !names_variable
            && !is_code
            && !values::is_technical_term(value)
            && self.quote != Some(b'`')
            && match self.holds {
                Holds::Password => true,
                Holds::Secret | Holds::ApiKey => {
                    letters::length(value) >= 6 && letters::has_letter(value)
                }
                Holds::Token => letters::length(value) >= 8 && values::has_letter_and_digit(value),
                _ => values::has_generated_part(value),
            }
    }

    fn suits_sentence_or_flag(&self) -> bool {
        let value = self.value();
        let is_next_flag = value.starts_with(b"--")
            || (value.starts_with(b"-")
                && !(letters::has_added_symbol(value) && references::is_password(&value[1..])));
        if is_next_flag || value.contains(&b' ') || (self.quote.is_none() && is_expression(value)) {
            return false;
        }
        let (user_start, word_before) = previous_word(self.content, self.name.start);
        let is_flag = self.name().starts_with(b"--");
        let is_setting =
            word_before == b"ENV" || previous_word(self.content, user_start).1 == b"login";
        let is_statement = self.content[self.name.end..self.value.start].contains_str("is");
        if is_flag && self.quote.is_some() {
            return self.suits_string();
        }
        if is_flag || is_setting || (is_statement && self.holds == Holds::Password) {
            return self.looks_like_credential();
        }
        // A commit id or a digest can follow any word.
        let is_digest = value.iter().all(u8::is_ascii_hexdigit) && matches!(value.len(), 40 | 64);
        let is_generated = match self.holds {
            Holds::ApiKey => values::has_generated_part(value),
            _ => values::is_random(value),
        };
        (is_statement || !is_digest)
            && is_generated
            && is_single_token(value)
            && !values::is_camel_case(value)
    }

    fn suits_string(&self) -> bool {
        let value = self.value();
        let is_closed = self
            .quote
            .is_none_or(|quote| self.is_followed_by(&[quote]) || self.is_followed_by(b"\\"));
        if !is_closed && value.len() < JUDGED_LENGTH {
            return false;
        }
        if letters::is_sentence(value) {
            return Words("passphrase").one_ends(self.name())
                && is_plain_password(&value.replace(" ", ""));
        }
        // In prose, back quotes set off the name of something.
        self.looks_like_credential() || (self.quote != Some(b'`') && self.takes_plain_word())
    }

    /// Without quotes it may as well be a variable, a type or the next word of a sentence.
    fn suits_bare_word(&self) -> bool {
        let value = self.value();
        if is_expression(value)
            || (self.link == Link::Colon && self.value.start == self.name.end + 1)
        {
            return is_single_token(value) && values::is_random(value) && self.link != Link::Colon;
        }
        let ends_statement = [b",", b";", b")"]
            .iter()
            .any(|end| self.is_followed_by(*end));
        // A name in another script is only taken for one if it has no digit, which few have.
        let is_name_or_number = value.iter().all(|&byte| is_word_or_dash(byte))
            || value
                .chars()
                .all(|character| letters::is_letter(character) || character == '_');
        if is_name_or_number && ends_statement && self.is_in_code() {
            return values::is_random(value)
                && values::has_letter_and_digit(value)
                && !values::is_camel_case(value);
        }
        self.looks_like_credential() || (self.is_configuration_line() && self.takes_plain_word())
    }

    /// Whether the name opens a line or an argument, which it does not in a sentence or a
    /// connection string.
    fn is_in_code(&self) -> bool {
        let before = run_start(self.content, self.name.start, 64, is_blank);
        let is_indented = before < self.name.start && byte_before(self.content, before) == b'\n';
        is_indented
            || self.link == Link::Equals
            || b"({,.".contains(&byte_before(self.content, before))
            || Words("pub let mut const").has(previous_word(self.content, self.name.start).1)
    }

    /// Whether the setting is a flag, or fills a line of a YAML, INI or properties file.
    fn is_configuration_line(&self) -> bool {
        if self.name().starts_with(b"--") {
            return true;
        }
        let key_start = run_start(self.content, self.name.start, NAME_LENGTH, |byte| {
            is_word(byte) || byte == b'.'
        });
        let line_start = run_start(self.content, key_start, 64, is_blank);
        let is_indented = line_start < key_start;
        let has_own_line = self.content[self.name.end..self.value.start].contains(&b'\n');
        let fills_line = (has_own_line || byte_before(self.content, line_start) == b'\n')
            && b"\r\n\0".contains(&byte_at(
                self.content,
                skip_blanks(self.content, self.value.end),
            ));
        fills_line
            && match self.link {
                Link::Colon => is_indented || self.name().contains(&b'_'),
                _ => !is_indented,
            }
            && !values::is_phrase(self.value())
    }

    fn takes_plain_word(&self) -> bool {
        let is_constant = names::is_shouted(self.name()) && self.name().contains(&b'_');
        let value = self.value();
        // A capital suggests a form's label, unless the name is a constant's. In a script without
        // capitals, any word may be a label.
        let is_caseless_word = letters::has_caseless_letter(value)
            && letters::length(value) >= 6
            && !letters::is_sentence(value);
        match self.holds {
            Holds::Password if is_constant => {
                is_caseless_word
                    || is_plain_password(value.to_str_lossy().to_lowercase().as_bytes())
            }
            Holds::Password => {
                is_plain_password(value) || (self.quote.is_some() && is_marked_password(value))
            }
            Holds::Secret if is_constant => {
                letters::length(value) >= 8 && (is_caseless_word || is_plain_password(value))
            }
            _ => false,
        }
    }

    fn looks_like_credential(&self) -> bool {
        let value = self.value();
        let is_candidate = !values::is_technical_term(value);
        if self.holds == Holds::Password {
            return is_candidate && letters::length(value) >= 6 && values::is_hardened_word(value);
        }
        if values::is_camel_case(value) && !values::has_letter_and_digit(value) {
            return false;
        }
        if matches!(self.holds, Holds::Secret | Holds::ApiKey) {
            let is_typed = is_candidate
                && letters::length(value) >= 8
                && values::has_letter_and_digit(value)
                && !values::is_numbered(value);
            return is_typed || values::has_generated_part(value);
        }
        is_single_token(value) && values::has_generated_part(value) && !values::is_camel_case(value)
    }

    fn is_followed_by(&self, text: &[u8]) -> bool {
        tail(self.content, self.value.end).starts_with(text)
    }
}

/// Small letters or digits, and not the name of a field, as `current-password` is.
fn is_plain_password(value: &[u8]) -> bool {
    let names_field =
        Words("pass pwd secret token key").one_is_in(value) && values::is_phrase(value);
    let is_plain = |character: char| {
        letters::is_small(character) || character.is_ascii_digit() || "-_".contains(character)
    };
    letters::length(value) >= 6
        && value.chars().all(is_plain)
        && !names_field
        && !values::is_technical_term(value)
}

/// A plain password behind a symbol that, unlike `!` or `#`, is too common to count by itself.
fn is_marked_password(value: &[u8]) -> bool {
    match value {
        [b'*' | b'&' | b'?' | b'~' | b'=', word @ ..] => {
            is_plain_password(word) && !values::is_placeholder(word) && !values::is_phrase(word)
        }
        _ => false,
    }
}

/// A call, an index, a path or a field access.
fn is_expression(value: &[u8]) -> bool {
    let start = run_end(value, 0, 2, |byte| b"&*!".contains(&byte));
    let name_end = run_end(value, start, usize::MAX, is_word);
    match *tail(value, name_end) {
        [b'(' | b'[' | b'<' | b'{', ref rest @ ..] if name_end == 0 => {
            !references::is_password(rest)
        }
        [b'(' | b'[' | b'<' | b'{', ..]
        | [b':', b':', ..]
        | [b'-', b'>', ..]
        | [b'!', b'(' | b'[', ..] => true,
        [b'.', next, ..] | [b'?', b'.', next, ..] => {
            next.is_ascii_alphabetic() && !values::is_random(value)
        }
        // A reference, a dereference or a YAML alias.
        [] => start > 0 && value[0] != b'!' && !references::is_password(tail(value, start)),
        _ => false,
    }
}

fn is_single_token(value: &[u8]) -> bool {
    value
        .iter()
        .all(|&byte| is_word_or_dash(byte) || b".+/=~:%".contains(&byte))
        && !value.contains_str("::")
}
