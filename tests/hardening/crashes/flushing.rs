//! A loss of power cannot be staged, so this reads the order of the system calls that make one harmless.

use super::{Trials, scenarios};
use crate::support::{BINARY, Output};
use std::collections::HashSet;

/// The last part of the path in a call's first argument, which strace prints as `3</path>` or `"/path"`.
fn file_name(text: &str) -> &str {
    text.split(['>', '"'])
        .find(|part| part.contains('/'))
        .unwrap()
        .rsplit('/')
        .next()
        .unwrap()
}

#[test]
#[ignore = "needs strace"]
fn objects_and_the_refs_new_value_are_on_disk_before_the_ref_moves() {
    for scenario in [scenarios::capture, scenarios::handoff] {
        let trials = Trials::new(scenario);
        let (_world, ana) = trials.fresh();
        let calls = "trace=/^(write|sync_file_range|fsync|fdatasync|rename.*|link.*)$";
        let mut strace = ana.command("strace");
        Output::of(
            strace
                .args(["-y", "-o", "../trace", "-e", calls, BINARY])
                .args(trials.arguments()),
            None,
        )
        .exits(0);
        let trace = ana.read("../trace");

        // A file's data goes from the cache to the disk's own cache, and from there with any file's flush.
        let mut written_out = HashSet::new();
        let mut durable = HashSet::new();
        let mut unnamed = HashSet::new();
        let mut objects = 0;
        let mut refs = 0;
        for (call, arguments) in trace.lines().filter_map(|line| line.split_once('(')) {
            let paths: Vec<&str> = arguments.split('"').skip(1).step_by(2).collect();
            match call {
                "write" if arguments.split(',').next().unwrap().contains("/.git/") => {
                    written_out.remove(file_name(arguments));
                    durable.remove(file_name(arguments));
                    unnamed.extend(
                        arguments
                            .split(',')
                            .next()
                            .unwrap()
                            .contains("/objects/")
                            .then(|| file_name(arguments)),
                    );
                }
                "sync_file_range" if arguments.contains("WAIT_AFTER") => {
                    drop(written_out.insert(file_name(arguments)))
                }
                "write" | "sync_file_range" => {}
                "fsync" | "fdatasync" => {
                    durable.extend(written_out.drain().chain([file_name(arguments)]))
                }
                _ if call.starts_with("link") => {
                    assert!(
                        durable.contains(file_name(paths[0])),
                        "locked with unflushed content: {arguments}"
                    );
                    durable.insert(file_name(paths[1]));
                }
                _ if paths[1].contains("/.git/objects/") => {
                    assert!(
                        durable.contains(file_name(paths[0])),
                        "named before it was flushed: {arguments}"
                    );
                    unnamed.remove(file_name(paths[0]));
                    objects += 1;
                }
                _ if paths[1].contains("/.git/refs/") => {
                    assert!(
                        durable.remove(file_name(paths[0])),
                        "moved before it was flushed: {arguments}"
                    );
                    assert!(
                        unnamed.is_empty(),
                        "moved before {unnamed:?} had names: {arguments}"
                    );
                    refs += 1;
                }
                _ => {}
            }
        }
        assert!(objects >= 4 && refs >= 1, "{trace}");
    }
}
