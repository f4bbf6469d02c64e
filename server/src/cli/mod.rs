//! The command line. A subcommand is a module with an `Args` that can `run`, and a line in `commands!`.

mod analyze;
mod backup;
mod benchmarks;
mod check;
mod compare;
mod completions;
mod delete;
mod edit;
mod export;
mod groups;
mod import;
mod limits;
mod listings;
mod metrics;
mod output;
mod progress;
mod record;
mod remote;
mod runs;
mod selection;
mod serve;
mod sides;
mod sql;
mod target;
mod timeline;
mod token;
mod trends;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use tokio::signal::unix::{SignalKind, signal};

use self::target::DataFolder;

/// The exit code of a command that ran to its end. An error exits 1, and a wrong call 2.
type Outcome = anyhow::Result<ExitCode>;

macro_rules! commands {
    ($($name:ident($args:ty),)*) => {
        #[derive(clap::Subcommand)]
        enum Command {
            $($name($args),)*
        }

        impl Command {
            fn run(self, data: &DataFolder) -> Outcome {
                match self {
                    $(Self::$name(args) => args.run(data),)*
                }
            }
        }
    };
}

commands! {
    Serve(serve::Args),
    Import(import::Args),
    Record(record::Args),
    Runs(runs::Args),
    Kernels(listings::Kernels),
    Counters(listings::Counters),
    Copies(listings::Copies),
    Regions(listings::Regions),
    Operators(groups::Operators),
    Kinds(groups::Kinds),
    Benchmarks(benchmarks::Args),
    Metrics(metrics::Args),
    Compare(compare::Args),
    Check(check::Args),
    Trends(trends::Args),
    Timeline(timeline::Split),
    Trace(timeline::Trace),
    Analyze(analyze::Args),
    Sql(sql::Args),
    Export(export::Args),
    Edit(edit::Args),
    Delete(delete::Delete),
    Undelete(delete::Undelete),
    Token(token::Args),
    Backup(backup::Backup),
    Restore(backup::Restore),
    Completions(completions::Args),
}

/// Import GPU profiler results, chart them and share comparisons.
///
/// Without a command it serves: `profboard PATH...` imports the paths and opens them in a browser.
#[derive(Parser)]
#[command(name = "profboard", version)]
struct Cli {
    #[command(flatten)]
    data: DataFolder,
    #[command(subcommand)]
    command: Command,
}

pub fn main() -> ExitCode {
    survive_file_size_limit();
    limit_threads();
    let cli = Cli::parse_from(with_default_command(std::env::args_os().collect()));
    cli.command.run(&cli.data).unwrap_or_else(|error| {
        output::note(&format!("error: {}", output::clean(&format!("{error:#}"))));
        ExitCode::FAILURE
    })
}

/// Puts `serve` in where no command is named. A word that is no path is left for clap to correct.
fn with_default_command(mut args: Vec<OsString>) -> Vec<OsString> {
    let position = match args.get(1).and_then(|arg| arg.to_str()) {
        Some("--data") => 3,
        Some(arg) if arg.starts_with("--data=") => 2,
        _ => 1,
    };
    let serves = args.get(position).is_none_or(|arg| {
        let word = arg.to_string_lossy();
        let is_command = ["help", "-h", "--help", "-V", "--version"].contains(&word.as_ref())
            || Cli::command().find_subcommand(arg).is_some();
        !is_command && (word.starts_with('-') || word.contains(['/', '.']) || Path::new(arg).exists())
    });
    if serves {
        args.insert(args.len().min(1), "serve".into());
    }
    args
}

/// Each thread holds some batches, so few of them bound memory on a login node with many cores.
fn limit_threads() {
    const MAX_THREADS: usize = 4;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let _ = rayon::ThreadPoolBuilder::new().num_threads(cores.min(MAX_THREADS)).build_global();
}

/// Past `ulimit -f` the default is to be killed. With a handler, which tokio never removes, the write fails instead.
fn survive_file_size_limit() {
    const SIGXFSZ: i32 = 25;
    if let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_io().build() {
        let _ = runtime.block_on(async { signal(SignalKind::from_raw(SIGXFSZ)) });
    }
}
