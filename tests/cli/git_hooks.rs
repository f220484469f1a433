//! Our git hooks beside the user's own.

use crate::support::World;

#[test]
fn existing_hooks_keep_working_and_uninstall_restores_them() {
    let world = World::new();
    let clone = world.clone("clone");
    clone.write_script(".git/hooks/helper.sh", "verdict() { test ! -f reject; }\n");
    let hook = "#!/bin/sh\n. \"$(dirname \"$0\")/helper.sh\"\n{ echo \"$(basename \"$0\") $1\"; \
         cat; } > ../seen\nverdict\n";
    clone.write_script(".git/hooks/pre-push", hook);
    let listing = || {
        clone.sh("cat .git/config; ls .git | grep hooks; cd .git/hooks; stat -c '%n %a' *; cat *")
    };
    let before = listing();
    clone
        .ok(&["init", "Tides"])
        .says("your own pre-push still runs first");
    clone
        .write("reject", "")
        .try_git(&["push", "origin", "main:other"])
        .exits(1);
    assert!(
        clone
            .read("../seen")
            .starts_with("pre-push origin\nrefs/heads/main ")
    );
    clone.sh("rm reject; git push -q origin main:other");
    assert!(world.remote().refs().contains("tasks/tides"));
    clone.ok(&["uninstall"]);
    assert_eq!(listing(), before);
    assert_eq!(clone.json(&["status"])["objective"], "Tides");
}

#[test]
fn hooks_do_not_fail_git_when_the_binary_is_gone_or_broken() {
    let world = World::new();
    let clone = world.clone("clone");
    clone.sh(
        "mkdir ../bin; cp \"$(command -v git-continuity)\" ../bin; ../bin/git-continuity \
         init Tides",
    );
    let bare = clone.with_env("PATH", "/usr/bin:/bin");
    bare.try_git(&["push", "-q", "origin", "main"])
        .exits(0)
        .says("sent tides");
    bare.sh("rm ../bin/git-continuity; git switch -qc one; git push -q origin one");
    bare.write_script("../bin/git-continuity", "#!/bin/sh\nexit 9\n")
        .sh("git switch -qc two; git push -q origin two");
}
