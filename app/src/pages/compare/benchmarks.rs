//! A comparison whose rows are benchmark results.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{BenchmarkQuery, ComparedRow, Comparison, format, link};
use profboard_charts::comparison::{self as charts, Basis};

use super::rows::{verdict, verdict_cell};
use crate::components::ChartCard;
use crate::components::table::{Cell, Row, TableCard, headings};
use crate::pages::benchmarks::{result_cell, unit_cell};

pub fn body(comparison: &Comparison) -> AnyView {
    let run = comparison.sides.iter().filter_map(|side| Some(side.runs.first()?.id.clone())).collect();
    let runs = BenchmarkQuery { run, ..BenchmarkQuery::default() };
    let opener = |row: &ComparedRow| {
        let benchmark = Some(row.benchmark.as_ref()?.name.clone());
        Some(link::benchmarks(&BenchmarkQuery { benchmark, ..runs.clone() }))
    };
    let mut speedups = charts::speedups(comparison, Basis::PerCall, &opener);
    speedups.title = "Speed-up".to_owned();

    let letters = || ('A'..).take(comparison.sides.len());
    let mut headings = headings(&["Benchmark", "Implementation", "Input", "Measure"]);
    headings.extend(letters().map(|letter| format!("Result {letter}")));
    headings.extend(letters().skip(1).map(|letter| format!("{letter} against A")));
    let has_verdicts = comparison.outcomes.len() == 1 && comparison.outcomes[0].verdict.is_some();
    headings.extend(has_verdicts.then(|| "Verdict".to_owned()));
    let rows = comparison.rows.iter().filter_map(|each| row(each, opener(each), has_verdicts)).collect();
    let page = link::benchmarks(&runs);
    let tools = move || view! { <a class="button small" href=page.clone()>"Winners and coverage"</a> };
    view! {
        {(!speedups.rows.is_empty()).then(|| view! { <ChartCard title="The largest differences from A" chart=Arc::new(speedups) /> })}
        <TableCard id="rows" title="Results" headings rows tools />
        {super::differences(comparison)}
    }
    .into_any()
}

fn row(row: &ComparedRow, link: Option<String>, has_verdicts: bool) -> Option<Row> {
    let of = row.benchmark.as_ref()?;
    let names = [(&of.name, link), (&of.implementation, None), (&of.input, None)];
    let mut cells = Vec::from(names.map(|(name, link)| Cell::name(name, name, link)));
    cells.push(unit_cell(Some(&of.metric)));
    cells.extend(of.results.iter().map(|result| result_cell(result, &of.metric)));
    cells.extend(row.changes.iter().cloned().map(|change| {
        let cell = Cell::number(change.ratio, format::time_ratio);
        let shown = format::or_unknown(change.ratio, format::time_ratio);
        match has_verdicts || change.verdict.is_none() {
            true => cell,
            false => cell.shown_as(move || view! { {verdict(&change)}" "{shown.clone()} }),
        }
    }));
    cells.extend(has_verdicts.then(|| verdict_cell(row.change.clone())));
    Some(cells.into())
}
