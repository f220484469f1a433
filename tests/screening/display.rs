//! Untrusted text cannot steer a terminal.

use std::borrow::Cow;

use git_continuity::model::screen::neutralise;

#[test]
fn controls_become_visible() {
    assert_eq!(
        neutralise("\x1b[2J\r\0\x7f\u{9b}\u{202e}\u{e0041}"),
        r"\x1b[2J\r\x00\x7f\u{9b}\u{202e}\u{e0041}"
    );
}

#[test]
fn ordinary_text_is_not_copied() {
    assert!(matches!(
        neutralise("a\tb\nGröße 潮汐 👩\u{200d}💻 C:\\x"),
        Cow::Borrowed(_)
    ));
}
