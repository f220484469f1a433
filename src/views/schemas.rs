//! The JSON Schemas in `schemas/`, generated from the types.
//!
//! The doc comments of those types become the schemas' descriptions. A test fails when the files
//! and the types differ.

use super::brief::Brief;
use crate::model::Checkpoint;
use crate::model::event::SyncEvent;
use schemars::{Schema, schema_for};

/// Each schema, with the name of its file less `.schema.json`.
pub fn all() -> [(&'static str, Schema); 3] {
    [
        ("continuity-state", schema_for!(Checkpoint)),
        ("handoff", schema_for!(Brief)),
        ("sync-event", schema_for!(SyncEvent)),
    ]
}
