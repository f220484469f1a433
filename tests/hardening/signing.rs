//! `commit.gpgSign` with an SSH key, and who a receiver is told signed a handoff.

use crate::support::{Repo, World};
use crate::trip::*;

/// A clone that signs with a new key, which `allowed_signers` in the world lists. There is none
/// without ssh-keygen.
fn signing_clone(world: &World, name: &str) -> Option<Repo> {
    let clone = world.clone(name);
    if clone.sh("command -v ssh-keygen || true").is_empty() {
        eprintln!("skipped: there is no ssh-keygen");
        return None;
    }
    clone.sh(&format!(
        "ssh-keygen -q -t ed25519 -N '' -f ~/{name}; echo \"{name}@example.com $(cat ~/{name}.pub)\" >> ~/allowed_signers
         git config gpg.format ssh; git config user.signingKey ~/{name}; git config commit.gpgSign true"
    ));
    trust_the_keys(&clone);
    Some(clone)
}

fn trust_the_keys(repo: &Repo) {
    repo.sh("git config gpg.ssh.allowedSignersFile ~/allowed_signers");
}

#[test]
fn checkpoints_are_signed_and_the_receiver_sees_by_whom() {
    for format in ["--object-format=sha1", "--object-format=sha256"] {
        let world = World::with(&[format]);
        let Some(ana) = signing_clone(&world, "ana") else {
            return;
        };
        let ben = world.clone("ben");
        trust_the_keys(&ben);
        hand_off_work(&ana);
        assert_eq!(
            ana.git(&["log", "--format=%G?", TASK_REF]),
            "G\nG\nG",
            "{format}"
        );
        ben.ok(&["pickup"])
            .says("signed by ana@example.com")
            .never_says("not verified");
        // The receipt on top is not the handoff, and does not hide who signed that.
        assert_eq!(
            ben.json(&["status"])["handoffs"][0]["signer"]["trusted"],
            true
        );
    }
}

#[test]
fn a_key_that_the_receiver_does_not_know_is_shown_as_not_verified() {
    let world = World::new();
    let Some(ana) = signing_clone(&world, "ana") else {
        return;
    };
    hand_off_work(&ana);
    world
        .clone("ben")
        .ok(&["pickup"])
        .says("(not verified)")
        .never_says("signed by ana");
}

#[test]
fn a_signer_does_not_vouch_for_a_handoff_that_someone_altered_later() {
    let world = World::new();
    let Some(ana) = signing_clone(&world, "ana") else {
        return;
    };
    hand_off_work(&ana);
    let remote = crate::hostile::Forger::new(&world);
    let other = remote.snapshot(&[remote.file("planted.sh", "not by ana\n")]);
    remote.set_in_handoff("snapshot", other);
    let ben = world.clone("ben");
    trust_the_keys(&ben);
    assert_ne!(
        ben.json(&["pickup", "--no-apply"])["handoff"]["signer"]["trusted"],
        true
    );
}

#[test]
fn clones_that_sign_converge() {
    let world = World::new();
    let (Some(ana), Some(ben)) = (signing_clone(&world, "ana"), signing_clone(&world, "ben"))
    else {
        return;
    };
    hand_off_work(&ana);
    ben.ok(&["pickup"]);
    ana.ok(&["capture", "--note", "of ana"]);
    for clone in [&ana, &ben, &ana] {
        clone.ok(&["sync"]);
    }
    assert_eq!(
        ana.git(&["rev-parse", TASK_REF]),
        ben.git(&["rev-parse", TASK_REF])
    );
    assert!(
        ana.git(&["log", "--format=%G?", TASK_REF])
            .lines()
            .all(|grade| grade == "G")
    );
}

#[test]
fn a_key_that_cannot_sign_is_an_error_with_a_way_out() {
    let world = World::new();
    let Some(ana) = signing_clone(&world, "ana") else {
        return;
    };
    start_task(&ana);
    let before = ana.refs();
    ana.sh("rm ~/ana");
    ana.run(&["capture", "--note", "unsigned"])
        .exits(1)
        .says("commit.gpgSign=false");
    assert_eq!(ana.refs(), before);
    ana.git(&[
        "-c",
        "commit.gpgSign=false",
        "continuity",
        "capture",
        "--note",
        "unsigned",
    ]);
    assert!(stored_checkpoint(&ana).contains("unsigned"));
}
