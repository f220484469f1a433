//! Open pull requests, from GitHub's `gh` if it is installed. Any failure only means that none is
//! shown.

use crate::child::{Progress, Running, Stream};
use crate::platform;
use crate::views::overview::{CheckoutLine, PullRequest};
use serde::Deserialize;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const AT_ONCE: usize = 8;
const TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_ANSWER: usize = 1 << 16;

pub fn add_to(checkouts: &mut [CheckoutLine]) {
    let mut asked: Vec<_> = checkouts
        .iter_mut()
        .filter(|line| line.has_remote && line.work.branch.is_some())
        .collect();
    for some in asked.chunks_mut(AT_ONCE) {
        std::thread::scope(|scope| {
            for line in some {
                scope.spawn(|| line.pull_request = of_current_branch(&line.folder));
            }
        });
    }
}

fn of_current_branch(folder: &str) -> Option<PullRequest> {
    #[derive(Deserialize)]
    struct Answer {
        state: String,
        #[serde(flatten)]
        pull_request: PullRequest,
    }
    let mut gh = Command::new("gh");
    gh.args(["pr", "view", "--json", "number,title,url,state"])
        .current_dir(folder)
        .stdin(Stdio::null());
    // GH_REPO would have it answer for one repository in every folder, and forced colour would
    // spoil the JSON.
    gh.env("GH_PROMPT_DISABLED", "1")
        .env_remove("GH_REPO")
        .env_remove("GH_FORCE_TTY")
        .env_remove("CLICOLOR_FORCE");
    let mut running = Running::start(platform::detach(&mut gh)).ok()?;
    let start = Instant::now();
    let mut json = Vec::new();
    while start.elapsed() < TIMEOUT && json.len() < LONGEST_ANSWER {
        match running.progress().ok()? {
            Progress::Output(Stream::Stdout, chunk) => json.extend(chunk),
            Progress::Output(Stream::Stderr, _) | Progress::Silence => {}
            Progress::Ended(status) => {
                let answer: Answer = serde_json::from_slice(&json).ok()?;
                return (status.success() && answer.state == "OPEN").then_some(answer.pull_request);
            }
        }
    }
    platform::terminate(&mut running.child);
    None
}
