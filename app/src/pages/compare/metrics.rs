//! The sides' metrics with their differences, and their rooflines over one another.

use leptos::prelude::*;
use profboard_api::{ComparedMetric, ComparedMetricQuery, ComparedMetrics, MetricCell, format, link};

use super::Compared;
use crate::address::Address;
use crate::client::Remote;
use crate::components::table::{Cell, Row, TableCard};
use crate::components::{Choice, Diagnostics, Scope, loaded, redrawn};
use crate::pages::analysis::panels::{self, Choices};
use crate::pages::analysis::roofline;

const LISTED_KERNELS: usize = 100;
const WHOLE_RUNS: &str = "all";

/// Takes no room where no side has counters.
pub fn view(Compared { comparison, query, .. }: &Compared) -> AnyView {
    // The roofline takes one selection for all runs, so it cannot follow sides that have ranges of their own.
    let has_range = comparison.sides.iter().flat_map(|side| &side.runs).any(|run| run.range != query.selection.range);
    if !comparison.subject.has_dispatches() {
        return ().into_any();
    }
    // The first is the default: the kernel that changed most, of those that every side has.
    let mut rows: Vec<_> = comparison.rows.iter().collect();
    rows.sort_by_key(|row| row.cells.iter().any(Option::is_none));
    let kernels = rows.iter().take(LISTED_KERNELS).map(|row| (row.name.key.clone(), row.name.short_name.clone()));
    let kernels: Vec<_> = kernels.chain([(WHOLE_RUNS.to_owned(), "All kernels shown".to_owned())]).collect();
    let (asked, choices, sides) = (Address::current().watch("metrics"), Choices::new(true), link::query(query));
    let keys: Vec<String> = kernels.iter().map(|(key, _)| key.clone()).collect();
    let remote = Remote::<ComparedMetrics>::new(move || {
        let key = keys.iter().find(|key| **key == asked.get()).or(keys.first());
        let row = key.filter(|key| *key != WHOLE_RUNS).cloned();
        let query = ComparedMetricQuery { row, norm: choices.norm(), panel: choices.panel(), search: choices.search() };
        format!("compare/metrics?{sides}&{}", link::query(&query))
    });
    let runs: Vec<String> = comparison.sides.iter().filter_map(|side| Some(side.runs.first()?.id.clone())).collect();
    let is_shown = Memo::new(move |_| {
        remote.answer.get().is_some_and(|answer| answer.map_or(true, |metrics| !metrics.columns.is_empty()))
    });
    let section = move || {
        let list = Memo::new(move |_| remote.value().map(|metrics| metrics.panels.clone()).unwrap_or_default());
        let names = kernels.clone();
        let tables = loaded(remote, move |metrics| {
            let kernel = names.iter().find(|(key, _)| *key == asked.get()).unwrap_or(&names[0]);
            let scope = Scope::current().line("Kernel", &kernel.1);
            choices.scope(scope).around(|| tables(&metrics, choices.hides_unknown()))
        });
        view! {
            {(!has_range).then(|| roofline::beside(runs.clone(), None))}
            <div class="actions section-head">
                <h2 class="section">"Metrics of"</h2>
                <Choice param="metrics" label="Kernel whose metrics are shown" options=kernels.clone() />
                <span class="muted">"Time-weighted means. A dash stands for what a side lacks."</span>
            </div>
            {choices.around(list, tables)}
        }
    };
    redrawn(move || is_shown.get().then(|| untrack(&section)))
}

fn tables(metrics: &ComparedMetrics, hides_unknown: bool) -> AnyView {
    let Some((base, others)) = metrics.columns.split_first() else { return ().into_any() };
    let changes = others.iter().flat_map(|column| [format!("{column} − {base}"), format!("{column} / {base}")]);
    let headings: Vec<String> =
        ["Metric", "Unit"].map(str::to_owned).into_iter().chain(metrics.columns.clone()).chain(changes).collect();
    let is_shown = |metric: &&ComparedMetric| !hides_unknown || metric.cells.iter().any(|cell| cell.value.is_some());
    let shown: Vec<&ComparedMetric> = metrics.items.iter().filter(is_shown).collect();
    let table = |metrics: &[&ComparedMetric]| {
        let rows = metrics.iter().copied().map(row).collect();
        view! { <TableCard id="metrics" title=metrics[0].table.clone() headings=headings.clone() rows fixed=true /> }
    };
    view! {
        <Diagnostics list=metrics.diagnostics.to_vec() />
        {shown.is_empty().then(panels::nothing)}
        {shown.chunk_by(|a, b| a.table == b.table).map(table).collect_view()}
    }
    .into_any()
}

fn row(metric: &ComparedMetric) -> Row {
    let (name, meaning) = (metric.name.clone(), metric.meaning.clone());
    let name = Cell::text(&name).shown_as(move || view! { <span title=meaning.clone()>{name.clone()}</span> });
    let values = metric.cells.iter().map(|cell| panels::figure(cell.value, cell.doubt.clone()));
    let signed = |value| format::signed(value, format::figure);
    let change =
        |cell: &MetricCell| [Cell::number(cell.difference, signed), Cell::number(cell.ratio, format::size_ratio)];
    let changes = metric.cells.iter().skip(1).flat_map(change);
    Row::from([name, Cell::text(&metric.unit)].into_iter().chain(values).chain(changes).collect::<Vec<_>>())
}
