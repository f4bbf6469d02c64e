//! The `profboard` binary: a command line and an HTTP server over the same operations.

mod cli;
mod http;
mod operations;
mod outbound;
mod report;

fn main() -> std::process::ExitCode {
    cli::main()
}
