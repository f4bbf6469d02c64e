//! A benchmark in each run, with the fastest correct implementation taken at each input.

use std::cmp::Reverse;

use indexmap::IndexMap;
use profboard_api::{BenchmarkBest, BenchmarkSummary};

use crate::lineup::{Best, Lined, Own, describe, size};
use crate::statistics::geometric_mean;

/// For each input, by the most direct metric that this run has.
pub(super) fn fastest<'a>(lined: &Lined, own: &Own<'a>, metric: Option<&str>) -> Vec<Option<Best<'a>>> {
    let speeds = profboard_model::benchmark_metric::OF_SPEED;
    let metric = metric.or_else(|| speeds.into_iter().find(|metric| own.has(metric)));
    let best = |input: &&str| own.best(input, metric?, describe(metric?).is_higher_better?);
    lined.inputs.iter().map(best).collect()
}

/// The implementation with the most wins, and their number. Of equals, the first.
pub(super) fn leader<'a, 'b: 'a>(bests: impl Iterator<Item = &'a Best<'b>>) -> Option<(&'b str, u64)> {
    let mut wins: IndexMap<&str, u64> = IndexMap::new();
    bests.flat_map(|best| &best.implementations).for_each(|name| *wins.entry(name).or_default() += 1);
    wins.into_iter().min_by_key(|(_, wins)| Reverse(*wins))
}

/// The leading implementation, and the best value at each input.
type Led = (String, Vec<Option<f64>>);

pub(super) fn summary(lined: &Lined, is_one_gpu: bool) -> BenchmarkSummary {
    let metric = lined.speed_metric(is_one_gpu);
    let of_run = |own: &Option<Own<'_>>| -> Option<Led> {
        let bests = fastest(lined, own.as_ref()?, metric);
        let (name, _) = leader(bests.iter().flatten())?;
        Some((name.to_owned(), bests.iter().map(|best| Some(best.as_ref()?.value)).collect()))
    };
    let runs: Vec<_> = lined.runs.iter().map(of_run).collect();
    let is_shared =
        |input: &usize| metric.is_some() && runs.iter().flatten().all(|(_, values)| values[*input].is_some());
    let shared: Vec<usize> = (0..lined.inputs.len()).filter(is_shared).collect();
    let mean = |values: &[Option<f64>]| geometric_mean(shared.iter().map(|&input| values[input]));
    let sizes: Option<Vec<f64>> = shared.iter().map(|&input| size(lined.inputs[input])).collect();
    let largest =
        shared.last().filter(|_| sizes.is_some_and(|sizes| sizes.is_sorted() && sizes.first() < sizes.last()));
    let over_first = |at: usize, figure: &dyn Fn(&[Option<f64>]) -> Option<f64>| {
        let time = |run: usize| describe(metric?).cost(figure(&runs[run].as_ref()?.1)?);
        Some(time(at)? / time(0)?).filter(|ratio| at > 0 && ratio.is_finite())
    };
    let best = |(at, run): (usize, &Option<Led>)| {
        let (implementation, values) = run.clone()?;
        Some(BenchmarkBest {
            implementation,
            mean: mean(&values),
            time_ratio: over_first(at, &mean),
            largest_time_ratio: over_first(at, &|values| values[*largest?]),
        })
    };
    BenchmarkSummary {
        name: lined.name.clone(),
        metric: metric.map(describe),
        shared_inputs: shared.len() as u64,
        inputs: lined.inputs.len() as u64,
        runs: runs.iter().enumerate().map(best).collect(),
    }
}
