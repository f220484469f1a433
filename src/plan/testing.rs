//! What the tests of the plans share.

use crate::model::tree::ObjectId;
use bstr::BString;
use proptest::prelude::*;

use std::collections::BTreeSet;

pub use crate::model::testing::config as seeded;

/// An id that stands for this value.
pub fn id_of(value: &impl std::fmt::Debug) -> ObjectId {
    gix::objs::compute_hash(
        gix::hash::Kind::Sha1,
        gix::objs::Kind::Blob,
        format!("{value:?}").as_bytes(),
    )
    .unwrap()
}

/// Files in folders up to four deep. No file has a folder's name.
pub fn any_paths(most: usize) -> impl Strategy<Value = BTreeSet<BString>> {
    let path = (prop::collection::vec(0..6u8, 0..5), 0..40u8).prop_map(|(folders, file)| {
        let folders: String = folders.iter().map(|folder| format!("d{folder}/")).collect();
        BString::from(format!("{folders}f{file}"))
    });
    prop::collection::btree_set(path, 0..most)
}
