//! Edits JSON settings without disturbing the user's comments and layout.
//!
//! That takes a concrete syntax tree, since `serde_json` would write the whole file anew.

use crate::error::Result;
use crate::hosts::HostError;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

fn parse(text: &str) -> Result<CstRootNode> {
    // Comments and trailing commas are common in settings. Anything looser is a mistake that the
    // host would reject.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(text, &options).map_err(|reason| HostError::InvalidJson(reason).into())
}

pub(super) fn read(text: &str) -> Result<Value> {
    Ok(parse(text)?.to_serde_value().unwrap_or_default())
}

pub(super) fn add(text: &str, edit: impl FnOnce(&CstObject) -> Result<()>) -> Result<String> {
    let root = parse(text)?;
    let settings = root
        .object_value_or_create()
        .ok_or(HostError::SettingsNotObject)?;
    edit(&settings)?;
    Ok(root.to_string())
}

/// `edit` says whether it removed anything. Settings that this leaves empty become the empty text.
pub(super) fn remove(text: &str, edit: impl FnOnce(&CstObject) -> bool) -> Result<String> {
    let root = parse(text)?;
    if !root.object_value().is_some_and(|settings| edit(&settings)) {
        return Ok(text.to_owned());
    }
    let rest = root.to_string();
    Ok(if is_blank(&rest) { String::new() } else { rest })
}

pub(super) fn object(parent: &CstObject, key: &str) -> Result<CstObject> {
    parent
        .object_value_or_create(key)
        .ok_or_else(|| HostError::NotObject { key: key.into() }.into())
}

pub(super) fn array(parent: &CstObject, key: &str) -> Result<CstArray> {
    parent
        .array_value_or_create(key)
        .ok_or_else(|| HostError::NotArray { key: key.into() }.into())
}

pub(super) fn string(object: &CstObject, key: &str) -> Option<String> {
    object
        .get(key)?
        .value()?
        .as_string_lit()?
        .decoded_value()
        .ok()
}

/// Sets a string. One that is already equal keeps its spelling, escapes included.
pub(super) fn set_string(object: &CstObject, key: &str, value: &str) {
    match object.get(key) {
        Some(_) if string(object, key).as_deref() == Some(value) => {}
        Some(property) => property.set_value(value.into()),
        None => {
            object.append(key, value.into());
        }
    }
}

pub(super) fn set_if_absent(object: &CstObject, key: &str, value: CstInputValue) {
    if object.get(key).is_none() {
        object.append(key, value);
    }
}

pub(super) fn remove_key(object: &CstObject, key: &str) {
    if let Some(property) = object.get(key) {
        property.remove();
    }
}

/// Removes a container that holds nothing, not even a comment. Returns whether it did.
pub(super) fn prune(parent: &CstObject, key: &str) -> bool {
    let value = parent.get(key).and_then(|property| property.value());
    let is_empty = value.is_some_and(|value| is_blank(&value.to_string()));
    if is_empty {
        remove_key(parent, key);
    }
    is_empty
}

fn is_blank(text: &str) -> bool {
    matches!(
        text.split_whitespace().collect::<String>().as_str(),
        "{}" | "[]"
    )
}
