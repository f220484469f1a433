//! Takes values out of a JSON document.
//!
//! Each function removes what it returns. What is left in the end is therefore exactly what the
//! reader did not understand, and can be kept as it is.

use super::FormatError;
use crate::error::Result;
use crate::model::changes::Draft;
use serde_json::Value;

/// Takes the text at a JSON pointer. Anything else that is there stays.
pub fn text(document: &mut Value, pointer: &str) -> Option<String> {
    let slot = document.pointer_mut(pointer)?;
    let text = match slot {
        Value::String(text) => text.trim().to_owned(),
        Value::Number(number) => number.to_string(),
        _ => return None,
    };
    slot.take();
    if text.is_empty() { None } else { Some(text) }
}

/// Takes the text of an entry that is either a bare string, or an object with it under `pointer`.
pub fn main_text(entry: &mut Value, pointer: &str) -> Option<String> {
    text(entry, "").or_else(|| text(entry, pointer))
}

/// Takes the text only if it is one of `known`, whatever its case and separators.
pub fn one_of(document: &mut Value, pointer: &str, known: &[&'static str]) -> Option<&'static str> {
    let slot = document.pointer_mut(pointer)?;
    let word = slot
        .as_str()?
        .trim()
        .to_lowercase()
        .replace([' ', '-'], "_");
    let found = known.iter().find(|known| **known == word)?;
    slot.take();
    Some(found)
}

/// The entries of a list. A lone value counts as a list of one.
pub fn entries<'v>(document: &'v mut Value, pointer: &str) -> &'v mut [Value] {
    match document.pointer_mut(pointer) {
        Some(Value::Array(entries)) => entries,
        Some(one) => std::slice::from_mut(one),
        None => &mut [],
    }
}

pub fn texts(document: &mut Value, pointer: &str) -> Vec<String> {
    entries(document, pointer)
        .iter_mut()
        .filter_map(|entry| main_text(entry, "/text"))
        .collect()
}

pub fn drafts(document: &mut Value, pointer: &str) -> Vec<Draft> {
    texts(document, pointer)
        .into_iter()
        .map(Draft::Text)
        .collect()
}

/// Refuses a state of another major version, whose fields may mean something else.
pub fn require_first_version(document: &mut Value) -> Result<()> {
    match text(document, "/schema_version") {
        Some(version) if version.split('.').next() != Some("1") => {
            Err(FormatError::UnsupportedVersion { version }.into())
        }
        _ => Ok(()),
    }
}
