//! A real `kill -9` of the whole process group, at moments that no named point marks.

use super::{Trials, scenarios};
use crate::support::BINARY;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;
use std::time::Instant;

/// Set `CONTINUITY_TEST_KILLS` for a longer hunt.
fn kills_per_command() -> u32 {
    std::env::var("CONTINUITY_TEST_KILLS").map_or(2, |count| count.parse().unwrap())
}

#[test]
fn at_random_moments() {
    let mut random = fastrand::Rng::with_seed(24);
    let mut killed = 0;
    for scenario in scenarios::ALL {
        let trials = Trials::new(scenario);
        let (_world, ana) = trials.fresh();
        let start = Instant::now();
        ana.ok(&trials.arguments());
        let whole_run = start.elapsed();
        for _ in 0..kills_per_command() {
            let (world, ana) = trials.fresh();
            // Every descendant inherits descriptor 3, so the pipe ends only when the last git has.
            let mut command = ana.command("sh");
            command
                .args(["-c", "exec \"$@\" 3>&1", "sh", BINARY])
                .args(trials.arguments());
            let child = command
                .process_group(0)
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            let delay = whole_run.mul_f64(random.f64());
            std::thread::sleep(delay);
            // SAFETY: a plain system call; the child is not yet reaped, so the group is still its
            // own.
            unsafe { libc::kill(-libc::pid_t::try_from(child.id()).unwrap(), libc::SIGKILL) };
            killed +=
                u32::from(child.wait_with_output().unwrap().status.signal() == Some(libc::SIGKILL));
            trials.assert_recovers(&world, &format!("after {delay:?} of {whole_run:?}"));
        }
    }
    assert!(killed > 0, "every command had finished before its kill");
}
