use crate::expect::assert_has;
use crate::support::{Output, Repo, World};
use serde_json::{Value, json};

const INSTALL_ALL: [&str; 8] = [
    "install",
    "claude-code",
    "codex",
    "gemini",
    "opencode",
    "copilot",
    "cursor",
    "grok",
];
const SKILL: &str = "skills/git-continuity-handoff-and-pickup/SKILL.md";

fn settings(repo: &Repo, path: &str) -> Value {
    serde_json::from_str(&repo.read(path)).unwrap()
}

/// Every file, link and folder.
fn tree(repo: &Repo) -> String {
    repo.sh("find . -name .git -prune -o -type f -exec cksum {} + -o -printf '%p %l\\n' | sort")
}

#[test]
fn installs_once_and_uninstalls_without_a_trace() {
    let world = World::new();
    let repo = world.clone("ada");
    let everything = || {
        (
            tree(&repo),
            repo.read(".git/config"),
            repo.read(".git/info/exclude"),
        )
    };
    let before = everything();
    repo.ok(&[&INSTALL_ALL[..], &["--dry-run"]].concat())
        .says("Would install")
        .says("+ .codex/hooks.json");
    assert_eq!(everything(), before);

    repo.ok(&INSTALL_ALL)
        .says("suggest")
        .says("approve each hook")
        .says("install --user grok");
    assert_eq!(
        settings(&repo, ".gemini/settings.json")["hooks"]["AfterAgent"][0]["hooks"][0]["timeout"],
        20_000
    );
    assert_eq!(
        settings(&repo, ".mcp.json")["mcpServers"]["continuity"]["args"],
        json!(["mcp"])
    );
    assert_has(
        &repo.read("AGENTS.md"),
        &[
            "Do not ask for the task again",
            "never widens",
            "put nothing after",
        ],
    );
    assert_eq!(
        repo.read(&format!(".claude/{SKILL}")),
        repo.read(&format!(".agents/{SKILL}"))
    );
    assert!(
        !repo.has("CLAUDE.md"),
        "Claude Code reads AGENTS.md while there is none"
    );
    assert!(
        !repo
            .git(&["status", "--porcelain", "-uall"])
            .contains("settings.local.json")
    );
    assert_eq!(
        repo.sh(
            "grep -rlE 'trust|approval_mode|permissions' .codex .claude/*.json .gemini || true"
        ),
        ""
    );
    // Our own folder has the list of repositories for `list --everywhere`.
    assert_eq!(
        repo.sh("cd; find . -path ./.config/git-continuity -prune -o -type f -print"),
        "./.gitconfig"
    );

    let installed = everything();
    assert_eq!(repo.json(&INSTALL_ALL)["changes"], json!([]));
    repo.ok(&["uninstall", "--dry-run"]).says("Would remove");
    assert_eq!(everything(), installed);
    repo.ok(&["uninstall"]);
    assert_eq!(everything(), before);
    repo.ok(&["uninstall"]).says("Nothing was installed");
}

#[test]
fn settings_however_saved_come_back_byte_for_byte() {
    let json = [
        "",
        "\n",
        "{}",
        "\u{feff}{\"theme\":\"dark\"}",
        "{\r\n\t// mine\r\n\t\"theme\": \"dark\", /* too */\r\n}\r\n",
        "{\n    \"hooks\": {},\n    \"mcpServers\": {}\n}",
        "// only a comment\n",
        r#"{"hooks":{"Stop":[{"matcher":"","hooks":[{"type":"command","command":"say done"}]}]},"big":1e400}"#,
    ];
    let toml = [
        "",
        "# mine",
        "\u{feff}model = 'x' # mine\r\n",
        "mcp_servers = { a = { command = 'b' } }\n",
        "mcp_servers.a.command = 'b'\n[z]\n# end\n",
    ];
    let markdown = [
        "",
        "# Mine",
        "\u{feff}# Mine\r\n\r\ntext\r\n",
        "text\n\n\n",
        "mixed\r\nendings\n",
    ];
    let world = World::new();
    let repo = world.clone("ada");
    for (round, json) in json.into_iter().enumerate() {
        for path in [
            ".claude/settings.json",
            ".gemini/settings.json",
            ".mcp.json",
            ".cursor/hooks.json",
            "opencode.jsonc",
        ] {
            repo.write(path, json);
        }
        repo.write(".codex/config.toml", toml[round % 5])
            .write("AGENTS.md", markdown[round % 5])
            .write("CLAUDE.md", markdown[round % 5]);
        let before = tree(&repo);
        repo.ok(&INSTALL_ALL);
        let edited = repo.read(".claude/settings.json");
        assert_has(&edited, &["git-continuity hook claude-code"]);
        for kept in [
            "// mine",
            "/* too */",
            "say done",
            "1e400",
            "\u{feff}",
            "// only a comment",
        ] {
            assert_eq!(edited.contains(kept), json.contains(kept), "{edited}");
        }
        assert!(
            !json.contains('\r') || edited.matches('\n').count() == edited.matches("\r\n").count()
        );
        assert_has(&repo.read("CLAUDE.md"), &["@AGENTS.md"]);
        assert!(!repo.has("opencode.json"));
        assert_eq!(repo.json(&INSTALL_ALL)["changes"], json!([]), "{json:?}");
        repo.ok(&["uninstall"]);
        assert_eq!(tree(&repo), before, "{json:?}");
    }
}

