//! A snapshot holds what `git add` would store, in repositories that are made at random.
//!
//! `CONTINUITY_TEST_SEEDS=1000` tries more of them, and `CONTINUITY_TEST_SEED=17` just that one.

use crate::support::{Output, Repo, World};
use crate::{covers, publish, withheld};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, SystemTime};

const SEEDS: u64 = 60;

const FOLDERS: &[&str] = &["", "", "src/", "src/deep/", "docs/", "build/", "pkg/"];
const NAMES: &[&str] = &[
    "a.txt", "b.txt", "c.dat", "d.sec", "e.sec", "f.u16", "g.win", "h.tmp", "LOUD.TXT", "LOUD.TMP",
];
const ODD_NAMES: &[&str] = &[
    "two words.txt",
    "-dash.sec",
    "new\nline.txt",
    "tab\t.sec",
    "quote\".dat",
    "st*r.txt",
    "[ab].txt",
    ":(top)colon.sec",
    "größe.txt",
    ".hidden",
    "fixtures/.GIT/HEAD",
];
const ATTRIBUTES: &[&str] = &[
    "* text=auto",
    "*.txt text",
    "*.txt text eol=crlf",
    "*.txt text=auto eol=lf",
    "*.txt -text",
    "*.txt ident",
    "*.dat binary",
    "*.dat text ident",
    "*.u16 text working-tree-encoding=UTF-16",
    "*.win working-tree-encoding=CP1252",
    "*.sec filter=one",
    "*.sec filter=one",
    "*.sec filter=two text",
    "*.sec !filter",
    "*.dat filter=two",
    "deep/*.txt filter=one",
];
const IGNORES: &[&str] = &[
    "*.tmp",
    "!h.tmp",
    "build/",
    "/docs",
    "deep/",
    "*.dat",
    "b.*",
    "**/deep/*.sec",
    "!*.txt",
];
/// A filter's `clean` command. The last three give git nothing to store.
const CLEANERS: &[Option<&str>] = &[
    Some("tr a-z n-za-m"),
    Some("sed /^out/d"),
    Some("cat; echo %f"),
    Some("cat >/dev/null; exit 1"),
    Some("no-such-filter"),
    None,
];
const SETTINGS: &[(&str, &[&str])] = &[
    ("core.autocrlf", &["true", "input"]),
    ("core.eol", &["crlf"]),
    ("core.safecrlf", &["true", "warn", "false"]),
    ("core.fileMode", &["false"]),
    ("core.symlinks", &["false"]),
    ("core.ignoreCase", &["true"]),
    ("core.untrackedCache", &["true"]),
    ("core.splitIndex", &["true"]),
    ("status.showUntrackedFiles", &["no"]),
];

/// Each path with its mode and object id.
type Files = BTreeMap<String, String>;

struct Trial {
    world: World,
    repo: Repo,
    random: fastrand::Rng,
    /// `-c` options for every git command, ours included.
    options: Vec<String>,
    settings_in_environment: usize,
    /// Counts writes, so that no two have the same content or time.
    writes: u64,
    paths: Vec<String>,
    /// What was done, for the message of a failure.
    steps: Vec<String>,
}

impl Trial {
    fn new(seed: u64) -> Self {
        let world = World::new();
        let repo = world
            .clone("ana")
            .with_env("GIT_CONFIG_NOSYSTEM", "0")
            .with_env("GIT_CONFIG_SYSTEM", world.root.join("system"));
        // The clone's own value would outrank most other places.
        repo.git(&["config", "--unset", "core.fileMode"]);
        Self {
            world,
            repo,
            random: fastrand::Rng::with_seed(seed),
            options: Vec::new(),
            settings_in_environment: 0,
            writes: 0,
            paths: Vec::new(),
            steps: Vec::new(),
        }
    }

    fn one_in(&mut self, chances: usize) -> bool {
        self.random.usize(..chances) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn some_lines(&mut self, choices: &[&str]) -> String {
        (0..self.random.usize(2..6))
            .map(|_| format!("{}\n", self.pick(choices)))
            .collect()
    }

    fn outside(&self, name: &str) -> String {
        format!("{}/{name}", self.world.root.display())
    }

    fn git(&self, repo: &Repo, arguments: &[&str]) -> Output {
        Output::of(
            repo.command("git").args(&self.options).args(arguments),
            None,
        )
    }

    /// A step of the user's, which git is free to refuse.
    fn attempt(&mut self, arguments: &[&str]) {
        let literal = [&["--literal-pathspecs"], arguments].concat();
        let code = self.git(&self.repo, &literal).code;
        self.steps.push(format!("git {arguments:?} exits {code}"));
    }

    fn write(&mut self, path: &str, content: &[u8]) {
        let _ = std::fs::remove_file(self.repo.path.join(path));
        self.repo.write(path, content);
        self.steps
            .push(format!("write {path:?}: {}", content.escape_ascii()));
        self.touch(path);
    }

    /// Gives a file a new time in the past, so that git's answer does not depend on the clock.
    fn touch(&mut self, path: &str) {
        self.writes += 1;
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_600_000_000 + self.writes);
        if let Ok(file) = File::open(self.repo.path.join(path)) {
            file.set_modified(time).unwrap();
        }
    }

