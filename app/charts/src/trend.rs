//! Runs over time, with the changes that were found in them.

use profboard_api::{Trend, TrendChange, TrendLine, TrendPoint, TrendScale, link};

use crate::{Axis, Ink, Line, Plot, Point, Series, Tip, Trace, Unit, pairs};

/// Of the values. On a narrower axis, noise would look like a change.
const LEAST_SPAN: f64 = 0.1;

pub fn unit(trend: &Trend) -> Unit {
    if trend.unit.as_deref() == Some("ns") { Unit::Nanoseconds } else { Unit::Quantity }
}

pub fn plot(trend: &Trend) -> Plot {
    let x = match trend.x.scale {
        TrendScale::Date => Axis::linear("Date (UTC)", Unit::Date),
        TrendScale::Number => Axis::linear(&trend.x.name, Unit::Quantity),
        TrendScale::Category => Axis { categories: trend.x.labels.clone(), ..Axis::linear(&trend.x.name, Unit::Count) },
    };
    let title = match &trend.unit {
        Some(name) if unit(trend) != Unit::Nanoseconds && !name.is_empty() => format!("{} ({name})", trend.title),
        _ => trend.title.clone(),
    };
    let values = trend.lines.iter().flat_map(|line| &line.points).filter_map(|point| point.value);
    let y = Axis { least_span: LEAST_SPAN, ..Axis::linear(title, unit(trend)).fitting(values) };
    let inks = Ink::distinct(trend.lines.iter().map(|line| line.label.as_str()));
    let mut traces: Vec<Trace> = trend.changes.iter().filter_map(|change| change_mark(trend, change)).collect();
    for (line, ink) in trend.lines.iter().zip(inks) {
        let points = |is_excluded| {
            let own = line.points.iter().filter(move |point| point.is_excluded == is_excluded);
            own.filter_map(|point| run_point(trend, line, point))
        };
        traces.push(Trace::new(Series::new(&line.label, ink), Line::Solid, points(false)));
        traces.push(Trace::new(Series::new("", Ink::Neutral), Line::None, points(true)));
    }
    Plot { x, y, height: 300.0, traces }
}

fn run_point(trend: &Trend, line: &TrendLine, point: &TrendPoint) -> Option<Point> {
    let y = point.value?;
    let mut lines = vec![
        (trend.title.clone(), unit(trend).format(y)),
        (trend.x.name.clone(), point.label.clone()),
        ("Line".to_owned(), line.label.clone()),
    ];
    let states = [(point.is_excluded, "excluded"), (point.is_new_baseline, "starts a new baseline")];
    lines.extend(states.iter().filter(|state| state.0).map(|state| ("This run".to_owned(), state.1.to_owned())));
    let tip = Tip { title: point.name.clone(), lines, link: Some(link::run(&point.run)) };
    Some(Point { x: point.x, y, range: None, radius: if line.points.len() > 150 { 2.0 } else { 3.0 }, tip: Some(tip) })
}

/// The levels before and after, and between them a dot that leads to their comparison.
fn change_mark(trend: &Trend, change: &TrendChange) -> Option<Trace> {
    let points = &trend.lines.get(change.line as usize)?.points;
    let (last_before, first_after) =
        (points.get((change.point as usize).checked_sub(1)?)?, points.get(change.point as usize)?);
    let x = (last_before.x + first_after.x) / 2.0;
    let lines = pairs([("Before", unit(trend).format(change.before)), ("After", unit(trend).format(change.after))]);
    let title = format!("{} from {}: click to compare", trend.ratio_text(change), first_after.label);
    let tip = Tip { title, lines, link: Some(change.link.clone()) };
    let corner = |y| Point { x, y, ..Point::default() };
    let dot = Point { radius: 6.0, tip: Some(tip), ..corner((change.before + change.after) / 2.0) };
    Some(Trace::new(Series::new("", Ink::Text), Line::Dashed, [corner(change.before), dot, corner(change.after)]))
}
