//! Merges one field, whatever its type.
//!
//! A field that people type is treated as a set of values: one normally, several while it is in
//! conflict. Sets merge without ambiguity, so a conflict survives further merges until one side
//! settles it.

use crate::model::checkpoint::Conflict;
use crate::model::{Checkpoint, canonical};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// The three versions of something.
#[derive(Clone, Copy)]
pub struct Sides<T> {
    /// Absent for an entry that both sides added, and for its fields.
    pub base: Option<T>,
    pub ours: T,
    pub theirs: T,
}

impl<T> Sides<T> {
    pub fn map<U>(self, part: impl Fn(T) -> U) -> Sides<U> {
        Sides {
            base: self.base.map(&part),
            ours: part(self.ours),
            theirs: part(self.theirs),
        }
    }

    /// Without a base, compares both sides with the value that a new entry starts with.
    pub fn or_default_base(self) -> Self
    where
        T: Default,
    {
        Self {
            base: Some(self.base.unwrap_or_default()),
            ..self
        }
    }
}

impl<T: PartialEq + Serialize> Sides<T> {
    /// Merges a value that commands derive: the side that changed it wins.
    pub fn derived(self) -> T {
        self.derived_by(|_| ())
    }

    /// Like [`Self::derived`]. If both sides changed the value, the one of lower rank wins.
    pub fn derived_by<R: Ord>(self, rank: impl Fn(&T) -> R) -> T {
        let Self { base, ours, theirs } = self;
        if ours == theirs || base.as_ref() == Some(&theirs) {
            return ours;
        }
        if base.as_ref() == Some(&ours) {
            return theirs;
        }
        std::cmp::min_by_key(ours, theirs, |value| (rank(value), order(value)))
    }
}

impl<T: Clone + Ord> Sides<&BTreeSet<T>> {
    /// The members that both sides kept, and those that either added.
    pub fn members(self) -> BTreeSet<T> {
        let is_new = |member| self.base.is_none_or(|base| !base.contains(member));
        let is_kept = |member| self.ours.contains(member) && self.theirs.contains(member);
        self.ours
            .union(self.theirs)
            .filter(|&member| is_new(member) || is_kept(member))
            .cloned()
            .collect()
    }
}

/// A value's place in an order that is the same on every machine.
pub type Order = (bool, Vec<u8>);

/// Orders values by their canonical bytes, with "no value" last so that any value beats it.
pub fn order(value: &impl Serialize) -> Order {
    let bytes = canonical::to_bytes(value);
    (bytes == b"null", bytes)
}

/// A type whose values can be stored in a [`Conflict`] and read back.
pub trait Field: Clone + Serialize + DeserializeOwned {}

impl<T: Clone + Serialize + DeserializeOwned> Field for T {}

/// A checkpoint's conflicts, by field.
pub type Conflicts<'a> = BTreeMap<&'a str, &'a [Value]>;

/// Knows the conflicts that the sides came with, and collects those of the result.
pub struct Merger<'a> {
    pub stored: Sides<Conflicts<'a>>,
    conflicts: Vec<Conflict>,
}

impl<'a> Merger<'a> {
    pub fn new(sides: Sides<&'a Checkpoint>) -> Self {
        let stored = sides.map(|side| {
            let conflicts = side.conflicts.iter();
            conflicts
                .map(|conflict| (&*conflict.field, &*conflict.values))
                .collect()
        });
        Self {
            stored,
            conflicts: Vec::new(),
        }
    }

    pub fn into_conflicts(self) -> Vec<Conflict> {
        self.conflicts
    }

    /// Merges a field that people type. If several values survive, it records the conflict and
    /// returns the first.
    pub fn typed<T: Field>(&mut self, field: &str, sides: Sides<T>) -> T {
        let values = self.surviving(field, &sides);
        self.record(field, &values);
        values.into_iter().next().unwrap_or(sides.ours)
    }

    /// Like [`Self::typed`], for a field that starts out unset.
    pub fn optional<T: Field>(&mut self, field: &str, sides: Sides<&Option<T>>) -> Option<T> {
        self.typed(field, sides.map(Clone::clone).or_default_base())
    }

    /// The values that both sides kept and those that either added, in order. There is always one.
    pub fn surviving<T: Field>(&self, field: &str, sides: &Sides<T>) -> Vec<T> {
        let base = match (&sides.base, &self.stored.base) {
            (Some(held), Some(stored)) => values_of(field, held, stored),
            _ => BTreeMap::new(),
        };
        let ours = values_of(field, &sides.ours, &self.stored.ours);
        let theirs = values_of(field, &sides.theirs, &self.stored.theirs);
        let survives = |key: &Order| {
            !base.contains_key(key) || (ours.contains_key(key) && theirs.contains_key(key))
        };
        let mut all: BTreeMap<&Order, &T> = ours.iter().chain(&theirs).collect();
        // If nothing survives, the sides settled a conflict in opposite ways, and it stands again.
        if all.keys().any(|key| survives(key)) {
            all.retain(|key, _| survives(key));
        }
        all.into_values().cloned().collect()
    }

    /// Records a conflict if there is more than one value. The checkpoint must hold the first.
    pub fn record(&mut self, field: &str, values: &[impl Serialize]) {
        if values.len() > 1 {
            self.conflicts.push(Conflict {
                field: field.into(),
                values: values.iter().map(canonical::to_value).collect(),
            });
        }
    }
}

/// The value that one side holds, and the others that it has in conflict with it.
fn values_of<T: Field>(field: &str, held: &T, stored: &Conflicts<'_>) -> BTreeMap<Order, T> {
    let mut values = BTreeMap::from([(order(held), held.clone())]);
    for value in stored.get(field).copied().unwrap_or_default() {
        // No merge writes a value of the wrong type, and the field could never hold it. Failing
        // on one would let a damaged conflict block every later merge.
        if let Ok(value) = T::deserialize(value) {
            values.insert(order(&value), value);
        }
    }
    values
}
