//! The packs that we write, as git reads them, and joining them.

use crate::support::{Repo, World};
use crate::trip::*;
use std::collections::BTreeSet;

fn packs(repo: &Repo) -> BTreeSet<String> {
    repo.sh("ls .git/objects/pack | sed -n 's/[.]pack$//p'")
        .lines()
        .map(str::to_owned)
        .collect()
}

/// Saves new files of random sizes on this machine, enough of them for a pack, and returns the snapshot.
pub fn save_many_files(repo: &Repo, seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    for number in 0..random.usize(8..24) {
        let size = [0, 15, 16, 2047, 2048, random.usize(..5000)][number % 6];
        let content: Vec<u8> = std::iter::repeat_with(|| random.u8(128..))
            .take(size)
            .collect();
        repo.write(&format!("data/{number}.bin"), &content);
    }
    repo.json(&["handoff", "--local"])["snapshot"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn git_makes_the_same_index_for_our_packs() {
    for (seed, format) in [(1, "sha1"), (2, "sha1"), (3, "sha256"), (4, "sha256")] {
        let world = World::with(&[&format!("--object-format={format}")]);
        let ana = world.clone("ana");
        start_task(&ana);
        let before = packs(&ana);
        save_many_files(&ana, seed);
        let written: Vec<_> = packs(&ana).difference(&before).cloned().collect();
        let [name] = written.as_slice() else {
            panic!("{written:?}")
        };
        let pack = format!(".git/objects/pack/{name}");
        ana.sh(&format!(
            "git index-pack --strict -o ../by-git.idx {pack}.pack; cmp ../by-git.idx {pack}.idx"
        ));
        ana.fsck();
    }
}

#[test]
fn our_packs_are_joined_with_every_object_and_no_other_pack_is_touched() {
    let world = World::new();
    let ana = world.clone("ana");
    start_task(&ana);
    let mut untouched = packs(&ana);
    let mut snapshots = vec![save_many_files(&ana, 0)];
    let kept = packs(&ana).difference(&untouched).next().unwrap().clone();
    ana.write(&format!(".git/objects/pack/{kept}.keep"), "");
    untouched.insert(kept);

    snapshots.push(save_many_files(&ana, 1));
    // git finds these blobs in our pack, and stores them nowhere else.
    ana.commit("Keep the data");
    snapshots.extend((2..25).map(|seed| save_many_files(&ana, seed)));

    assert!(packs(&ana).is_superset(&untouched));
    assert!(
        packs(&ana).len() <= untouched.len() + 10,
        "{:?}",
        packs(&ana)
    );
    ana.sh(&format!(
        "git rev-list --objects --quiet HEAD {}",
        snapshots.join(" ")
    ));
    ana.fsck();
}

#[test]
fn packs_stay_where_git_is_told_to_look_after_them() {
    for setup in [
        "git multi-pack-index write",
        "git config extensions.preciousObjects true",
    ] {
        let world = World::new();
        let ana = world.clone("ana");
        start_task(&ana);
        (0..9).for_each(|seed| drop(save_many_files(&ana, seed)));
        ana.sh(setup);
        let before = packs(&ana);
        (9..12).for_each(|seed| drop(save_many_files(&ana, seed)));
        assert!(packs(&ana).is_superset(&before), "{setup}");
        ana.fsck();
    }
}
