use clap::builder::{PossibleValuesParser, TypedValueParser};
use profboard_analysis::names;
use profboard_api::{self as api, Trend, format};

use super::Outcome;
use super::output::{self, Format};
use super::selection::{CutArgs, PlaceAndStepArgs, Selects};
use super::target::{DataFolder, TargetArgs};
use crate::operations::trends;

/// Find lasting changes in the history of runs
#[derive(clap::Args)]
pub struct Args {
    /// Only runs whose tag `project` is this
    #[arg(long)]
    project: Option<String>,
    /// Only runs with this tag; may be repeated
    #[arg(long, value_name = "KEY[=VALUE]")]
    tag: Vec<String>,
    /// Only runs on this architecture
    #[arg(long)]
    arch: Option<String>,
    /// Only runs that do the same work as the one with this id, or `all`
    #[arg(long, value_name = "ID")]
    workload: Option<String>,
    /// Follow the kernel with this full name, or the region with this path, and not the total
    #[arg(long, value_name = "NAME")]
    row: Option<String>,
    /// Follow elapsed time per step, elapsed time per run, or the total of kernels or regions [default: the first that fits]
    #[arg(long, value_parser = PossibleValuesParser::new(["step", "run", "total"]).try_map(time_kind), conflicts_with_all = ["row", "metric"])]
    time: Option<api::TimeKind>,
    /// Follow the row's time per call
    #[arg(long, requires = "row")]
    per_call: bool,
    /// Follow this counter, derived metric or numeric metadata field
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Order the runs by this tag or metadata field [default: date]
    #[arg(long, value_name = "FIELD")]
    over: Option<String>,
    /// Make a line for each value of this tag or metadata field [default: arch]
    #[arg(long, value_name = "FIELD")]
    split: Option<String>,
    #[command(flatten)]
    selection: CutArgs<PlaceAndStepArgs>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub fn run(self, data: &DataFolder) -> Outcome {
        let Self { project, tag, arch, workload, row, time, per_call, metric, over, split, selection, format, target } =
            self;
        let row = row.as_deref().map(names::key);
        let query = api::TrendQuery {
            project,
            tag,
            arch,
            workload,
            row,
            time,
            per_call,
            metric,
            x: over,
            split,
            selection: selection.selection(),
            ..Default::default()
        };
        format.print(
            &target.open(data)?.call("GET", &api::link::trends(&query), |store| trends::trend(store, &query))?,
            readable,
        )
    }
}

fn time_kind(word: String) -> serde_json::Result<api::TimeKind> {
    serde_json::from_value(word.into())
}

fn readable(trend: &Trend) -> String {
    let text = if trend.unit.as_deref() == Some("ns") { format::duration } else { format::quantity };
    let change = |change: &api::TrendChange| {
        let line = trend.lines.get(change.line as usize)?;
        let causes = change
            .causes
            .iter()
            .map(|cause| format!("{} {}", cause.name.short_name, format::change(cause.change_ns as f64)));
        Some(vec![
            line.label.clone(),
            line.points.get(change.point as usize)?.label.clone(),
            text(change.before),
            text(change.after),
            trend.ratio_text(change),
            causes.collect::<Vec<_>>().join(", "),
        ])
    };
    let mut lines = vec![output::clean(&trend.headline)];
    if !trend.changes.is_empty() {
        let headings = ["Line", "From", ">Before", ">After", ">Ratio", "Causes"];
        lines.extend([String::new(), output::table(&headings, trend.changes.iter().filter_map(change))]);
    }
    lines.extend(output::diagnostics(&trend.diagnostics));
    lines.join("\n")
}
