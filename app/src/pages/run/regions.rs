//! A run's call tree.

use std::collections::BTreeSet;
use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{Page, Region, RunDetail, format};
use profboard_charts::{Axis, BarRow, Bars, Ink, Series, Unit};

use crate::address::Address;
use crate::client::Remote;
use crate::components::table::{Cell, Row, TableCard};
use crate::components::{ChartCard, Choice, Switch, loaded, redrawn};

const TOP_REGIONS: usize = 10;
const OUTSIDE: &str = "(outside every region)";

type Time = fn(&Region) -> Option<i64>;
const TIMES: [(&str, Time); 4] = [
    ("Host inclusive", |region| region.host_inclusive_ns),
    ("Host exclusive", |region| region.host_exclusive_ns),
    ("GPU inclusive", |region| region.gpu_inclusive_ns),
    ("GPU exclusive", |region| region.gpu_exclusive_ns),
];

pub fn view(detail: Arc<RunDetail>) -> AnyView {
    let (id, address) = (StoredValue::new(detail.run.id.clone()), Address::current());
    let (asked_rank, raw) = (address.watch("rank"), address.watch("raw"));
    loaded(Remote::<Page<Region>>::new(move || format!("runs/{}/regions", id.get_value())), move |page| {
        let ranks: BTreeSet<Option<u32>> = page.items.iter().map(|region| region.rank).collect();
        let options: Vec<_> = ranks.iter().flatten().map(|rank| (rank.to_string(), format!("Rank {rank}"))).collect();
        let content = move || {
            let rank = *ranks.get(&asked_rank.get().parse().ok()).or(ranks.first())?;
            let regions: Vec<&Region> = page.items.iter().filter(|region| region.rank == rank).collect();
            let (chart, (headings, rows)) =
                (top_regions(&id.get_value(), &regions), tree(&regions, raw.get() == "true"));
            Some(view! {
                {(!chart.rows.is_empty()).then(|| view! { <ChartCard title="Top regions" chart=Arc::new(chart) /> })}
                <TableCard id="regions" title="Call tree" headings rows page_rows=200 />
            })
        };
        view! {
            <div class="actions">
                {(options.len() > 1).then(|| view! { <Choice param="rank" label="Rank" options /> })}
                <Switch param="raw" label="Show the file's own attributes" />
            </div>
            {redrawn(move || content().into_any())}
        }
        .into_any()
    })
}

fn name(region: &Region) -> String {
    region.path.last().map_or(OUTSIDE, String::as_str).to_owned()
}

fn top_regions(run: &str, regions: &[&Region]) -> Bars {
    let mut timed: Vec<(i64, &Region)> =
        regions.iter().filter_map(|region| Some((region.host_exclusive_ns?, *region))).collect();
    timed.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
    let rows = timed.into_iter().take(TOP_REGIONS).map(|(time, region)| BarRow {
        label: name(region),
        values: vec![Some(time as f64)],
        details: vec![("Path".to_owned(), region.path.join(" › "))],
        ..BarRow::default()
    });
    Bars {
        axis: Axis::linear("Exclusive host time", Unit::Nanoseconds),
        series: vec![Series::new("Exclusive", Ink::of(run))],
        rows: rows.collect(),
    }
}

fn tree(regions: &[&Region], with_attributes: bool) -> (Vec<String>, Vec<Row>) {
    let times: Vec<_> = TIMES.iter().filter(|(_, time)| regions.iter().any(|region| time(region).is_some())).collect();
    let attributes: BTreeSet<&String> = regions
        .iter()
        .filter(|_| with_attributes || times.is_empty())
        .flat_map(|region| region.values.keys())
        .collect();
    let headings = ["Region"]
        .into_iter()
        .chain(times.iter().map(|time| time.0))
        .chain(attributes.iter().map(|name| name.as_str()));
    let rows = regions.iter().map(|region| {
        let (name, path, depth) = (name(region), region.path.join(" › "), region.path.len().saturating_sub(1));
        let first = Cell::name(&name, &path, None).shown_as(move || view! { <span class="name" title=path.clone() style:margin-left=format!("{}em", depth.min(24))>{name.clone()}</span> });
        let values = attributes.iter().map(|name| Cell::number(region.values.get(*name).copied(), format::three_digits));
        Row::from([first].into_iter().chain(times.iter().map(|(_, time)| Cell::duration(time(region)))).chain(values).collect::<Vec<_>>())
    });
    (headings.map(str::to_owned).collect(), rows.collect())
}
