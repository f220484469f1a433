//! What the page says.

use crate::stories::{awkward_text, lengthen, page, three_tools};
use crate::support::{Repo, World, made_up_token};

/// The words of one section, without its tags.
#[track_caller]
fn section(page: &str, id: &str) -> String {
    let (_, rest) = page
        .split_once(&format!("<section id=\"{id}\">"))
        .unwrap_or_else(|| panic!("no {id} in {page}"));
    let (inside, _) = rest.split_once("</section>").unwrap();
    let texts = inside
        .split('<')
        .filter_map(|tagged| Some(tagged.split_once('>')?.1));
    texts
        .flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
        .replace("&#39;", "'")
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("{part:?} is not in its place in {text:?}"))
            .1;
    }
}

fn started(world: &World) -> Repo {
    let repo = world.clone("laptop");
    repo.ok(&["init", "Tides"]);
    repo
}

#[test]
fn tells_the_story_of_a_task_that_changed_hands() {
    let world = World::new();
    let page = page(&three_tools(&world));
    assert_in_order(
        &section(&page, "timeline"),
        &[
            "codex claude-code terminal",
            "codex start: Accept comma",
            "codex check: ./test tide exited 1",
            "codex handoff h1: usage limit",
            "claude-code pickup h1 from codex",
            "claude-code handoff h2: end of the day",
            "terminal pickup h2 from claude-code",
        ],
    );
    assert_eq!(page.matches("<path class=\"transfer").count(), 2);
    assert_in_order(
        &section(&page, "criteria"),
        &[
            "1 of 3 verified",
            "c1 1,5 parses as 1.5 ./test tide passed",
            "as run by codex tide: ok verified",
            "src/table.rs changed since ./test table ran",
            "stale c3",
            "csv: expected 1.5 failed",
        ],
    );
    assert_in_order(
        &section(&page, "handoffs"),
        &[
            "h1 codex → claude-code usage limit",
            "picked up h2 claude-code →",
        ],
    );
    assert_in_order(
        &section(&page, "decisions"),
        &[
            "d1 Keep parse_height's signature why: two other crates",
            "d2",
        ],
    );
    assert_in_order(
        &section(&page, "files"),
        &[
            "3 since",
            "added src/csv.rs +9 −0",
            "src/table.rs makes c2 stale +41 −0",
            "modified src/tide.rs +14 −3",
        ],
    );
}

#[test]
fn says_what_became_of_each_handoff_and_what_it_left_out() {
    let world = World::new();
    let repo = started(&world);
    repo.write("a.txt", "one\n")
        .ok(&["handoff", "--reason", "first"]);
    let token = made_up_token(1);
    repo.write("keys.txt", &token)
        .run(&["handoff", "--reason", "second", "--to", "codex"])
        .exits(3);
    let page = page(&repo);
    assert_in_order(
        &section(&page, "handoffs"),
        &[
            "first",
            "superseded",
            "for codex second",
            "Not ready",
            "Withheld: keys.txt",
            "waiting",
        ],
    );
    assert!(!page.contains(&token));
}

#[test]
fn shows_both_sides_of_a_conflict() {
    let world = World::new();
    let laptop = started(&world);
    laptop.ok(&["handoff"]);
    let desktop = world.clone("desktop");
    desktop.ok(&["pickup"]);
    desktop.ok(&["capture", "--next", "go east"]);
    desktop.ok(&["sync"]);
    laptop.ok(&["capture", "--next", "go west"]);
    laptop.run(&["sync"]);
    let page = page(&laptop);
    let conflicts = section(&page, "conflicts");
    assert!(
        conflicts.contains("go east") && conflicts.contains("go west"),
        "{conflicts}"
    );
    assert_in_order(
        &section(&page, "timeline"),
        &["pickup h1 from terminal desktop ·", "merge"],
    );
}

#[test]
fn committed_deleted_and_binary_files_are_listed_on_the_tasks_branch_only() {
    let world = World::new();
    let repo = started(&world);
    repo.git(&["rm", "-q", "README.md"]);
    repo.write("chart.bin", b"\0\x01\n")
        .write(".continuity/note", "ours\n")
        .commit("Go on");
    let files = section(&page(&repo), "files");
    assert!(
        files.contains("2 since") && files.ends_with("deleted README.md +0 −1 added chart.bin"),
        "{files}"
    );
    repo.git(&["switch", "-qc", "other"]);
    assert_in_order(
        &section(&page(&repo), "files"),
        &["Not compared: the work is on main"],
    );
}

#[test]
fn works_before_the_first_commit() {
    let world = World::empty();
    world.at("").git(&["init", "-q", "new"]);
    let repo = world.at("new");
    repo.write("a.txt", "one\n").ok(&["init", "Tides"]);
    assert_in_order(
        &section(&page(&repo), "files"),
        &["1 since the task started added a.txt +1"],
    );
}

#[test]
fn typed_markup_stays_text() {
    let world = World::new();
    let page = page(&awkward_text(&world));
    for raw in ["<script", "<img", "\"onmouseover", "\u{202e}"] {
        assert!(!page.contains(raw), "{raw:?} is in {page}");
    }
    assert_in_order(
        &section(&page, "decisions"),
        &["&#60;script&#62;alert(1)", "&#38;amp;\\u{202e}"],
    );
}

#[test]
fn ten_thousand_checkpoints_make_a_small_page() {
    let world = World::new();
    let repo = started(&world);
    lengthen(&repo, "tides", 10_000, |number| {
        format!("tool{}", number / 100 % 9)
    });
    let page = page(&repo);
    assert!(page.len() < 64 << 10, "{} bytes", page.len());
    assert_in_order(
        &section(&page, "timeline"),
        &[
            "10001 checkpoints 4100 earlier not shown",
            "4 others",
            "100 checkpoints , the last:",
            "step 10000",
        ],
    );
}

#[test]
fn long_lists_and_texts_are_cut_and_say_so() {
    let world = World::new();
    let repo = started(&world);
    let mut notes: Vec<String> = (1..150).map(|number| format!("note {number}")).collect();
    notes.push("long ".repeat(10_000));
    repo.run_with_input(
        &["capture", "--input", "-"],
        serde_json::json!({ "notes": notes }).to_string(),
    )
    .exits(0);
    repo.sh("for number in $(seq 130); do echo new > file$number; done");
    let page = page(&repo);
    assert_in_order(
        &section(&page, "notes"),
        &["50 earlier not shown", "n51 note 51", "n150 long", "…"],
    );
    assert_in_order(
        &section(&page, "files"),
        &["130 since", "30 more not shown"],
    );
    assert!(page.len() < 64 << 10, "{} bytes", page.len());
}
