//! The manual page: every command and option from the parser's definitions, and the prose of
//! `manual.roff`.

use crate::front::cli::{Cli, help};
use clap::{Arg, Command, CommandFactory};
use roff::{Inline, Roff, bold, italic, line_break, roman};

const PROSE: &str = include_str!("manual.roff");
/// The line of the prose in whose place the generated sections go.
const GENERATED: &str = ".\\\" Generated sections\n";

pub fn page() -> String {
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();
    let mut head = Roff::new();
    let release = format!(
        "git-continuity {}",
        program.get_version().unwrap_or_default()
    );
    head.control(
        "TH",
        ["GIT-CONTINUITY", "1", "\"\"", &release, "Git Manual"],
    )
    .control("SH", ["NAME"]);
    head.text([roman(format!(
        "git-continuity - {}",
        program.get_about().cloned().unwrap_or_default()
    ))]);

    let mut body = Roff::new();
    body.control("SH", ["EXAMPLES"]);
    add_verbatim(&mut body, help::EXAMPLES);
    body.control("SH", ["OPTIONS"]).text(prose(
        "Every command takes `--json`, `--task`, `--from` and `-h`.",
    ));
    for argument in program.get_arguments() {
        add_argument(&mut body, argument);
    }
    for (heading, group) in help::groups() {
        body.control(
            "SH",
            [format!("COMMANDS: {}", heading.to_uppercase()).as_str()],
        );
        let commands = group
            .get_subcommands()
            .filter_map(|listed| program.find_subcommand(listed.get_name()));
        for command in commands {
            add_command(&mut body, command);
        }
    }
    head.render() + &PROSE.replacen(GENERATED, &body.to_roff(), 1)
}

fn add_command(page: &mut Roff, command: &Command) {
    let name = command.get_bin_name().unwrap_or(command.get_name());
    page.control("SS", [name.trim_start_matches("git continuity ")]);
    let usage = command.clone().render_usage().to_string();
    let operands = usage
        .lines()
        .next()
        .and_then(|line| line.split_once(name))
        .unwrap_or_default()
        .1;
    page.text([bold(name), roman(operands)]);
    let about = command.get_long_about().or(command.get_about());
    for text in about
        .into_iter()
        .chain(command.get_after_long_help().or(command.get_after_help()))
    {
        add_paragraphs(page, &text.to_string());
    }
    let is_own = |argument: &&Arg| {
        !argument.is_global_set() && !argument.is_hide_set() && argument.get_id() != "help"
    };
    let mut heading = None;
    for argument in command.get_arguments().filter(is_own) {
        if let Some(new) = argument
            .get_help_heading()
            .filter(|new| heading.replace(*new) != Some(new))
        {
            page.control("PP", []).text([roman(format!("{new}:"))]);
        }
        add_argument(page, argument);
    }
    for action in command.get_subcommands() {
        add_command(page, action);
    }
}

fn add_argument(page: &mut Roff, argument: &Arg) {
    let short = argument.get_short().map(|letter| format!("-{letter}, "));
    let aliases = argument
        .get_visible_aliases()
        .into_iter()
        .flatten()
        .map(|alias| format!("--{alias}, "));
    let usage = argument.to_string();
    let (flag, values) = usage.split_at(usage.find(['<', '[']).unwrap_or(usage.len()));
    page.control("TP", []).text([
        bold(short.into_iter().chain(aliases).collect::<String>() + flag),
        italic(values),
    ]);

    let help = argument.get_long_help().or(argument.get_help());
    let mut words = help
        .map(|help| prose(&help.to_string()))
        .unwrap_or_default();
    let has_values = argument.get_action().takes_values();
    let defaults = if has_values {
        argument.get_default_values()
    } else {
        &[]
    };
    words.extend(
        defaults
            .iter()
            .map(|value| roman(format!(" [default: {}]", value.display()))),
    );
    for value in argument
        .get_possible_values()
        .iter()
        .filter(|value| !value.is_hide_set())
    {
        words.extend((!words.is_empty()).then(line_break));
        words.push(bold(value.get_name()));
        words.extend(
            value
                .get_help()
                .into_iter()
                .flat_map(|help| prose(&format!(": {help}"))),
        );
    }
    page.text(words);
}

/// A paragraph with an indented line keeps its layout.
fn add_paragraphs(page: &mut Roff, text: &str) {
    for paragraph in text.split("\n\n") {
        page.control("PP", []);
        if paragraph.lines().any(|line| line.starts_with(' ')) {
            add_verbatim(page, paragraph);
        } else {
            page.text(prose(paragraph));
        }
    }
}

/// A line too long for the screen goes on further in.
fn add_verbatim(page: &mut Roff, text: &str) {
    page.control("in", ["+6n"]);
    for line in text.lines() {
        page.control("ti", ["-6n"]).text([roman(line)]);
    }
    page.control("in", []);
}

/// What is between backticks becomes bold.
fn prose(text: &str) -> Vec<Inline> {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let styles: [fn(String) -> Inline; 2] = [roman, bold];
    text.split('`')
        .zip(styles.iter().cycle())
        .map(|(part, style)| style(part.into()))
        .collect()
}
