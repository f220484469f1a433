//! Values that mean something on one machine only.

use git_continuity::model::screen::Screen;

use crate::{assert_no_failures, screen};

pub const CASES: &[(&str, &str)] = &[
    (
        "see /home/ada/tides/src/tide.rs:12:5.",
        "see src/tide.rs:12:5.",
    ),
    (
        "cd /home/ada/tides && ls /home/ada/tides/*.rs",
        "cd . && ls ./*.rs",
    ),
    ("Compiling tides (/home/ada/tides)", "Compiling tides (.)"),
    ("/home/ada/tides/check.sh --all", "./check.sh --all"),
    (
        "~/tides/Cargo.toml and /mnt/my disk/tides/a.rs",
        "Cargo.toml and a.rs",
    ),
    ("at file:///home/ada/tides/a.js:3", "at a.js:3"),
    (
        r"c:\users\ada\tides\src\a.rs or C:/Users/Ada/tides/b.rs",
        "src/a.rs or b.rs",
    ),
    (
        r#"{"file":"C:\\Users\\Ada\\tides\\src\\a.rs"}"#,
        r#"{"file":"src/a.rs"}"#,
    ),
    (
        "\x1b[1m/home/ada/tides/a.rs\x1b[0m **/home/ada/tides/b.rs**",
        "\x1b[1ma.rs\x1b[0m **b.rs**",
    ),
    (
        "/home/ada/tides-old/a.rs /home/ada/tides/../other",
        "[local path] [local path]",
    ),
    ("in /home/ada.", "in [local path]."),
    (
        "/Users/bob/Library/Application Support/x is full",
        "[local path] is full",
    ),
    (
        "open '/tmp/my files/a b.txt' now",
        "open '[local path]' now",
    ),
    (
        "sh -c '/opt/tool/run --fast a.txt'",
        "sh -c '[local path] --fast a.txt'",
    ),
    (
        "cc -I/usr/local/include --out=/var/tmp/x",
        "cc -I[local path] --out=[local path]",
    ),
    (
        "“/tmp/x” /workspace/a /tank/bob/notes.txt",
        "“[local path]” [local path] [local path]",
    ),
    (
        "~/.ssh/config ~bob/notes file:///etc/hosts",
        "[local path] [local path] [local path]",
    ),
    (
        r"D:\Program Files (x86)\Tool\a.exe, \\nas\share\x",
        "[local path], [local path]",
    ),
    (
        r"unix:///run/a /var/run/docker.sock \\.\pipe\tool",
        "[socket] [socket] [socket]",
    ),
    (
        "http://build.corp:8080/job and nas.local.",
        "http://[private host]:8080/job and [private host].",
    ),
    (
        "db.prod.internal:5432, git.corp.example.com",
        "[private host]:5432, [private host]",
    ),
    (
        "192.168.1.20:22 10.1.2.3 fd12:3456::1",
        "[private address]:22 [private address] [private address]",
    ),
    (
        "ada@adas-laptop:~$ on Adas-Laptop.local",
        "ada@[host name]:~$ on [host name]",
    ),
    (
        "pid 4242, PID=77, \"pid\": 910, kill -9 4242",
        "pid [process id], PID=[process id], \"pid\": [process id], kill -9 [process id]",
    ),
    (
        "thread 'main' (31337) panicked",
        "thread 'main' ([process id]) panicked",
    ),
    (
        "machine-id: 0123456789abcdef0123456789abcdef",
        "machine-id: [machine id]",
    ),
    ("ether 02:42:ac:11:00:02", "ether [machine id]"),
    (
        "was 7f3c9a52-1b4e-4d6a-9c0f-2e8b5d7a1c34",
        "was [session id]",
    ),
    (
        "tool --resume 123e4567-e89b-12d3-a456-426614174000",
        "tool --resume [session id]",
    ),
    (
        "{\"threadId\":\"123e4567-e89b-12d3-a456-426614174000\"}",
        "{\"threadId\":\"[session id]\"}",
    ),
    (
        "Session ID is 123e4567-e89b-12d3-a456-426614174000",
        "Session ID is [session id]",
    ),
    ("tool --session ses_4b2f8e1a", "tool --session [session id]"),
    (
        "env:\nSHELL=/bin/bash\nEDITOR=vi -n\nUSER=ada\ndone",
        "env:\n[environment dump]\ndone",
    ),
    (
        "got USER=ada HOME=/home/ada SHELL=/bin/zsh here",
        "got [environment dump] here",
    ),
];

#[test]
fn local_values_are_replaced() {
    let wrong = CASES.iter().filter_map(|(text, expected)| {
        let screened = screen().text(text).text;
        if screened == *expected {
            return None;
        }
        Some(format!("{text}\n  became {screened}"))
    });
    assert_no_failures(&wrong.collect::<Vec<_>>());
}

#[test]
fn each_kind_is_reported_once() {
    let screened = screen().text("/tmp/a /home/ada/tides/b /tmp/c 10.0.0.7");
    assert_eq!(
        screened.replaced,
        ["local path", "repository path", "private address"]
    );
}

#[test]
fn a_machine_named_after_a_word_keeps_that_word_usable() {
    let screen = Screen {
        host_name: Some("build".into()),
        ..Screen::default()
    };
    assert_eq!(
        screen.text("cargo build as ada@build").text,
        "cargo build as ada@[host name]"
    );
}

#[test]
fn a_short_root_leaves_routes_and_tags_alone() {
    let screen = Screen {
        roots: vec!["/app".into()],
        ..Screen::default()
    };
    assert_eq!(
        screen
            .text("GET /app/users in /app/a.py </app> /apple")
            .text,
        "GET /app/users in a.py </app> /apple"
    );
}

#[test]
fn empty_settings_match_nothing() {
    let screen = Screen {
        roots: vec![String::new(), "/".into()],
        home: Some("/".into()),
        host_name: Some(String::new()),
        session_ids: vec![String::new()],
    };
    assert!(screen.text("/api/users on a / b").replaced.is_empty());
}
