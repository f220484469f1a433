//! What the remote has, as last seen.
//!
//! There are two sets of tracking refs. The user's own `git fetch` writes those directly under
//! `refs/continuity-remote/`, and our fetches and pushes write those under `direct/` there. With
//! one set, their fetch would fail whenever we moved a ref in the middle of it.
//!
//! After each of our transfers, we note the values that their refs had before it. A ref that still
//! has that value is out of date, and one that has moved since is newer than ours.
//!
//! Creating one of their refs is safe, since a fetch checks no old value of a ref that it found
//! missing. So snapshots, which never move, have only their set. And a push creates what that set
//! lacks, so that we can tell when `git fetch --prune` finds it gone.

use super::layout::{CLAIMS, NOTES, OURS, SNAPSHOTS, TASKS};
use super::{Transaction, View};
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub const PLAIN: &str = "refs/continuity-remote/";
pub const DIRECT: &str = "refs/continuity-remote/direct/";

/// Values of the plain tracking refs, by the name of the ref on the remote.
pub type Values = BTreeMap<String, ObjectId>;
type Outdated = BTreeMap<String, String>;

/// Where one set keeps the remote's value of a ref, or of a folder of them.
pub fn name_in(set: &str, name: &str) -> String {
    format!(
        "{set}{}",
        name.strip_prefix(OURS)
            .or(name.strip_prefix("refs/"))
            .unwrap_or(name)
    )
}

/// Each has a `*`: a refspec without one fails every fetch for as long as the remote lacks that
/// ref.
pub fn refspecs(set: &str) -> Vec<String> {
    let refspec = |name| {
        let set = if name == SNAPSHOTS { PLAIN } else { set };
        format!("+{name}*:{}*", name_in(set, name))
    };
    [TASKS, SNAPSHOTS, CLAIMS, NOTES].map(refspec).into()
}

pub fn outdated_path(repo: &Repo) -> PathBuf {
    repo.clone_state_dir().join("outdated-refs.json")
}

fn newer(
    name: &str,
    plain: Option<ObjectId>,
    direct: Option<ObjectId>,
    outdated: &Outdated,
) -> Option<ObjectId> {
    let noted = outdated
        .get(name)
        .and_then(|id| ObjectId::from_hex(id.as_bytes()).ok());
    if plain == noted {
        direct.or(plain)
    } else {
        plain
    }
}

/// The remote's value of one of our refs.
pub fn read(view: &View<'_>, name: &str) -> Result<Option<ObjectId>> {
    let plain = view.read_ref(&name_in(PLAIN, name))?;
    let direct = view.read_ref(&name_in(DIRECT, name))?;
    if plain == direct || direct.is_none() {
        return Ok(plain);
    }
    Ok(newer(
        name,
        plain,
        direct,
        &view.state(&outdated_path(view.repo)),
    ))
}

/// The remote's refs under one of our prefixes, by the rest of their names.
pub fn under(view: &View<'_>, prefix: &str) -> Result<BTreeMap<String, ObjectId>> {
    let plain = view.refs_under(&name_in(PLAIN, prefix))?;
    let direct = view.refs_under(&name_in(DIRECT, prefix))?;
    let outdated = view.state(&outdated_path(view.repo));
    let value = |rest: &String| {
        newer(
            &format!("{prefix}{rest}"),
            plain.get(rest).copied(),
            direct.get(rest).copied(),
            &outdated,
        )
    };
    Ok(plain
        .keys()
        .chain(direct.keys())
        .filter_map(|rest| Some((rest.clone(), value(rest)?)))
        .collect())
}

/// To be read before a push of these refs.
pub fn plain_values_of<'n>(
    view: &View<'_>,
    names: impl Iterator<Item = &'n String>,
) -> Result<Values> {
    let mut values = Values::new();
    for name in names.filter(|name| !name.starts_with(SNAPSHOTS)) {
        values.extend(
            view.read_ref(&name_in(PLAIN, name))?
                .map(|id| (name.clone(), id)),
        );
    }
    Ok(values)
}

/// To be read before a fetch.
pub fn plain_values(view: &View<'_>) -> Result<Values> {
    let mut values = plain_values_of(view, [NOTES.to_owned()].iter())?;
    for prefix in [TASKS, CLAIMS] {
        let refs = view.refs_under(&name_in(PLAIN, prefix))?;
        values.extend(
            refs.into_iter()
                .map(|(rest, id)| (format!("{prefix}{rest}"), id)),
        );
    }
    Ok(values)
}

/// Notes that we have just seen the refs that `is_seen` picks. `before` is from ahead of that.
pub fn note_seen(
    transaction: &mut Transaction<'_>,
    before: &Values,
    is_seen: impl Fn(&str) -> bool,
) -> Result<()> {
    let path = outdated_path(transaction.repo);
    let earlier: Outdated = transaction.state(&path);
    let mut outdated = earlier.clone();
    outdated.retain(|name, _| !is_seen(name));
    outdated.extend(
        before
            .iter()
            .filter(|(name, _)| is_seen(name))
            .map(|(name, id)| (name.clone(), id.to_string())),
    );
    if outdated != earlier {
        transaction.set_state(&path, &outdated)?;
    }
    Ok(())
}

/// Creates the plain tracking refs that these pushed refs lack.
pub fn fill_in<'n>(
    transaction: &mut Transaction<'_>,
    names: impl Iterator<Item = &'n String>,
) -> Result<()> {
    let mut created = Values::new();
    for name in names {
        let plain = name_in(PLAIN, name);
        if transaction.read_ref(&plain)?.is_none()
            && let Some(id) = transaction.read_ref(&name_in(DIRECT, name))?
        {
            transaction.set_ref(&plain, Some(id))?;
            created.insert(name.clone(), id);
        }
    }
    note_seen(transaction, &created, |name| created.contains_key(name))
}

/// Notes that the remote lacks these refs. No fetch is about to move their tracking refs then.
pub fn note_gone(transaction: &mut Transaction<'_>, names: &BTreeSet<String>) -> Result<()> {
    for name in names {
        transaction.set_ref(&name_in(PLAIN, name), None)?;
        transaction.set_ref(&name_in(DIRECT, name), None)?;
    }
    note_seen(transaction, &Values::new(), |name| names.contains(name))
}

/// Drops the older of a ref's two tracking refs, which would keep a purged history alive.
pub fn drop_outdated(transaction: &mut Transaction<'_>, name: &str) -> Result<()> {
    let value = read(transaction, name)?;
    for set in [PLAIN, DIRECT] {
        if transaction.read_ref(&name_in(set, name))? != value {
            transaction.set_ref(&name_in(set, name), None)?;
        }
    }
    note_seen(transaction, &Values::new(), |seen| seen == name)
}

/// Forgets all that was seen, since it was of another remote.
pub fn forget_all(transaction: &mut Transaction<'_>) -> Result<()> {
    transaction.delete_refs_under(PLAIN)?;
    transaction.set_file(&outdated_path(transaction.repo), None)
}
