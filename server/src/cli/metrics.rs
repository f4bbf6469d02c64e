//! `profboard metrics`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use profboard_api::format::{self, or_unknown};
use profboard_api::{self as api, Norm};

use super::Outcome;
use super::output::{self, Format};
use super::selection::{RunArgs, SelectionArgs};
use super::target::DataFolder;
use crate::operations;

/// Show the metrics that a run's hardware counters give
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunArgs<SelectionArgs>,
    /// What counts are divided by
    #[arg(short, long, default_value = Norm::default().name(), value_parser = norm_parser())]
    norm: Norm,
    /// Only these panels, tables or metrics, such as 2,17.2,17.3.hits or wavefront
    #[arg(short = 'b', long, value_name = "IDS")]
    panel: Option<String>,
    /// Only the metrics whose name, table, meaning or formula has these words
    #[arg(long, value_name = "WORDS", conflicts_with = "formula")]
    search: Option<String>,
    /// Evaluate a formula of your own, such as "SQ_INSTS_VALU / SQ_WAVES"
    #[arg(long, conflicts_with = "panel", allow_hyphen_values = true)]
    formula: Option<String>,
    /// Give each metric's meaning, formula and inputs, or what it lacks and how to record that
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    format: Format,
}

pub fn norm_parser() -> impl TypedValueParser<Value = Norm> {
    let named = |name: String| Norm::ALL.into_iter().find(|norm| norm.name() == name).unwrap_or_default();
    PossibleValuesParser::new(Norm::ALL.map(Norm::name)).map(named)
}

impl Args {
    pub fn run(self, data: &DataFolder) -> Outcome {
        let Self { run, norm, panel, search, formula, explain, format } = self;
        let query = api::MetricQuery { norm, panel, search, formula };
        let route = format!("/metrics?{}", api::link::query(&query));
        let metrics = run.open(data)?.get(&route, |view| operations::metrics::metrics(view, &query))?;
        if format.json {
            for gpu in &metrics.gpus {
                output::diagnostics(&gpu.diagnostics).iter().for_each(|line| output::note(line));
            }
        }
        format.print(&metrics.items, |_| readable(&metrics, explain))
    }
}

pub fn readable(metrics: &api::Metrics, explain: bool) -> String {
    if metrics.gpus.is_empty() {
        return "The selection has no dispatches and no counters.".to_owned();
    }
    let mut blocks = Vec::new();
    for gpu in &metrics.gpus {
        let count = gpu.dispatches.map_or("totals".to_owned(), |count| format::counted(count, "dispatch"));
        blocks.push(format!("{}, {count}", output::clean(&gpu.label)));
        blocks.extend(output::diagnostics(&gpu.diagnostics));
        let all: Vec<&api::Metric> = metrics.items.iter().filter(|metric| metric.gpu == gpu.label).collect();
        if all.is_empty() {
            blocks.push("This architecture has no such metrics.".to_owned());
        } else if explain || all.len() == 1 {
            blocks.extend(all.into_iter().map(|metric| explanation(metric, gpu)));
        } else {
            blocks.extend(tables(&all, gpu));
        }
    }
    blocks.join("\n\n")
}

fn number(value: Option<f64>) -> String {
    or_unknown(value, format::figure)
}

fn tables(all: &[&api::Metric], gpu: &api::MetricGpu) -> Vec<String> {
    let known: Vec<&api::Metric> = all.iter().copied().filter(|metric| metric.mean.is_some()).collect();
    let mut blocks: Vec<String> = known.chunk_by(|a, b| a.table == b.table).map(|rows| table(rows, gpu)).collect();
    if known.iter().any(|metric| metric.doubt.is_some()) {
        blocks.push("Values marked ? are doubtful; --explain says why.".to_owned());
    }
    if known.len() < all.len() {
        let (unknown, total) = (all.len() - known.len(), all.len());
        blocks.push(format!("{unknown} of {total} metrics are unknown and not shown; --explain says what they lack."));
    }
    blocks
}

/// Where a metric is known for only some of the dispatches.
fn coverage(metric: &api::Metric, gpu: &api::MetricGpu) -> Option<String> {
    let (known, all) = metric.dispatches.zip(gpu.dispatches).filter(|(known, all)| (1..*all).contains(known))?;
    Some(format!("{} of {}", format::count(known), format::counted(all, "dispatch")))
}

