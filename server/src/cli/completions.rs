use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use super::target::DataFolder;
use super::{Cli, Outcome, output};

/// Print a shell's completion script
#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

impl Args {
    pub fn run(self, _: &DataFolder) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "profboard", &mut script);
        output::write_stdout(&String::from_utf8(script)?)?;
        Ok(ExitCode::SUCCESS)
    }
}
