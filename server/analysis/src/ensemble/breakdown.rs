//! Every kernel or region of one line at each of its points, and which of them stops scaling.

use std::cmp::Reverse;

use itertools::Itertools;
use profboard_api::format::{self, quoted};
use profboard_api::{EnsembleLine, EnsembleQuery, GrowthFit, LinePart, LineParts, Scaling, Subject};

use super::{ValuedRun, growth, pools};
use crate::compare::table::{Entry, MatchedRow, MatchedRows};
use crate::profile::number;
use crate::statistics::mean;

const MAX_ROWS: usize = 200;
const MAX_COLUMNS: usize = 24;
/// A row that adds less than this part of the time is not worth naming.
const NOTABLE: f64 = 0.01;

pub(super) struct Asked<'a> {
    pub query: &'a EnsembleQuery,
    pub x: &'a str,
    pub scaling: Option<Scaling>,
    pub is_x_numeric: bool,
}

pub(super) fn of_line(
    lines: &[EnsembleLine],
    samples: &[ValuedRun],
    table: &MatchedRows,
    view: &Asked,
) -> Option<LineParts> {
    let asked = lines.iter().find(|line| Some(&line.label) == view.query.line.as_ref());
    let line = asked.or(lines.iter().min_by_key(|line| Reverse(line.points.len())))?;
    let points = Some(&line.points[..]).filter(|points| (2..=MAX_COLUMNS).contains(&points.len()))?;
    let pools = pools(samples);
    let runs = Vec::from_iter(points.iter().map(|point| &pools[&[line.label.as_str(), point.label.as_str()]]));
    let is_per_gpu = view.scaling.is_some() && table.subject == Subject::Kernels;
    let times = |row: &MatchedRow, time: fn(&Entry) -> Option<i64>| {
        let of_run = |sample: &&ValuedRun| {
            Some(
                time(row.entries[sample.index].as_ref()?)? as f64
                    / if is_per_gpu { sample.run.gpus() as f64 } else { 1.0 },
            )
        };
        Vec::from_iter(runs.iter().map(|pool| mean(&Vec::from_iter(pool.iter().filter_map(of_run)))))
    };
    let timed = table.rows.iter().map(|row| {
        (row, times(row, |entry| entry.inclusive_ns.or(entry.whole.total_ns)), times(row, |entry| entry.whole.total_ns))
    });
    let most = |times: &[Option<f64>]| times.iter().flatten().copied().reduce(f64::max);
    let mut timed = Vec::from_iter(timed.filter(|(_, times, _)| most(times).is_some()));
    let totals_ns =
        Vec::from_iter((0..points.len()).map(|at| timed.iter().filter_map(|(.., own)| own[at]).sum::<f64>()));

    let sizes = Vec::from_iter(points.iter().map(|point| point.x));
    let is_strong = view.scaling == Some(Scaling::Strong);
    let last = points.len() - 1;
    // What a row takes at the last point beyond what it would if it kept its time, or under strong scaling shared it out.
    let ideal_share = if is_strong { sizes[0] / sizes[last] } else { 1.0 };
    let excess = |own: &[Option<f64>]| match view.is_x_numeric {
        true => own[last].unwrap_or(0.0) - ideal_share * own[0].unwrap_or(0.0),
        false => own.iter().flatten().minmax().into_option().map_or(0.0, |(least, most)| most - least),
    };
    let worst =
        timed.iter().map(|(row, _, own)| (*row, own.clone())).max_by(|a, b| excess(&a.1).total_cmp(&excess(&b.1)));
    let worst = worst.filter(|(_, own)| excess(own) > NOTABLE * totals_ns[last]);
    let (noun, [from, to]) = (table.subject.noun(), [0, last].map(|at| &points[at].label));
    let headline = match worst
        .map(|(row, own)| (quoted(&table.row_name(row).short_name), format::duration(excess(&own)), own))
    {
        None if view.is_x_numeric => format!("No {noun} adds much time from {} {from} to {to}.", quoted(view.x)),
        None => format!("No {noun} changes much between the values of {}.", quoted(view.x)),
        Some((name, added, _)) if !view.is_x_numeric => {
            format!("{name} changes most between the values of {}: by {added}.", quoted(view.x))
        }
        Some((name, added, own)) => {
            let [first, last] = [0, last].map(|at| format::duration(own[at].unwrap_or(0.0)));
            let claim = if view.scaling.is_some() {
                format!("scales worst, {added} over its ideal")
            } else {
                format!("grows most, by {added}")
            };
            format!("{name} {claim}: its own time goes from {first} at {} {from} to {last} at {to}.", quoted(view.x))
        }
    };

    let can_fit = view.is_x_numeric && sizes[0] > 0.0;
    let predict_at =
        view.query.predict.as_deref().and_then(number).filter(|size| *size > 0.0).unwrap_or(2.0 * sizes[last]);
    let fit = |times: &[Option<f64>]| {
        let scale = |size: f64| if is_strong { size } else { 1.0 };
        let points =
            Vec::from_iter(sizes.iter().zip(times).filter_map(|(&size, &time)| Some((size, time? * scale(size)))));
        let fit = growth::fit(&points, predict_at).filter(|_| can_fit)?;
        Some(GrowthFit { predicted_ns: fit.predicted_ns.map(|ns| ns / scale(predict_at)), ..fit })
    };
    timed.sort_by(|a, b| most(&b.1).unwrap_or(0.0).total_cmp(&most(&a.1).unwrap_or(0.0)));
    let total = timed.len() as u64;
    let row = |(row, times_ns, own_ns): (_, Vec<_>, _)| LinePart {
        name: table.row_name(row),
        fit: fit(&times_ns),
        times_ns,
        own_ns,
    };
    let rows = Vec::from_iter(timed.into_iter().take(MAX_ROWS).map(row));
    Some(LineParts {
        headline,
        line: line.label.clone(),
        columns: points.iter().map(|point| point.label.clone()).collect(),
        predicted_at: rows.iter().any(|row| row.fit.is_some()).then_some(predict_at),
        rows,
        total,
        totals_ns,
    })
}
