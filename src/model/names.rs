//! Each kind of name, checked once where it enters.

use crate::error::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{fmt, ops::Deref, str::FromStr};

macro_rules! name {
    ($(#[$doc:meta])* $name:ident, $what:literal, $rule:literal, $is_valid:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl TryFrom<String> for $name {
            type Error = Error;
            fn try_from(text: String) -> Result<Self> {
                if $is_valid(text.as_str()) {
                    return Ok(Self(text));
                }
                let shown: String = text.chars().take(80).collect();
                Err(Error::refused(format!("{shown:?} is not a valid {}: use {}", $what, $rule)))
            }
        }

        impl FromStr for $name {
            type Err = Error;
            fn from_str(text: &str) -> Result<Self> {
                text.to_owned().try_into()
            }
        }

        impl Deref for $name {
            type Target = str;
            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

name!(
    /// One piece of work. Flat, lower-case, and valid as the last part of a ref name.
    TaskName, "task name", "up to 80 lower-case letters, digits, '-', '_' and '.', starting with a letter or digit",
    |text: &str| is_word(text, 80) && text == text.to_ascii_lowercase()
        && !text.contains("..") && !text.ends_with('.') && !text.ends_with(".lock")
);

name!(
    /// The stable id of an entry: derived from its first content, or chosen by the user.
    EntryId, "id", "up to 64 letters, digits, '-', '_' and '.', starting with a letter or digit",
    |text| is_word(text, 64)
);

name!(
    /// A free label for an agent or other tool.
    ToolName, "tool name", "up to 40 letters, digits, spaces, '-', '_' and '.', starting with a letter or digit",
    |text: &str| is_word(&text.replace(' ', "-"), 40)
);

name!(
    /// A git object id in hexadecimal, SHA-1 or SHA-256.
    GitId, "git object id", "40 or 64 lower-case hexadecimal digits",
    |text: &str| matches!(text.len(), 40 | 64) && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
);

fn is_word(text: &str, longest: usize) -> bool {
    text.len() <= longest
        && text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

impl TaskName {
    /// A short slug of free text: its first three words that carry meaning.
    pub fn slug(text: &str) -> Self {
        const FILLERS: [&str; 14] = [
            "a", "an", "the", "to", "of", "in", "on", "for", "and", "with", "at", "by", "is",
            "please",
        ];
        let lower = text.to_lowercase().replace('\'', "");
        let words: Vec<String> = lower
            .split(|letter: char| !letter.is_alphanumeric())
            .map(|word| {
                word.chars()
                    .filter(char::is_ascii)
                    .take(20)
                    .collect::<String>()
            })
            .filter(|word| !word.is_empty() && !FILLERS.contains(&word.as_str()))
            .take(3)
            .collect();
        if words.is_empty() {
            Self("task".into()).suffixed(text)
        } else {
            Self(words.join("-"))
        }
    }

    /// This name with six digits derived from `distinction` after it.
    #[must_use]
    pub fn suffixed(&self, distinction: &str) -> Self {
        let stem: String = self.chars().take(73).collect();
        let digits: String = super::canonical::sha256(distinction.as_bytes())
            .chars()
            .take(6)
            .collect();
        Self(format!("{stem}-{digits}"))
    }
}

impl EntryId {
    /// The id that `content` gives an entry whose handles start with `prefix`.
    pub fn derive(prefix: char, content: &impl Serialize) -> Self {
        Self(format!(
            "{prefix}-{}",
            super::canonical::short_digest(content)
        ))
    }
}

impl Default for ToolName {
    /// The label of a person at a terminal, or of a host that does not identify itself.
    fn default() -> Self {
        Self("terminal".into())
    }
}

impl GitId {
    /// For ids that git access has just produced.
    pub fn from_digest(bytes: &[u8]) -> Self {
        Self(hex::encode(bytes))
    }
}

/// Checks that `path` stays inside the repository, and gives it its one spelling.
pub fn repository_path(path: &str) -> Result<String> {
    let parts: Vec<&str> = path
        .split('/')
        .filter(|part| !part.is_empty() && *part != ".")
        .collect();
    let is_absolute = path.starts_with(['/', '\\'])
        || path.starts_with("~/")
        || matches!(path.get(1..3), Some(":\\" | ":/"));
    let escapes = path
        .split(['/', '\\'])
        .any(|part| part == ".." || part.eq_ignore_ascii_case(".git"));
    if is_absolute || escapes || path.trim().is_empty() || path.contains('\0') {
        return Err(
            Error::refused(format!("{path:?} is not a path inside the repository"))
                .hint("give it relative to the repository's top folder"),
        );
    }
    Ok(if parts.is_empty() {
        ".".into()
    } else {
        parts.join("/")
    })
}
