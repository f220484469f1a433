//! Writes that fail for lack of space.

use super::{Trials, scenarios};
use crate::support::{BINARY, Output, Repo, World};

/// Returns whether the command noticed. It must say so itself, and not panic or die.
fn has_failed_cleanly(output: &Output) -> bool {
    assert!([0, 1, 3].contains(&output.code), "{output:?}");
    output.code != 0
}

#[test]
fn files_that_cannot_grow() {
    let handling_files =
        [scenarios::handoff, scenarios::pickup].map(|scenario| (scenario, &[0, 1, 4, 40][..]));
    let others = [
        scenarios::init,
        scenarios::capture,
        scenarios::sync,
        scenarios::restore,
        scenarios::purge,
    ];
    for (scenario, limits) in others
        .map(|scenario| (scenario, &[0][..]))
        .into_iter()
        .chain(handling_files)
    {
        let trials = Trials::new(scenario);
        for blocks in limits {
            let (world, ana) = trials.fresh();
            // With the signal ignored, a write past the limit fails as one to a full disk does.
            let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\"");
            let output = Output::of(
                ana.command("sh")
                    .args(["-c", &script, "sh", BINARY])
                    .args(trials.arguments()),
                None,
            );
            assert!(has_failed_cleanly(&output), "{output:?}");
            // The rest went without the one file that did not fit, and the next handoff has it.
            if output.stdout.contains("Withheld: src/table.bin") {
                ana.ok(&trials.arguments());
                let ben = world.clone("ben");
                ben.ok(&["pickup"]);
                assert_eq!(ben.work(), ana.work());
                continue;
            }
            trials.assert_recovers(
                &world,
                &format!("at {blocks} blocks a file: {}", output.both()),
            );
        }
    }
}

/// A small file system in place of a world's clone.
struct SmallDisk(Repo);

impl SmallDisk {
    fn mount(world: &World) -> Self {
        world
            .at("")
            .sh("mkdir ana; mount -t tmpfs -o size=4m tmpfs ana");
        Self(world.at(""))
    }

    fn fill_leaving(&self, pages: u32) {
        self.0.sh(&format!(
            "head -c {} /dev/zero > ana/.git/spare",
            pages * 4096
        ));
        self.0
            .sh("cat /dev/zero > ana/.git/filler || rm ana/.git/spare");
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = self.0.command("umount").arg("ana").status();
    }
}

#[test]
#[ignore = "needs the right to mount a tmpfs"]
fn a_disk_that_fills_up_further_and_further_into_each_command() {
    for scenario in scenarios::ALL {
        let trials = Trials::new(scenario);
        let fails = |pages: &u32| {
            let world = World::empty();
            let disk = SmallDisk::mount(&world);
            trials.copy_to(&world);
            disk.fill_leaving(*pages);
            let output = world.at("ana").run(&trials.arguments());
            disk.0.sh("rm ana/.git/filler");
            trials.assert_recovers(
                &world,
                &format!("with {pages} pages free: {}", output.both()),
            );
            has_failed_cleanly(&output)
        };
        let failures = (0..200).step_by(3).take_while(fails).count();
        assert!(
            (1..60).contains(&failures),
            "{:?} failed {failures} times",
            trials.arguments
        );
    }
}
