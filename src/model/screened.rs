//! Screening for whole documents.
//!
//! It walks the JSON form and not the types, so that a field added later cannot be forgotten.

use super::names::repository_path;
use super::screen::{Screen, Screened, find_secrets};
use serde_json::Value;
use std::collections::{BTreeSet, HashSet};

/// The kinds of value that screening replaced.
pub type Replaced = BTreeSet<&'static str>;

/// Keys under which files and branches are named. A file called `db.internal` is no host name.
const NAME_KEYS: [&str; 7] = [
    "path",
    "paths",
    "files",
    "artifacts",
    "changed",
    "disturbed",
    "branch",
];
/// Keys of ours whose values only look like those of a secret setting.
const PLAIN_KEYS: [&str; 1] = ["idempotency_key"];

/// Screens every string and every key in `value`.
pub fn screen_json(screen: &Screen, value: &mut Value, replaced: &mut Replaced) {
    Walk {
        screen,
        replaced,
        clean: HashSet::new(),
    }
    .value(value, false);
}

struct Walk<'a> {
    screen: &'a Screen,
    replaced: &'a mut Replaced,
    /// Texts in which nothing was found. The entries of a list repeat their keys and many values.
    clean: HashSet<String>,
}

impl Walk<'_> {
    fn value(&mut self, value: &mut Value, holds_names: bool) {
        match value {
            Value::String(text) => self.string(text, holds_names),
            Value::Array(items) => {
                for item in items {
                    self.value(item, holds_names);
                }
            }
            Value::Object(fields) => {
                for (mut key, mut field) in std::mem::take(fields) {
                    self.value(&mut field, NAME_KEYS.contains(&key.as_str()));
                    let by_key = match &field {
                        Value::String(text) => self.by_key(&key, text),
                        Value::Number(number) => self.by_key(&key, &number.to_string()),
                        _ => None,
                    };
                    self.string(&mut key, holds_names);
                    fields.insert(key, by_key.map_or(field, Value::String));
                }
            }
            _ => {}
        }
    }

    fn string(&mut self, text: &mut String, may_be_name: bool) {
        let is_name = may_be_name
            && !text.contains([' ', ':'])
            && repository_path(text).is_ok()
            && find_secrets(text.as_bytes()).is_empty()
            && !self.screen.session_ids.iter().any(|id| text.contains(id));
        if !is_name && let Some((screened, kinds)) = self.changed(text) {
            *text = screened;
            self.replaced.extend(kinds);
        }
    }

    /// Some values are only recognisable by the key that they stand under, as a password or a
    /// session id is. Returns what takes the place of such a one.
    fn by_key(&mut self, key: &str, text: &str) -> Option<String> {
        if PLAIN_KEYS.contains(&key)
            || NAME_KEYS.contains(&key)
            || text.contains(['\n', '"'])
            || text.len() > 512
        {
            return None;
        }
        let opening = format!("\"{key}\": \"");
        let (pair, kinds) = self.changed(&format!("{opening}{text}\""))?;
        let screened = pair
            .strip_prefix(&opening)?
            .trim_end_matches('"')
            .to_owned();
        self.replaced.extend(kinds);
        Some(screened)
    }

    /// The screened text and the kinds of what was replaced, if anything was.
    fn changed(&mut self, text: &str) -> Option<(String, Vec<&'static str>)> {
        if self.clean.contains(text) {
            return None;
        }
        let Screened { text, replaced } = self.screen.text(text);
        if replaced.is_empty() {
            self.clean.insert(text);
            return None;
        }
        Some((text, replaced))
    }
}

/// What screening would replace in a value that claims to be screened already. It uses nothing of
/// this machine, so that the answer is the same everywhere.
pub fn leaks(value: &impl serde::Serialize) -> Replaced {
    let mut replaced = Replaced::new();
    screen_json(
        &Screen::default(),
        &mut super::canonical::to_value(value),
        &mut replaced,
    );
    replaced
}

/// Whether screening has put a label in the place of part of this text.
pub fn has_label(text: &str) -> bool {
    const LABELS: [&str; 9] = [
        "[redacted: ",
        "[local ",
        "[private ",
        "[host name]",
        "[session id]",
        "[process id]",
        "[machine ",
        "[socket]",
        "[environment",
    ];
    LABELS.iter().any(|label| text.contains(label))
}
