//! Canonical JSON (RFC 8785) and the SHA-256 ids made from it.
//!
//! Equal values give equal bytes on every machine, which is what lets clones agree on ids without
//! talking to each other.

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::testing::config;
    use proptest::prelude::*;
    use serde_json::json;

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i32>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            any::<String>().prop_map(Value::from),
        ];
        leaf.prop_recursive(3, 16, 4, |inner| {
            let fields = prop::collection::vec((any::<String>(), inner.clone()), 0..4);
            prop_oneof![
                prop::collection::vec(inner, 0..4).prop_map(Value::from),
                fields.prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn canonical_bytes_read_back_and_stay_the_same(value in any_json()) {
            let bytes = to_bytes(&value);
            let read: Value = serde_json::from_slice(&bytes).unwrap();
            prop_assert_eq!(to_bytes(&read), bytes);
        }
    }

    #[test]
    fn keys_sort_by_utf16_and_numbers_have_one_spelling() {
        let value = json!({"\u{fb33}": 1.0, "😀": 1e21, "a": -0.0});
        assert_eq!(
            to_bytes(&value),
            "{\"a\":0,\"😀\":1e+21,\"\u{fb33}\":1}".as_bytes()
        );
    }

    #[test]
    fn a_short_digest_is_the_start_of_the_sha256() {
        assert_eq!(short_digest(&json!({})), "44136fa355b3");
    }
}
