//! A remote and two clones of one shape, for commands to run in.
//!
//! Making them is slow, so rows share them, and they are put back as they were before each row.

use crate::Options;
use crate::fixtures::{self, Shape, StatusCache};
use crate::history::TASK;
use crate::support::{Output, Repo, World};
use std::cell::Cell;
use std::path::PathBuf;
use std::process::Command;
use std::rc::Rc;
use std::time::Duration;

/// Of the changed files, this many are untracked and this many more are staged.
const FEW: usize = 3;
/// What a reset restores, relative to the world's folder. The working files are too many to copy.
const STATE: &str = "home remote.git sender/.git receiver/.git";

pub struct Scene {
    pub world: World,
    /// Has uncommitted work, and the task with a check that passed on it.
    pub sender: Repo,
    /// Is connected, and has nothing uncommitted.
    pub receiver: Repo,
    pub binary: PathBuf,
    /// Found once, since a search of PATH would be charged to the baseline.
    pub git: PathBuf,
    /// The paths that change, each with its committed content.
    changed: Vec<(String, Vec<u8>)>,
    round: Cell<u32>,
}

impl Scene {
    pub fn new(shape: Shape, options: &Options) -> Self {
        let origin = fixtures::origin(shape, options.repository.as_deref());
        let world = World::empty();
        let top = world.at("");
        Output::of(
            top.command("cp").arg("-R").arg(origin).arg("remote.git"),
            None,
        )
        .exits(0);
        let path = format!(
            "{}:{}",
            options.binary.parent().unwrap().display(),
            top.sh("echo \"$PATH\"")
        );
        let [sender, receiver] =
            ["sender", "receiver"].map(|name| world.clone(name).with_env("PATH", &path));
        let binary = options.binary.clone();
        let git = top.sh("command -v git").into();
        let changed = choose_files(&sender, shape.changed);
        let scene = Self {
            world,
            sender,
            receiver,
            binary,
            git,
            changed,
            round: Cell::new(0),
        };

        scene.write_files();
        scene
            .sender
            .git(&[&["add", "--"], &scene.changed_paths()[FEW..2 * FEW]].concat());
        // git reads a file again every time, until the index is from a later second than the file.
        std::thread::sleep(Duration::from_millis(1100));
        for clone in [&scene.sender, &scene.receiver] {
            clone.git(&[
                "fetch",
                "-q",
                "origin",
                "refs/continuity/tasks/*:refs/continuity/tasks/*",
            ]);
            for line in ["init", "sync", &format!("switch {TASK}")] {
                scene.run(clone, line);
            }
            clone.git(&["status"]);
        }
        scene.run(&scene.sender, "check --for c1 -- true");
        scene.run(&scene.sender, "sync");
        scene.run(&scene.receiver, "sync");
        top.sh(&format!("tar -cf state.tar {STATE}"));
        scene
    }

    /// Undoes whatever the last row did, so that no figure depends on which rows ran before it.
    fn reset(&self, shape: Shape) {
        self.clean_receiver();
        self.sender.sh("git clean -qfdx");
        self.world
            .at("")
            .sh(&format!("rm -rf {STATE}; tar -xf state.tar"));
        self.round.set(0);
        self.write_files();
        self.receiver.git(&["status"]);
        self.write_forgotten_folder(shape.forgotten);
        self.turn_on(shape.cache);
        // Otherwise the first flush that is timed pays for these writes.
        self.sender.sh("sync -f .");
    }

    pub fn clean_receiver(&self) {
        self.receiver.sh("git reset -q --hard; git clean -qfd");
    }

    pub fn next_round(&self) {
        self.round.set(self.round.get() + 1);
    }

    /// Replaces `{n}` by a number that is new in each round.
    pub fn numbered(&self, text: &str) -> String {
        text.replace("{n}", &self.round.get().to_string())
    }

    /// Gives each changed file this round's content.
    pub fn write_files(&self) {
        self.write_some(&self.changed);
    }

    pub fn write_one_file(&self) {
        self.write_some(&self.changed[..1]);
    }

    fn write_some(&self, files: &[(String, Vec<u8>)]) {
        for (path, committed) in files {
            let edit = self.numbered(&format!("\n// {path}, edit {{n}}\n"));
            self.sender
                .write(path, &[committed, edit.as_bytes()].concat());
        }
    }

