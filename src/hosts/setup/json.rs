//! Edits of JSON settings that leave comments and layout alone.

use crate::error::{Error, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

fn parse(text: &str) -> Result<CstRootNode> {
    // Comments and trailing commas are common in settings. Anything looser is a mistake that the host would reject.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(text, &options)
        .map_err(|cause| Error::refused(format!("not valid JSON: {cause}")))
}

pub(super) fn read(text: &str) -> Result<Value> {
    Ok(parse(text)?.to_serde_value().unwrap_or_default())
}

pub(super) fn add(text: &str, edit: impl FnOnce(&CstObject) -> Result<()>) -> Result<String> {
    let root = parse(text)?;
    edit(
        &root
            .object_value_or_create()
            .ok_or_else(|| Error::refused("the settings are not a JSON object"))?,
    )?;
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
        .ok_or_else(|| Error::refused(format!("{key:?} is not an object")))
}

pub(super) fn array(parent: &CstObject, key: &str) -> Result<CstArray> {
    parent
        .array_value_or_create(key)
        .ok_or_else(|| Error::refused(format!("{key:?} is not an array")))
}

pub(super) fn string(object: &CstObject, key: &str) -> Option<String> {
    object
        .get(key)?
        .value()?
        .as_string_lit()?
        .decoded_value()
        .ok()
}

/// Leaves an equal value spelled as it is.
pub(super) fn set_string(object: &CstObject, key: &str, value: &str) {
    match object.get(key) {
        Some(_) if string(object, key).as_deref() == Some(value) => {}
        Some(property) => property.set_value(value.into()),
        None => drop(object.append(key, value.into())),
    }
}

pub(super) fn set_if_absent(object: &CstObject, key: &str, value: CstInputValue) {
    if object.get(key).is_none() {
        object.append(key, value);
    }
}

pub(super) fn remove_key(object: &CstObject, key: &str) -> bool {
    object.get(key).map(|property| property.remove()).is_some()
}

/// Drops a container that holds nothing, not even a comment.
pub(super) fn prune(parent: &CstObject, key: &str) -> bool {
    let value = parent.get(key).and_then(|property| property.value());
    value
        .as_ref()
        .map(CstNode::to_string)
        .is_some_and(|text| is_blank(&text))
        && remove_key(parent, key)
}

fn is_blank(text: &str) -> bool {
    matches!(
        text.split_whitespace().collect::<String>().as_str(),
        "{}" | "[]"
    )
}
