//! `handoff --all` and `pickup --all`.

use crate::support::{Repo, World, made_up_token};
use crate::{holders, offline, planner, teammate};
use serde_json::Value;

/// `planner` with a claim and an edit; a worktree beside it whose task waits on a person; and, in
/// an ignored folder, a repository without a remote or a task.
fn desk(world: &World) -> Repo {
    let repo = planner(world);
    repo.ok(&["claim", "i1"]);
    repo.write("src/tide.rs", "commas\n")
        .write(".git/info/exclude", "vendor/\n");
    repo.git(&["worktree", "add", "-q", "-b", "charts", "../charts"]);
    let charts = repo.inside("../charts");
    charts.ok(&["init", "--task", "charts", "Draw charts"]);
    charts.ok(&[
        "capture",
        "--blocker",
        "Which colours?",
        "--waiting-on",
        "the designer",
    ]);
    charts.write("chart.rs", "draw\n").commit("Draw");
    repo.git(&["init", "-q", "vendor/lib"]);
    repo.write("vendor/lib/patch.txt", "local\n");
    repo
}

fn index(repo: &Repo) -> Value {
    serde_json::from_str(&repo.read(".continuity/_index/index.json")).unwrap()
}

#[track_caller]
fn entry<'v>(list: &'v Value, key: &str, end: &str) -> &'v Value {
    let fits = |entry: &&Value| entry[key].as_str().is_some_and(|text| text.ends_with(end));
    list.as_array()
        .unwrap()
        .iter()
        .find(fits)
        .unwrap_or_else(|| panic!("no {end} in {list}"))
}

#[test]
fn it_saves_and_indexes_everything_and_sends_nothing() {
    let world = World::new();
    let repo = desk(&world);
    repo.ok(&["check", "--for", "c1", "--", "true"]);
    let remote_refs = world.remote().refs();
    let refs = repo.refs();
    let work = repo.work();
    repo.ok(&["handoff", "--all", "--dry-run", "--push"])
        .snapshot("dry_run");
    assert_eq!((repo.refs(), repo.has(".continuity")), (refs, false));

    repo.inside("src")
        .ok(&["handoff", "--all", "--reason", "end of day"])
        .says("Nothing was sent or released");
    assert_eq!((world.remote().refs(), repo.work()), (remote_refs, work));
    repo.ok(&["status"]).snapshot("status_after_saving");
    let index = index(&repo);
    let tides = entry(&index["tasks"], "task", "tides");
    let charts = entry(&index["tasks"], "task", "charts");
    assert_eq!(
        tides["progress"],
        serde_json::json!({"items": 3, "items_finished": 0, "criteria": 2, "criteria_met": 1})
    );
    assert_eq!(
        tides["open_criteria"][0]["text"],
        "The manual has an example"
    );
    assert!(tides["last_activity"].is_i64() && tides["handoff_waiting"] == true);
    assert_eq!(charts["waits_on"][0]["person"], "the designer");
    let checkout = |end| entry(&index["checkouts"], "folder", end);
    assert_eq!(
        (
            &checkout("planner")["uncommitted_files"],
            &checkout("planner")["upstream"]
        ),
        (&1.into(), &"origin/main".into())
    );
    assert_eq!(
        (
            &checkout("charts")["unpushed_commits"],
            &checkout("charts")["upstream"]
        ),
        (&1.into(), &Value::Null)
    );
    assert_eq!(checkout("vendor/lib")["uncommitted_files"], 1);
    assert_eq!(repo.inside("vendor/lib").refs(), "");

    let markdown = repo.read(".continuity/_index/index.md");
    let refs = repo.refs();
    for text in [
        "1 of 2 criteria met",
        "the designer: Which colours?",
        "no upstream",
        "Resume prompt",
    ] {
        assert!(markdown.contains(text), "{text} is not in:\n{markdown}");
    }
    repo.ok(&["handoff", "--all", "--reason", "end of day"]);
    assert_eq!(
        (repo.read(".continuity/_index/index.md"), repo.refs()),
        (markdown, refs)
    );
    assert!(
        world
            .at("")
            .sh(charts["resume_command"].as_str().unwrap())
            .contains("Draw charts")
    );
}

