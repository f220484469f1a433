//! Scratch clones with a scratch home, driven through the real binary and real git in a cleared
//! environment.

// Each test binary uses a part of this.
#![allow(dead_code)]

pub mod transcript;

use assert_fs::TempDir;
use serde_json::Value;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const BINARY: &str = env!("CARGO_BIN_EXE_git-continuity");

/// A temporary folder with a home and a bare remote whose `main` has one commit.
pub struct World {
    _folder: TempDir,
    pub root: PathBuf,
}

/// A folder in a world, with the environment that commands get there.
#[derive(Clone)]
pub struct Repo {
    pub path: PathBuf,
    env: BTreeMap<OsString, OsString>,
}

#[derive(Debug)]
pub struct Output {
    pub command: String,
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    pub fn new() -> Self {
        Self::with(&[])
    }

    /// `options` go to the remote's `git init`.
    pub fn with(options: &[&str]) -> Self {
        let world = Self::empty();
        world
            .at("")
            .git(&[&["init", "-q", "--bare", "remote.git"], options].concat());
        world
            .at("")
            .git(&[&["init", "-q", "seed"], options].concat());
        let seed = world.at("seed");
        seed.write("README.md", "# Tides\n")
            .write("src/tide.rs", &numbered_lines(20))
            .write(".gitignore", "*.log\n");
        seed.commit("Start");
        seed.git(&["push", "-q", "../remote.git", "main"]);
        world
    }

    /// A home, and no repository.
    pub fn empty() -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("home")).unwrap();
        let config = "[init]\ndefaultBranch = main\n[gc]\nauto = 0\n\
                      [maintenance]\nauto = false\n[protocol \"file\"]\nallow = always\n";
        std::fs::write(root.join("home/.gitconfig"), config).unwrap();
        Self {
            _folder: folder,
            root,
        }
    }

    /// The folder `name`, used by a person of that name. git is the first one on this
    /// process's PATH.
    pub fn at(&self, name: &str) -> Repo {
        let inherited = std::env::var_os("PATH").unwrap();
        let git = std::env::split_paths(&inherited)
            .find(|folder| folder.join("git").is_file())
            .expect("git on PATH");
        let folders = [
            Path::new(BINARY).parent().unwrap(),
            &git,
            Path::new("/usr/bin"),
            Path::new("/bin"),
        ];
        let person = if name.is_empty() { "someone" } else { name };
        let repo = Repo {
            path: self.root.join(name),
            env: BTreeMap::new(),
        };
        repo.with_env("PATH", std::env::join_paths(folders).unwrap())
            .with_env("HOME", self.root.join("home"))
            .with_env("GIT_CONFIG_NOSYSTEM", "1")
            .with_env("GIT_CEILING_DIRECTORIES", &self.root)
            .with_env("GIT_EDITOR", "true")
            .acting_as(person)
    }

    pub fn remote(&self) -> Repo {
        self.at("remote.git")
    }

    pub fn clone(&self, name: &str) -> Repo {
        self.clone_with(name, &[])
    }

    pub fn clone_with(&self, name: &str, options: &[&str]) -> Repo {
        let url = format!("file://{}", self.remote().path.display());
        self.at("")
            .git(&[&["clone", "-q"], options, &[&url, name]].concat());
        self.at(name)
    }
}

impl Repo {
    pub fn with_env(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut repo = self.clone();
        repo.env.insert(name.into(), value.as_ref().into());
        repo
    }

    pub fn acting_as(&self, person: &str) -> Self {
        let email = format!("{}@example.com", person.replace('/', "-"));
        let named = self
            .with_env("GIT_AUTHOR_NAME", person)
            .with_env("GIT_COMMITTER_NAME", person);
        named
            .with_env("GIT_AUTHOR_EMAIL", &email)
            .with_env("GIT_COMMITTER_EMAIL", &email)
    }

    pub fn as_tool(&self, tool: &str) -> Self {
        self.with_env("CONTINUITY_TOOL", tool)
    }

