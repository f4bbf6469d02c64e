use profboard_api::{self as api, format};

use super::Outcome;
use super::output::{self, Format};
use super::target::{DataFolder, TargetArgs};
use crate::operations::search;

/// List runs, the latest import first
#[derive(clap::Args)]
pub struct Args {
    /// Words that must all occur in a run's names, notes, tags, devices or metadata
    #[arg(value_name = "WORD")]
    words: Vec<String>,
    /// Only runs of this project
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Only runs on this architecture
    #[arg(long)]
    arch: Option<String>,
    /// Only runs of this format
    #[arg(long = "format", value_name = "FORMAT")]
    file_format: Option<String>,
    /// Only runs with this tag; may be repeated
    #[arg(long, value_name = "KEY[=VALUE]")]
    tag: Vec<String>,
    /// List the deleted runs that can still be restored
    #[arg(long)]
    deleted: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub fn run(self, data: &DataFolder) -> Outcome {
        let Self { words, project, arch, file_format, tag, deleted, format, target } = self;
        let query = api::RunQuery {
            q: Some(words.join(" ")),
            project,
            arch,
            format: file_format,
            tag,
            deleted,
            ..Default::default()
        };
        let route = format!("runs?{}", api::link::query(&query));
        let runs = target.open(data)?.call("GET", &route, |store| search::list(store, &query))?.items;
        format.print(&runs, |runs| match runs.as_slice() {
            [] => "No runs were found. `profboard import PATH` adds some.".to_owned(),
            runs => table(runs),
        })
    }
}

pub fn table(runs: &[api::Run]) -> String {
    let row = |run: &api::Run| {
        let tags: Vec<String> = run.tags.iter().map(|(key, value)| format!("{key}={value}")).collect();
        vec![
            run.id.clone(),
            run.name.clone(),
            run.format.clone(),
            if run.arch.is_empty() { format::UNKNOWN.to_owned() } else { run.arch.join(", ") },
            format::nanoseconds(run.elapsed_ns),
            run.step.as_ref().map(ToString::to_string).unwrap_or_default(),
            format::nanoseconds(run.kernel_time_ns),
            format::or_unknown(run.kernels, format::count),
            format::or_unknown(run.dispatches, format::count),
            run.cautions().next().map(|_| run.cautions().count().to_string()).unwrap_or_default(),
            run.measures.iter().map(|own| format!("{}={}", own.name, own.text())).collect::<Vec<_>>().join(" "),
            tags.join(" "),
        ]
    };
    let headings = [
        "Id",
        "Name",
        "Format",
        "Arch",
        ">Elapsed",
        ">Steps",
        ">Kernel time",
        ">Kernels",
        ">Dispatches",
        ">Warnings",
        "Measures",
        "Tags",
    ];
    output::table(&headings, runs.iter().map(row))
}
