//! What a snapshot carries, what it leaves out, and how that is named.
//!
//! One rule runs through it: what cannot go never takes the place of what can.

use crate::model::entries::Withheld;
use crate::model::work::{LeftOut, Obstacle};
use crate::model::{limits, paths};
use bstr::{BString, ByteSlice};
use std::collections::{BTreeMap, BTreeSet};

/// Files and folders, each standing for all that is under it. `.` is everything.
#[derive(Clone, Debug, Default)]
pub struct PathSet(pub BTreeSet<BString>);

impl PathSet {
    pub fn covers(&self, path: &[u8]) -> bool {
        let mut scopes = paths::folders_above(path).chain([path, b"."]);
        !self.0.is_empty() && scopes.any(|scope| self.0.contains(scope.as_bstr()))
    }
}

/// Why a file of this name could not be checked out by its receiver.
pub fn name_obstacle(path: &[u8], is_symlink: bool) -> Option<Obstacle> {
    // A snapshot keeps conflicts and intents to add one folder further down.
    const ROOM: usize = 16;
    if path.len() > limits::PATH_BYTES - ROOM
        || paths::folders_above(path).count() >= limits::PATH_DEPTH
    {
        Some(Obstacle::PathTooLong)
    } else if !paths::is_safe(path, is_symlink) || paths::is_reserved(path) {
        Some(Obstacle::UnsafeName)
    } else {
        None
    }
}

/// The files that are too large by themselves, and the largest of the rest until those fit
/// together.
pub fn past_size_limits<'p>(
    sizes: impl IntoIterator<Item = (&'p BString, u64)>,
    usual_limit: u64,
    allowed: &PathSet,
) -> LeftOut {
    let mut sizes = Vec::from_iter(sizes);
    sizes.sort_by_key(|(_, size)| *size);
    let mut left_out = LeftOut::new();
    let mut total = 0;
    for (path, size) in sizes {
        let limit = if allowed.covers(path) {
            limits::FILE_BYTES
        } else {
            usual_limit
        };
        if size > limit {
            left_out.insert(path.clone(), Obstacle::TooLarge { limit });
        } else if total + size > limits::SNAPSHOT_BYTES {
            left_out.insert(path.clone(), Obstacle::SnapshotFull);
        } else {
            total += size;
        }
    }
    left_out
}

/// Takes out of `untracked` the files that were probably moved: one for each deleted file of the
/// same name. Without them, the receiver would get only the deletions.
pub fn take_moved<'d>(
    untracked: &mut Vec<BString>,
    deleted: impl Iterator<Item = &'d BString>,
) -> Vec<BString> {
    let name_of = |path: &BString| path.rsplit(|byte| *byte == b'/').next().map(<[u8]>::to_vec);
    let mut gone: BTreeMap<_, usize> = BTreeMap::new();
    for path in deleted {
        *gone.entry(name_of(path)).or_default() += 1;
    }
    let is_moved = |path: &mut BString| match gone.get_mut(&name_of(path)) {
        Some(count) if *count > 0 => {
            *count -= 1;
            true
        }
        _ => false,
    };
    untracked.extract_if(.., is_moved).collect()
}

/// Files with a weight each, such as their size.
pub type Weighed = Vec<(BString, u64)>;

/// Takes the heaviest folders out of `files` until the rest weigh no more than `budget`. Returns
/// the rest, and the files that were taken out by their folder.
///
/// A folder is entered, and not taken whole, where one part is over a quarter of it. So in a
/// new project `app/`, it is `app/node_modules` that goes, and `app/src` stays.
pub fn thin_out(mut files: Weighed, budget: u64) -> (Weighed, BTreeMap<BString, Vec<BString>>) {
    let mut crowds: BTreeMap<BString, Vec<BString>> = BTreeMap::new();
    let mut total = weight_of(&files);
    if total > budget {
        files.sort();
    }
    while total > budget {
        let Crowd { folder, is_whole } = heaviest_part(&files, budget);
        let depth = paths::folders_above(&folder).count() + usize::from(folder != ".");
        let is_taken = |(path, _): &mut (BString, u64)| {
            paths::is_within(path, &folder)
                && (is_whole || paths::folders_above(path).count() == depth)
        };
        let taken: Weighed = files.extract_if(.., is_taken).collect();
        total -= weight_of(&taken);
        let mut taken: Vec<BString> = taken.into_iter().map(|(path, _)| path).collect();
        if is_whole {
            taken.extend(
                crowds
                    .extract_if(.., |inner, _| paths::is_within(inner, &folder))
                    .flat_map(|(_, files)| files),
            );
        }
        crowds.entry(folder).or_default().extend(taken);
    }
    (files, crowds)
}

