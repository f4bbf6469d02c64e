//! The command line. A subcommand is its arguments, a function that runs it, and a line in `commands!`.

mod analyze;
mod backup;
mod benchmarks;
mod campaign;
mod check;
mod collectives;
mod comment;
mod compare;
mod completions;
mod correct_kind;
mod delete;
mod edit;
mod efficiency;
mod export;
mod findings;
mod groups;
mod import;
mod limits;
mod listings;
mod metrics;
mod output;
mod pairing_rule;
mod progress;
mod record;
mod regressions;
mod remote;
mod runs;
mod selection;
mod serve;
mod sides;
mod sql;
mod sql_worker;
mod steps;
mod target;
mod timeline;
mod token;
mod trends;
mod work_model;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use tokio::signal::unix::{SignalKind, signal};

use self::listings::Listing;
use self::selection::{PlaceAndTimeArgs, PlaceArgs, SelectionArgs, WholeRun};
use self::target::DataFolder;

/// The exit code of a command that ran to its end. An error exits 1, and a wrong call 2.
type Outcome = anyhow::Result<ExitCode>;

macro_rules! commands {
    ($($(#[$help:meta])* $name:ident($args:ty) => $run:path,)*) => {
        #[derive(clap::Subcommand)]
        enum Command {
            $($(#[$help])* $name($args),)*
        }

        impl Command {
            fn run(self, data: &DataFolder) -> Outcome {
                match self {
                    $(Self::$name(args) => $run(args, data),)*
                }
            }
        }
    };
}

commands! {
    Serve(serve::Args) => serve::Args::run,
    Import(import::Args) => import::Args::run,
    Record(record::Args) => record::Args::run,
    Runs(runs::Args) => runs::Args::run,
    /// List a run's kernels, largest total first
    Kernels(Listing<SelectionArgs>) => listings::kernels,
    /// List a run's hardware counters, by kernel or by operator
    Counters(listings::CounterArgs) => listings::counters,
    /// List a run's copies, by direction
    Copies(Listing<PlaceAndTimeArgs>) => listings::copies,
    /// Print a run's call tree
    Regions(Listing<PlaceArgs>) => listings::regions,
    /// List a run's kernel time by the innermost framework operator
    Operators(Listing<SelectionArgs>) => groups::operators,
    /// List a run's kernel time by kind: GEMM, attention, elementwise and so on
    Kinds(Listing<SelectionArgs>) => groups::kinds,
    /// List a run's kernel time by the class of the innermost module
    Modules(Listing<SelectionArgs>) => groups::modules,
    /// List the kernel time of a run's replayed graphs by place in the graph
    GraphPlaces(Listing<PlaceAndTimeArgs>) => groups::graph_places,
    Findings(findings::Args) => findings::Args::run,
    Efficiency(efficiency::Args) => efficiency::Args::run,
    /// List a run's benchmark results, by operator, input and implementation
    Benchmarks(Listing<WholeRun>) => benchmarks::list,
    Metrics(metrics::Args) => metrics::Args::run,
    Compare(compare::Args) => compare::Args::run,
    Check(check::Args) => check::Args::run,
    Trends(trends::Args) => trends::Args::run,
    Regressions(regressions::Args) => regressions::Args::run,
    Campaign(campaign::Args) => campaign::Args::run,
    Steps(steps::Args) => steps::Args::run,
    Collectives(collectives::Args) => collectives::Args::run,
    Timeline(timeline::Split) => timeline::Split::run,
    Trace(timeline::Trace) => timeline::Trace::run,
    Analyze(analyze::Args) => analyze::Args::run,
    Sql(sql::Args) => sql::Args::run,
    #[command(hide = true)]
    SqlWorker(sql_worker::Args) => sql_worker::run,
    Export(export::Args) => export::Args::run,
    Edit(edit::Args) => edit::Args::run,
    Comment(comment::Args) => comment::Args::run,
    PairingRule(pairing_rule::Args) => pairing_rule::Args::run,
    CorrectKind(correct_kind::Args) => correct_kind::Args::run,
    WorkModel(work_model::Args) => work_model::Args::run,
    Delete(delete::Delete) => delete::Delete::run,
    Undelete(delete::Undelete) => delete::Undelete::run,
    Token(token::Args) => token::Args::run,
    Backup(backup::Backup) => backup::Backup::run,
    Restore(backup::Restore) => backup::Restore::run,
    Completions(completions::Args) => completions::Args::run,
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
