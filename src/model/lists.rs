//! The keyed lists as one kind of thing: adding, finding by handle, replacing and removing.
//!
//! Commands name a list at run time, by its [`Kind`], so entries pass through here as JSON fields.
//! They get their type back when they are stored, which is also where they are checked.

use super::entries::Entry;
use super::error::BadInput;
use super::{Checkpoint, EntryId, ToolName, canonical};
use crate::error::Result;
use serde_json::{Map, Value};

pub type Fields = Map<String, Value>;

/// One list, whatever the type of its entries.
pub trait List {
    /// The id and handle of each entry.
    fn keys(&self) -> Vec<(&EntryId, &str)>;
    fn fields(&self, id: &EntryId) -> Option<Fields>;
    fn all_fields(&self) -> Vec<(EntryId, Fields)>;
    /// Replaces the entry that has the same id, or adds one in handle order.
    fn put(&mut self, fields: Fields) -> serde_json::Result<()>;
    fn discard(&mut self, id: &EntryId);
}

impl<E: Entry> List for Vec<E> {
    fn keys(&self) -> Vec<(&EntryId, &str)> {
        self.iter()
            .map(|entry| (entry.id(), entry.handle()))
            .collect()
    }

    fn fields(&self, id: &EntryId) -> Option<Fields> {
        self.iter().find(|entry| entry.id() == id).map(fields_of)
    }

    fn all_fields(&self) -> Vec<(EntryId, Fields)> {
        self.iter()
            .map(|entry| (entry.id().clone(), fields_of(entry)))
            .collect()
    }

    fn put(&mut self, fields: Fields) -> serde_json::Result<()> {
        let entry: E = serde_json::from_value(Value::Object(fields))?;
        self.discard(entry.id());
        let place = self.partition_point(|other| {
            order(other.id(), other.handle()) < order(entry.id(), entry.handle())
        });
        self.insert(place, entry);
        Ok(())
    }

    fn discard(&mut self, id: &EntryId) {
        self.retain(|entry| entry.id() != id);
    }
}

/// The fields of a struct, as JSON.
pub fn fields_of(value: &impl serde::Serialize) -> Fields {
    match canonical::to_value(value) {
        Value::Object(fields) => fields,
        _ => Fields::new(),
    }
}

/// Entries are ordered by the number in their handle, which no merge changes.
pub fn order<'a>(id: &'a str, handle: &str) -> (u32, &'a str) {
    (handle_number(handle).unwrap_or_default(), id)
}

pub fn handle_number(handle: &str) -> Option<u32> {
    let digits = handle.get(1..)?;
    // `parse` would take `c01` and `c+1` as further spellings of `c1`.
    if digits.starts_with(['0', '+']) {
        return None;
    }
    digits.parse().ok()
}

macro_rules! kinds {
    ($($kind:ident $field:ident $letter:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Kind { $($kind,)* }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Kind::$kind,)*];

            /// The list's key in a checkpoint.
            pub fn key(self) -> &'static str {
                match self { $(Kind::$kind => stringify!($field),)* }
            }

            /// The letter that its handles start with.
            pub fn letter(self) -> char {
                match self { $(Kind::$kind => $letter,)* }
            }
        }

        impl Checkpoint {
            pub fn list(&self, kind: Kind) -> &dyn List {
                match kind { $(Kind::$kind => &self.$field,)* }
            }

            fn list_mut(&mut self, kind: Kind) -> &mut dyn List {
                match kind { $(Kind::$kind => &mut self.$field,)* }
            }
        }
    };
}

kinds! {
    Criteria criteria 'c',
    Items items 'i',
    Decisions decisions 'd',
    Constraints constraints 'k',
    Assumptions assumptions 's',
    Questions questions 'q',
    Blockers blockers 'b',
    Artifacts artifacts 'f',
    Checks checks 'v',
    Evidence evidence 'e',
    Notes notes 'n',
    Unavailable unavailable 'u',
    Handoffs handoffs 'h',
    Syncs syncs 'y',
    Acceptances acceptances 'w',
}

impl Kind {
    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.key() == key)
    }
}

