//! What a command is given: the terminal, and the repository once it asks for it.

use crate::error::{Context as _, Result};
use crate::files::{self, Durability};
use crate::front::ui::{Exit, Report, Ui};
use crate::git::Presence;
use crate::model::{TaskName, ToolName, input, limits};
use crate::steps::Caller;
use crate::steps::Workspace;
use std::cell::OnceCell;
use std::io::{IsTerminal, Read};
use std::path::Path;

pub struct Context {
    pub ui: Ui,
    pub caller: Caller,
    workspace: OnceCell<Workspace>,
}

impl Context {
    pub fn new(ui: Ui, task: Option<TaskName>, tool: Option<ToolName>) -> Self {
        let folder = std::env::current_dir().unwrap_or_else(|_| ".".into());
        let presence = if std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
            Presence::Terminal(|line| Ui::default().say(line))
        } else {
            Presence::Script
        };
        Self {
            ui,
            caller: Caller {
                folder,
                tool,
                task,
                session: None,
                presence,
            },
            workspace: OnceCell::new(),
        }
    }

    pub fn workspace(&self) -> Result<&Workspace> {
        if let Some(workspace) = self.workspace.get() {
            return Ok(workspace);
        }
        let workspace = Workspace::open(self.caller.clone())?;
        Ok(self.workspace.get_or_init(|| workspace))
    }

    /// Prints the commentary so far and then the result, which is thus the last thing on the
    /// screen.
    pub fn report(&self, result: &impl Report) -> Result<Exit> {
        self.say_notices();
        Ok(self.ui.report(result))
    }

    /// Writes a file that the user asked for, making its folder if need be.
    pub fn write_output(&self, path: &Path, content: &str) -> Result<()> {
        // A device or a symlink is written to, not replaced.
        if path
            .symlink_metadata()
            .is_ok_and(|metadata| !metadata.is_file())
        {
            return std::fs::write(path, content).context(format_args!("write {}", path.display()));
        }
        files::write(path, content.as_bytes(), files::PLAIN, Durability::Cached)?;
        let repo = self.workspace()?.repo();
        if repo
            .worktree()
            .relative(&self.caller.folder, &path.to_string_lossy())
            .is_ok_and(|inside| !inside.starts_with(".continuity/") && !inside.starts_with(".git/"))
        {
            self.ui.say(&format!(
                "Unless git ignores it, {} now counts as a change to the work. Files under \
                 .continuity/ never do.",
                path.display()
            ));
        }
        Ok(())
    }

    pub fn say_notices(&self) {
        if let Some(workspace) = self.workspace.get() {
            self.ui.mention(&workspace.store.take_notices());
        }
    }
}

/// The bytes of an input file, or of standard input for `-`. Reading stops just past the limit on
/// its size.
pub fn read_input(path: &Path) -> Result<Vec<u8>> {
    let action = format_args!("read {}", path.display());
    let source: Box<dyn Read> = if path == "-" {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(path).context(action)?)
    };
    let mut bytes = Vec::new();
    source
        .take(limits::DOCUMENT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .context(action)?;
    Ok(bytes)
}

/// Reads a JSON input file. Errors name it.
pub fn read_json<T>(
    path: &Path,
    interpret: impl FnOnce(serde_json::Value) -> Result<T>,
) -> Result<T> {
    let name = if path == "-" {
        "standard input".into()
    } else {
        path.display().to_string()
    };
    input::json(&read_input(path)?)
        .and_then(interpret)
        .map_err(|error| error.about(name))
}
