//! We push where and how git would, as the user, and without the user's push options.

use crate::servers::{Forbidding, reach_by_ssh, take_connections};
use crate::support::{Output, Repo, World};
use crate::{TASK, autosaves, git_is_at_least, sender};

#[test]
fn a_handoff_goes_where_git_push_would() {
    for (since, script) in [
        (
            0,
            "git config remote.origin.pushurl $URL; git config url.$OTHER.pushInsteadOf $URL",
        ),
        (
            0,
            "git remote set-url origin $OTHER; git config url.$URL.pushInsteadOf $OTHER
             git config url.$URL.insteadOf $OTHER",
        ),
        (
            0,
            "git remote set-url origin short:; git config url.$URL.insteadOf short:
             git config url.$OTHER.insteadOf $URL",
        ),
        (
            46,
            "git config --global remote.origin.url $OTHER
             git config --local remote.origin.url ''; git config --add remote.origin.url $URL",
        ),
        (
            46,
            "git config --global remote.origin.pushurl $OTHER; git config remote.origin.pushurl ''",
        ),
    ] {
        let world = World::new();
        let ana = sender(&world)
            .with_env("URL", world.remote().path)
            .with_env("OTHER", world.root.join("other.git"));
        if !git_is_at_least(&ana, since) {
            continue;
        }
        ana.sh("git init -q --bare $OTHER; git remote set-url origin $URL");
        ana.sh(script);
        ana.git(&["push", "-q", "--no-verify", "origin", "main:probe"]);
        assert!(world.remote().refs().contains("probe"), "{script}");

        ana.write("new.txt", "work\n").ok(&["handoff"]);
        assert!(world.remote().refs().contains(TASK), "{script}");
        assert_eq!(world.at("other.git").refs(), "", "{script}");
    }
}

#[test]
fn the_remotes_own_proxy_is_used() {
    let world = World::new();
    let ana = sender(&world);
    let server = Forbidding::start();
    let proxy = Forbidding::start();
    let url = format!("http://{}/tides.git", server.address);
    ana.git(&["remote", "set-url", "origin", &url]);
    ana.git(&["config", "remote.origin.proxy", &proxy.address]);
    ana.write("new.txt", "work\n").run(&["handoff"]).exits(3);
    assert_eq!(server.requests(), [""; 0]);
    let requests = proxy.requests();
    assert!(
        requests.iter().any(|url| url.ends_with("git-receive-pack")),
        "{requests:?}"
    );
}

