//! Reads JSON that people and other programs wrote.
//!
//! Size and nesting are checked here, before anything else works on the input.

use super::error::{BadInput, Document, JsonMistake};
use super::validate;
use crate::error::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The text of an input file, without the byte order mark that some editors put first.
pub fn text(bytes: &[u8]) -> Result<&str> {
    validate::within_size(bytes.len())?;
    match std::str::from_utf8(bytes) {
        // UTF-16 without a byte order mark can be valid UTF-8, but is full of NULs.
        Ok(text) if !text.contains('\0') => Ok(text.trim_start_matches('\u{feff}')),
        _ => Err(BadInput::NotText.into()),
    }
}

pub fn json(bytes: &[u8]) -> Result<Value> {
    let text = text(bytes)?;
    let value = serde_json::from_str(text).map_err(|cause| BadInput::NotJson {
        mistake: mistake_at(text, cause.line()),
        reason: cause.to_string(),
    })?;
    validate::within_nesting(&value)?;
    Ok(value)
}

fn mistake_at(text: &str, line_number: usize) -> Option<JsonMistake> {
    if text.trim().is_empty() {
        return Some(JsonMistake::Empty);
    }
    let line = text
        .lines()
        .nth(line_number.saturating_sub(1))?
        .trim_start();
    if line.starts_with("```") {
        Some(JsonMistake::CodeFence)
    } else if line.starts_with("//") || line.starts_with('#') {
        Some(JsonMistake::Comment)
    } else {
        None
    }
}

/// Gives JSON a type. `what` names the expected document in the error.
pub fn typed<T: DeserializeOwned>(value: Value, what: &str) -> Result<T> {
    typed_as(value, Document::Other(what.into()))
}

pub(super) fn typed_as<T: DeserializeOwned>(value: Value, expected: Document) -> Result<T> {
    serde_json::from_value(value).map_err(|cause| {
        let reason = cause.to_string();
        BadInput::WrongShape { expected, reason }.into()
    })
}

/// Canonical JSON holds numbers as doubles, so an integer that would lose digits is kept as a
/// string.
pub fn keep_large_integers(value: &mut Value) {
    match value {
        Value::Number(number)
            if number
                .as_i128()
                .is_some_and(|integer| integer.abs() > 1 << 53) =>
        {
            *value = number.to_string().into();
        }
        Value::Array(items) => items.iter_mut().for_each(keep_large_integers),
        Value::Object(fields) => fields.values_mut().for_each(keep_large_integers),
        _ => {}
    }
}

/// Typed text in its one spelling: no space around it, and `\n` between lines.
pub fn tidy(text: &str) -> String {
    text.trim().replace("\r\n", "\n")
}
