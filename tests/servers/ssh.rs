//! A remote over SSH, and the ways in which ssh wants an answer or gets none.

use crate::daemon::listener;
use crate::prompts::{assert_hook_gives_up_quietly, at_terminal};
use crate::sshd::Sshd;
use crate::support::{Repo, made_up_token};
use crate::tools::Git;
use crate::trip::*;

#[test]
#[ignore = "needs .ci/install-tools"]
fn work_goes_there_and_back_between_two_versions_of_git() {
    let sshd = Sshd::start();
    let ana = Git::Newest.in_repo(&sshd.clone("ana")).as_tool("codex");
    let ben = Git::Debian.in_repo(&sshd.clone("ben"));
    round_trip(&ana, &ben);
    ben.git(&["fetch", "-q"]);
    ben.ok(&["status"]).says("picked up by codex");
    ben.ok(&["capture", "--note", "sent by the hook"]);
    ben.try_git(&["push", "origin", "HEAD"])
        .exits(0)
        .says("sent tides");
    assert!(stored_checkpoint(&sshd.world.remote()).contains("sent by the hook"));
}

/// With something in the way, neither the hook nor a command without a terminal prompts or waits
/// long. Once it is gone, the handoff arrives.
fn is_kept_for_later(cause: &str, obstruct: impl FnOnce(&Repo), clear: impl FnOnce(&Repo)) {
    let sshd = Sshd::start();
    let ana = sshd.clone("ana");
    start_task(&ana);
    leave_work(&ana);
    ana.ok(&["handoff", "--no-push"]);
    obstruct(&ana);
    for git in Git::BOTH {
        assert_hook_gives_up_quietly(&sshd.world, &git.in_repo(&ana));
    }
    promptly(|| ana.run(&["handoff"])).exits(3).says(cause);
    assert!(!sshd.world.remote().refs().contains("continuity"));
    clear(&ana);
    ana.ok(&["sync"]);
    pick_up_exactly(&sshd.clone("ben"), &ana);
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_key_that_wants_a_passphrase() {
    let phrase = made_up_token(17);
    is_kept_for_later(
        "Permission denied",
        |ana| {
            ana.sh(&format!("ssh-keygen -q -p -P '' -N {phrase} -f ~/key"));
            // Left to itself, ssh does ask at this terminal.
            at_terminal(ana, "timeout --foreground 10 git ls-remote").says("Enter passphrase");
        },
        |ana| drop(ana.sh(&format!("ssh-keygen -q -p -P {phrase} -N '' -f ~/key"))),
    );
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_host_key_that_is_not_known() {
    is_kept_for_later(
        "Host key verification failed",
        |ana| drop(ana.sh("mv ~/known_hosts ~/forgotten")),
        |ana| drop(ana.sh("mv ~/forgotten ~/known_hosts")),
    );
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_server_that_takes_the_connection_and_says_nothing() {
    let (_silent, port) = listener();
    is_kept_for_later(
        "did not answer",
        |ana| {
            ana.git(&[
                "config",
                "core.sshCommand",
                &format!("ssh -F ~/ssh_config -p {port}"),
            ]);
            ana.sh("git config continuity.timeout 1; git config continuity.hookTimeout 1");
        },
        |ana| {
            drop(
                ana.sh("git config --unset core.sshCommand; git config --unset continuity.timeout"),
            )
        },
    );
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_server_that_stalls_in_the_middle_of_the_push() {
    let stall = format!(
        "#!/bin/sh\nfor second in $(seq {STALL}); do [ -e \"$0\" ] && sleep 1; done\nexit 1\n"
    );
    is_kept_for_later(
        "did not answer",
        |ana| {
            ana.write_script("../remote.git/hooks/pre-receive", &stall);
            ana.sh("git config continuity.timeout 2; git config continuity.hookTimeout 2");
        },
        |ana| {
            drop(
                ana.sh("rm ../remote.git/hooks/pre-receive; git config --unset continuity.timeout"),
            )
        },
    );
}
