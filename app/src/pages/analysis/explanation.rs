//! One metric in depth: its formula, its inputs, what it lacks, and its course over the dispatches.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{Metric, MetricGpu, MetricInput, MetricSeries, Page, format};
use profboard_charts::{Axis, HeatCell, HeatMap, HeatRow, Ink, Plot, Series, Shading, Unit};

use super::titled;
use crate::client::Remote;
use crate::components::{ChartCard, Command, Warnings, loaded};

/// As many as a die has.
const CHANNELS_IN_A_ROW: usize = 16;
const INPUTS_AT_ONCE: usize = 12;

/// `series` is the route of its values over the dispatches.
pub fn view(metric: &Metric, gpu: &MetricGpu, series: String) -> AnyView {
    let input = |input: &MetricInput| {
        view! {
            <dt><code>{input.name.clone()}{input.formula.as_ref().map(|formula| format!(" = {formula}"))}</code></dt>
            <dd class="number">{format::or_unknown(input.mean, format::figure)}</dd>
        }
    };
    let lack = match &metric.lacks[..] {
        _ if metric.mean.is_some() => String::new(),
        [] => "It divides by zero in every dispatch, or the number of dispatches is unknown.".to_owned(),
        names => format!("It is unknown, because this is missing: {}.", names.join(", ")),
    };
    let is_short = metric.inputs.len() <= INPUTS_AT_ONCE;
    let part = metric.dispatches.zip(gpu.dispatches).filter(|(known, all)| (1..*all).contains(known));
    let part = part.map(|(known, all)| {
        format!("It is known for {} of {}.", format::count(known), format::counted(all, "dispatch"))
    });
    view! {
        <div class="columns narrow">
            <div class="explanation">
                {(!metric.meaning.is_empty()).then(|| view! { <p>{metric.meaning.clone()}</p> })}
                <code class="formula">{metric.formula.clone()}</code>
                {(!metric.inputs.is_empty()).then(|| view! {
                    <details open=is_short>
                        <summary class="muted">{format::counted(metric.inputs.len() as u64, "input")}", in a mean dispatch"</summary>
                        <dl class="inputs">{metric.inputs.iter().map(input).collect_view()}</dl>
                    </details>
                })}
                <Warnings warnings=metric.doubt.iter().cloned().chain(part).collect() />
                <p class="problem">{lack}</p>
                {metric.collect.clone().map(|text| view! { <Command label="To collect it" text /> })}
            </div>
            {metric.mean.map(|_| chart(metric, gpu, series))}
        </div>
    }
    .into_any()
}

fn chart(metric: &Metric, gpu: &MetricGpu, route: String) -> AnyView {
    if !metric.channels.is_empty() {
        return view! { <ChartCard title="By channel" chart=Arc::new(channel_map(metric, gpu)) /> }.into_any();
    }
    let label = gpu.label.clone();
    loaded(Remote::<Page<MetricSeries>>::new(move || route.clone()), move |all| {
        let own = all.items.iter().find(|series| series.metric.gpu == label && !series.sequence.is_empty());
        own.map(|MetricSeries { metric, sequence }| {
            let axis = Axis::linear(title(metric), unit(metric));
            let plot = Plot::over_dispatches(axis, Series::new(&metric.name, Ink::Series(0)), sequence);
            view! { <ChartCard title="Over dispatches" chart=Arc::new(plot) /> }
        })
    })
}

fn unit(metric: &Metric) -> Unit {
    match metric.unit.as_str() {
        "%" => Unit::Percent,
        "ns" => Unit::Nanoseconds,
        _ => Unit::Quantity,
    }
}

fn title(metric: &Metric) -> String {
    let needs_unit = unit(metric) == Unit::Quantity && !metric.unit.is_empty();
    if needs_unit { format!("{} ({})", metric.name, metric.unit) } else { metric.name.clone() }
}

pub fn channel_map(metric: &Metric, gpu: &MetricGpu) -> HeatMap {
    let dies = gpu.facts.get("dies").copied().unwrap_or(1.0);
    let has_row_per_die = dies > 1.0 && metric.channels.len().div_ceil(CHANNELS_IN_A_ROW) as f64 == dies;
    let row = |(row, values): (usize, &[Option<f64>])| {
        let first = row * CHANNELS_IN_A_ROW;
        let cell = |(value, channel): (&Option<f64>, usize)| HeatCell {
            details: vec![titled("Channel", channel.to_string())],
            ..HeatCell::from(*value)
        };
        let label =
            if has_row_per_die { format!("Die {row}") } else { format!("{first}–{}", first + values.len() - 1) };
        HeatRow { label, cells: values.iter().zip(first..).map(cell).collect() }
    };
    HeatMap {
        title: title(metric),
        unit: unit(metric),
        shading: Shading::Amount,
        columns: (0..CHANNELS_IN_A_ROW).map(|column| column.to_string()).collect(),
        rows: metric.channels.chunks(CHANNELS_IN_A_ROW).enumerate().map(row).collect(),
        set_apart: 0,
    }
}

/// How far the channels of a metric lie apart, in words.
pub fn spread(metric: &Metric) -> String {
    let Some((min, max)) = metric.min.zip(metric.max) else { return "Its counters were not collected.".to_owned() };
    let [min, max] = [min, max].map(|value| format::measure(value, &metric.unit));
    let count = format::counted(metric.channels.iter().flatten().count() as u64, "recorded channel");
    let range =
        if min == max { format!("{min} in each of {count}") } else { format!("From {min} to {max} over {count}") };
    format!("{range}. {}", metric.meaning)
}
