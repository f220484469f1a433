//! Tasks worth reporting on, made with the real commands.

use crate::support::{Output, Repo, World, numbered_lines};
use std::fmt::Write;

/// Markup that would run, load and close things if it were not escaped, and a character that
/// reverses text.
pub const MARKUP: &str =
    "\"'></title></style></a><script>alert(1)</script><img src=x onerror=alert(1)>&amp;\u{202e}";

pub fn page(repo: &Repo) -> String {
    repo.ok(&["report", "--output", "-"]).stdout
}

/// One person's task, carried through three tools in three clones. Returns the last of them.
pub fn three_tools(world: &World) -> Repo {
    let clone = |tool: &str| world.clone(tool).acting_as("someone").as_tool(tool);
    let check = |repo: &Repo, criterion: &str, case: &str| {
        repo.run(&[
            "check",
            "--for",
            criterion,
            "--path",
            &format!("src/{case}.rs"),
            "--",
            "./test",
            case,
        ])
    };

    let codex = clone("codex");
    let test = "#!/bin/sh\ngrep -qs comma \"src/$1.rs\" && echo \"$1: ok\" || { echo \"$1: \
         expected 1.5\"; exit 1; }\n";
    codex.write_script("test", test).commit("Add a test runner");
    codex.git(&["switch", "-qc", "feature/commas"]);
    codex.ok(&["init", "Accept comma decimals in tide heights"]);
    let criteria = [
        "1,5 parses as 1.5",
        "Tables print heights as they were read",
        "CSV import accepts quoted commas",
    ];
    codex.ok(&[
        "capture",
        "--criterion",
        criteria[0],
        "--criterion",
        criteria[1],
        "--criterion",
        criteria[2],
    ]);
    check(&codex, "c1", "tide").exits(1);
    codex.write(
        "src/tide.rs",
        &format!("{}{}", numbered_lines(17), "comma\n".repeat(14)),
    );
    check(&codex, "c1", "tide").exits(0);
    let decision = r#"{"decisions": [{"text": "Keep parse_height's signature", "rationale": "two other crates call it"}]}"#;
    codex
        .run_with_input(&["capture", "--input", "-"], decision)
        .exits(0);
    codex.ok(&[
        "handoff",
        "--reason",
        "usage limit",
        "--summary",
        "Parsing is done.",
        "--next",
        "Print heights",
    ]);

    let claude = clone("claude-code");
    claude.ok(&["pickup"]);
    claude.ok(&[
        "capture",
        "--decision",
        "A comma is never a thousands separator",
    ]);
    claude.write("src/table.rs", &"comma\n".repeat(38));
    check(&claude, "c2", "table").exits(0);
    claude.ok(&[
        "handoff",
        "--reason",
        "end of the day",
        "--next",
        "Accept quoted commas in the CSV import",
    ]);

    let terminal = clone("terminal");
    terminal.ok(&["pickup"]);
    terminal
        .write("src/table.rs", &"comma\n".repeat(41))
        .write("src/csv.rs", &numbered_lines(9));
    check(&terminal, "c3", "csv").exits(1);
    let summary =
        "Parsing and printing are done. The CSV import still splits a quoted height at its comma.";
    terminal.ok(&[
        "capture",
        "--summary",
        summary,
        "--next",
        "Respect quotes in split_row, then rerun ./test table",
    ]);
    terminal
}

/// A task with [`MARKUP`] and a very long word wherever text can go.
pub fn awkward_text(world: &World) -> Repo {
    let repo = world.clone("laptop");
    let text = format!("{MARKUP} {}", "w".repeat(300));
    repo.git(&["switch", "-qc", "<img/src=x>"]);
    repo.ok(&["init", &text]);
    let fields = [
        "summary",
        "next",
        "scope",
        "owner",
        "criterion",
        "item",
        "decision",
        "question",
        "blocker",
        "note",
    ];
    for field in fields {
        repo.ok(&["capture", &format!("--{field}"), &text]);
    }
    repo.write("<img src=x onerror=alert(1)>.txt", "new\n");
    let other = repo
        .acting_as("\"onmouseover=\"alert(1)")
        .as_tool(&"long".repeat(10));
    other.ok(&["check", "--for", "c1", "--", "echo", &text]);
    other.ok(&["handoff", "--reason", &text]);
    repo
}

/// Adds `count` commits to a task's history, far faster than the commands would. `tool` names each
/// one's tool.
pub fn lengthen(repo: &Repo, task: &str, count: usize, tool: impl Fn(usize) -> String) {
    let name = format!("refs/continuity/tasks/{task}");
    let tip = repo.git(&["rev-parse", &name]);
    let mut stream = String::new();
    for number in 1..=count {
        let trailers = format!(
            "Continuity-Tool: {}\nContinuity-Generation: {}",
            tool(number),
            100 + number
        );
        let message = format!("continuity({task}): capture summary: step {number}\n\n{trailers}\n");
        let from = if number == 1 {
            format!("from {tip}\n")
        } else {
            String::new()
        };
        let who = "committer someone <someone@example.com> 1700000000 +0000";
        write!(
            stream,
            "commit {name}\n{who}\ndata {}\n{message}{from}\n",
            message.len()
        )
        .unwrap();
    }
    Output::of(
        repo.command("git").args(["fast-import", "--quiet"]),
        Some(stream.as_bytes()),
    )
    .exits(0);
}