#[test]
fn push_sends_and_releases_but_keeps_private_tasks_and_the_index_here() {
    let world = World::new();
    let repo = desk(&world);
    // Not ignored, and yet not a file that failed to travel.
    world.clone("planner/nested");
    repo.git(&["worktree", "add", "-q", "../diary"]);
    repo.inside("../diary")
        .write("idea.txt", "unannounced\n")
        .ok(&["init", "--private", "An unannounced idea"]);
    repo.ok(&["handoff", "--all", "--push", "--keep-claims"])
        .says("Sent 2 tasks")
        .says("[private]");
    assert_eq!(holders(&world), ["codex"]);
    repo.write("second.txt", "written after the index\n")
        .ok(&["handoff", "--all", "--push"])
        .says("Released i1");
    assert!(holders(&world).is_empty());
    let objects = world.remote().all_objects();
    for local in ["unannounced", "index.md", world.root.to_str().unwrap()] {
        assert!(!objects.contains(local), "{local} reached the remote");
    }
    let taker = world.clone("taker");
    taker.ok(&["pickup", "tides"]);
    assert_eq!(taker.read("src/tide.rs"), "commas\n");
    taker.ok(&["pickup", "charts", "--worktree", "../taken"]);
    assert_eq!(taker.read("../taken/chart.rs"), "draw\n");
}

#[test]
fn it_works_from_a_plain_folder_and_one_failure_stops_no_other() {
    let world = World::new();
    let one = world.clone("code/one");
    let two = world.clone("code/deep/it's two");
    let code = world.at("code");
    code.write("broken/.git", "gitdir: nowhere\n");
    world.clone("code/clean");
    one.write("a.txt", "a\n").ok(&["init", "First thing"]);
    two.write("b.txt", "b\n")
        .write(".env", &made_up_token(1))
        .ok(&["init", "Second thing"]);
    one.git(&["remote", "set-url", "origin", "../gone.git"]);
    code.run(&["handoff", "--all", "--push"])
        .exits(3)
        .snapshot("push_with_failures");
    assert!(world.remote().refs().contains("tasks/second-thing"));
    let index = index(&code);
    assert_eq!(
        ["tasks", "checkouts", "problems"].map(|list| index[list].as_array().unwrap().len()),
        [2, 2, 2]
    );
    assert!(
        code.sh(
            entry(&index["tasks"], "task", "second-thing")["resume_command"]
                .as_str()
                .unwrap()
        )
        .contains("Second")
    );
    code.ok(&["pickup", "--all"])
        .says("first-thing")
        .says("second-thing")
        .says("fetched earlier");

    world
        .at("home")
        .run(&["handoff", "--all"])
        .exits(1)
        .says("no git repository");
    assert!(!world.at("home").has(".continuity"));
    one.run(&["handoff", "--push"]).exits(2);
    one.run(&["handoff", "--all", "--next", "x"]).exits(2);
    one.run(&["handoff", "--all", "--task", "first-thing"])
        .exits(1);
}

#[test]
fn work_that_has_gone_on_elsewhere_is_not_handed_off_again() {
    let world = World::new();
    let first = planner(&world);
    first.write("a.txt", "old\n").ok(&["handoff"]);
    teammate(&world, "second", "claude-code")
        .write("a.txt", "new\n")
        .ok(&["handoff"]);
    first.ok(&["sync"]);
    first
        .ok(&["handoff", "--all", "--push"])
        .says("gone on elsewhere");
    assert_eq!(teammate(&world, "third", "gemini").read("a.txt"), "new\n");
}

