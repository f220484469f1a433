fn main() -> std::process::ExitCode {
    git_continuity::front::main(std::env::args_os().collect())
}