struct Crowd {
    folder: BString,
    /// Otherwise it is only the files directly in the folder.
    is_whole: bool,
}

/// `files` are sorted.
fn heaviest_part(mut files: &[(BString, u64)], budget: u64) -> Crowd {
    let mut depth = 0;
    let mut folder = BString::from(".");
    loop {
        let subfolder =
            |(path, _): &(BString, u64)| paths::folders_above(path).nth(depth).map(<[u8]>::len);
        let direct: u64 = files
            .iter()
            .filter(|file| subfolder(file).is_none())
            .map(|(_, weight)| weight)
            .sum();
        let are_together = |one: &(BString, u64), other: &(BString, u64)| {
            subfolder(one).is_some_and(|end| one.0.get(..=end) == other.0.get(..=end))
        };
        let subfolders = files.chunk_by(are_together).filter_map(|part| {
            let first = part.first()?;
            Some((weight_of(part), first.0.get(..subfolder(first)?)?, part))
        });
        let stands_out =
            |weight: u64| depth == 0 || weight > budget || weight > weight_of(files) / 4;
        match subfolders.max_by_key(|(weight, ..)| *weight) {
            Some((weight, name, part)) if weight > direct && stands_out(weight) => {
                folder = name.into();
                files = part;
                depth += 1;
            }
            _ => {
                return Crowd {
                    folder,
                    is_whole: !stands_out(direct),
                };
            }
        }
    }
}

pub fn weight_of(files: &[(BString, u64)]) -> u64 {
    files.iter().map(|(_, weight)| weight).sum()
}

/// The changed files past the limit on their number.
pub fn past_count_limit(changed: impl Iterator<Item = BString>) -> LeftOut {
    let (_, crowds) = thin_out(
        changed.map(|path| (path, 1)).collect(),
        limits::SENT_FILES as u64,
    );
    crowds
        .into_values()
        .flatten()
        .map(|path| (path, Obstacle::TooManyFiles))
        .collect()
}

/// Names what was left out, in a bounded number of lines that still cover every path. The receiver
/// goes by them to tell a file that did not travel from one that was deleted.
pub fn name_withheld(left_out: &LeftOut) -> Vec<(BString, String)> {
    const FOLDERS_NAMED: usize = 50;
    let one_by_one = if left_out.len() <= limits::WITHHELD_NAMED {
        left_out.len()
    } else {
        limits::WITHHELD_NAMED - FOLDERS_NAMED
    };
    let mut named: Vec<_> = left_out
        .iter()
        .take(one_by_one)
        .map(|(path, obstacle)| (path.clone(), obstacle.to_string()))
        .collect();

    let mut folders: BTreeMap<&[u8], (usize, &Obstacle)> = BTreeMap::new();
    let deepest = left_out
        .keys()
        .map(|path| paths::folders_above(path).count())
        .max()
        .unwrap_or(0);
    for depth in (0..=deepest).rev() {
        folders.clear();
        for (path, obstacle) in left_out.iter().skip(one_by_one) {
            let folder = paths::folders_above(path)
                .take(depth)
                .last()
                .unwrap_or(b".");
            folders.entry(folder).or_insert((0, obstacle)).0 += 1;
        }
        if folders.len() <= FOLDERS_NAMED {
            break;
        }
    }
    for (folder, (files, first)) in folders {
        named.push((
            folder.into(),
            format!("has {files} more withheld files, the first of which {first}"),
        ));
    }
    named
}

