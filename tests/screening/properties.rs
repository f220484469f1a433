//! What holds for any input, tried on seeded splices of the other tests' cases.

use fastrand::Rng;
use git_continuity::model::screen::{find_secrets, neutralise, new_secret};

use crate::{
    local_values::CASES,
    look_alikes::LOOK_ALIKES,
    made_up::{TOKENS, fill, key_block, utf16},
    planted::NAMED,
    screen,
};

const ROUNDS: usize = 10_000;
const JOINTS: &[&str] = &[
    "",
    "",
    " ",
    "\n",
    "\"",
    "'",
    "\\",
    "/",
    "=",
    ":",
    "@",
    ".",
    "é",
    "潮",
    "\0",
    "[local path]",
    "[redacted: token]",
];

fn spliced_texts(seed: u64) -> impl Iterator<Item = String> {
    let mut rng = Rng::with_seed(seed);
    let mut samples: Vec<String> = LOOK_ALIKES
        .lines()
        .chain(CASES.iter().map(|case| case.0))
        .map(Into::into)
        .collect();
    samples.extend(
        TOKENS
            .iter()
            .step_by(3)
            .map(|(_, shape)| fill(shape, &mut rng)),
    );
    samples.extend(
        NAMED
            .iter()
            .map(|(around, shapes)| around.replace("{}", &fill(shapes[0], &mut rng))),
    );
    samples.push(key_block("PRIVATE KEY", &mut rng).join("\n"));
    std::iter::repeat_with(move || {
        let mut text = String::new();
        for _ in 0..rng.usize(1..8) {
            let sample = &samples[rng.usize(..samples.len())];
            let start = if rng.bool() {
                0
            } else {
                sample.floor_char_boundary(rng.usize(..sample.len()))
            };
            let end = if rng.bool() {
                sample.len()
            } else {
                sample.ceil_char_boundary(rng.usize(start..sample.len()))
            };
            text.push_str(&sample[start..end]);
            text.push_str(JOINTS[rng.usize(..JOINTS.len())]);
        }
        text
    })
    .take(ROUNDS)
}

#[test]
fn screening_twice_replaces_nothing() {
    let screen = screen();
    for text in spliced_texts(1) {
        let once = screen.text(&text);
        assert_ne!(once.text, "[text withheld]", "{text:?} did not settle");
        assert_eq!(once.replaced.is_empty(), once.text == text, "{text:?}");
        let twice = screen.text(&once.text);
        assert!(
            twice.replaced.is_empty() && twice.text == once.text,
            "{text:?}"
        );
    }
}

/// What wakes a rule, without what the rule goes on to read.
const OPENINGS: &[&str] = &[
    "/",
    "\\",
    r"\\?\",
    r"\\.\",
    "~",
    "~/",
    "C:",
    "file:",
    "file:/",
    "unix:/",
    "unix:@",
    "a://",
    "/home/ada",
    "fd12:",
    "ses_",
    "pid",
    "key",
    "password",
    "Bearer",
    "curl -u",
    "mysql -p",
    "-----BEGIN PRIVATE KEY-",
    "-END PRIVATE KEY-",
    "is",
    "Private-Lines: ",
    "value:",
    "\x1b[",
    "m",
    "%3",
    "1",
    "-",
];

#[test]
fn a_text_may_end_anywhere_in_what_a_rule_reads() {
    let screen = screen();
    let pieces = [OPENINGS, JOINTS].concat();
    let mut rng = Rng::with_seed(5);
    for _ in 0..ROUNDS {
        let text: String = (0..rng.usize(1..6))
            .filter_map(|_| rng.choice(&pieces).copied())
            .collect();
        assert!(
            screen.text(&screen.text(&text).text).replaced.is_empty(),
            "{text:?}"
        );
    }
}

#[test]
fn secrets_in_any_bytes_are_sorted_apart_and_not_new_to_themselves() {
    let mut rng = Rng::with_seed(2);
    for text in spliced_texts(3) {
        let mut content = if rng.u8(..4) == 0 {
            utf16(&text, u16::to_be_bytes)
        } else {
            text.into_bytes()
        };
        for _ in 0..content.len().min(rng.usize(..4)) {
            let at = rng.usize(..content.len());
            content[at] = rng.u8(..);
        }
        let mut end = 0;
        for secret in find_secrets(&content) {
            assert!(
                end <= secret.range.start && !secret.range.is_empty(),
                "{content:?}"
            );
            end = secret.range.end;
        }
        assert!(end <= content.len());
        assert_eq!(new_secret(&content, &[&content]), None);
    }
}

#[test]
fn neutralised_text_has_no_controls() {
    for text in spliced_texts(4).take(1000) {
        assert!(
            neutralise(&text)
                .chars()
                .all(|character| !character.is_control() || "\n\t".contains(character))
        );
    }
}
