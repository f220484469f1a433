//! The page as Chromium lays it out. `CHROMIUM` names the program if it is not `chromium`.

use crate::stories::{awkward_text, lengthen, three_tools};
use crate::support::{Repo, World};
use serde::Deserialize;

/// What `probe.html` measures at one width in one colour scheme.
#[derive(Debug, Deserialize)]
struct Measured {
    width: u32,
    scheme: String,
    overflow: i32,
    background: f64,
    weakest_contrast: f64,
    smallest_text: f64,
    requests: u32,
    active_elements: u32,
    heading: String,
    marks: Vec<Mark>,
}

#[derive(Debug, Deserialize)]
struct Mark {
    /// The label of the lane that it is drawn in.
    lane: String,
    /// The tool of the step that it links to.
    tool: String,
}

/// Runs Chromium in the folder above `repo`, where the report is.
fn chromium(repo: &Repo, arguments: &[&str]) -> String {
    const OFFLINE: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --user-data-dir=profile --allow-file-access-from-files";
    let folder = repo
        .inside("..")
        .with_env("PATH", std::env::var_os("PATH").unwrap());
    let mut command = folder.command(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    // Chromium does not start as root with its sandbox on.
    command
        .args(OFFLINE.split(' '))
        .args((folder.sh("id -u") == "0").then_some("--no-sandbox"))
        .args(arguments);
    crate::support::Output::of(&mut command, None)
        .exits(0)
        .stdout
}

/// Measures the report, and asserts what holds for every one.
fn look_at(repo: &Repo) -> Vec<Measured> {
    repo.write("../probe.html", include_str!("probe.html"))
        .ok(&["report", "--output", "../report.html"]);
    let dumped = chromium(repo, &["--dump-dom", "probe.html"]);
    let json = dumped
        .split_once("<html>")
        .and_then(|(_, rest)| rest.split_once("</html>"))
        .expect(&dumped)
        .0;
    let views: Vec<Measured> = serde_json::from_str(json).expect(json);
    assert_eq!(views.len(), 8);
    for view in &views {
        assert_eq!(
            view.overflow, 0,
            "it scrolls sideways at {} pixels",
            view.width
        );
        assert_eq!(view.background < 0.1, view.scheme == "dark", "{view:?}");
        assert!(view.weakest_contrast >= 4.5, "{view:?}");
        assert!(view.smallest_text >= 11.0, "{view:?}");
        assert_eq!((view.requests, view.active_elements), (0, 0), "{view:?}");
    }
    views
}

#[test]
#[ignore = "needs Chromium"]
fn every_mark_is_in_its_tools_lane() {
    let world = World::new();
    let repo = three_tools(&world);
    for view in look_at(&repo) {
        assert_eq!(
            view.marks.len(),
            repo.json(&["log"]).as_array().unwrap().len()
        );
        assert!(
            view.marks.iter().all(|mark| mark.lane == mark.tool),
            "{view:?}"
        );
    }
    // The picture in the documentation is a copy of this one.
    let picture = format!("--screenshot={}/report.png", env!("CARGO_TARGET_TMPDIR"));
    chromium(
        &repo,
        &[
            &picture,
            "--window-size=1040,1210",
            "--hide-scrollbars",
            "report.html",
        ],
    );
}

#[test]
#[ignore = "needs Chromium"]
fn markup_and_long_words_are_shown_as_typed_and_fit() {
    let world = World::new();
    for view in look_at(&awkward_text(&world)) {
        assert!(
            view.heading
                .contains("<script>alert(1)</script><img src=x onerror=alert(1)>&amp;"),
            "{view:?}"
        );
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_long_history_of_many_tools_fits() {
    let world = World::new();
    let repo = world.clone("laptop");
    repo.ok(&["init", "Tides"]);
    lengthen(&repo, "tides", 10_000, |number| {
        format!("tool{}", number / 100 % 9)
    });
    for view in look_at(&repo) {
        assert_eq!(view.marks.len(), 60);
        assert!(
            view.marks
                .iter()
                .all(|mark| mark.lane == mark.tool || mark.lane == "4 others"),
            "{view:?}"
        );
    }
}
