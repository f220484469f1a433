//! Every writing command, cut short in several ways. Run again, it must end where an undisturbed
//! run does.

mod flushing;
mod full_disk;
mod kills;
#[cfg(feature = "crash-points")]
mod points;
mod scenarios;

use crate::support::{Repo, World};
use crate::trip::*;
use scenarios::Scenario;

/// A lock that some other git command holds throughout.
const FOREIGN_LOCK: &str = ".git/refs/tags/foreign.lock";

/// A scenario's world, to copy for each trial, and what an undisturbed run makes of it.
struct Trials {
    template: World,
    arguments: Vec<String>,
    work_before: String,
    work_after: String,
    records_after: String,
}

impl Trials {
    fn new(scenario: Scenario) -> Self {
        Self::with(scenario, &[])
    }

    /// `options` go to the `git clone` of the clone that the command runs in.
    fn with(scenario: Scenario, options: &[&str]) -> Self {
        let template = World::with(&["--template="]);
        let ana = template.clone_with("ana", options);
        let ben = template.clone_with("ben", &["--template="]);
        let arguments = scenario(&ana, &ben);
        // Relative, so that each copy of the world talks to its own remote.
        ana.git(&["remote", "set-url", "origin", "../remote.git"]);
        ana.write(FOREIGN_LOCK, "");
        let work_before = ana.work();
        let mut trials = Self {
            template,
            arguments,
            work_before,
            work_after: String::new(),
            records_after: String::new(),
        };
        let (world, ana) = trials.fresh();
        ana.ok(&trials.arguments());
        (trials.work_after, trials.records_after) = (ana.work(), records(&world));
        trials
    }

    fn arguments(&self) -> Vec<&str> {
        self.arguments.iter().map(String::as_str).collect()
    }

    /// A copy of the world before the command, and the clone to run it in.
    fn fresh(&self) -> (World, Repo) {
        let world = World::empty();
        self.copy_to(&world);
        let ana = world.at("ana");
        (world, ana)
    }

    fn copy_to(&self, world: &World) {
        self.template
            .at("")
            .with_env("COPY", &world.root)
            .sh("cp -Rp ana remote.git \"$COPY\"");
    }

    /// Checks a world in which the command was cut short. `when` names the moment.
    fn assert_recovers(&self, world: &World, when: &str) {
        // Shown only if something below fails.
        eprintln!("{:?} was cut short: {when}", self.arguments);
        let ana = world.at("ana");
        ana.fsck();
        ana.ok(&["status"]);
        assert!(!ana.has(".git/index.lock"), "git is still locked out");
        let work = ana.work();
        assert!(
            work == self.work_before || work == self.work_after,
            "neither finished nor undone:\n{work}"
        );

        promptly(|| ana.ok(&self.arguments()));
        assert_eq!(ana.work(), self.work_after);
        assert_eq!(records(world), self.records_after);
        assert_eq!(locks(&ana), [FOREIGN_LOCK]);
        assert!(!ana.has(".git-continuity-staging"));
        ana.fsck();
    }
}

/// The checkpoint and the names of the refs, in the clone and on the remote, and how the clone is
/// connected.
fn records(world: &World) -> String {
    let of = |repo: Repo| {
        let names = repo.git(&[
            "for-each-ref",
            "--format=%(refname)",
            "refs/continuity",
            "refs/heads",
            "refs/notes",
        ]);
        format!("{}\n{names}\n", stored_checkpoint(&repo))
    };
    let connection = world
        .at("ana")
        .sh("git config --local --list; ls .git/hooks");
    [of(world.at("ana")), of(world.remote()), connection].concat()
}

fn locks(repo: &Repo) -> Vec<String> {
    repo.sh("find .git -name '*.lock'")
        .lines()
        .map(str::to_owned)
        .collect()
}
