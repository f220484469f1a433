//! Screening for whole documents, so that no field can be forgotten.

use super::names::repository_path;
use super::screen::{Screen, find_secrets};
use serde_json::Value;
use std::collections::BTreeSet;

/// The kinds of value that screening replaced.
pub type Replaced = BTreeSet<&'static str>;

/// Keys under which files and branches are named. A file called `db.internal` is no host name.
const NAME_KEYS: [&str; 7] = ["path", "paths", "files", "artifacts", "changed", "disturbed", "branch"];
/// Keys of ours whose values only look like those of a secret setting.
const PLAIN_KEYS: [&str; 1] = ["idempotency_key"];

/// Screens every string and every key in `value`.
pub fn screen_json(screen: &Screen, value: &mut Value, replaced: &mut Replaced) {
    walk(screen, value, false, replaced);
}

fn walk(screen: &Screen, value: &mut Value, holds_names: bool, replaced: &mut Replaced) {
    let screen_string = |text: &str, replaced: &mut Replaced| {
        let is_name = holds_names
            && !text.contains([' ', ':'])
            && repository_path(text).is_ok()
            && find_secrets(text.as_bytes()).is_empty();
        let is_name = is_name && !screen.session_ids.iter().any(|id| text.contains(id));
        if is_name { text.to_owned() } else { screen_text(screen, text, replaced) }
    };
    match value {
        Value::String(text) => *text = screen_string(text, replaced),
        Value::Array(items) => items.iter_mut().for_each(|item| walk(screen, item, holds_names, replaced)),
        Value::Object(fields) => {
            for (key, mut field) in std::mem::take(fields) {
                walk(screen, &mut field, NAME_KEYS.contains(&key.as_str()), replaced);
                match &mut field {
                    Value::String(text) => screen_by_key(screen, &key, text, replaced),
                    Value::Number(number) => {
                        let mut text = number.to_string();
                        screen_by_key(screen, &key, &mut text, replaced);
                        if text != number.to_string() {
                            field = text.into();
                        }
                    }
                    _ => {}
                }
                fields.insert(screen_string(&key, replaced), field);
            }
        }
        _ => {}
    }
}

/// Some values are only recognisable by the key that they stand under, as a password or a session id is.
fn screen_by_key(screen: &Screen, key: &str, text: &mut String, replaced: &mut Replaced) {
    if PLAIN_KEYS.contains(&key) || NAME_KEYS.contains(&key) || text.contains(['\n', '"']) || text.len() > 512 {
        return;
    }
    let opening = format!("\"{key}\": \"");
    let pair = screen.text(&format!("{opening}{text}\""));
    if let Some(rest) = pair.text.strip_prefix(&opening).filter(|_| !pair.replaced.is_empty()) {
        *text = rest.trim_end_matches('"').to_owned();
        replaced.extend(pair.replaced);
    }
}

fn screen_text(screen: &Screen, text: &str, replaced: &mut Replaced) -> String {
    let screened = screen.text(text);
    replaced.extend(screened.replaced);
    screened.text
}

/// What screening would replace in a value that claims to be screened already. It uses nothing of this machine,
/// so that the answer is the same everywhere.
pub fn leaks(value: &impl serde::Serialize) -> Replaced {
    let mut replaced = Replaced::new();
    screen_json(&Screen::default(), &mut super::canonical::to_value(value), &mut replaced);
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
