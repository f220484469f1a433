//! The manual page as `man` shows it.

use crate::installing::installed;
use crate::support::{Output, World};
use git_continuity::front::cli::help;

#[test]
fn every_command_has_a_section_with_all_of_its_options() {
    let world = World::empty();
    let page = world.at("").ok(&["manual"]).stdout.replace("\\-", "-");
    let mut program = help::command().disable_help_subcommand(true);
    // A command has no arguments until it is built.
    program.build();
    for command in program.get_subcommands() {
        let name = command.get_name();
        let (_, rest) = page
            .split_once(&format!("\n.SS {name}\n"))
            .unwrap_or_else(|| panic!("{name} has no section"));
        let section = rest.split("\n.S").next().unwrap();
        let is_own = |option: &&clap::Arg| {
            !option.is_hide_set() && !option.is_global_set() && option.get_id() != "help"
        };
        for option in command.get_arguments().filter(is_own) {
            let of_a_value = || option.get_possible_values().first()?.get_help().cloned();
            let help = option
                .get_help()
                .cloned()
                .or_else(of_a_value)
                .unwrap_or_else(|| panic!("{name}: {} has no help", option.get_id()));
            let flag = option
                .get_long()
                .map(|long| format!("--{long}"))
                .unwrap_or_default();
            let first_word = help
                .to_string()
                .split(|letter: char| !letter.is_alphabetic())
                .next()
                .unwrap()
                .to_owned();
            let is_entry = |entry: &str| entry.contains(&flag) && entry.contains(&first_word);
            assert!(
                section.split(".TP").skip(1).any(is_entry),
                "{name} lacks {}",
                option.get_id()
            );
        }
    }
}

#[test]
#[ignore = "needs man"]
fn git_finds_it_and_it_renders_without_a_warning() {
    let world = World::empty();
    let home = installed(&world)
        .with_env("MANWIDTH", "100")
        .with_env("LC_ALL", "C.UTF-8");
    let shown = home.git(&["help", "continuity"]);
    assert_eq!(home.git(&["continuity", "--help"]), shown);
    for part in [
        "GIT-CONTINUITY(1)",
        "EXAMPLES",
        "git continuity handoff [OPTIONS]",
        "--reason <TEXT>",
        "EXIT STATUS",
    ] {
        assert!(shown.contains(part), "no {part:?} in {shown}");
    }
    assert_eq!(
        shown
            .lines()
            .find(|line| line.chars().count() > 100 || line.contains(['\\', '`'])),
        None
    );
    assert_eq!(
        Output::of(
            home.command("man").args(["--warnings=w", "git-continuity"]),
            None
        )
        .exits(0)
        .stderr,
        ""
    );
}
