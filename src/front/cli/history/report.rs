//! `git continuity report`: its arguments and its text.

use crate::commands::report::Reported;
use crate::commands::report::keep;
use crate::commands::report::report;
use crate::error::Result;
use crate::front::cli::Context;
use crate::front::ui::{Exit, Report};
use crate::model::TaskName;
use serde::Serialize;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// Write the page to this file, or to standard output for -, instead of into the git directory
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Serialize)]
struct Written {
    task: TaskName,
    checkpoint_id: String,
    bytes: usize,
    #[serde(flatten)]
    page: Delivered,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Delivered {
    Path(String),
    Html(String),
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let workspace = context.workspace()?;
        let Reported {
            task,
            checkpoint_id,
            html,
        } = report(workspace)?;
        let bytes = html.len();
        let at = |path: &Path| Delivered::Path(path.display().to_string());
        let page = match self.output {
            Some(path) if path == Path::new("-") => Delivered::Html(html),
            Some(path) => context.write_output(&path, &html).map(|()| at(&path))?,
            None => at(&keep(workspace, &task, &html)?),
        };
        context.report(&Written {
            task,
            checkpoint_id,
            bytes,
            page,
        })
    }
}

impl Report for Written {
    /// The path stands alone, for `open "$(git continuity report)"`.
    fn text(&self) -> String {
        let (Delivered::Path(text) | Delivered::Html(text)) = &self.page;
        text.clone()
    }
}