    /// The same environment in a folder relative to this one.
    pub fn inside(&self, folder: &str) -> Self {
        Self {
            path: self.path.join(folder),
            env: self.env.clone(),
        }
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.env)
            .current_dir(&self.path)
            .stdin(Stdio::null());
        command
    }

    /// Runs `git continuity`, whatever comes of it.
    pub fn run(&self, arguments: &[&str]) -> Output {
        Output::of(self.command(BINARY).args(arguments), None)
    }

    pub fn run_with_input(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Output {
        Output::of(self.command(BINARY).args(arguments), Some(input.as_ref()))
    }

    /// Runs `git continuity`, which must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> Output {
        self.run(arguments).exits(0)
    }

    /// The result of a command that must succeed.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.ok(&[&["--json"], arguments].concat()).json()
    }

    pub fn try_git(&self, arguments: &[&str]) -> Output {
        Output::of(self.command("git").args(arguments), None)
    }

    /// Runs git, which must succeed, and returns its output less the last newline.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        self.try_git(arguments)
            .exits(0)
            .stdout
            .trim_end_matches('\n')
            .to_owned()
    }

    /// Runs a script, which must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Output::of(self.command("sh").args(["-ec", script]), None)
            .exits(0)
            .stdout
            .trim_end_matches('\n')
            .to_owned()
    }

    pub fn write(&self, path: &str, content: &(impl AsRef<[u8]> + ?Sized)) -> &Self {
        let path = self.path.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub fn write_script(&self, path: &str, script: &str) -> &Self {
        // Written by a child, since a file that this process has open for writing cannot be run
        // by another thread's.
        let mut write = self.command("sh");
        write.args([
            "-ec",
            "mkdir -p \"$(dirname \"$1\")\"; cat > \"$1\"; chmod +x \"$1\"",
            "sh",
            path,
        ]);
        Output::of(&mut write, Some(script.as_bytes())).exits(0);
        self
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path.join(path))
            .unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn has(&self, path: &str) -> bool {
        self.path.join(path).symlink_metadata().is_ok()
    }

    /// Commits everything.
    pub fn commit(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
    }

    /// Every ref with its value.
    pub fn refs(&self) -> String {
        self.git(&["for-each-ref", "--format=%(objectname) %(refname)"])
    }

    /// HEAD, the index, git's status, and every file's kind, mode and bytes: what a pickup must
    /// reproduce.
    pub fn work(&self) -> String {
        let git = self.sh(
            "git symbolic-ref -q HEAD || true; git rev-parse -q --verify HEAD || true; \
             git ls-files --stage; \
             git --no-optional-locks status --porcelain=v2 --untracked-files=all",
        );
        let files = self.sh("find . -name .git -prune -o -name .continuity -prune \
             -o -type l -printf '%p -> %l\\n' -o -type f -printf '%p %m ' \
             -exec sh -c 'cksum < \"$1\"' sh {} \\; | LC_ALL=C sort");
        format!("{git}\n{files}")
    }

    /// The content of every object in the repository, reachable or not.
    pub fn all_objects(&self) -> String {
        self.git(&["cat-file", "--batch-all-objects", "--batch"])
    }

    #[track_caller]
    pub fn fsck(&self) {
        self.git(&["fsck", "--strict", "--no-dangling"]);
    }
}

impl Output {
    pub fn of(command: &mut Command, input: Option<&[u8]>) -> Self {
        let stdin = if input.is_some() {
            Stdio::piped()
        } else {
            Stdio::null()
        };
        let mut child = command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let pipe = child.stdin.take();
        let output = std::thread::scope(|scope| {
            scope.spawn(|| pipe.map(|mut pipe| pipe.write_all(input.unwrap_or_default())));
            child.wait_with_output().unwrap()
        });
        let words: Vec<_> = command
            .get_args()
            .map(|word| word.to_string_lossy().chars().take(200).collect::<String>())
            .collect();
        Self {
            command: format!("{} {}", command.get_program().display(), words.join(" ")),
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    pub fn both(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.command, self.both());
        self
    }

    /// Asserts that stdout or stderr has this text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.both().contains(text),
            "{} does not say {text:?}:\n{}",
            self.command,
            self.both()
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.both().contains(text),
            "{} says {text:?}:\n{}",
            self.command,
            self.both()
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{}: {error}\n{}", self.command, self.both()))
    }
}

/// "line 1" to "line N": text that merges cleanly when edits are far apart.
pub fn numbered_lines(count: usize) -> String {
    (1..=count)
        .map(|number| format!("line {number}\n"))
        .collect()
}

/// A made-up access token, built here so that the repository holds none.
pub fn made_up_token(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    format!(
        "{}{}_{}",
        "gh",
        'p',
        std::iter::repeat_with(|| random.alphanumeric())
            .take(36)
            .collect::<String>()
    )
}
