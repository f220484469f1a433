//! Autosaves are bounded by size and by count, and the latest is always kept.

use crate::support::{Repo, World};
use crate::{autosaves, end_turn, git_directory_size, noise, sender};

#[track_caller]
fn assert_latest_has(repo: &Repo, path: &str, content: &[u8]) {
    std::fs::remove_file(repo.path.join(path)).unwrap();
    repo.ok(&["restore", "autosave"]);
    assert!(std::fs::read(repo.path.join(path)).unwrap() == content);
}

#[test]
fn turns_on_a_growing_5_mb_file_stay_under_30_mb() {
    let world = World::new();
    let ana = sender(&world);
    // It does not compress, so seven whole copies would pass the limit.
    let mut data = noise(1, 5_000_000);
    for turn in 0..10 {
        data.extend(format!("{turn}\n").bytes());
        end_turn(ana.write("data.bin", &data));
        let size = git_directory_size(&ana);
        assert!(size < 30_000_000, "{size} bytes after turn {turn}");
    }
    assert!(autosaves(&ana).len() > 1);
    assert_latest_has(&ana, "data.bin", &data);
}

#[test]
fn the_oldest_give_way_to_the_size_that_is_set() {
    let world = World::new();
    let ana = sender(&world);
    ana.git(&["config", "continuity.autosaveSize", "1m"]);
    for turn in 0..10 {
        end_turn(ana.write("data.bin", &noise(turn, 300_000)));
    }
    assert_eq!(autosaves(&ana).len(), 3);
    let size = git_directory_size(&ana);
    assert!(size < 1_600_000, "{size} bytes");
    assert_latest_has(&ana, "data.bin", &noise(9, 300_000));
}

#[test]
fn the_oldest_give_way_to_the_count_that_is_set_and_free_their_room() {
    let world = World::new();
    let ana = sender(&world);
    ana.git(&["config", "continuity.autosaves", "2"]);
    for turn in 0..8 {
        end_turn(ana.write("data.bin", &noise(turn, 300_000)));
    }
    assert_eq!(autosaves(&ana).len(), 2);
    let size = git_directory_size(&ana);
    assert!(size < 1_300_000, "{size} bytes");
    assert_latest_has(&ana, "data.bin", &noise(7, 300_000));
}

#[test]
fn the_latest_is_kept_though_it_is_over_the_size() {
    let world = World::new();
    let ana = sender(&world);
    ana.git(&["config", "continuity.autosaveSize", "10k"]);
    for turn in 0..3 {
        end_turn(ana.write("data.bin", &noise(turn, 100_000)));
    }
    assert_eq!(autosaves(&ana).len(), 1);
    assert_latest_has(&ana, "data.bin", &noise(2, 100_000));
}

#[test]
fn a_large_file_that_does_not_change_counts_once() {
    let world = World::new();
    let ana = sender(&world);
    ana.git(&["config", "continuity.autosaveSize", "1m"]);
    ana.git(&["config", "continuity.autosaves", "5"]);
    ana.write("data.bin", &noise(1, 700_000));
    for turn in 0..7 {
        end_turn(ana.write("README.md", &format!("turn {turn}\n")));
    }
    assert_eq!(autosaves(&ana).len(), 5);
    let size = git_directory_size(&ana);
    assert!(size < 1_200_000, "{size} bytes");
    // The autosave that first stored it is gone by now.
    assert_latest_has(&ana, "data.bin", &noise(1, 700_000));
}
