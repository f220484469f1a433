//! The portable package.

use super::Store;
use super::restore::Incoming;
use crate::error::Result;
use crate::git::ObjectId;
use crate::git::refs::Head;

impl Store {
    pub(super) fn stand_in_for(&self, _snapshot: ObjectId) -> Option<ObjectId> {
        None
    }

    pub(super) fn past_package_commit(&self, start: Head, _incoming: &Incoming, _remote: Option<&str>) -> Result<Head> {
        Ok(start)
    }
}
