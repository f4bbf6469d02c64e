use std::path::PathBuf;

use profboard_api::{self as api, Comparison, format};

use super::Outcome;
use super::output::{self, Format};
use super::selection::{Selects, as_device_index};
use super::sides::{self, RowArgs, SourceArgs};
use super::target::DataFolder;
use crate::operations::compare;
use crate::report::{self, ExportFormat, RowTable};

/// Compare runs with a baseline: elapsed time, and then kernel by kernel
///
/// A side is a run's id or name, or several with commas between, which are pooled as repeats. It can also be tags
/// that its runs must have (branch=main,machine=a), or a result folder, which is imported first.
#[derive(clap::Args)]
#[command(mut_arg("device_index", as_device_index))]
pub struct Args {
    base: String,
    #[arg(required = true, num_args = 1..=7)]
    candidate: Vec<String>,
    #[command(flatten)]
    rows: RowArgs,
    /// Compare regions by their GPU time
    #[arg(long)]
    gpu_time: bool,
    /// How many rows the table shows
    #[arg(long, default_value_t = 30, value_name = "COUNT")]
    top: usize,
    /// Also write the comparison as one HTML file, with its charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write the comparison as Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Also write every row as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    source: SourceArgs,
}

impl Args {
    pub fn run(self, data: &DataFolder) -> Outcome {
        let target = self.source.open(data)?;
        let query = api::CompareQuery {
            base: self.source.side(&target, &self.base, false)?,
            candidate: self
                .candidate
                .iter()
                .map(|side| self.source.side(&target, side, true))
                .collect::<Result<_, _>>()?,
            by: self.rows.subject(),
            gpu_time: self.gpu_time,
            pair: self.rows.pair,
            selection: self.rows.selection.selection(),
        };
        let comparison = target
            .call("GET", &api::link::compare(&query), |store| compare::page(store, &query, &Default::default()))?;
        for (path, format) in
            [(&self.html, ExportFormat::Html), (&self.markdown, ExportFormat::Md), (&self.csv, ExportFormat::Csv)]
        {
            sides::write(path.as_ref(), || format.render(&comparison))?;
        }
        let outcome = self.format.print(&comparison, |comparison| readable(comparison, self.top));
        sides::address(&target, &compare::link(&query, &comparison))?.iter().for_each(|address| output::note(address));
        outcome
    }
}

pub fn row_table(comparison: &Comparison, candidate: usize, top: usize) -> String {
    let RowTable { headings, rows } = RowTable::new(comparison, candidate);
    let table = output::table(&headings, rows.iter().take(top).map(|(_, cells)| cells.to_vec()));
    match rows.len().saturating_sub(top) {
        0 => table,
        more => format!("{table}\n… and {}; --top shows more.", format::counted(more as u64, "smaller change")),
    }
}

pub fn totals_table(comparison: &Comparison, candidate: usize) -> Option<String> {
    let lines = report::totals(comparison, candidate);
    (!lines.is_empty()).then(|| output::table(&report::TOTAL_HEADINGS, lines))
}

fn bars(bars: &[api::WaterfallStep]) -> String {
    let bars = bars.iter().map(|bar| format!("{} {}", bar.label, format::change(bar.change_ns as f64)));
    Vec::from_iter(bars).join(" · ")
}

fn readable(comparison: &Comparison, top: usize) -> String {
    let mut lines = vec![output::clean(&report::title(comparison)), output::clean(&report::scope(&comparison.scope))];
    for (candidate, (headline, outcome)) in report::headlines(comparison).iter().zip(&comparison.outcomes).enumerate() {
        lines.extend([String::new(), output::clean(headline)]);
        if let Some((gap, rows)) = outcome.gaps.first().map(|gap| (gap, report::gap_rows(gap))) {
            lines.extend(outcome.gaps.iter().map(|gap| output::clean(&gap.headline)));
            let table = output::table(&Vec::from_iter(rows.headings.iter().map(String::as_str)), rows.kinds);
            lines.extend([String::new(), table, output::clean(&gap.explanation), String::new()]);
        }
        if let Some([all, compute]) = report::split_change(outcome).map(api::ElapsedChange::shown_bars) {
            lines.push(bars(&all));
            lines.extend((!compute.is_empty()).then(|| format!("Within compute: {}", bars(&compute))));
        }
        lines.extend(
            totals_table(comparison, candidate).into_iter().flat_map(|table| [String::new(), table, String::new()]),
        );
        lines.extend(outcome.rows_headline.as_deref().map(output::clean));
        lines.extend(report::needs_rows_waterfall(outcome).then(|| bars(&outcome.waterfall)));
        lines.extend([String::new(), row_table(comparison, candidate, top)]);
    }
    let suggestions =
        comparison.suggestions.iter().take(top).map(|api::Suggestion { base, candidate, pair, .. }| {
            output::clean(&format!("renamed? {} → {}: --pair {pair}", base.short_name, candidate.short_name))
        });
    lines.push(String::new());
    lines.extend(suggestions.chain(output::diagnostics(&comparison.diagnostics)));
    lines.join("\n").trim_end().to_owned()
}