    fn write_content(&mut self, path: &str) {
        let text = format!("write {}\nout put\n$Id: old $\n", self.writes);
        let content = match self.random.usize(..6) {
            0..4 if path.ends_with(".u16") => format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect(),
            0..3 if path.ends_with(".win") => [text.as_bytes(), b"caf\xe9\n"].concat(),
            0 | 1 => text.replace('\n', "\r\n").into_bytes(),
            2 => text.replacen('\n', "\r\n", 1).into_bytes(),
            3 => [text.as_bytes(), b"\0\x81\r\n"].concat(),
            _ => text.into_bytes(),
        };
        self.write(path, &content);
    }

    fn create_file(&mut self, names: &[&str]) -> String {
        let path = format!("{}{}", self.pick(FOLDERS), self.pick(names));
        self.write_content(&path);
        self.paths.push(path.clone());
        path
    }

    /// Commits files as they are, before any rule applies, so that the index has CRLF and the like.
    fn commit_base(&mut self) {
        for _ in 0..10 {
            self.create_file(NAMES);
        }
        for path in ["README.md", "src/tide.rs", ".gitignore"] {
            self.touch(path);
        }
        self.write("was-file", b"file");
        self.write("was-folder/inner", b"inner");
        self.write("script", b"script");
        self.repo.sh("chmod +x script; ln -s nowhere link");
        self.repo.sh("touch -h -d @1600000000 link");
        publish(&self.repo);
    }

    /// Sets a value in one of the places that git reads.
    fn set(&mut self, key: &str, value: &str) {
        let place = self.pick(&[
            "local",
            "global",
            "system",
            "include",
            "gitdir",
            "onbranch",
            "option",
            "environment",
        ]);
        self.steps.push(format!("set {key}={value} in {place}"));
        let file = self.outside(place);
        let include = match place {
            "include" => "include.path".to_owned(),
            "gitdir" => format!("includeIf.gitdir:{}/.path", self.repo.path.display()),
            "onbranch" => "includeIf.onbranch:main.path".to_owned(),
            "system" => {
                self.repo.git(&["config", "--file", &file, key, value]);
                return;
            }
            "option" => {
                self.options.extend(["-c".into(), format!("{key}={value}")]);
                return;
            }
            "environment" => {
                let number = self.settings_in_environment;
                self.settings_in_environment += 1;
                self.repo = self
                    .repo
                    .with_env(&format!("GIT_CONFIG_KEY_{number}"), key)
                    .with_env(&format!("GIT_CONFIG_VALUE_{number}"), value)
                    .with_env("GIT_CONFIG_COUNT", (number + 1).to_string());
                return;
            }
            scope => {
                self.repo
                    .git(&["config", &format!("--{scope}"), key, value]);
                return;
            }
        };
        self.repo.git(&["config", "--file", &file, key, value]);
        self.repo.git(&["config", "--global", &include, &file]);
    }

    /// Writes rules to some of the places where git looks for attributes or ignore patterns.
    fn write_rules(&mut self, rules: &[&str], in_tree: &str, elsewhere: [&str; 2], key: &str) {
        for folder in ["", "src/", "src/deep/"] {
            if self.one_in(3) {
                let path = format!("{folder}{in_tree}");
                let lines = self.some_lines(rules);
                self.write(&path, lines.as_bytes());
                if self.one_in(2) {
                    self.attempt(&["add", "-f", "--", &path]);
                }
                if self.one_in(4) {
                    self.delete(&path);
                }
            }
        }
        for path in elsewhere {
            if self.one_in(3) {
                let lines = self.some_lines(rules);
                self.write(path, lines.as_bytes());
            }
        }
        if self.one_in(3) {
            let lines = self.some_lines(rules);
            self.write(&format!("../{key}"), lines.as_bytes());
            self.set(key, &self.outside(key));
        }
    }

