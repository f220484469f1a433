//! Comparing what commands print with recorded text, in `expected/` beside the test.
//!
//! After a change of wording, run the tests with `INSTA_UPDATE=always` and read the diff.

use super::{Output, Repo};
use std::panic::Location;
use std::path::Path;

/// What differs from run to run, and what is shown in its place.
const FILTERS: &[(&str, &str)] = &[
    (r"(/[\w.-]+)*/\.tmp\w{6}", "[world]"),
    (r#"":\d{10}\b"#, r#"":[time]"#),
    (r"\b[0-9a-f]{8,64}\b", "[id]"),
    (r"\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", "[time]"),
    // A slow machine can take minutes over a test.
    (r"\b\d min ago", "just now"),
];

/// Commands with all that they print, to be read as one story.
#[derive(Default)]
pub struct Transcript {
    text: String,
}

impl Transcript {
    /// Runs `git continuity` with arguments as a shell would split them, whatever comes of it.
    pub fn run(&mut self, repo: &Repo, arguments: &str) -> Output {
        let words = shlex::split(arguments).unwrap();
        let output = repo.run(&words.iter().map(String::as_str).collect::<Vec<_>>());
        self.add(repo, &format!("git continuity {arguments}"), &output);
        output
    }

    /// Runs a script, which must succeed.
    #[track_caller]
    pub fn sh(&mut self, repo: &Repo, script: &str) {
        let output = Output::of(repo.command("sh").args(["-ec", script]), None).exits(0);
        self.add(repo, script, &output);
    }

    /// Says what happened out of sight.
    pub fn note(&mut self, text: &str) {
        self.text += &format!("# {text}\n\n");
    }

    fn add(&mut self, repo: &Repo, command: &str, output: &Output) {
        let folder = repo.path.file_name().unwrap().display();
        self.text += &format!("{folder}$ {}\n{}\n", command.trim_end(), printed(output));
    }

    #[track_caller]
    pub fn snapshot(self, name: &str) {
        assert_snapshot(name, &self.text);
    }
}

impl Output {
    /// Asserts that stdout, stderr and the exit code are as recorded under this name.
    #[track_caller]
    pub fn snapshot(self, name: &str) -> Self {
        assert_snapshot(name, &printed(&self));
        self
    }
}

/// Stdout as it is, each line of stderr marked, and any exit code but 0.
fn printed(output: &Output) -> String {
    let mut text = output.stdout.clone();
    if !text.is_empty() && !text.ends_with('\n') {
        text += "[no newline]\n";
    }
    for line in output.stderr.lines() {
        text += format!("[stderr] {line}").trim_end();
        text += "\n";
    }
    if output.code != 0 {
        text += &format!("[exit {}]\n", output.code);
    }
    text
}

#[track_caller]
fn assert_snapshot(name: &str, text: &str) {
    let test = Path::new(env!("CARGO_MANIFEST_DIR")).join(Location::caller().file());
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(test.with_file_name("expected"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.set_filters(FILTERS.to_vec());
    let name = format!("{}__{name}", test.file_stem().unwrap().display());
    settings.bind(|| insta::assert_snapshot!(name, text));
}