fn table(metrics: &[&api::Metric], gpu: &api::MetricGpu) -> String {
    let first = metrics[0];
    let id = first.table_id();
    let title = if first.panel == first.table { first.panel.clone() } else { [&*first.panel, &first.table].join(": ") };
    let mut headings = vec!["Metric", ">Time-weighted", ">Mean", ">Min", ">Max", "Unit"];
    if metrics.iter().any(|metric| metric.peak.is_some()) {
        headings.extend([">Rated peak", ">Of rated peak"]);
    }
    let row = |metric: &&api::Metric| {
        let part = coverage(metric, gpu).map(|part| format!(" ({part})")).unwrap_or_default();
        let name = format!("{}{part}{}", metric.name, if metric.doubt.is_some() { " ?" } else { "" });
        let figures = [metric.weighted_mean, metric.mean, metric.min, metric.max].map(number);
        let rest = [metric.unit.clone(), number(metric.peak), or_unknown(metric.of_peak, format::percent)];
        [name].into_iter().chain(figures).chain(rest).take(headings.len()).collect()
    };
    let extremes = if first.channels.is_empty() { "" } else { " (Min and Max are over channels)" };
    format!("{id} {title}{extremes}\n{}", output::table(&headings, metrics.iter().map(row)))
}

fn explanation(metric: &api::Metric, gpu: &api::MetricGpu) -> String {
    let mut lines =
        vec![format!("{}  {}", metric.id, if metric.meaning.is_empty() { "" } else { metric.name.as_str() })];
    let mut add = |label: &str, text: String| {
        if !text.is_empty() {
            lines.push(format!("  {label:9}{}", output::clean(text.trim_end())));
        }
    };
    add("meaning", metric.meaning.clone());
    add("formula", metric.formula.clone());
    for input in &metric.inputs {
        let formula = input.formula.as_ref().map(|formula| format!(" = {formula}")).unwrap_or_default();
        let mean = input.mean.map(|mean| format!(", mean {}", number(Some(mean)))).unwrap_or_default();
        add("input", format!("{}{formula}{mean}", input.name));
    }
    let figures = [("weighted", metric.weighted_mean), ("mean", metric.mean), ("min", metric.min), ("max", metric.max)];
    for (label, value) in figures.into_iter().chain([("rated peak", metric.peak)]).filter(|(_, value)| value.is_some())
    {
        add(label, format!("{} {}", number(value), metric.unit));
    }
    add("channels", metric.channels.iter().copied().map(number).collect::<Vec<_>>().join("  "));
    add("covers", coverage(metric, gpu).unwrap_or_default());
    add("doubt", metric.doubt.clone().unwrap_or_default());
    add("lacks", metric.lacks.join(", "));
    add("record", metric.collect.clone().unwrap_or_default());
    if metric.mean.is_none() && metric.lacks.is_empty() {
        add("unknown", "It divides by zero in every dispatch, or the number of dispatches is unknown.".to_owned());
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_show_the_share_of_peak_and_count_what_is_unknown() {
        let known = api::Metric {
            id: "2.1.ipc".into(),
            panel: "Speed-of-Light".into(),
            table: "Speed-of-Light".into(),
            name: "IPC".into(),
            mean: Some(1.0),
            weighted_mean: Some(2.5),
            peak: Some(5.0),
            of_peak: Some(0.5),
            ..api::Metric::default()
        };
        let unknown = api::Metric { name: "Hits".into(), lacks: vec!["TCC_HIT".into()], ..api::Metric::default() };
        let gpus = vec![api::MetricGpu::default()];
        let metrics = api::Metrics { items: vec![known, unknown], gpus, ..api::Metrics::default() };
        let text = readable(&metrics, false);
        assert!(text.contains("2.1 Speed-of-Light\n") && text.contains("50.0%") && !text.contains("Hits"), "{text}");
        assert!(text.ends_with("1 of 2 metrics are unknown and not shown; --explain says what they lack."));
        assert!(readable(&metrics, true).contains("lacks    TCC_HIT"));
    }
}
