//! The repositories that are measured.
//!
//! A [`Shape`] describes one. Each is built once and kept as a bare repository under `target/`,
//! since the large ones are slow to make.

use crate::history::{self, History, sentence};
use crate::support::{Output, Repo, World};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub name: &'static str,
    pub files: Files,
    /// How many of them have uncommitted changes.
    pub changed: usize,
    /// How many files are in a folder that is neither tracked nor ignored.
    pub forgotten: usize,
    pub history: History,
    pub cache: StatusCache,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Files {
    Generated(usize),
    /// Two hundred, at the end of this many commits.
    AfterCommits(usize),
    Real,
}

/// What git is given to make `git status` quicker.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StatusCache {
    None,
    Untracked,
    Fsmonitor,
}

pub const SMALL: Shape = Shape {
    name: "200 files",
    files: Files::Generated(200),
    changed: 20,
    forgotten: 0,
    // Enough for `log -n 10` to print as much as it does of a long history.
    history: History {
        tasks: 1,
        checkpoints: 10,
        entries: 3,
    },
    cache: StatusCache::None,
};
pub const LARGE: Shape = Shape {
    name: "50,000 files",
    files: Files::Generated(50_000),
    ..SMALL
};
/// As when someone installs dependencies and forgets to ignore their folder.
pub const FORGOTTEN_FOLDER: Shape = Shape {
    name: "200 files, 40,000 untracked",
    forgotten: 40_000,
    ..SMALL
};
pub const DEEP: Shape = Shape {
    name: "200 files, 100,000 commits",
    files: Files::AfterCommits(100_000),
    ..SMALL
};
pub const REAL: Shape = Shape {
    name: "real repository",
    files: Files::Real,
    ..SMALL
};
pub const UNTRACKED_CACHE: Shape = Shape {
    name: "50,000 files, untracked cache",
    cache: StatusCache::Untracked,
    ..LARGE
};
pub const FSMONITOR: Shape = Shape {
    name: "50,000 files, fsmonitor",
    cache: StatusCache::Fsmonitor,
    ..LARGE
};
pub const LONG: Shape = Shape {
    name: "long history",
    history: History {
        tasks: 1_000,
        checkpoints: 10_000,
        ..SMALL.history
    },
    ..SMALL
};
pub const USUAL: Shape = times(1, "usual");
pub const TENFOLD: Shape = times(10, "ten times");

const fn times(factor: usize, name: &'static str) -> Shape {
    let history = History {
        tasks: 10 * factor,
        checkpoints: 100 * factor,
        entries: 5 * factor,
    };
    Shape {
        name,
        files: Files::Generated(2_000 * factor),
        changed: 20 * factor,
        forgotten: 0,
        history,
        cache: StatusCache::None,
    }
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench-fixtures")
}

pub fn forget_all() {
    if folder().exists() {
        std::fs::remove_dir_all(folder()).unwrap();
    }
}

/// The bare repository with this shape's files and tasks.
pub fn origin(shape: Shape, real: Option<&Path>) -> PathBuf {
    let real = match (shape.files, real) {
        (Files::Real, Some(path)) => Some(path.canonicalize().expect("the real repository")),
        _ => None,
    };
    let files = match (shape.files, &real) {
        (Files::Generated(count), _) => count.to_string(),
        (Files::AfterCommits(count), _) => format!("after-{count}"),
        (Files::Real, None) => "dependencies".into(),
        (Files::Real, Some(path)) => {
            let digest = Sha256::digest(path.as_os_str().as_encoded_bytes());
            hex::encode(&digest[..6])
        }
    };
    let History {
        tasks,
        checkpoints,
        entries,
    } = shape.history;
    let cached = folder().join(format!("{files}-{tasks}-{checkpoints}-{entries}.git"));
    if cached.exists() {
        return cached;
    }
    eprintln!("Building the repository for {:?}, once.", shape.name);
    let world = World::empty();
    let seed = world.at("seed");
    if let Some(path) = &real {
        world.at("").git(&[
            "clone",
            "-q",
            "--no-local",
            "--single-branch",
            path.to_str().unwrap(),
            "seed",
        ]);
        seed.git(&["switch", "-qC", "main"]);
    } else {
        world.at("").git(&["init", "-q", "seed"]);
        match shape.files {
            Files::Generated(count) => generate(&seed, count),
            Files::AfterCommits(count) => {
                commit_hourly(&seed, count);
                generate(&seed, 200);
            }
            Files::Real => copy_dependencies(&seed),
        }
        // A threshold of one byte sends the files straight into a pack.
        seed.git(&["-c", "core.bigFileThreshold=1", "add", "--all", "--force"]);
        seed.commit("Start");
    }
    history::write(&seed, shape.history);
    world.at("").git(&["init", "-q", "--bare", "remote.git"]);
    world.remote().git(&[
        "fetch",
        "-q",
        "--update-shallow",
        "../seed",
        "refs/heads/main:refs/heads/main",
        "refs/continuity/*:refs/continuity/*",
    ]);
    // `git fast-import` chooses poor deltas, and `git gc` alone would keep them.
    world.remote().git(&["repack", "-adfq"]);
    world.remote().git(&["gc", "-q"]);
    std::fs::create_dir_all(folder()).unwrap();
    std::fs::rename(world.remote().path, &cached).unwrap();
    cached
}

/// Twenty files of about a kilobyte to a folder, and fifty folders to the one above.
fn generate(seed: &Repo, count: usize) {
    let mut random = fastrand::Rng::with_seed(2);
    seed.write(".gitignore", "/target\n*.log\n");
    for number in 1..count {
        let text: String = (0..16).map(|_| sentence(&mut random) + "\n").collect();
        seed.write(
            &format!(
                "part{}/module{}/file{number}.rs",
                number / 1000,
                number / 20
            ),
            &text,
        );
    }
}

/// Makes empty commits, one for each hour from 2010 on.
fn commit_hourly(seed: &Repo, count: usize) {
    let commit = |hour| {
        format!(
            "commit refs/heads/main\ncommitter seed <seed@example.com> {} +0000\ndata 0\n\n",
            1_262_304_000 + hour * 3600
        )
    };
    let stream: String = (0..count).map(commit).collect();
    Output::of(
        seed.command("git").args(["fast-import", "--quiet"]),
        Some(stream.as_bytes()),
    )
    .exits(0);
}

fn copy_dependencies(seed: &Repo) {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["metadata", "--locked", "--format-version=1"])
        .current_dir(env!("CARGO_MANIFEST_DIR"));
    let metadata = Output::of(&mut cargo, None).exits(0).json();
    let packages = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|package| !package["source"].is_null());
    let sources =
        packages.filter_map(|package| Path::new(package["manifest_path"].as_str()?).parent());
    Output::of(seed.command("cp").arg("-R").args(sources).arg("."), None).exits(0);
}
