//! An ensemble's lines, or its bars where the field has names. A scaling view adds the ideal and the efficiency.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{Ensemble, EnsembleLine, EnsemblePoint, Scaling, format};
use profboard_charts::{Axis, BarRow, Bars, Ink, Line, Plot, Point, Series, Tip, Trace, Unit, pairs};

use super::points;
use crate::components::{ChartCard, Notes};

/// As many as there are colours.
const MAX_LINES: usize = 8;
const MAX_BARS: usize = 60;

type Lines<'a> = [(Series, &'a EnsembleLine)];

pub fn view(ensemble: &Ensemble) -> AnyView {
    let charted = &ensemble.lines[..ensemble.lines.len().min(MAX_LINES)];
    let inks = match ensemble.group.as_deref() {
        Some("arch") => Ink::distinct(charted.iter().map(|line| &*line.label)),
        _ => (0..MAX_LINES).map(Ink::Series).collect(),
    };
    let series = |(line, ink): (&EnsembleLine, Ink)| {
        Series::new(if ensemble.group.is_some() { &line.label } else { "Measured" }, ink)
    };
    let lines: Vec<_> = charted.iter().zip(inks).map(|pair| (series(pair), pair.0)).collect();
    let title = format!("{} by {}", ensemble.title, ensemble.x);
    let (chart, shown) = match ensemble.is_x_numeric {
        true => (view! { <ChartCard title chart=Arc::new(values(ensemble, &lines)) /> }.into_any(), count(charted)),
        false => {
            let bars = bars(ensemble, &lines);
            let shown = bars.rows.iter().flat_map(|row| &row.values).flatten().count();
            (view! { <ChartCard title chart=Arc::new(bars) /> }.into_any(), shown)
        }
    };
    let all = count(&ensemble.lines);
    let notes = Vec::from_iter((shown < all).then(|| {
        let [shown, all] = [shown, all].map(|points| format::count(points as u64));
        format!("The chart has the first {shown} of {all} points; the table has all.")
    }));
    view! {
        <div class="columns">
            {chart}
            {ensemble.breakdown.as_ref().map(|parts| super::parts::chart(ensemble, parts))}
            {ensemble.scaling.map(|_| view! { <ChartCard title="Efficiency" chart=Arc::new(efficiency(ensemble, &lines)) /> })}
        </div>
        <Notes notes />
    }
    .into_any()
}

fn count(lines: &[EnsembleLine]) -> usize {
    lines.iter().map(|line| line.points.len()).sum()
}

fn unit(ensemble: &Ensemble) -> Unit {
    if ensemble.is_time { Unit::Nanoseconds } else { Unit::Quantity }
}

fn all_points<'a>(lines: &Lines<'a>) -> Vec<&'a EnsemblePoint> {
    lines.iter().flat_map(|(_, line)| &line.points).collect()
}

fn axis(title: &str, unit: Unit, lines: &Lines, value: fn(&EnsemblePoint) -> f64) -> Axis {
    Axis::linear(title, unit).fitting(all_points(lines).into_iter().map(value))
}

fn field_axis(ensemble: &Ensemble, lines: &Lines) -> Axis {
    let is_count = all_points(lines).iter().all(|point| point.x >= 0.0 && point.x.fract() == 0.0);
    let mut stops: Vec<f64> = all_points(lines).iter().map(|point| point.x).collect();
    stops.sort_by(f64::total_cmp);
    stops.dedup();
    Axis { stops, ..axis(&ensemble.x, if is_count { Unit::Count } else { Unit::Quantity }, lines, |point| point.x) }
}

fn dot(ensemble: &Ensemble, line: &EnsembleLine, point: &EnsemblePoint, y: f64) -> Point {
    let text = |value| unit(ensemble).format(value);
    let spread = || format!("{}, from {} to {}", point.runs.len(), text(point.min), text(point.max));
    let lines = [
        ensemble.group.as_deref().map(|group| (group, line.label.clone())),
        Some((&*ensemble.title, text(point.value))),
        (point.runs.len() > 1).then(|| ("Runs", spread())),
        point.ideal.map(|ideal| ("Ideal", text(ideal))),
        point.efficiency.map(|efficiency| ("Efficiency", format::percent(efficiency))),
    ];
    let lines = pairs(lines.into_iter().flatten());
    let tip = Tip { title: format!("{} {}", ensemble.x, point.label), lines, link: Some(points::link(point)) };
    Point { x: point.x, y, range: None, radius: 4.0, tip: Some(tip) }
}

