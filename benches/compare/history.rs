//! Writes a fixture's tasks.
//!
//! Running `capture` ten thousand times would take minutes. So the binary writes only two real
//! checkpoints, and `git fast-import` adds the rest as copies of those with other sentences in
//! them. `docs/storage.md` describes the commits that this has to imitate.

use crate::support::{Output, Repo};
use fastrand::Rng;
use serde_json::Value;
use sha2::{Digest, Sha256};

/// The task that is measured.
pub const TASK: &str = "work";
/// The entries in each list of a task that is not measured.
const OTHER_ENTRIES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct History {
    pub tasks: usize,
    /// How many checkpoints the measured task has. The others have one each.
    pub checkpoints: usize,
    /// How many criteria the measured task has, and as many items, decisions and notes.
    pub entries: usize,
}

pub fn write(repo: &Repo, history: History) {
    let mut random = Rng::with_seed(1);
    let mut stream = String::new();

    let first = TaskCommit::start(repo, TASK, history.entries, &mut random);
    let root = &first.commit;
    stream += &format!("reset refs/continuity/tasks/{TASK}\nfrom {root}\n\n");
    for generation in 1..history.checkpoints {
        let mut copy = first.clone();
        copy.make_progress(&mut random);
        let ancestry = format!("Continuity-Root: {root}\nContinuity-Generation: {generation}\n");
        stream += &copy.to_import(TASK, "capture next_action, summary", &ancestry);
    }

    if history.tasks > 1 {
        let other = TaskCommit::start(repo, "task-1", OTHER_ENTRIES, &mut random);
        for number in 2..history.tasks {
            let objective = sentence(&mut random);
            let mut copy = other.clone();
            copy.set("objective", &objective);
            copy.make_progress(&mut random);
            let subject = format!("start: {objective}");
            stream += &copy.to_import(&format!("task-{number}"), &subject, "");
        }
    }

    let mut import = repo.command("git");
    import.args(["fast-import", "--quiet"]);
    Output::of(&mut import, Some(stream.as_bytes())).exits(0);
    // Fail here, and not in some row, if the product no longer accepts these commits.
    repo.ok(&["validate", "--task", TASK]);
}

/// The first commit of a task, as the binary wrote it, or a changed copy of that.
#[derive(Clone)]
struct TaskCommit {
    commit: String,
    /// Name, address and time, as `git fast-import` takes them.
    committer: String,
    checkpoint: Value,
    /// The text of `handoff.md`.
    document: String,
}

impl TaskCommit {
    fn start(repo: &Repo, task: &str, entries: usize, random: &mut Rng) -> Self {
        let mut arguments = vec![
            "capture".to_owned(),
            format!("--task={task}"),
            format!("--objective={}", sentence(random)),
            format!("--summary={}", summary(random)),
            format!("--next={}", sentence(random)),
        ];
        for list in ["criterion", "item", "decision", "note"] {
            for _ in 0..entries {
                arguments.push(format!("--{list}={}", sentence(random)));
            }
        }
        repo.ok(&arguments.iter().map(String::as_str).collect::<Vec<_>>());

        let commit = repo.git(&["rev-parse", &format!("refs/continuity/tasks/{task}")]);
        let file = |name| repo.git(&["show", &format!("{commit}:{name}")]);
        Self {
            committer: repo.git(&["log", "-1", "--date=raw", "--format=%cn <%ce> %cd", &commit]),
            checkpoint: serde_json::from_str(&file("checkpoint.json")).unwrap(),
            document: file("handoff.md") + "\n",
            commit,
        }
    }

    fn make_progress(&mut self, random: &mut Rng) {
        self.set("summary", &summary(random));
        self.set("next_action", &sentence(random));
    }

    /// Changes a text of the checkpoint, and the same text where `handoff.md` shows it.
    fn set(&mut self, field: &str, text: &str) {
        let old = self.checkpoint[field].as_str().unwrap();
        self.document = self.document.replace(old, text);
        self.checkpoint[field] = text.into();
    }

    /// The `git fast-import` command that adds this checkpoint to `task`. `ancestry` holds the
    /// trailers that every commit but a task's first has.
    fn to_import(&self, task: &str, subject: &str, ancestry: &str) -> String {
        let json = serde_json_canonicalizer::to_string(&self.checkpoint).unwrap();
        let id = hex::encode(Sha256::digest(&json));
        let tool = self.checkpoint["source_tool"].as_str().unwrap();
        let message = format!(
            "continuity({task}): {subject}\n\
             \n\
             Continuity-Checkpoint: {id}\n\
             Continuity-Tool: {tool}\n\
             {ancestry}"
        );
        let data = |text: &str| format!("data {}\n{text}\n", text.len());
        format!(
            "commit refs/continuity/tasks/{task}\n\
             committer {}\n\
             {}\
             M 100644 inline checkpoint.json\n{}\
             M 100644 inline handoff.md\n{}",
            self.committer,
            data(&message),
            data(&json),
            data(&self.document),
        )
    }
}

fn summary(random: &mut Rng) -> String {
    format!("{} {}", sentence(random), sentence(random))
}

/// Ten random words.
pub fn sentence(random: &mut Rng) -> String {
    const WORDS: &str = "accept add before cache check comma decimal empty error field format \
        gauge handle height import keep line minus parse print quote read reject report retry \
        round row sign split table test the tide unit value when with write zone";
    let words: Vec<&str> = WORDS.split(' ').collect();
    let chosen: Vec<&str> = (0..10)
        .map(|_| words[random.usize(..words.len())])
        .collect();
    chosen.join(" ") + "."
}
