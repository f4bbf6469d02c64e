//! Lasting changes of level in a series of runs.

use std::ops::Range;

use profboard_api::TrendPoint;

use crate::compare::verdict::{DRIFT, SMALLEST_CHANGE, centre_and_sigma, p_value};
use crate::statistics::{mean, median};

/// One run that stands out is a spike, and may not last.
pub(super) const MIN_RUNS: usize = 2;
/// The chance of a false change that a line without any is allowed.
const FALSE_CHANGE_RATE: f64 = 0.01;
const SPIKE_SIGMAS: f64 = 3.0;

/// For each change, the indices of the points on the level before it and on the level after it.
pub(super) fn on_line(points: &[TrendPoint]) -> Vec<[Vec<usize>; 2]> {
    let indices: Vec<usize> = (0..points.len()).collect();
    let mut changes = Vec::new();
    for era in indices.chunk_by(|_, &next| !points[next].is_new_baseline) {
        let counted = era.iter().filter(|&&at| !points[at].is_excluded).filter_map(|&at| Some((at, points[at].value?)));
        let (counted, values): (Vec<usize>, Vec<f64>) = counted.unzip();
        let may_cut = |at: usize| points[counted[at - 1]].x != points[counted[at]].x;
        let edges = edges(&relative(&values), &may_cut);
        changes.extend(
            edges.windows(3).map(|edges| [counted[edges[0]..edges[1]].to_vec(), counted[edges[1]..edges[2]].to_vec()]),
        );
    }
    changes
}

/// On a scale where a difference is a relative change. A counter can be zero, which has no logarithm.
fn relative(values: &[f64]) -> Vec<f64> {
    let largest = values.iter().fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest));
    let is_positive = values.iter().all(|value| *value > 0.0);
    values.iter().map(|value| if is_positive { value.ln() } else { value / largest }).collect()
}

/// Where each level starts, and where the last one ends.
fn edges(values: &[f64], may_cut: &dyn Fn(usize) -> bool) -> Vec<usize> {
    if values.len() < 2 * MIN_RUNS {
        return vec![0, values.len()];
    }
    // Differences of neighbours tell the noise, and a few changes hardly disturb them.
    let jumps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let sigma = centre_and_sigma(&jumps).map_or(DRIFT, |(_, sigma)| sigma / 2_f64.sqrt()).max(DRIFT);
    let (measured, values) = (values, without_spikes(values, sigma));
    let sums = Sums::new(&values);
    let mut edges = best_partition(&sums, 2.0 * sigma * sigma * (values.len() as f64).ln(), may_cut);
    loop {
        let doubts = edges.windows(3).map(|edges| {
            let levels = [edges[0]..edges[1], edges[1]..edges[2]];
            // Values that only alternate look like spikes, and taming those can make two levels of them.
            let is_measured = step(measured, &levels) / step(&values, &levels) > 0.5;
            if is_measured { doubt(&values, &sums, levels) } else { f64::MAX }
        });
        match doubts.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((change, doubt)) if doubt > FALSE_CHANGE_RATE => edges.remove(change + 1),
            _ => return edges,
        };
    }
}

fn step(values: &[f64], levels: &[Range<usize>; 2]) -> f64 {
    let [before, after] = levels.clone().map(|level| median(values[level].to_vec()).unwrap_or(0.0));
    after - before
}

fn without_spikes(values: &[f64], sigma: f64) -> Vec<f64> {
    let tamed = |(at, &value): (usize, &f64)| {
        let first = at.saturating_sub(1).min(values.len() - 3);
        let usual = median(values[first..first + 3].to_vec()).unwrap_or(value);
        value.clamp(usual - SPIKE_SIGMAS * sigma, usual + SPIKE_SIGMAS * sigma)
    };
    values.iter().enumerate().map(tamed).collect()
}

/// Running sums of values and of their squares.
struct Sums(Vec<(f64, f64)>);

impl Sums {
    fn new(values: &[f64]) -> Self {
        let running = values.iter().map(|value| value - values[0]).scan((0.0, 0.0), |sums, value| {
            *sums = (sums.0 + value, sums.1 + value * value);
            Some(*sums)
        });
        Self([(0.0, 0.0)].into_iter().chain(running).collect())
    }

    /// The sum of squared distances from the range's mean.
    fn scatter(&self, range: Range<usize>) -> f64 {
        let (from, to) = (self.0[range.start], self.0[range.end]);
        (to.1 - from.1 - (to.0 - from.0).powi(2) / range.len() as f64).max(0.0)
    }
}

/// The levels with the least scatter, where each costs `penalty`. It is generous, as the tests come after.
fn best_partition(sums: &Sums, penalty: f64, may_cut: &dyn Fn(usize) -> bool) -> Vec<usize> {
    let count = sums.0.len() - 1;
    let mut best = vec![(f64::INFINITY, 0); count + 1];
    best[0].0 = 0.0;
    for end in (MIN_RUNS..=count).filter(|&end| end == count || may_cut(end)) {
        let costs = (0..=end - MIN_RUNS).map(|start| (best[start].0 + sums.scatter(start..end) + penalty, start));
        best[end] = costs.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or(best[end]);
    }
    let mut edges: Vec<usize> = std::iter::successors(Some(count), |&end| (end > 0).then(|| best[end].1)).collect();
    edges.reverse();
    edges
}

/// The p-value of a change, times the number of places where one was looked for.
fn doubt(values: &[f64], sums: &Sums, levels: [Range<usize>; 2]) -> f64 {
    let [before, after] = levels.clone().map(|level| mean(&values[level]).unwrap_or(0.0));
    let [runs_before, runs_after] = levels.clone().map(|level| level.len() as f64);
    let freedom = runs_before + runs_after - 2.0;
    let variance = (levels.map(|level| sums.scatter(level)).iter().sum::<f64>() / freedom).max(DRIFT * DRIFT);
    let t = (after - before) / (variance / runs_before + variance / runs_after).sqrt();
    let places = (values.len() + 1 - 2 * MIN_RUNS) as f64;
    p_value(t, freedom) * places + if (after - before).abs() < SMALLEST_CHANGE { 1.0 } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_that_alternate_have_one_level() {
        let of = |values: &[f64]| edges(&relative(values), &|_| true);
        assert_eq!(of(&[0.0, 51.0, 0.0, 52.0]), [0, 4]);
        assert_eq!(of(&[100.0, 150.0, 100.0, 150.0]), [0, 4]);
        assert_eq!(of(&[0.0, 0.0, 51.0, 52.0]), [0, 2, 4]);
    }
}