#[test]
fn the_remotes_own_programs_are_used_and_its_push_rules_are_not() {
    let world = World::new();
    let ana = sender(&world);
    reach_by_ssh(&world, &ana, "");
    ana.sh("git config remote.origin.receivepack 'env git-receive-pack'
            git config remote.origin.uploadpack 'env git-upload-pack'
            git config remote.origin.mirror true
            git branch unpublished");
    ana.write("new.txt", "work\n").ok(&["handoff"]);
    ana.ok(&["sync"]);
    let connections = take_connections(&world);
    assert!(connections.iter().all(|program| program == "env"));
    let refs = world.remote().refs();
    assert!(
        refs.contains(TASK) && !refs.contains("unpublished"),
        "{refs}"
    );
}

#[test]
fn the_users_push_options_are_not_sent() {
    for is_advertised in ["false", "true"] {
        let world = World::new();
        let remote = world.remote();
        remote.git(&["config", "receive.advertisePushOptions", is_advertised]);
        remote.write_script(
            "hooks/pre-receive",
            "#!/bin/sh\ncat >/dev/null\nprintf %s \"$GIT_PUSH_OPTION_0\" >>options\n",
        );
        let ana = sender(&world);
        ana.git(&["config", "push.pushOption", "merge_request.create"]);
        ana.write("new.txt", "work\n").ok(&["handoff"]);
        assert_eq!(remote.read("options"), "");
    }
}

#[test]
#[ignore = "needs script"]
fn a_sign_in_message_is_shown_at_a_terminal_while_the_server_waits() {
    let world = World::new();
    let ana = sender(&world);
    let screen = world.root.join("screen");
    let sign_in = format!(
        "echo 'To sign in, visit the page' >&2
         for try in $(seq 100); do grep -q 'To sign in' '{0}' && break; sleep 0.1; done
         grep -q 'To sign in' '{0}' || exit 1",
        screen.display()
    );
    reach_by_ssh(&world, &ana, &sign_in);
    ana.write("new.txt", "work\n");
    let mut terminal = ana.command("script");
    terminal
        .args(["-qefc", "git continuity handoff"])
        .arg(screen);
    Output::of(&mut terminal, None).exits(0).says("To sign in");
}

#[test]
fn every_commit_that_we_push_has_the_users_identity() {
    let world = World::new();
    let only_members = "#!/bin/sh
        while read old new name; do git log --format='%ae%n%ce' $new --not --all; done |
            grep -v '@example.com$' && exit 1
        exit 0\n";
    world
        .remote()
        .write_script("hooks/pre-receive", only_members);
    let ana = sender(&world);
    ana.ok(&["capture", "--item", "Parse commas"]);
    ana.sh("echo staged >README.md; git add README.md; echo new >new; echo p >p; git add -N p");
    ana.ok(&["handoff"]);
    let ben = world.clone("ben");
    ben.ok(&["pickup"]);
    assert_eq!(ben.work(), ana.work());

    // Both go on, so that checkpoints and sync events have to be merged.
    ben.ok(&["claim", "i1"]);
    ben.ok(&["handoff", "--summary", "From Ben"]);
    ana.ok(&["handoff", "--summary", "From Ana"]);
    assert_ne!(world.remote().git(&["rev-list", "--merges", TASK]), "");

    ana.sh("git reset -q --hard; git switch -q --orphan fresh");
    ana.ok(&["init", "--task", "fresh", "Start again"]);
    ana.ok(&["handoff"]);
    ana.ok(&["purge", "fresh", "--yes"]);
    let people = world
        .remote()
        .sh("git log --format='%an %ae%n%cn %ce' --all --not main | sort -u");
    assert_eq!(people, "ana ana@example.com\nben ben@example.com");
}

#[test]
fn only_the_first_send_checks_that_the_refs_can_be_fetched_back() {
    let world = World::new();
    let ana = world.clone("ana");
    reach_by_ssh(&world, &ana, "");
    ana.ok(&["init", "Accept comma decimals"]);
    ana.write("new.txt", "first\n").ok(&["handoff"]);
    assert_eq!(
        take_connections(&world),
        ["git-receive-pack", "git-upload-pack"]
    );
    ana.write("new.txt", "second\n").ok(&["handoff"]);
    assert_eq!(take_connections(&world), ["git-receive-pack"]);
    assert_eq!(ana.json(&["status"])["sharing"], "sent");
}

#[test]
fn our_own_fetches_and_pushes_never_move_the_refs_that_git_fetch_writes() {
    let world = World::new();
    let ana = sender(&world);
    ana.ok(&["capture", "--item", "Parse commas"]);
    ana.write("new.txt", "first\n").ok(&["handoff"]);
    let ben = world.clone("ben");
    ben.ok(&["pickup"]);
    let plain =
        |repo: &Repo| repo.sh("git for-each-ref refs/continuity-remote/ | grep -v /direct/");
    let earlier = [&ana, &ben].map(plain);
    ben.ok(&["claim", "i1"]);
    ben.write("new.txt", "second\n").ok(&["handoff"]);
    ana.ok(&["sync"]);
    ana.ok(&["pickup"]);
    for (repo, earlier) in [&ana, &ben].into_iter().zip(earlier) {
        let now = plain(repo);
        assert!(earlier.contains("tasks/tides"));
        assert!(earlier.lines().all(|line| now.contains(line)), "{now}");
    }

    // What either kind of fetch brought is seen, and neither prunes the other's.
    ana.ok(&["handoff", "--next", "Seen by a plain fetch"]);
    let direct = || ben.git(&["for-each-ref", "refs/continuity-remote/direct/"]);
    let before = direct();
    ben.git(&["fetch", "-q", "--prune"]);
    assert_eq!(direct(), before);
    assert_eq!(
        ben.json(&["status"])["next_action"],
        "Seen by a plain fetch"
    );
    ana.ok(&["handoff", "--next", "Seen by a sync"]);
    ben.ok(&["sync"]);
    assert_eq!(ben.json(&["status"])["next_action"], "Seen by a sync");
}

#[test]
fn a_turn_that_ends_during_any_connection_is_autosaved() {
    let world = World::new();
    let ana = sender(&world);
    ana.ok(&["capture", "--item", "Parse commas"]);
    ana.ok(&["handoff"]);
    // The address is a new one, so the next handoff also asks what the remote has.
    let end_turn = format!(
        "(cd '{}'; touch turn-$(wc -l <../connections)
          echo '{{\"hook_event_name\": \"Stop\"}}' |
          env -i PATH=\"$PATH\" HOME=\"$HOME\" GIT_CONFIG_NOSYSTEM=1 \\
              git continuity hook claude-code >/dev/null)",
        ana.path.display()
    );
    reach_by_ssh(&world, &ana, &end_turn);
    ana.git(&["config", "continuity.autosaves", "100"]);
    for command in [&["handoff"][..], &["sync"], &["claim", "i1"], &["pickup"]] {
        ana.ok(command);
    }
    let connections = take_connections(&world);
    let saves = autosaves(&ana);
    for turns in 1..=connections.len() {
        let has_them = |save: &serde_json::Value| save["files"].as_array().unwrap().len() == turns;
        assert!(
            saves.iter().any(has_them),
            "nothing was saved during connection {turns} of {connections:?}"
        );
    }
}