    fn configure(&mut self) {
        let attributes = [".git/info/attributes", "../home/.config/git/attributes"];
        self.write_rules(
            ATTRIBUTES,
            ".gitattributes",
            attributes,
            "core.attributesFile",
        );
        let ignores = [".git/info/exclude", "../home/.config/git/ignore"];
        self.write_rules(IGNORES, ".gitignore", ignores, "core.excludesFile");
        if self.one_in(5) {
            let lines = self.some_lines(ATTRIBUTES);
            self.steps.push(format!("attributes in a tree: {lines:?}"));
            let tree = self
                .repo
                .with_env("LINES", lines)
                .sh("blob=$(printf %s \"$LINES\" | git hash-object -w --stdin)
                 printf '100644 blob %s\\t.gitattributes\\n' $blob | git mktree");
            self.set("attr.tree", &tree);
        }
        for filter in ["one", "two"] {
            if let Some(command) = self.pick(CLEANERS) {
                self.set(&format!("filter.{filter}.clean"), command);
            }
            if self.one_in(2) {
                self.set(&format!("filter.{filter}.smudge"), "cat");
            }
            if self.one_in(2) {
                self.set(&format!("filter.{filter}.required"), "true");
            }
        }
        for (key, values) in SETTINGS {
            if self.one_in(3) {
                let value = self.pick(values);
                self.set(key, value);
            }
        }
        // It writes the untracked cache and the split index.
        self.attempt(&["status", "--short"]);
    }

    fn delete(&mut self, path: &str) {
        let _ = std::fs::remove_file(self.repo.path.join(path));
        self.steps.push(format!("delete {path:?}"));
    }

    fn shell(&mut self, script: &str) {
        self.repo.sh(script);
        self.steps.push(script.to_owned());
    }

    fn edit(&mut self) {
        let path = self.paths[self.random.usize(..self.paths.len())].clone();
        let full_path = self.repo.path.join(&path);
        match self.random.usize(..16) {
            0..3 => self.write_content(&path),
            3..6 => drop(self.create_file(NAMES)),
            6 => drop(self.create_file(ODD_NAMES)),
            7 => self.delete(&path),
            8 => {
                self.touch(&path);
                self.steps.push(format!("touch {path:?}"));
            }
            9 | 10 => {
                self.write_content(&path);
                self.attempt(&["add", "-f", "--", &path]);
                if self.one_in(2) {
                    self.write_content(&path);
                }
            }
            11 => self.attempt(&["rm", "-q", "--cached", "--", &path]),
            12 => {
                let path = self.create_file(NAMES);
                self.attempt(&["add", "--intent-to-add", "--", &path]);
            }
            13 => {
                let _ = std::fs::set_permissions(full_path, PermissionsExt::from_mode(0o755));
                self.steps.push(format!("make {path:?} executable"));
            }
            14 => {
                self.delete(&path);
                symlink(format!("nowhere-{}", self.writes), full_path).unwrap();
                self.steps.push(format!("make {path:?} a symlink"));
            }
            _ => self.shell("mkdir -p pkg/.git; printf pkg >pkg/plain"),
        }
    }

    fn change_kinds(&mut self) {
        for script in [
            "rm was-file; mkdir was-file; printf inner >was-file/inner",
            "rm -r was-folder; printf file >was-folder",
            "rm -r was-folder; ln -s nowhere was-folder",
            "rm link; printf elsewhere >link",
            "chmod -x script",
        ] {
            if self.one_in(4) {
                self.shell(script);
            }
        }
    }

    /// The same repository with a fresh copy of the index, and another place for new objects.
    fn scratch(&self) -> Repo {
        let index = self.repo.path.join(".git/index");
        let copy = self.outside("index");
        std::fs::copy(&index, &copy).unwrap();
        let time = index.metadata().unwrap().modified().unwrap();
        File::open(&copy).unwrap().set_modified(time).unwrap();
        std::fs::create_dir_all(self.outside("objects")).unwrap();
        self.repo
            .with_env("GIT_INDEX_FILE", copy)
            .with_env("GIT_OBJECT_DIRECTORY", self.outside("objects"))
            .with_env(
                "GIT_ALTERNATE_OBJECT_DIRECTORIES",
                self.repo.path.join(".git/objects"),
            )
            .with_env("GIT_LITERAL_PATHSPECS", "1")
    }

    /// What `git add` stores for each path by itself, and the paths that it refuses.
    fn ask_git(&self) -> (Files, BTreeSet<String>) {
        let listing = [
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ];
        let listed = self.git(&self.scratch(), &listing).exits(0).stdout;
        let mut stored = Files::new();
        let mut refused = BTreeSet::new();
        for path in listed.split_terminator('\0') {
            let found = self.repo.path.join(path).symlink_metadata();
            if !found.is_ok_and(|found| !found.is_dir()) {
                continue;
            }
            let scratch = self.scratch();
            let add = ["-c", "core.splitIndex=false", "add", "-f", "--", path];
            if self.git(&scratch, &add).code == 0 {
                let entry = scratch.git(&["ls-files", "--stage", "--", path]);
                let (entry, _) = entry.split_once(" 0\t").unwrap();
                stored.insert(path.to_owned(), entry.to_owned());
            } else {
                refused.insert(path.to_owned());
            }
        }
        (stored, refused)
    }

    fn compare(&self) {
        let head = files_of(&self.repo, "HEAD");
        let scratch = self.scratch();
        let write_tree = ["-c", "core.splitIndex=false", "write-tree"];
        let index_tree = self.git(&scratch, &write_tree).exits(0).stdout;
        let mut staged = files_of(&scratch, index_tree.trim());
        let (mut working, refused) = self.ask_git();
        for files in [&mut working, &mut staged] {
            files.retain(|path, _| !refused.contains(path));
            let kept = head.iter().filter(|(path, _)| refused.contains(*path));
            files.extend(kept.map(|(path, entry)| (path.clone(), entry.clone())));
        }

        let read_index = || std::fs::read(self.repo.path.join(".git/index")).unwrap();
        let index = read_index();
        let output = self.git(&self.repo, &["continuity", "--json", "handoff"]);
        assert!(matches!(output.code, 0 | 3), "{}", output.both());
        assert!(read_index() == index, "the user's index changed");

        let handoff = output.json();
        let named = withheld(&handoff);
        let remote = self.world.remote();
        let snapshot = handoff["snapshot"].as_str().unwrap();
        let mut sent = files_of(&remote, snapshot);
        let untracked = format!("{snapshot}^3");
        if remote.try_git(&["cat-file", "-e", &untracked]).code == 0 {
            sent.extend(files_of(&remote, &untracked));
        }
        assert_same("working files", &sent, &working, &handoff["withheld"]);
        let sent_index = files_of(&remote, &format!("{snapshot}^2"));
        assert_same("index", &sent_index, &staged, &handoff["withheld"]);

        // Nothing is missing where the file is as in HEAD, so that need not be named.
        let is_as_in_head = |path: &str| {
            let raw = self.repo.git(&["hash-object", "--no-filters", "--", path]);
            head.get(path).is_some_and(|entry| entry.ends_with(&raw))
        };
        for path in refused.iter().filter(|path| !is_as_in_head(path)) {
            let quoted = format!("\"{}\"", path.escape_default());
            assert!(
                covers(&named, path) || named.contains(&quoted.as_str()),
                "git refuses {path:?}, which is not among {named:?}"
            );
            let raw = self.repo.git(&["hash-object", "--no-filters", "--", path]);
            let is_there = remote.try_git(&["cat-file", "-e", &raw]).code == 0;
            assert!(!is_there, "{path:?} was sent raw");
        }
        if refused.is_empty() {
            assert!(named.is_empty(), "git refuses none of {named:?}");
        }
        output.exits(if named.is_empty() { 0 } else { 3 });
    }
}

fn files_of(repo: &Repo, tree: &str) -> Files {
    let listed = repo.git(&["ls-tree", "-r", "-z", tree]);
    let entry = |line: &str| {
        let (entry, path) = line.split_once('\t').unwrap();
        (path.to_owned(), entry.replace(" blob ", " "))
    };
    listed.split_terminator('\0').map(entry).collect()
}

#[track_caller]
fn assert_same(part: &str, ours: &Files, gits: &Files, withheld: &serde_json::Value) {
    let paths: BTreeSet<_> = ours.keys().chain(gits.keys()).collect();
    let differences: Vec<_> = paths
        .into_iter()
        .map(|path| (path, ours.get(path), gits.get(path)))
        .filter(|(_, ours, gits)| ours != gits)
        .map(|(path, ours, gits)| format!("{path:?}: ours {ours:?}, git's {gits:?}"))
        .collect();
    assert!(
        differences.is_empty(),
        "differences in the {part}:\n{}\nwithheld: {withheld}",
        differences.join("\n")
    );
}

fn agrees_with_git(seed: u64) -> bool {
    let mut trial = Trial::new(seed);
    trial.commit_base();
    trial.configure();
    for _ in 0..14 {
        trial.edit();
    }
    trial.change_kinds();
    let agrees = catch_unwind(AssertUnwindSafe(|| trial.compare())).is_ok();
    if !agrees {
        eprintln!("That was seed {seed}:\n  {}", trial.steps.join("\n  "));
    }
    agrees
}

#[test]
fn a_snapshot_holds_what_git_add_would_store() {
    let number = |name| Some(std::env::var(name).ok()?.parse::<u64>().unwrap());
    let seeds = match number("CONTINUITY_TEST_SEED") {
        Some(seed) => seed..seed + 1,
        None => 0..number("CONTINUITY_TEST_SEEDS").unwrap_or(SEEDS),
    };
    let failed: Vec<_> = seeds.filter(|seed| !agrees_with_git(*seed)).collect();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}
