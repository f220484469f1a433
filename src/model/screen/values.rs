//! Tells a value that could be a credential from a word, a name or a placeholder.
//!
//! Issued tokens are ASCII, so the tests for generated values look only at that. The tests for what
//! people type take letters of any script.

use bstr::ByteSlice;

use super::{
    bytes::{Words, byte_at, run_end, run_start},
    letters,
};

/// What manuals, schemas and messages put where a credential would be.
const STAND_INS: Words = Words(
    "password passwd pass pwd pw passphrase secret token key apikey credential credentials user \
     username admin root guest default postgres mysql redis test testing demo local dev \
     development foo bar baz foobar true false yes no on off none null nil undefined empty unset \
     blank required optional missing invalid incorrect wrong expired hidden masked unknown enabled \
     disabled include omit same-origin always never auto prompt ask string str text bytes boolean \
     bool number integer object value any read write inherit environment env mypassword mypass \
     mysecret mytoken ok failed passed pending accepted rejected changed unchanged reset hashed \
     encrypted plaintext stdin",
);

const STAND_IN_PARTS: Words = Words(
    "xxx ... *** … your example placeholder changeme change-me change_me changeit change-this \
     change_this replace dummy sample redacted todo fixme insert -here _here",
);

/// Names with a digit that come up in sentences about credentials.
const TECHNICAL_TERMS: Words = Words(
    "sha1 sha2 sha3 sha5 sha- md5 argon2 pbkdf2 base32 base64 utf8 utf-8 utf16 utf-16 aes oauth \
     hs256 rs256 es256 ed25519 x25519 x509 rsa2 rsa4 rsa- pkcs uint int32 int64",
);

/// Whether it is a stock word, a mask such as `****`, or a request for the reader's own value.
pub fn is_placeholder(value: &[u8]) -> bool {
    let is_filler = |character: char| {
        "0xX".contains(character) || !(letters::is_letter(character) || character.is_numeric())
    };
    STAND_INS.has(value)
        || value.chars().all(is_filler)
        || (STAND_IN_PARTS.one_is_in(value) && !is_random(value))
        || (letters::has_label_word(value) && !is_hardened_word(value))
}

/// An algorithm, an encoding, a short hexadecimal number, or a measure such as `8-character` or a
/// date.
pub fn is_technical_term(value: &[u8]) -> bool {
    let digits = run_end(value, 0, 4, |byte| byte.is_ascii_digit());
    let is_measure = digits > 0 && byte_at(value, digits) == b'-';
    value.len() < 16
        && (is_measure || value.starts_with(b"0x") || TECHNICAL_TERMS.one_starts(value))
}

pub fn has_technical_term(value: &[u8]) -> bool {
    value.starts_with(b"0x") || TECHNICAL_TERMS.one_is_in(value)
}

pub fn has_letter_and_digit(value: &[u8]) -> bool {
    letters::has_added_digit(value) && letters::has_letter(value)
}

/// Whether it has what people add to a word to make a password of it.
pub fn is_hardened_word(value: &[u8]) -> bool {
    letters::has_letter(value)
        && (letters::has_added_digit(value) || letters::has_added_symbol(value))
}

/// Words of one case joined by punctuation, as in a variable's or a package's name.
pub fn is_phrase(value: &[u8]) -> bool {
    let is_joiner = |character| "-_./".contains(character);
    let all = |case: fn(char) -> bool| {
        value
            .chars()
            .all(|character| is_joiner(character) || case(character))
    };
    value.chars().any(is_joiner) && (all(letters::is_small) || all(char::is_uppercase))
}

/// A word with a counter, as fixtures have: `access-1`.
pub fn is_numbered(value: &[u8]) -> bool {
    let stem = &value[..run_start(value, value.len(), 2, |byte| byte.is_ascii_digit())];
    stem.last().is_some_and(|byte| b"-_".contains(byte)) && is_phrase(stem)
}

/// Whether most of it is pronounceable words that start with a capital, as in a type's name.
pub fn is_camel_case(value: &[u8]) -> bool {
    let words =
        value.chunk_by(|left, right| left.is_ascii_alphabetic() && right.is_ascii_lowercase());
    let is_spoken =
        |word: &&[u8]| (3..16).contains(&word.len()) && word.find_byteset("aeiouyAEIOU").is_some();
    let spoken: usize = words.filter(is_spoken).map(<[u8]>::len).sum();
    value.iter().any(u8::is_ascii_uppercase) && 4 * spoken >= 3 * value.len()
}

/// Whether it is long and switches between capitals, small letters and digits more often than names
/// do.
pub fn is_random(value: &[u8]) -> bool {
    let switches = value
        .array_windows()
        .filter(|&&[left, right]| is_switch(left, right))
        .count();
    value.len() >= 16 && 5 * switches >= value.len()
}

fn is_switch(left: u8, right: u8) -> bool {
    (left.is_ascii_lowercase() && right.is_ascii_uppercase())
        || (left.is_ascii_digit() && right.is_ascii_alphabetic())
        || (left.is_ascii_alphabetic() && right.is_ascii_digit())
}

/// Whether it is a UUID, or it or an unbroken part of it is too long and too mixed to be a name.
pub fn has_generated_part(value: &[u8]) -> bool {
    let is_generated = |part: &[u8]| {
        let is_overlong =
            part.len() >= 24 && part.iter().any(u8::is_ascii_lowercase) && !is_camel_case(part);
        is_overlong
            || (part.len() >= 16 && (has_letter_and_digit(part) || has_scattered_capitals(part)))
    };
    let is_uuid = value.len() == 36
        && value
            .iter()
            .all(|byte| byte.is_ascii_hexdigit() || *byte == b'-');
    is_uuid
        || value
            .split(|byte| !byte.is_ascii_alphanumeric())
            .any(is_generated)
        || (is_random(value) && has_letter_and_digit(value))
        || (value.len() >= 30 && has_scattered_capitals(value) && !is_camel_case(value))
}

fn has_scattered_capitals(value: &[u8]) -> bool {
    let count = |case: fn(&u8) -> bool| value.iter().filter(|byte| case(byte)).count();
    4 * count(u8::is_ascii_uppercase) > value.len()
        && 8 * count(u8::is_ascii_lowercase) > value.len()
}
