//! Seeded forks of a checkpoint. The pure model can afford many more cases than the binary.

use fastrand::Rng;
use git_continuity::model::changes::Changes;
use git_continuity::model::lists::Kind;
use git_continuity::model::merge::merge;
use git_continuity::model::{Checkpoint, ToolName};
use serde_json::json;
use std::collections::BTreeMap;

const LISTS: [Kind; 3] = [Kind::Notes, Kind::Items, Kind::Criteria];

/// A few random changes, drawn from so few values that two sides often make the same one.
fn change(random: &mut Rng, checkpoint: &Checkpoint) -> Checkpoint {
    let mut checkpoint = checkpoint.clone();
    let by: ToolName = random.choice(["codex", "gemini"]).unwrap().parse().unwrap();
    for _ in 0..random.usize(..5) {
        let kind = random.choice(LISTS).unwrap();
        let text = format!("text {}", random.u8(..6));
        let id = random
            .choice(checkpoint.list(kind).keys())
            .map(|(id, _)| id.to_string());
        let changes = match (random.u8(..8), id) {
            (0, _) => json!({"next_action": text}),
            (1, _) => json!({"next_action": ""}),
            (2, Some(id)) => json!({"remove": [id]}),
            (3, Some(id)) => json!({"edit": [{"id": id, "value": text}]}),
            (4, Some(id)) if kind == Kind::Items => json!({"done": [id]}),
            (5, Some(id)) if kind == Kind::Items => {
                json!({"edit": [{"id": id, "field": "files", "value": [text]}]})
            }
            _ => json!({kind.key(): [text]}),
        };
        Changes::from_input(changes)
            .unwrap()
            .apply(&mut checkpoint, &by)
            .unwrap();
    }
    checkpoint
}

/// A base that has been through merges itself, so that it may hold conflicts, and two descendants
/// of it.
fn fork(seed: u64) -> [Checkpoint; 3] {
    let mut random = Rng::with_seed(seed);
    let mut base = change(&mut random, &Checkpoint::new("Tides"));
    for _ in 0..random.usize(..4) {
        base = merge(
            &base,
            &change(&mut random, &base),
            &change(&mut random, &base),
        )
        .unwrap();
    }
    [change(&mut random, &base), change(&mut random, &base), base]
}

#[test]
fn either_side_merges_to_the_same_bytes_which_read_back() {
    for seed in 0..600 {
        let [ours, theirs, base] = fork(seed);
        let merged = merge(&base, &ours, &theirs).unwrap();
        assert_eq!(
            merged.to_bytes(),
            merge(&base, &theirs, &ours).unwrap().to_bytes(),
            "seed {seed}"
        );
        assert_eq!(
            Checkpoint::from_bytes(&merged.to_bytes()).unwrap(),
            merged,
            "seed {seed}"
        );
    }
}

/// Sets or clears fields of the first entry of each list. What is refused is left out.
fn edit_fields(random: &mut Rng, checkpoint: &Checkpoint) -> Checkpoint {
    let fields = [
        ("v1", "command"),
        ("v1", "text"),
        ("v1", "paths"),
        ("c1", "command"),
        ("e1", "kind"),
        ("e1", "tide"),
    ];
    let mut checkpoint = checkpoint.clone();
    for _ in 0..random.usize(..5) {
        let ((id, field), value) = (
            random.choice(fields).unwrap(),
            random.choice(["", "", "ebb", "flood"]),
        );
        let changes =
            Changes::from_input(json!({"edit": [{"id": id, "field": field, "value": value}]}))
                .unwrap();
        let mut edited = checkpoint.clone();
        if changes.apply(&mut edited, &ToolName::default()).is_ok() {
            checkpoint = edited;
        }
    }
    checkpoint
}

#[test]
fn whatever_fields_two_sides_set_or_clear_they_merge() {
    let entries = json!({
        "criteria": ["Parses"],
        "checks": [{"command": "true", "text": "Look"}],
        "evidence": [{"text": "Seen", "gauge": 7}],
    });
    let mut start = Checkpoint::new("Tides");
    Changes::from_input(entries)
        .unwrap()
        .apply(&mut start, &ToolName::default())
        .unwrap();
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        let mut base = start.clone();
        for _ in 0..3 {
            let ours = edit_fields(&mut random, &base);
            let theirs = edit_fields(&mut random, &base);
            let merged =
                merge(&base, &ours, &theirs).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            assert_eq!(merged, merge(&base, &theirs, &ours).unwrap(), "seed {seed}");
            assert_eq!(merged.evidence[0].extra["gauge"], 7, "seed {seed}");
            base = merged;
        }
    }
}

#[test]
fn merging_what_is_there_already_changes_nothing() {
    for seed in 0..600 {
        let [ours, _, base] = fork(seed);
        assert_eq!(merge(&base, &ours, &base).unwrap(), ours, "seed {seed}");
        assert_eq!(merge(&base, &ours, &ours).unwrap(), ours, "seed {seed}");
    }
}

#[test]
fn no_text_that_either_side_wrote_is_lost() {
    for seed in 0..600 {
        let [ours, theirs, base] = fork(seed);
        let merged = merge(&base, &ours, &theirs).unwrap();
        for (side, kind) in [&ours, &theirs]
            .into_iter()
            .flat_map(|side| LISTS.map(|kind| (side, kind)))
        {
            for (id, fields) in side.list(kind).all_fields() {
                let path = format!("{}/{id}/text", kind.key());
                let has = |checkpoint: &Checkpoint| {
                    checkpoint
                        .list(kind)
                        .fields(&id)
                        .is_some_and(|found| found["text"] == fields["text"])
                        || checkpoint.conflicts.iter().any(|found| {
                            found.field == path && found.values.contains(&fields["text"])
                        })
                };
                assert!(has(&base) || has(&merged), "seed {seed}: {path}");
            }
        }
    }
}

#[test]
fn a_handle_never_comes_to_mean_another_entry() {
    for seed in 0..600 {
        let [ours, theirs, base] = fork(seed);
        let later = change(
            &mut Rng::with_seed(seed),
            &merge(&base, &ours, &theirs).unwrap(),
        );
        for kind in LISTS {
            for side in [&base, &ours, &theirs] {
                let meant: BTreeMap<_, _> = side
                    .list(kind)
                    .keys()
                    .into_iter()
                    .map(|(id, handle)| (side.label(id, handle), id))
                    .collect();
                for (label, id) in meant {
                    assert!(
                        later
                            .resolve(&label, &[kind])
                            .ok()
                            .is_none_or(|(_, found)| found == *id),
                        "seed {seed}: {label}"
                    );
                }
            }
        }
    }
}

#[test]
fn damaged_bytes_are_refused_or_read_but_never_panic() {
    let mut refused = 0;
    let mut random = Rng::with_seed(1);
    for seed in 0..600 {
        let [ours, theirs, base] = fork(seed % 20);
        let mut bytes = ours.to_bytes();
        let place = random.usize(..bytes.len());
        bytes[place] = random.choice(*b"09c\"[{}-\\ \xff").unwrap();
        match Checkpoint::from_bytes(&bytes) {
            Ok(read) => {
                // Either result will do.
                let _ = merge(&base, &read, &theirs);
            }
            Err(_) => refused += 1,
        }
    }
    assert!((300..600).contains(&refused), "{refused}");
}
