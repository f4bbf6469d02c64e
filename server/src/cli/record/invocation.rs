//! A command line, to run or to show.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use rustix::fs::{Access, access};

pub struct Invocation {
    /// Set on top of this process's own environment.
    pub variable: Option<(&'static str, String)>,
    /// The program, and its arguments.
    pub words: Vec<OsString>,
}

impl Invocation {
    pub fn of(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        Self { variable: None, words: words.into_iter().map(|word| word.as_ref().to_owned()).collect() }
    }

    pub fn add(&mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> &mut Self {
        self.words.extend(Self::of(words).words);
        self
    }

    /// With `keep_stdout_free`, what it prints goes to stderr.
    pub fn command(&self, keep_stdout_free: bool) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).envs(self.variable.clone());
        if keep_stdout_free {
            command.stdout(std::io::stderr());
        }
        command
    }

    /// Returns only where that failed.
    pub fn replace_this_process(&self) -> anyhow::Error {
        anyhow::Error::new(self.command(false).exec()).context(format!("{} cannot be started", self.words[0].display()))
    }
}

/// As a shell would take it.
impl fmt::Display for Invocation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let variable = self.variable.iter().map(|(name, value)| format!("{name}={}", quoted(value)));
        let words = self.words.iter().map(|word| quoted(&word.to_string_lossy()));
        formatter.write_str(&variable.chain(words).collect::<Vec<_>>().join(" "))
    }
}

fn quoted(word: &str) -> String {
    // shlex would also quote these two, which are harmless in a flag.
    let is_plain_flag =
        word.starts_with('-') && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=,".contains(c));
    shlex::try_quote(word).ok().filter(|_| !is_plain_flag).map_or_else(|| word.to_owned(), String::from)
}

pub fn is_executable(path: &Path) -> bool {
    path.is_file() && access(path, Access::EXEC_OK).is_ok()
}

pub fn find_on_path(name: &OsStr) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| is_executable(path))
}

/// A profiler would report a missing program in its own way, after it has started.
pub fn require_program(program: &OsStr) -> Result<()> {
    if program.as_encoded_bytes().contains(&b'/') {
        ensure!(is_executable(Path::new(program)), "{} is not an executable file", program.display());
    } else {
        ensure!(find_on_path(program).is_some(), "{} was not found on the PATH", program.display());
    }
    Ok(())
}
