//! The entry point of every hook. Whatever happens, the process exits 0.

mod agent;
pub mod git;

pub fn run(arguments: &[String]) {
    std::panic::set_hook(Box::new(|_| std::process::exit(0)));
    match arguments {
        [route, hook, rest @ ..] if route == "git" || route == "git-config" => {
            git::run(hook, rest, route == "git-config")
        }
        _ => agent::run(arguments),
    }
}
