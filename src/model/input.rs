//! Reading JSON that people and other programs wrote.

use super::validate;
use crate::error::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The text of an input file, without the byte order mark that some editors put first.
pub fn text(bytes: &[u8]) -> Result<&str> {
    validate::within_size(bytes.len())?;
    let text = std::str::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'));
    let text =
        text.ok_or_else(|| Error::refused("it is not UTF-8 text").hint("save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}'))
}

pub fn json(bytes: &[u8]) -> Result<Value> {
    let text = text(bytes)?;
    let value = serde_json::from_str(text).map_err(|cause| {
        let line = text
            .lines()
            .nth(cause.line().saturating_sub(1))
            .unwrap_or_default()
            .trim_start();
        let plainly = match line {
            _ if text.trim().is_empty() => "it is empty; ",
            _ if line.starts_with("```") => "it is inside a Markdown code fence; ",
            _ if line.starts_with("//") || line.starts_with('#') => "it has a comment; ",
            _ => "",
        };
        Error::refused(format!("not valid JSON: {plainly}{cause}"))
    })?;
    validate::within_nesting(&value)?;
    Ok(value)
}

/// Gives JSON a type. `what` names the expected document in the error.
pub fn typed<T: DeserializeOwned>(value: Value, what: &str) -> Result<T> {
    serde_json::from_value(value).map_err(|cause| Error::refused(format!("not {what}: {cause}")))
}

/// Canonical JSON holds numbers as doubles, so an integer that would lose digits is kept as a string.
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
