//! Canonical JSON (RFC 8785) and the SHA-256 ids made from it.

use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

// The model's types have string keys and finite numbers only, so serializing them cannot fail.

pub fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    serde_json_canonicalizer::to_vec(value).unwrap_or_default()
}

pub fn to_value(value: &impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_default()
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The SHA-256 of a value's canonical form.
pub fn digest(value: &impl Serialize) -> String {
    sha256(&to_bytes(value))
}

/// Twelve digits of [`digest`]: enough to tell apart the entries of one task.
pub fn short_digest(value: &impl Serialize) -> String {
    abbreviate(&digest(value)).to_owned()
}

/// An id as it is shown to people.
pub fn abbreviate(id: &str) -> &str {
    id.get(..12).unwrap_or(id)
}

/// The name that a unit variant has in JSON, which is also what people read.
pub fn variant_name(value: &impl Serialize) -> String {
    to_value(value).as_str().unwrap_or_default().to_owned()
}
