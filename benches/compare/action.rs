//! An [`Action`] is one thing to time.
//!
//! It includes what must happen beforehand, which is not timed, and a check that the work was done,
//! so that a command cannot look quick by doing nothing.

use crate::mcp;
use crate::scene::Scene;
use crate::support::Repo;
use serde_json::{Value, json};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

#[derive(Clone)]
pub struct Action {
    pub name: String,
    work: Work,
    is_in_receiver: bool,
    is_timed_until_output: bool,
    input: Option<String>,
    preparations: Vec<Preparation>,
    /// Something that its output must contain.
    expected: &'static str,
    exit_codes: &'static [i32],
    proof: fn(&Scene),
}

#[derive(Clone)]
enum Work {
    Ours(String),
    /// Runs git, perhaps several times.
    Git(fn(&Scene) -> String),
    Mcp(mcp::Request),
}

#[derive(Clone)]
enum Preparation {
    InSender(&'static str),
    InReceiver(&'static str),
    Call(fn(&Scene)),
}

/// A command line of ours, in which `{n}` is new in each run. It is named by its words up to the
/// first quote.
pub fn ours(line: &str) -> Action {
    Action::new(
        line.split(['\'', '{']).next().unwrap_or(line).trim(),
        Work::Ours(line.into()),
    )
}

pub fn git(name: &str, commands: fn(&Scene) -> String) -> Action {
    Action::new(name, Work::Git(commands))
}

/// Claude Code's hook, given an event with these further fields.
pub fn agent_hook(event: &str, mut fields: Value) -> Action {
    fields["hook_event_name"] = event.into();
    // A session that starts twice within moments is briefed once.
    fields["session_id"] = json!(if event == "SessionStart" {
        "benchmark-session-{n}"
    } else {
        "benchmark-session"
    });
    ours("hook claude-code")
        .named(&format!("{event} hook"))
        .reading(&fields)
}

pub fn over_mcp(request: mcp::Request) -> Action {
    Action::new(&request.name(), Work::Mcp(request))
}

impl Action {
    fn new(name: &str, work: Work) -> Self {
        let name = name.into();
        let preparations = Vec::new();
        Self {
            name,
            work,
            is_in_receiver: false,
            is_timed_until_output: false,
            input: None,
            preparations,
            expected: "",
            exit_codes: &[0],
            proof: |_| {},
        }
    }

    pub fn named(self, name: &str) -> Self {
        Self {
            name: name.into(),
            ..self
        }
    }

    pub fn in_receiver(self) -> Self {
        Self {
            is_in_receiver: true,
            ..self
        }
    }

    pub fn until_it_prints(self) -> Self {
        Self {
            is_timed_until_output: true,
            ..self
        }
    }

    pub fn reading(self, input: &Value) -> Self {
        Self {
            input: Some(input.to_string()),
            ..self
        }
    }

    pub fn saying(self, expected: &'static str) -> Self {
        Self { expected, ..self }
    }

    pub fn exiting(self, exit_codes: &'static [i32]) -> Self {
        Self { exit_codes, ..self }
    }

    /// `proof` panics unless the work was done.
    pub fn proved_by(self, proof: fn(&Scene)) -> Self {
        Self { proof, ..self }
    }

    pub fn after(self, line: &'static str) -> Self {
        self.prepared(Preparation::InSender(line))
    }

    pub fn after_receiver(self, line: &'static str) -> Self {
        self.prepared(Preparation::InReceiver(line))
    }

    pub fn after_doing(self, step: fn(&Scene)) -> Self {
        self.prepared(Preparation::Call(step))
    }

    pub fn on_new_edits(self) -> Self {
        self.after_doing(Scene::write_files)
    }

    fn prepared(mut self, preparation: Preparation) -> Self {
        self.preparations.push(preparation);
        self
    }

    pub fn time(&self, scene: &Scene) -> Duration {
        self.prepare(scene);
        let (time, said) = match &self.work {
            Work::Ours(_) if self.is_timed_until_output => {
                until_first_line(&mut self.command(scene, &[]))
            }
            Work::Ours(_) => {
                let mut command = self.command(scene, &[]);
                timed(|| finish(&mut command, self.exit_codes))
            }
            Work::Git(commands) => timed(|| commands(scene)),
            Work::Mcp(request) => request.time(scene, self.clone_in(scene)),
        };
        assert!(
            said.contains(self.expected),
            "{} did not say {:?}:\n{said}",
            self.name,
            self.expected
        );
        (self.proof)(scene);
        time
    }

    pub fn prepare(&self, scene: &Scene) {
        scene.next_round();
        for preparation in &self.preparations {
            match preparation {
                Preparation::InSender(line) => {
                    scene.run(&scene.sender, line);
                }
                Preparation::InReceiver(line) => {
                    scene.run(&scene.receiver, line);
                }
                Preparation::Call(step) => step(scene),
            }
        }
    }

    /// Our process, as the last argument of `wrapper` if there is one.
    pub fn command(&self, scene: &Scene, wrapper: &[&str]) -> Command {
        let Work::Ours(line) = &self.work else {
            panic!("{} is not one process of ours", self.name)
        };
        let mut command = scene.command(self.clone_in(scene), line);
        if let [program, options @ ..] = wrapper {
            let inner = std::mem::replace(&mut command, self.clone_in(scene).command(program));
            command
                .args(options)
                .arg(inner.get_program())
                .args(inner.get_args());
        }
        if let Some(input) = &self.input {
            let path = scene.world.root.join("input.json");
            std::fs::write(&path, scene.numbered(input)).unwrap();
            command.stdin(File::open(path).unwrap());
        }
        command
    }

    fn clone_in<'s>(&self, scene: &'s Scene) -> &'s Repo {
        if self.is_in_receiver {
            &scene.receiver
        } else {
            &scene.sender
        }
    }
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed(), result)
}

/// The time until a process has printed a line, and that line. The process is then let finish.
fn until_first_line(command: &mut Command) -> (Duration, String) {
    let start = Instant::now();
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let line = BufReader::new(child.stdout.as_mut().unwrap())
        .lines()
        .next();
    let time = start.elapsed();
    assert!(child.wait_with_output().unwrap().status.success());
    (time, line.unwrap().unwrap())
}

/// Runs a process to its end, with as little around it as can be, and returns its standard output
/// and error.
pub fn finish(command: &mut Command, exit_codes: &[i32]) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{}: {error}", command.get_program().display()));
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let is_expected = output
        .status
        .code()
        .is_some_and(|code| exit_codes.contains(&code));
    assert!(
        is_expected,
        "{:?} ended with {}:\n{said}",
        command.get_args().collect::<Vec<_>>(),
        output.status
    );
    said
}
