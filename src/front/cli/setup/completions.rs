//! Completion scripts. clap writes them for `git-continuity`, and a shim hands them `git
//! continuity` too.

use crate::front::cli::Cli;
use clap::CommandFactory;
use clap_complete::aot;

const PROGRAM: &str = "git-continuity";
pub const FISH_SHIM: &str = include_str!("shims/git.fish");

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

impl Shell {
    pub fn script(self) -> String {
        match self {
            // Given a name with a hyphen, clap_complete 4.6 spells its own labels in two ways, and
            // completes no option.
            Self::Bash => {
                let script = generated(aot::Bash, "gitcontinuity");
                script.replace(" gitcontinuity\n", &format!(" {PROGRAM}\n"))
                    + include_str!("shims/git.bash")
            }
            // zsh's completion of git calls `_git-continuity` by itself, and describes it by the
            // file's second line.
            Self::Zsh => generated(aot::Zsh, PROGRAM).replacen(
                '\n',
                "\n#description hand off and pick up unfinished work\n",
                1,
            ),
            Self::Fish => generated(aot::Fish, PROGRAM) + FISH_SHIM,
        }
    }
}

fn generated(generator: impl aot::Generator, name: &str) -> String {
    let mut script = Vec::new();
    aot::generate(
        generator,
        &mut Cli::command().disable_help_subcommand(true),
        name,
        &mut script,
    );
    String::from_utf8_lossy(&script).into_owned()
}