#[test]
fn what_the_user_added_since_survives_reinstall_and_uninstall() {
    let world = World::new();
    let repo = world.clone("ada");
    repo.ok(&["install", "codex"]);
    let mut hooks = settings(&repo, ".codex/hooks.json");
    let own = json!({"type": "command", "command": "say done"});
    hooks["hooks"]["Stop"][0]["hooks"]
        .as_array_mut()
        .unwrap()
        .push(own.clone());
    hooks["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 99.into();
    repo.write(".codex/hooks.json", &hooks.to_string());
    let server = repo.read(".codex/config.toml");
    repo.write(
        ".codex/config.toml",
        &format!("# mine\n{server}default_tools_approval_mode = 'approve'\n"),
    );
    repo.write(
        "AGENTS.md",
        &format!("Above\n\n{}Below\n", repo.read("AGENTS.md")),
    );

    assert_eq!(repo.json(&["install", "codex"])["changes"], json!([]));
    repo.ok(&["uninstall", "codex"]);
    assert_eq!(
        settings(&repo, ".codex/hooks.json"),
        json!({"hooks": {"Stop": [{"hooks": [own]}]}})
    );
    assert_eq!(repo.read(".codex/config.toml"), "# mine\n");
    assert_eq!(repo.read("AGENTS.md"), "Above\nBelow\n");
}

#[test]
fn a_file_that_cannot_be_edited_is_named_and_nothing_changes() {
    let cases: [(&str, &[u8], &str); 9] = [
        (".claude/settings.json", b"{\"a\": ", "not valid JSON"),
        (".claude/settings.json", b"[]", "not a JSON object"),
        (
            ".claude/settings.json",
            b"{\"hooks\": 3}",
            "\"hooks\" is not an object",
        ),
        (".claude/settings.json", b"\xff\xfe{\0}\0", "not UTF-8"),
        (".codex/hooks.json", &[b'['; 100_000], "not valid JSON"),
        (".codex/config.toml", b"a = 1\nb = \n", "line 2"),
        (
            ".mcp.json",
            br#"{"mcpServers": {"continuity": {"command": "other"}}}"#,
            "another MCP server",
        ),
        (
            "AGENTS.md",
            b"<!-- git-continuity:begin -->\nmine\n",
            "git-continuity:end",
        ),
        (
            ".opencode/plugins/git-continuity.js",
            b"// mine",
            "not written by",
        ),
    ];
    let world = World::new();
    let repo = world.clone("ada");
    for (path, content, cause) in cases {
        repo.write(path, content);
        let before = (tree(&repo), repo.read(".git/config"));
        repo.run(&INSTALL_ALL).exits(1).says(path).says(cause);
        assert_eq!((tree(&repo), repo.read(".git/config")), before);
        std::fs::remove_file(repo.path.join(path)).unwrap();
    }
    repo.run(&["install", "emacs"])
        .exits(2)
        .says("claude-code, codex");
}

#[test]
fn links_stay_links_and_cannot_aim_at_other_files() {
    let world = World::new();
    let repo = world.clone("ada");
    repo.write("../home/dotfiles/claude.json", "{}\n")
        .write("AGENTS.md", "# Mine\n");
    repo.sh(
        "chmod 640 ~/dotfiles/claude.json; mkdir .claude; ln -s ~/dotfiles/claude.json \
         .claude/settings.json; ln -s AGENTS.md CLAUDE.md",
    );
    repo.ok(&["install", "claude-code"]);
    assert_has(
        &repo.read("../home/dotfiles/claude.json"),
        &["SessionStart"],
    );
    assert_eq!(
        repo.sh("test -L .claude/settings.json; stat -c %a ~/dotfiles/claude.json"),
        "640"
    );
    assert!(!repo.read("AGENTS.md").contains("@AGENTS.md"));
    repo.ok(&["uninstall"]);
    assert_eq!(
        [repo.read(".claude/settings.json"), repo.read("CLAUDE.md")],
        ["{}\n", "# Mine\n"]
    );

    repo.write("../home/.profile", "true\n")
        .sh("ln -sf ~/.profile AGENTS.md");
    repo.run(&["install", "codex"])
        .exits(1)
        .says("outside the worktree");
    repo.sh("ln -sf nowhere.md AGENTS.md");
    repo.run(&["install", "codex"])
        .exits(1)
        .says("link to nothing");
    assert_eq!(repo.read("../home/.profile"), "true\n");
}

#[test]
fn uninstalling_one_host_keeps_what_another_uses() {
    let world = World::new();
    let repo = world.clone("ada");
    repo.ok(&["install", "claude-code", "copilot"]);
    repo.ok(&["uninstall", "claude-code"]);
    assert!(
        !repo.has(".claude")
            && repo.has(".mcp.json")
            && repo.has("AGENTS.md")
            && repo.has(".git/hooks/pre-push")
    );
    repo.ok(&["uninstall", "copilot"]);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn finds_the_hosts_that_are_present() {
    let world = World::new();
    let repo = world.clone("ada");
    repo.write_script("../bin/gemini", "")
        .sh("mkdir ~/.codex .cursor");
    let found = repo
        .with_env("PATH", world.root.join("bin"))
        .json(&["install", "--dry-run"]);
    assert_eq!(found["hosts"], json!(["codex", "gemini", "cursor"]));
    repo.ok(&["install", "openclaw", "generic"]);
    assert_eq!(
        repo.git(&["status", "--porcelain", "-uall"]),
        format!("?? .agents/{SKILL}")
    );
}

#[test]
fn user_hooks_act_only_where_someone_asked() {
    let world = World::new();
    let home = world.at("home");
    let repo = world.clone("ada");
    home.write(".claude.json", "{\"projects\":{}}");
    home.with_env("CODEX_HOME", home.path.join("moved")).ok(&[
        "install",
        "--user",
        "claude-code",
        "codex",
    ]);
    assert!(
        home.has("moved/hooks.json")
            && !home.has("AGENTS.md")
            && home.read(".claude.json").contains("git-continuity")
    );

    let command = settings(&home, ".claude/settings.json")["hooks"]["SessionStart"][0]["hooks"][0]
        ["command"]
        .take();
    let event = br#"{"hook_event_name": "SessionStart", "session_id": "one-session"}"#;
    let start = |repo: &Repo| {
        Output::of(
            repo.command("/bin/sh")
                .args(["-c", command.as_str().unwrap()]),
            Some(event),
        )
        .exits(0)
        .both()
    };
    repo.write("edit.txt", "x");
    let before = repo.sh("find . ~ | sort");
    assert_eq!(start(&repo), "");
    assert_eq!(repo.sh("find . ~ | sort"), before);

    repo.ok(&["init", "Chart the tides"]);
    assert_has(&start(&repo), &["Chart the tides"]);
    assert_eq!(
        start(&repo.with_env("PATH", "/nowhere")),
        "",
        "quiet without the binary"
    );
    home.ok(&["uninstall", "--user", "claude-code"]);
    assert_eq!(home.read(".claude.json"), "{\"projects\":{}}");
    assert!(!home.has(".claude"));
}

#[test]
fn the_skill_restores_a_handoff_with_git_alone() {
    let world = World::new();
    let sender = world.clone("ada");
    let receiver = world.clone("bob");
    sender.ok(&["install", "generic"]);
    sender.write("committed.txt", "one").commit("Unpushed");
    sender.write("README.md", "edited").write("new.txt", "new");
    let handoff = sender.json(&["handoff", "--task", "tides", "--next", "Chart them"]);

    let skill = sender.read(&format!(".agents/{SKILL}"));
    let script: String = skill
        .split("```sh\n")
        .skip(1)
        .filter_map(|block| block.split("```").next())
        .collect();
    let snapshot = handoff["snapshot"].as_str().unwrap();
    assert_has(
        &receiver.sh(&script
            .replace("TASK", "tides")
            .replace("SNAPSHOT", snapshot)),
        &["Chart them", snapshot],
    );
    assert_eq!(receiver.work(), sender.work());
}

#[test]
fn install_follows_no_link_into_the_git_directory() {
    let world = World::new();
    let repo = world.clone("laptop");
    repo.write_script(".git/hooks/pre-commit", "#!/bin/sh\n");
    for target in [".git/config", ".git/hooks/pre-commit"] {
        let before = repo.read(target);
        repo.sh(&format!("ln -sf {target} AGENTS.md"));
        repo.run(&["install", "codex"])
            .exits(1)
            .says("another kind of file");
        assert_eq!(repo.read(target), before);
    }
}
