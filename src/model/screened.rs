//! Screening for whole documents, so that no field can be forgotten.

use super::screen::Screen;
use serde_json::Value;
use std::collections::BTreeSet;

/// The kinds of value that screening replaced.
pub type Replaced = BTreeSet<&'static str>;

/// Screens every string and every key in `value`.
pub fn screen_json(screen: &Screen, value: &mut Value, replaced: &mut Replaced) {
    match value {
        Value::String(text) => *text = screen_text(screen, text, replaced),
        Value::Array(items) => items.iter_mut().for_each(|item| screen_json(screen, item, replaced)),
        Value::Object(fields) => {
            for (key, mut field) in std::mem::take(fields) {
                screen_json(screen, &mut field, replaced);
                // Some values are only recognisable by the key they stand under, as in {"password": "…"}.
                if let Value::String(text) = &mut field
                    && !text.contains(char::is_whitespace)
                {
                    let opening = format!("\"{key}\": \"");
                    let pair = screen.text(&format!("{opening}{text}\""));
                    if let Some(rest) = pair.text.strip_prefix(&opening).filter(|_| !pair.replaced.is_empty()) {
                        *text = rest.trim_end_matches('"').to_owned();
                        replaced.extend(pair.replaced);
                    }
                }
                fields.insert(screen_text(screen, &key, replaced), field);
            }
        }
        _ => {}
    }
}

pub fn screen_text(screen: &Screen, text: &str, replaced: &mut Replaced) -> String {
    let screened = screen.text(text);
    replaced.extend(screened.replaced);
    screened.text
}

/// What screening would replace in a value that claims to be screened already.
pub fn leaks(screen: &Screen, value: &impl serde::Serialize) -> Replaced {
    let mut replaced = Replaced::new();
    screen_json(screen, &mut super::canonical::to_value(value), &mut replaced);
    replaced
}
