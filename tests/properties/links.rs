//! A cloned repository chooses where its symbolic links lead.

use crate::support::World;

#[test]
fn install_follows_no_link_into_the_git_directory() {
    let world = World::new();
    let repo = world.clone("laptop");
    repo.write_script(".git/hooks/pre-commit", "#!/bin/sh\n");
    for target in [".git/config", ".git/hooks/pre-commit"] {
        let before = repo.read(target);
        repo.sh(&format!("ln -sf {target} AGENTS.md"));
        repo.run(&["install", "codex"]).exits(1).says("another kind of file");
        assert_eq!(repo.read(target), before);
    }
}
