//! A loss of power cannot be staged, so this reads the order of the system calls that make one
//! harmless: ours, and those of the git processes that we start.

use super::{Trials, scenarios};
use crate::support::{BINARY, Output};
use std::collections::HashSet;

/// The path in a call's first argument, which strace prints as `3</path>` or `"/path"`.
fn first_path(arguments: &str) -> &str {
    let mut parts = arguments.split(['<', '>', '"']);
    parts.find(|part| part.starts_with('/')).unwrap_or_default()
}

#[test]
#[ignore = "needs strace"]
fn objects_and_the_refs_new_value_are_on_disk_before_the_ref_moves() {
    for scenario in [scenarios::capture, scenarios::handoff] {
        let trials = Trials::new(scenario);
        let (_world, ana) = trials.fresh();
        let calls = "trace=/^(write|sync_file_range|fsync|fdatasync|rename.*)$";
        let mut strace = ana.command("strace");
        strace.args(["-f", "-y", "-o", "../trace", "-e", calls, BINARY]);
        Output::of(strace.args(trials.arguments()), None).exits(0);
        let trace = ana.read("../trace");

        // Data goes from the cache to the disk's own cache, and from there with any file's flush.
        let mut cached = HashSet::new();
        let mut written_out = HashSet::new();
        let mut objects = HashSet::new();
        let mut moves = 0;
        for (call, arguments) in trace.lines().filter_map(|line| line.split_once('(')) {
            let path = first_path(arguments);
            let is_object = path.contains("/.git/objects/") && !path.ends_with(".keep");
            let is_ref = path.contains("/.git/refs/continuity/");
            match call.rsplit(' ').next().unwrap() {
                "write" if is_object || is_ref => {
                    cached.insert(path);
                    objects.extend(is_object.then_some(path));
                }
                "sync_file_range" => written_out.extend(cached.take(path)),
                "fsync" | "fdatasync" => {
                    cached.remove(path);
                    written_out.clear();
                }
                call if call.starts_with("rename") && is_ref => {
                    assert!(
                        cached.is_empty() && written_out.is_empty(),
                        "{path} moved before {cached:?} and {written_out:?} were flushed"
                    );
                    moves += 1;
                }
                _ => {}
            }
        }
        assert!(objects.len() >= 2 && moves >= 1, "{trace}");
    }
}
