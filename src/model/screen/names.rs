//! Decides from a variable's, field's or flag's name whether it holds a credential.
//!
//! The last word of the name counts most, and the word before it settles doubtful ones such as
//! `key`.

use super::bytes::{Words, ends_with_folded, run_start};

/// Every secret-like name has one of these in it.
pub const KEYWORDS: Words = Words("pass pwd _pw secret token key credential auth bearer");

/// Endings that say which one it is, as in `API_KEY_PROD`. Others, as in `TOKEN_URL`, name
/// something else.
const VARIANTS: Words =
    Words("prod production live dev staging test old new base value b64 base64 hex");

const KEY_PURPOSES: Words = Words(
    "api secret private priv access auth signing encryption master license licence client app \
     account service role subscription consumer session shared deploy admin hmac jwt",
);
const PLAIN_KEYS: Words = Words(
    "public pub publishable cache primary foreign sort partition idempotency storage site gpg ssh \
     registry",
);
const PLAIN_TOKENS: Words =
    Words("page next continuation cancel cancellation sync eos bos pad unk start end");
const PASS_OWNERS: Words =
    Words("db database smtp mail email admin root user redis mysql pg ftp proxy auth");

#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    /// Chosen by a person, so it may be any word.
    Password,
    /// Generated, or typed in during development.
    Secret,
    ApiKey,
    /// Also a word of parsers and maps, so only a value that looks generated counts.
    Token,
    Key,
    /// The header, whose value starts with a scheme.
    Authorization,
    Bearer,
}

impl Holds {
    pub fn kind(self) -> &'static str {
        match self {
            Holds::Password => "password",
            Holds::Secret => "secret",
            Holds::ApiKey | Holds::Key => "api-key",
            Holds::Token => "token",
            Holds::Authorization => "authorization",
            Holds::Bearer => "bearer-token",
        }
    }
}

/// Whether the name is written as environment variables are.
pub fn is_shouted(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_lowercase)
}

/// `word_before` is the word before the name in running text, as `API` is in "API key".
pub fn classify(name: &[u8], word_before: &[u8]) -> Option<Holds> {
    let (mut stem, mut last) = split_last_word(name);
    if VARIANTS.has(last) {
        (stem, last) = split_last_word(stem);
    }
    let qualifier = split_last_word(stem).1;
    let is_variable = is_shouted(name) && !qualifier.is_empty();
    let is = |word: &str| last.eq_ignore_ascii_case(word.as_bytes());
    if Words("password passwd passphrase passcode sshpass dbpass").one_ends(last) {
        Some(Holds::Password)
    } else if is("pass") || is("pwd") || is("pw") {
        // `PWD` is the working directory, and `PASS` a test's result.
        let is_password = PASS_OWNERS.has(qualifier)
            || (is_variable
                && !Words("first second last next multi single render must should").has(qualifier))
            || (is("pwd") && name != b"PWD");
        let otherwise = if stem.is_empty() && is("pass") {
            Holds::Secret
        } else {
            Holds::Token
        };
        Some(if is_password {
            Holds::Password
        } else {
            otherwise
        })
    } else if ends_with_folded(last, b"secret") {
        Some(Holds::Secret)
    } else if ends_with_folded(last, b"token") {
        let is_credential = is_variable
            || KEY_PURPOSES.has(qualifier)
            || Words("refresh bot bearer").has(qualifier);
        if PLAIN_TOKENS.has(qualifier) {
            None
        } else if is_credential {
            Some(Holds::ApiKey)
        } else {
            Some(Holds::Token)
        }
    } else if ends_with_folded(last, b"key") {
        let purposes = [
            qualifier,
            &last[..last.len() - 3],
            if name.len() == 3 { word_before } else { b"" },
        ];
        if purposes.iter().any(|purpose| KEY_PURPOSES.has(purpose)) {
            Some(Holds::ApiKey)
        } else if is_variable && is("key") && !PLAIN_KEYS.has(qualifier) {
            Some(Holds::Key)
        } else {
            None
        }
    } else if is("auth") || is("credential") || is("credentials") {
        Some(Holds::Token)
    } else if is("authorization") {
        Some(Holds::Authorization)
    } else if is("bearer") {
        Some(Holds::Bearer)
    } else {
        None
    }
}

/// Splits off the last word of a name in snake, kebab or camel case, ignoring a number after it.
fn split_last_word(name: &[u8]) -> (&[u8], &[u8]) {
    let end = run_start(name, name.len(), usize::MAX, |byte| {
        !byte.is_ascii_alphabetic()
    });
    let end = if Words("b64 base64").one_ends(name) {
        name.len()
    } else {
        end
    };
    let small = run_start(name, end, usize::MAX, |byte| {
        byte.is_ascii_lowercase() || byte.is_ascii_digit()
    });
    let capitals = if small < end && name[small].is_ascii_lowercase() {
        1
    } else {
        usize::MAX
    };
    let start = run_start(name, small, capitals, |byte| byte.is_ascii_uppercase());
    (&name[..start], &name[start..end])
}