/// The paths about which a snapshot with these withheld entries may have nothing to say.
pub fn unspoken_for<'w>(withheld: impl Iterator<Item = &'w Withheld>) -> PathSet {
    let scope = |entry: &Withheld| match entry.reason.as_str() {
        // Version 0.1 gave only their number, so they could be anywhere.
        "is withheld likewise" => ".".into(),
        _ => paths::from_text(&entry.path),
    };
    PathSet(withheld.map(scope).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::testing::{any_paths, seeded};
    use proptest::prelude::*;

    fn folder_of(name: &str, files: usize) -> Weighed {
        (0..files)
            .map(|number| (format!("{name}{number}").into(), 1))
            .collect()
    }

    fn crowded(parts: &[(&str, usize)]) -> Vec<String> {
        let files = parts
            .iter()
            .flat_map(|(name, files)| folder_of(name, *files))
            .collect();
        thin_out(files, 100)
            .1
            .into_iter()
            .map(|(folder, files)| format!("{folder} {}", files.len()))
            .collect()
    }

    #[test]
    fn a_forgotten_folder_goes_and_the_work_beside_it_stays() {
        assert_eq!(
            crowded(&[
                ("deps/a/", 30),
                ("deps/b/", 30),
                ("deps/c/", 30),
                ("deps/d/", 30),
                ("src/", 5),
                ("new", 2)
            ]),
            ["deps 120"]
        );
        assert_eq!(
            crowded(&[("app/deps/", 60), ("app/venv/", 59), ("app/src/", 5)]),
            ["app/deps 60"]
        );
        assert_eq!(
            crowded(&[("app/deps/", 200), ("app/venv/", 200), ("app/src/", 30)]),
            ["app/deps 200", "app/venv 200"]
        );
        assert_eq!(crowded(&[("dump", 500), ("src/", 3)]), [". 500"]);
        assert_eq!(crowded(&[("deps/", 95), ("src/", 5)]), [""; 0]);
    }

    #[test]
    fn each_deleted_file_vouches_for_one_of_its_name() {
        let mut untracked = ["new/a", "other/a", "new/b"].map(BString::from).to_vec();
        let moved = take_moved(&mut untracked, [BString::from("old/a")].iter());
        assert_eq!(moved, ["new/a"]);
        assert_eq!(untracked, ["other/a", "new/b"]);
    }

    #[test]
    fn large_files_give_way_to_small_ones() {
        let names: Vec<BString> = (0..7).map(|number| format!("{number}").into()).collect();
        let sizes = names.iter().zip([
            100 << 20,
            100 << 20,
            100 << 20,
            100 << 20,
            100 << 20,
            101 << 20,
            1,
        ]);
        let left_out = past_size_limits(sizes, limits::FILE_BYTES, &PathSet::default());
        assert_eq!(
            left_out.values().collect::<Vec<_>>(),
            [
                &Obstacle::SnapshotFull,
                &Obstacle::TooLarge { limit: 100 << 20 }
            ]
        );
        assert!(!left_out.contains_key(b"6".as_bstr()));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn thinning_out_fits_the_budget_and_names_every_file_that_goes(
            files in any_paths(300),
            budget in 0..200u64,
        ) {
            let counted = files.iter().map(|path| (path.clone(), 1)).collect();
            let (kept, crowds) = thin_out(counted, budget);
            prop_assert!(kept.len() as u64 <= budget);
            prop_assert_eq!(crowds.is_empty(), files.len() as u64 <= budget);
            for (folder, taken) in &crowds {
                prop_assert!(taken.iter().all(|path| paths::is_within(path, folder)));
            }
            let mut all: Vec<BString> = kept.into_iter().map(|(path, _)| path).collect();
            all.extend(crowds.into_values().flatten());
            all.sort();
            prop_assert_eq!(all, Vec::from_iter(files));
        }

        #[test]
        fn the_names_of_withheld_files_are_bounded_and_cover_them_all(files in any_paths(600)) {
            let left_out = files.iter().map(|path| (path.clone(), Obstacle::Hidden)).collect();
            let named: Vec<Withheld> = name_withheld(&left_out)
                .into_iter()
                .map(|(path, reason)| Withheld { path: paths::to_text(&path), reason })
                .collect();
            prop_assert!(named.len() <= limits::WITHHELD_NAMED);
            let unspoken = unspoken_for(named.iter());
            prop_assert!(files.iter().all(|path| unspoken.covers(path)));
        }
    }
}
