//! The `git-continuity` program. All of it is in the library.

fn main() -> std::process::ExitCode {
    git_continuity::front::main(std::env::args_os().collect())
}
