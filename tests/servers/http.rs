//! Gitea over HTTP, with a login.

use crate::gitea::Gitea;
use crate::prompts::assert_hook_gives_up_quietly;
use crate::support::made_up_token;
use crate::tools::Git;
use crate::trip::*;

#[test]
#[ignore = "needs .ci/install-tools"]
fn work_goes_there_and_back_between_two_versions_of_git_and_can_be_purged() {
    let gitea = Gitea::start();
    let ana = Git::Debian.in_repo(&gitea.clone("ana")).as_tool("codex");
    let ben = Git::Newest
        .in_repo(&gitea.clone("ben"))
        .as_tool("claude-code");
    round_trip(&ana, &ben);
    ben.git(&["fetch", "-q"]);
    ben.ok(&["status"]).says("picked up by codex");
    assert!(
        gitea
            .stored
            .git(&["log", "-p", NOTES_REF])
            .contains("\"pickup\"")
    );
    assert_eq!(
        gitea.stored.git(&["branch", "--format=%(refname)"]),
        "refs/heads/main"
    );

    ana.ok(&["capture", "--note", "sent by the hook"]);
    ana.try_git(&["push", "origin", "HEAD"])
        .exits(0)
        .says("sent tides");
    assert!(stored_checkpoint(&gitea.stored).contains("sent by the hook"));

    ana.ok(&["purge", TASK, "--yes"]);
    assert!(
        stored_checkpoint(&gitea.stored).contains("purged")
            && !gitea.stored.refs().contains("snapshots")
    );
    gitea.stored.fsck();
}

#[test]
#[ignore = "needs .ci/install-tools"]
fn a_wrong_or_missing_login_prompts_for_nothing_and_loses_nothing() {
    let gitea = Gitea::start();
    let ana = gitea.clone("ana");
    let ben = gitea.clone("ben");
    start_task(&ana);
    leave_work(&ana);
    let wrong = made_up_token(1);
    for git in Git::BOTH {
        let ana = git.in_repo(&ana);
        let ben = git.in_repo(&ben);
        for (password, cause) in [
            (None, "could not read Username"),
            (Some(&*wrong), "Authentication failed"),
        ] {
            // git forgets a login that was turned down.
            gitea.remember(password);
            promptly(|| ana.run(&["handoff"]))
                .exits(3)
                .says("Saved tides here")
                .says(cause);
            gitea.remember(password);
            promptly(|| ben.run(&["pickup"])).exits(1).says(cause);
            gitea.remember(password);
            assert_hook_gives_up_quietly(&gitea.world, &ana);
        }
    }
    assert!(!gitea.stored.refs().contains("continuity"));

    ana.git(&["remote", "set-url", "origin", &gitea.url(Some(&wrong))]);
    ana.run(&["sync"]).exits(3).never_says(&wrong);
    ana.ok(&["status", "--json"]).never_says(&wrong);
    ana.git(&[
        "remote",
        "set-url",
        "origin",
        &gitea.url(Some(&gitea.password)),
    ]);
    ana.ok(&["sync"]).never_says(&gitea.password);
    assert!(!gitea.stored.all_objects().contains(&gitea.password));
    gitea.remember(Some(&gitea.password));
    pick_up_exactly(&ben, &ana);
}
