//! Tests of secret and local-value screening, in both directions: what must be caught, and what
//! must stay.

mod display;
mod local_values;
mod look_alikes;
mod made_up;
mod planted;
mod properties;
mod sources;
mod speed;

use git_continuity::model::screen::Screen;

/// The machine that these tests pretend to run on.
fn screen() -> Screen {
    Screen {
        roots: [
            "/home/ada/tides",
            "/mnt/my disk/tides/",
            r"C:\Users\Ada\tides",
        ]
        .map(String::from)
        .into(),
        home: Some("/home/ada".into()),
        host_name: Some("adas-laptop.local".into()),
        session_ids: vec!["7f3c9a52-1b4e-4d6a-9c0f-2e8b5d7a1c34".into()],
    }
}

/// Fails once with every failure, since one change to a rule often moves several cases.
#[track_caller]
fn assert_no_failures(failures: &[String]) {
    assert!(
        failures.is_empty(),
        "{} failures:\n{}",
        failures.len(),
        failures[..failures.len().min(60)].join("\n")
    );
}