impl Checkpoint {
    /// Adds an entry under the next handle, unless one with this id is there already.
    pub fn add(&mut self, kind: Kind, id: &EntryId, by: &ToolName, entry: Value) -> Result<()> {
        let Value::Object(mut fields) = entry else {
            return Err(BadInput::EntryNotAnObject(kind).into());
        };
        if self.list(kind).fields(id).is_some() {
            return Ok(());
        }
        let issued = self.issued_handles.entry(kind.letter().into()).or_default();
        // Someone who names their criteria c1, c5 means those as handles too.
        let next = issued.saturating_add(1);
        *issued = match handle_number(id) {
            Some(wished) if id.starts_with(kind.letter()) && (next..100_000).contains(&wished) => {
                wished
            }
            _ => next,
        };
        fields.insert("handle".into(), format!("{}{issued}", kind.letter()).into());
        fields.insert("id".into(), id.to_string().into());
        fields.insert("by".into(), by.to_string().into());
        self.put(kind, fields)
    }

    /// The id that `content` gives a new entry. An edited entry keeps the id of its first content,
    /// so that may be taken.
    pub fn unused_id(&self, kind: Kind, content: &impl serde::Serialize) -> EntryId {
        let mut id = EntryId::derive(kind.letter(), content);
        while self.list(kind).fields(&id).is_some() {
            id = EntryId::derive(kind.letter(), &(content, &id));
        }
        id
    }

    pub fn put(&mut self, kind: Kind, fields: Fields) -> Result<()> {
        self.list_mut(kind).put(fields).map_err(|cause| {
            let reason = cause.to_string();
            BadInput::InvalidEntry { list: kind, reason }.into()
        })
    }

    /// Removes an entry, with its runs, the conflicts about it and the links to it. A blocker keeps
    /// its link to a removed item, since one that names no item stands in the way of the whole
    /// task.
    pub fn remove(&mut self, kind: Kind, id: &EntryId) {
        if kind == Kind::Checks
            && let Some(check) = self.checks.iter().find(|check| check.id == *id)
        {
            self.evidence.retain(|entry| {
                !entry
                    .run
                    .as_ref()
                    .is_some_and(|run| check.is_run_by(&run.command, &run.paths))
            });
        }
        self.list_mut(kind).discard(id);
        let entry = format!("{}/{id}/", kind.key());
        self.conflicts
            .retain(|conflict| !format!("{}/", conflict.field).starts_with(&entry));
        if matches!(kind, Kind::Criteria | Kind::Items) {
            let links = self.checks.iter_mut().map(|check| &mut check.covers);
            for linked in links.chain(self.items.iter_mut().map(|item| &mut item.criteria)) {
                linked.remove(id);
            }
        }
    }

    /// What to show and type for an entry: its handle, with four more digits if a merge made that
    /// ambiguous.
    pub fn label(&self, id: &EntryId, handle: &str) -> String {
        if self.ambiguous_handles.contains(handle) {
            qualified(id, handle)
        } else {
            handle.to_owned()
        }
    }

    pub fn label_of(&self, entry: &impl Entry) -> String {
        self.label(entry.id(), entry.handle())
    }

    /// Finds the one entry of the given lists that a typed handle, label or id means.
    pub fn resolve(&self, typed: &str, kinds: &[Kind]) -> Result<(Kind, EntryId)> {
        let typed = typed.trim();
        let matches: Vec<(Kind, &EntryId, &str)> = kinds
            .iter()
            .flat_map(|kind| {
                self.list(*kind)
                    .keys()
                    .into_iter()
                    .map(|(id, handle)| (*kind, id, handle))
            })
            .filter(|(_, id, handle)| {
                typed == &***id
                    || typed == *handle
                    || (typed.starts_with(handle) && typed == qualified(id, handle))
            })
            .collect();
        match matches.as_slice() {
            [(kind, id, _)] if !self.ambiguous_handles.contains(typed) => {
                Ok((*kind, (*id).clone()))
            }
            [] => Err(BadInput::NoSuchEntry {
                typed: typed.into(),
                lists: kinds.into(),
            }
            .into()),
            several => {
                let labels: Vec<_> = several
                    .iter()
                    .map(|(_, id, handle)| qualified(id, handle))
                    .collect();
                let typed = typed.into();
                Err(BadInput::AmbiguousHandle { typed, labels }.into())
            }
        }
    }
}

fn qualified(id: &EntryId, handle: &str) -> String {
    let digits: String = canonical::sha256(id.as_bytes()).chars().take(4).collect();
    format!("{handle}-{digits}")
}
