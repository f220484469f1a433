//! Each kind of name as a type of its own.
//!
//! A name is checked once, where it is parsed or deserialized. After that it is safe to put into a
//! ref name, a path or a message.

use super::error::{BadInput, NameKind};
use crate::error::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{fmt, ops::Deref, str::FromStr};

macro_rules! name {
    ($(#[$doc:meta])* $name:ident, $kind:expr, $is_valid:path) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl TryFrom<String> for $name {
            type Error = Error;
            fn try_from(text: String) -> Result<Self> {
                if $is_valid(text.as_str()) {
                    return Ok(Self(text));
                }
                let start = text.chars().take(80).collect();
                Err(BadInput::InvalidName { kind: $kind, start }.into())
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
    TaskName, NameKind::Task, is_task_name
);

name!(
    /// The stable id of an entry: derived from its first content, or chosen by the user.
    EntryId, NameKind::Entry, is_entry_id
);

name!(
    /// A free label for an agent or other tool.
    ToolName, NameKind::Tool, is_tool_name
);

name!(
    /// A git object id in hexadecimal, SHA-1 or SHA-256.
    GitId, NameKind::GitObject, is_object_id
);

fn is_task_name(text: &str) -> bool {
    let is_valid_in_ref = !text.contains("..") && !text.ends_with('.') && !text.ends_with(".lock");
    // Refs are files, and some file systems do not tell capitals from small letters.
    is_word(text, 80) && is_valid_in_ref && text == text.to_ascii_lowercase()
}

fn is_entry_id(text: &str) -> bool {
    is_word(text, 64)
}

fn is_tool_name(text: &str) -> bool {
    is_word(&text.replace(' ', "-"), 40)
}

fn is_object_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64)
        && text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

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
        return Err(BadInput::PathOutsideRepository(path.into()).into());
    }
    Ok(if parts.is_empty() {
        ".".into()
    } else {
        parts.join("/")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::testing::{assert_fails, config};
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn any_text_gives_a_valid_slug(text in any::<String>()) {
            let slug = TaskName::slug(&text);
            prop_assert!(is_task_name(&slug) && is_task_name(&slug.suffixed(&text)));
        }

        #[test]
        fn a_task_name_is_valid_in_a_ref(text in "[a-b0._-]{1,6}(\\.lock)?") {
            if let Ok(name) = text.parse::<TaskName>() {
                for name in [name.suffixed("other"), name] {
                    let full = format!("refs/continuity/tasks/{name}");
                    prop_assert!(gix::refs::FullName::try_from(full).is_ok());
                }
            }
        }

        #[test]
        fn a_path_has_one_spelling_and_stays_inside(text in "(a|\\.|\\.\\.|\\.git|/){1,6}") {
            if let Ok(path) = repository_path(&text) {
                prop_assert!(path.split('/').all(|part| !["", "..", ".git"].contains(&part)));
                prop_assert_eq!(&repository_path(&path).unwrap(), &path);
            }
        }
    }

    #[test]
    fn a_slug_has_the_first_three_words_that_carry_meaning() {
        assert_eq!(
            &*TaskName::slug("Please fix the user's tide table"),
            "fix-users-tide"
        );
        assert_ne!(TaskName::slug("潮汐"), TaskName::slug("海"));
    }

    #[test]
    fn an_invalid_name_is_refused_and_cut_short() {
        for name in ["", "Tides", "a/b", "-a", "a..b", "a.", "a.lock"] {
            assert!(name.parse::<TaskName>().is_err(), "{name}");
        }
        let cause = BadInput::InvalidName {
            kind: NameKind::Task,
            start: "a".repeat(80),
        };
        assert_fails("a".repeat(500).parse::<TaskName>(), cause);
    }

    #[test]
    fn a_path_outside_the_repository_is_refused() {
        for path in [
            "/etc/hosts",
            "~/a",
            "C:\\a",
            "a/../../b",
            "a\\..\\b",
            ".GIT/config",
            " ",
        ] {
            assert_fails(
                repository_path(path),
                BadInput::PathOutsideRepository(path.into()),
            );
        }
    }
}
