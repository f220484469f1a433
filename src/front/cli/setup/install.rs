//! Puts the manual page and the completions where they are found without configuration.

use super::completions::{FISH_SHIM, Shell};
use super::manual;
use crate::error::{Context as _, Result};
use crate::files::{self, Durability};
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::front::wording::Usage;
use crate::views::words::shell_word;
use etcetera::BaseStrategy;
use serde::Serialize;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// Put everything under DIR/share, for all users or for a package [default: the folder above
    /// this program's bin; your own data folder for bash and fish]
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
}

#[derive(Serialize)]
struct Installed {
    files: Vec<String>,
    /// zsh has no folder of the user's that it searches by itself.
    zsh_fpath: String,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let (share, data) = match self.prefix {
            Some(prefix) => (prefix.join("share"), prefix.join("share")),
            None => {
                let folders =
                    etcetera::choose_base_strategy().context("find the home directory")?;
                (own_prefix()?.join("share"), folders.data_dir())
            }
        };
        let functions = share.join("zsh/site-functions");
        let contents = [
            (share.join("man/man1/git-continuity.1"), manual::page()),
            (
                data.join("bash-completion/completions/git-continuity"),
                Shell::Bash.script(),
            ),
            (functions.join("_git-continuity"), Shell::Zsh.script()),
            (
                data.join("fish/vendor_completions.d/git-continuity.fish"),
                Shell::Fish.script(),
            ),
            // fish reads the file above only once `git-continuity` is completed, and this one when
            // it starts.
            (
                data.join("fish/vendor_conf.d/git-continuity.fish"),
                FISH_SHIM.into(),
            ),
        ];
        for (path, content) in &contents {
            files::write(path, content.as_bytes(), files::PLAIN, Durability::Cached)?;
        }
        let files = contents
            .iter()
            .map(|(path, _)| path.display().to_string())
            .collect();
        context.report(&Installed {
            files,
            zsh_fpath: functions.display().to_string(),
        })
    }
}

/// `man` searches `share/man` beside each `bin` on PATH.
fn own_prefix() -> Result<PathBuf> {
    let program = std::env::current_exe().context("find this program")?;
    let prefix = program
        .parent()
        .filter(|folder| folder.ends_with("bin"))
        .and_then(Path::parent);
    prefix
        .map(Path::to_owned)
        .ok_or_else(|| Usage::NotInBin(program.clone()).into())
}

impl Report for Installed {
    fn text(&self) -> String {
        let written: String = self
            .files
            .iter()
            .map(|path| format!("Wrote {path}\n"))
            .collect();
        format!(
            "{written}For zsh, put this before compinit in .zshrc: fpath+=({})",
            shell_word(&self.zsh_fpath)
        )
    }
}
