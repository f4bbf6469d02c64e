//! A kernel at a glance: findings, shares of peak, the memory hierarchy, instructions and L2 channels.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{Metric, MetricGpu, MetricQuery, Metrics, format};
use profboard_charts::{Axis, BarRow, Bars, Gauge, Gauges, Ink, MemoryChart, Series, Unit};

use super::{Target, by_gpu, explanation, findings, metric_link, roofline, titled};
use crate::address::Address;
use crate::client::Remote;
use crate::components::{ChartCard, Choice, loaded, redrawn};

/// A Speed-of-Light metric whose name has one of these is about memory.
const MEMORY_WORDS: [&str; 5] = ["LDS", "L1", "L2", "DRAM", "Memory"];
const CHANNEL_METRICS: [(&str, &str); 7] = [
    ("", "Requests"),
    ("hit-rate", "Hit rate"),
    ("read-req", "Reads"),
    ("write-req", "Writes"),
    ("l2-fabric-read-req", "Reads from memory"),
    ("l2-fabric-write-and-atomic-req", "Writes to memory"),
    ("l2-fabric-read-latency", "Memory read latency"),
];

pub fn view(target: Target) -> AnyView {
    let ids: Vec<&str> = ["2", "10.1", "10.2", "10.4"].into_iter().chain(MemoryChart::ids()).collect();
    let route = target.route("metrics", MetricQuery { panel: Some(ids.join(",")), ..MetricQuery::default() });
    let charts = loaded(Remote::<Metrics>::new(move || route.clone()), |metrics| by_gpu(&metrics, &charts));
    let runs = vec![target.run.run.id.clone()];
    view! {
        {findings::of_kernel(&target, true)}
        {charts}
        {roofline::beside(runs, target.kernel.clone())}
        {channels(target)}
    }
    .into_any()
}

fn charts(_: &MetricGpu, metrics: Vec<Metric>) -> AnyView {
    // Most kernels use one or two of the many number types.
    let is_unused = |metric: &&Metric| metric.name.contains("OPs") && metric.mean == Some(0.0);
    let limits = metrics.iter().filter(|metric| metric.table_id() == "2.1" && !is_unused(metric));
    let (memory, compute): (Vec<&Metric>, Vec<&Metric>) =
        limits.partition(|metric| MEMORY_WORDS.iter().any(|word| metric.name.contains(word)));
    let limits = [gauges("Speed of light: compute", &compute), gauges("Speed of light: memory", &memory)];
    let mixes = [mix("Instruction mix", &["10.1"], &metrics), mix("Arithmetic mix", &["10.2", "10.4"], &metrics)];
    let memory = Some(MemoryChart { metrics, link: metric_link }).filter(MemoryChart::has_traffic);
    view! {
        <div class="columns">{limits}</div>
        {memory.map(|chart| view! { <ChartCard title="Memory hierarchy, per dispatch" chart=Arc::new(chart) /> })}
        <div class="columns">{mixes}</div>
    }
    .into_any()
}

/// Of those metrics that have a peak.
fn gauges(title: &str, metrics: &[&Metric]) -> Option<AnyView> {
    let gauge = |metric: &&Metric| {
        let measure = |value| format::measure(value, &metric.unit);
        let (value, peak) = (measure(metric.value()?), measure(metric.peak?));
        let details = [titled("Time-weighted", &value), titled("Rated peak", peak), titled("Meaning", &metric.meaning)];
        Some(Gauge {
            label: metric.name.clone(),
            share: metric.of_peak?,
            caption: match metric.unit.as_str() {
                "%" => String::new(),
                rate if rate.ends_with("/s") => value,
                _ => format::figure(metric.value()?),
            },
            is_doubtful: metric.doubt.is_some(),
            details: details.into_iter().chain(metric.doubt.iter().map(|doubt| titled("Doubt", doubt))).collect(),
            link: Some(metric_link(&metric.id)),
        })
    };
    let chart = Gauges { title: "Share of rated peak".to_owned(), rows: metrics.iter().filter_map(gauge).collect() };
    (!chart.rows.is_empty()).then(|| view! { <ChartCard title chart=Arc::new(chart) /> }.into_any())
}

fn mix(title: &'static str, tables: &[&str], metrics: &[Metric]) -> Option<AnyView> {
    let kinds: Vec<&Metric> = metrics.iter().filter(|metric| tables.contains(&metric.table_id())).collect();
    // A share means nothing while a kind of instruction went uncounted.
    let all = kinds.iter().map(|metric| metric.mean).sum::<Option<f64>>().filter(|_| tables.len() == 1);
    let mut used: Vec<(&Metric, f64)> = kinds.into_iter().filter_map(|metric| Some((metric, metric.mean?))).collect();
    used.retain(|(_, count)| *count > 0.0);
    used.sort_by(|a, b| b.1.total_cmp(&a.1));
    let row = |(metric, count): (&Metric, f64)| BarRow {
        remark: all.map(|all| format::percent(count / all)),
        details: vec![titled("Meaning", &metric.meaning)],
        ..BarRow::single(&metric.name, Some(count), Some(metric_link(&metric.id)))
    };
    let axis = Axis::linear("Instructions in a mean dispatch", Unit::Quantity);
    let chart = Bars::single(axis, Series::new("Instructions", Ink::Series(0)), used.into_iter().map(row));
    (!chart.rows.is_empty()).then(|| view! { <ChartCard title chart=Arc::new(chart) /> }.into_any())
}

/// One metric at a time, since each reads a counter or two of every channel.
fn channels(target: Target) -> AnyView {
    let chosen = Address::current().watch("channel");
    let remote = Remote::<Metrics>::new(move || {
        let known = CHANNEL_METRICS.iter().map(|metric| metric.0).find(|id| !id.is_empty() && *id == chosen.get());
        let panel = Some(format!("18.2.{}", known.unwrap_or("requests")));
        target.route("metrics", MetricQuery { panel, ..MetricQuery::default() })
    });
    let card = move |gpu: &MetricGpu, metrics: Vec<Metric>| {
        let is_chosen = !chosen.get_untracked().is_empty();
        let Some(metric) = metrics.first().filter(|metric| metric.mean.is_some() || is_chosen) else {
            return ().into_any();
        };
        let options: Vec<_> = CHANNEL_METRICS.iter().map(|(id, title)| titled(id, *title)).collect();
        let tools = move || view! { <Choice param="channel" label="Metric of the channels" options=options.clone() /> };
        let chart = Arc::new(explanation::channel_map(metric, gpu));
        let remark = explanation::spread(metric);
        view! { <ChartCard title="L2 channels" chart tools><p class="muted">{remark}</p></ChartCard> }.into_any()
    };
    redrawn(move || remote.value().map(|metrics| by_gpu(&metrics, &card)))
}
