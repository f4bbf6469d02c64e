//! Every benchmark in every run, by its fastest correct implementations.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{BenchmarkBest, BenchmarkSummary, Benchmarks, format};
use profboard_charts::benchmarks as charts;

use super::coverage::{exported, unit_cell};
use crate::address::Address;
use crate::components::ChartCard;
use crate::components::table::{Cell, Row, TableCard};

pub fn view(page: &Benchmarks) -> AnyView {
    let mut headings = vec!["Benchmark".to_owned(), "Shared inputs".to_owned(), "Measure".to_owned()];
    headings.extend(page.runs.iter().map(|run| run.label.clone()));
    let shown = page.detail.as_ref().map(|detail| &detail.name);
    let rows = page.benchmarks.iter().map(|benchmark| row(benchmark, shown == Some(&benchmark.name))).collect();
    let speedups = charts::speedups(page);
    let title = format!("Speed-up of the best over {}", page.runs.first().map_or("", |run| &run.label));
    view! {
        <div class="columns wide">
            {(!speedups.rows.is_empty()).then(|| view! { <ChartCard title chart=Arc::new(speedups) /> })}
            <TableCard id="best" title="The best of each benchmark" headings rows page_rows=10>
                <p class="muted footnote">"Geometric means of the fastest correct result at each shared input, and the implementation that wins most often."</p>
            </TableCard>
        </div>
    }
    .into_any()
}

fn row(benchmark: &BenchmarkSummary, is_shown: bool) -> Row {
    let (address, name) = (Address::current(), benchmark.name.clone());
    let link = move || {
        let chosen = name.clone();
        view! { <a class="name" href=move || address.with(&[("benchmark", &chosen), ("results.page", "")]) data-noscroll aria-current=is_shown.then_some("true") title=name.clone()>{name.clone()}</a> }
    };
    let inputs = format!("{} of {}", benchmark.shared_inputs, benchmark.inputs);
    let mut cells = vec![
        Cell::text(&benchmark.name).shown_as(link),
        Cell::count(Some(benchmark.shared_inputs)).shown_as(move || inputs.clone()),
        unit_cell(benchmark.metric.as_ref()),
    ];
    cells.extend(benchmark.runs.iter().map(|best| {
        let BenchmarkBest { implementation, mean, .. } = best.clone().unwrap_or_default();
        let mean = benchmark.metric.as_ref().zip(mean);
        let text = format::or_unknown(mean, |(metric, mean)| metric.format(mean));
        exported(mean.map(|(metric, mean)| metric.in_base_unit(mean))).shown_as(move || {
            view! { {text.clone()}<span class="name muted under" title=implementation.clone()>{implementation.clone()}</span> }
        })
    }));
    cells.into()
}