fn ideal(series: Series, points: impl Iterator<Item = (f64, f64)>) -> Trace {
    Trace::new(series, Line::Dashed, points.map(|(x, y)| Point { x, y, ..Point::default() }))
}

fn values(ensemble: &Ensemble, lines: &Lines) -> Plot {
    let mut traces = Vec::new();
    for (series, line) in lines {
        let has_repeats = line.points.iter().any(|point| point.runs.len() > 1);
        let point = |point: &EnsemblePoint| Point {
            range: has_repeats.then_some([point.min, point.max]),
            ..dot(ensemble, line, point, point.value)
        };
        traces.push(Trace::new(series.clone(), Line::Solid, line.points.iter().map(point)));
        if ensemble.scaling.is_some() {
            let series = match lines.len() {
                1 => Series::new("Ideal (dashed)", Ink::Muted),
                _ => Series::new("", series.ink),
            };
            traces.push(ideal(series, line.points.iter().filter_map(|point| Some((point.x, point.ideal?)))));
        }
    }
    let has_unnamed_ideals = ensemble.scaling.is_some() && lines.len() > 1;
    let title = format!("{}{}", ensemble.title, if has_unnamed_ideals { "; dashed is ideal" } else { "" });
    let (mut x, mut y) = (field_axis(ensemble, lines), axis(&title, unit(ensemble), lines, |point| point.value));
    y.has_zero = ensemble.is_time;
    // Ideal strong scaling is a straight line only on these.
    if ensemble.scaling == Some(Scaling::Strong) {
        (x.logarithmic, y.logarithmic) = (true, true);
    }
    Plot { x, y, height: 260.0, traces }
}

fn efficiency(ensemble: &Ensemble, lines: &Lines) -> Plot {
    let trace = |(series, line): &(Series, &EnsembleLine)| {
        let points = line.points.iter().filter_map(|point| Some(dot(ensemble, line, point, point.efficiency? * 100.0)));
        Trace::new(series.clone(), Line::Solid, points)
    };
    let sizes = || all_points(lines).into_iter().map(|point| point.x);
    let ends = [sizes().fold(f64::MAX, f64::min), sizes().fold(f64::MIN, f64::max)];
    let ideal = ideal(Series::new("Ideal (dashed)", Ink::Muted), ends.into_iter().map(|x| (x, 100.0)));
    let mut x = field_axis(ensemble, lines);
    x.logarithmic |= ensemble.scaling == Some(Scaling::Strong);
    let y = Axis { has_zero: true, ..Axis::linear("Ideal over measured time", Unit::Percent) };
    Plot { x, y, height: 260.0, traces: lines.iter().map(trace).chain([ideal]).collect() }
}

fn bars(ensemble: &Ensemble, lines: &Lines) -> Bars {
    let mut places = all_points(lines);
    places.sort_by(|a, b| a.x.total_cmp(&b.x));
    places.dedup_by_key(|point| point.x);
    let row = |place: &&EnsemblePoint| {
        let own: Vec<_> = lines.iter().map(|(_, line)| line.points.iter().find(|point| point.x == place.x)).collect();
        let runs: Vec<String> = own.iter().flatten().flat_map(|point| point.runs.clone()).collect();
        BarRow {
            label: place.label.clone(),
            values: own.iter().map(|point| point.map(|point| point.value)).collect(),
            remark: None,
            details: vec![("Runs".to_owned(), runs.len().to_string())],
            link: Some(points::link(&EnsemblePoint { runs, ..EnsemblePoint::default() })),
        }
    };
    Bars {
        axis: Axis::linear(&ensemble.title, unit(ensemble)),
        series: lines.iter().map(|(series, _)| series.clone()).collect(),
        rows: places.iter().take(MAX_BARS / lines.len()).map(row).collect(),
    }
}