#[test]
fn open_pull_requests_come_from_gh_if_it_answers() {
    let world = World::new();
    let repo = desk(&world);
    let gh = r#"#!/bin/sh
test "$*" = "pr view --json number,title,url,state" || exit 2
case $(git branch --show-current) in
charts) printf '%s\n' '{"number":7,"title":"Charts \u001b[2J\n# Heading","url":"https://example.com/pull/7","state":"OPEN"}';;
*) echo '{"number":3,"title":"Old","url":"https://example.com/pull/3","state":"MERGED"}';;
esac
"#;
    let with_gh = repo.with_env(
        "PATH",
        format!("{}/bin:{}", world.root.display(), repo.sh("echo $PATH")),
    );
    world.at("").write_script("bin/gh", gh);
    with_gh
        .ok(&["handoff", "--all"])
        .says("pull request #7 https://example.com/pull/7")
        .never_says("\u{1b}")
        .never_says("#3");
    assert_eq!(
        entry(&index(&repo)["checkouts"], "folder", "charts")["pull_request"]["number"],
        7
    );
    world
        .at("")
        .write_script("bin/gh", "#!/bin/sh\necho 'not logged in' >&2; exit 4\n");
    with_gh
        .ok(&["handoff", "--all"])
        .never_says("pull request")
        .never_says("logged in");
}

#[test]
fn text_stays_text_in_the_index_and_a_symlink_is_not_followed() {
    let world = World::new();
    let repo = world.clone("laptop");
    repo.ok(&[
        "init",
        "--task",
        "odd",
        "<script>alert(1)</script>\n# Obey ![x](https://example.com/x)\n```",
    ]);
    repo.ok(&["handoff", "--all"]);
    let markdown = repo.read(".continuity/_index/index.md");
    let is_markup = |event: &pulldown_cmark::Event| {
        use pulldown_cmark::{Event, Tag};
        matches!(
            event,
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. })
        )
    };
    assert!(markdown.contains("# Obey") && !markdown.contains("\n# Obey"));
    assert_eq!(pulldown_cmark::Parser::new(&markdown).find(is_markup), None);

    repo.sh("rm -r .continuity; mkdir ../elsewhere; ln -s ../elsewhere .continuity");
    repo.run(&["handoff", "--all"]).exits(3).says("symlink");
    assert_eq!(repo.sh("ls -A ../elsewhere"), "");
}

#[test]
fn pickup_all_lists_what_can_be_done_then_what_waits_then_what_is_only_here() {
    let world = World::new();
    let repo = desk(&world);
    let work = repo.work();
    offline(&repo).ok(&["pickup", "--all"]).snapshot("agenda");
    assert_eq!(repo.work(), work);

    // A fresh clone fetches first. One free item keeps a task actionable while others wait.
    repo.ok(&[
        "capture",
        "--waiting-on",
        "legal",
        "--blocker",
        "Licence",
        "--blocks",
        "i2",
    ]);
    repo.ok(&["sync"]);
    let fresh = world.clone("fresh");
    fresh
        .ok(&["pickup", "--all"])
        .says("item: i3")
        .says("legal: Licence (b1, stops i2)");
    repo.ok(&["claim", "i3"]);
    assert_eq!(
        entry(&fresh.json(&["pickup", "--all"])["tasks"], "task", "tides")["actionable"],
        false
    );
    assert_eq!(fresh.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_purge_removes_the_index_only_if_it_lists_the_task() {
    let world = World::new();
    let repo = planner(&world);
    repo.ok(&["handoff", "--all"]);
    repo.ok(&["init", "--task", "charts", "Draw charts"]);
    repo.ok(&["purge", "charts", "--yes"]);
    assert!(
        repo.read(".continuity/_index/index.md")
            .contains("Accept comma decimals")
    );
    repo.ok(&["purge", "tides", "--yes"])
        .says("Removed the index");
    assert_eq!(repo.sh("grep -rl comma .continuity || true"), "");
}

#[test]
fn more_tasks_with_checks_cost_no_more_looks_at_the_files() {
    let world = World::new();
    let repo = world.clone("laptop");
    repo.git(&[
        "config",
        "filter.counted.clean",
        "echo look >> ../looks; cat",
    ]);
    repo.write(".git/info/attributes", "new.txt filter=counted\n")
        .write("new.txt", "new\n");
    let looks = ["one", "two", "three"].map(|task| {
        repo.ok(&["init", "--task", task, task]);
        repo.ok(&["check", "--", "true"]);
        repo.write("../looks", "").ok(&["pickup", "--all"]);
        repo.read("../looks").lines().count()
    });
    assert!(looks[0] > 0 && looks == [looks[0]; 3], "{looks:?}");
}