    /// Writes small untracked files, twenty to a folder. The next reset removes them.
    fn write_forgotten_folder(&self, count: usize) {
        for number in 0..count {
            let path = format!("node_modules/package{}/file{number}.js", number / 20);
            self.sender
                .write(&path, &format!("module.exports = {number};\n"));
        }
    }

    pub fn assert_work_arrived(&self) {
        for path in self.changed_paths() {
            let [sent, received] = [&self.sender, &self.receiver]
                .map(|clone| std::fs::read(clone.path.join(path)).ok());
            assert!(sent == received, "{path} did not arrive");
        }
    }

    fn changed_paths(&self) -> Vec<&str> {
        self.changed.iter().map(|(path, _)| path.as_str()).collect()
    }

    /// `git continuity` in a clone, called directly.
    pub fn command(&self, clone: &Repo, line: &str) -> Command {
        let mut command = clone.command(&self.binary);
        command.args(shlex::split(&self.numbered(line)).unwrap());
        command
    }

    /// Runs a command that must succeed, outside any measurement.
    pub fn run(&self, clone: &Repo, line: &str) -> String {
        Output::of(&mut self.command(clone, line), None)
            .exits(0)
            .stdout
    }

    fn turn_on(&self, cache: StatusCache) {
        if cache == StatusCache::None {
            return;
        }
        let clone = &self.sender;
        clone.git(&["config", "core.untrackedCache", "true"]);
        // Not every git has a monitor of its own. This one knows the answer beforehand, so no real
        // one is quicker.
        if cache == StatusCache::Fsmonitor {
            let paths = shlex::try_join(self.changed_paths()).unwrap();
            clone.write_script(
                ".git/monitor",
                &format!("#!/bin/sh\nprintf '%s\\0' token {paths}\n"),
            );
            clone.sh("git config core.fsmonitor \"$PWD/.git/monitor\"");
        }
        // The first fills the caches, and the second finds that they hold.
        clone.sh("sleep 1; git status; git status");
    }
}

/// New files, then source files spread evenly over the repository.
fn choose_files(clone: &Repo, count: usize) -> Vec<(String, Vec<u8>)> {
    let listed = clone.git(&[
        "ls-files", "-z", "*.rs", "*.c", "*.cc", "*.go", "*.java", "*.js", "*.ts", "*.py", "*.md",
    ]);
    let sources: Vec<&str> = listed
        .split_terminator('\0')
        .filter(|path| !clone.path.join(path).is_symlink())
        .collect();
    assert!(
        sources.len() >= count,
        "the repository has fewer than {count} source files"
    );
    let tracked = sources
        .iter()
        .step_by(sources.len() / count)
        .take(count - FEW);
    let new = (0..FEW).map(|number| (format!("new{number}.txt"), Vec::new()));
    new.chain(tracked.map(|path| {
        (
            path.to_string(),
            std::fs::read(clone.path.join(path)).unwrap(),
        )
    }))
    .collect()
}

/// The scenes that have been needed so far.
pub struct Stage<'o> {
    options: &'o Options,
    scenes: Vec<(Shape, Rc<Scene>)>,
}

impl<'o> Stage<'o> {
    pub fn new(options: &'o Options) -> Self {
        Self {
            options,
            scenes: Vec::new(),
        }
    }

    pub fn fresh(&mut self, shape: Shape) -> Rc<Scene> {
        // Shapes that differ only in what `reset` sets up share their clones, which are slow to
        // make.
        let fits = |known: &Shape| {
            Shape {
                name: shape.name,
                cache: shape.cache,
                forgotten: shape.forgotten,
                ..*known
            } == shape
        };
        let scene = match self.scenes.iter().find(|(known, _)| fits(known)) {
            Some((_, scene)) => scene.clone(),
            None => {
                let scene = Rc::new(Scene::new(shape, self.options));
                self.scenes.push((shape, scene.clone()));
                scene
            }
        };
        scene.reset(shape);
        scene
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        if !self.options.keep {
            return;
        }
        for (shape, scene) in self.scenes.drain(..) {
            eprintln!("Kept {:?} in {}", shape.name, scene.world.root.display());
            // Dropping a scene would delete its folder.
            std::mem::forget(scene);
        }
    }
}
