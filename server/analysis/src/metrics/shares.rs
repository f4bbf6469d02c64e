//! Divides metrics among threads, so that few counters are read by more than one.

use itertools::Itertools;
use profboard_api as api;
use profboard_model::Counters;
use rustc_hash::FxHashSet;

use super::formula::{CounterRef, Instances};
use super::{Catalogue, MetricRecipe, Samples, report};

/// About how many columns a counter by channel has.
const CHANNELS: usize = 32;

const SHARED_FROM_ROWS: usize = 2000;

/// [`report`], on several threads where the selection is large. Each other thread reads through what `open` gives it,
/// and leaves its share to this one if that is nothing, or fails.
pub fn report_on_threads<E, C: Counters>(
    samples: &mut Samples,
    catalogue: &Catalogue,
    metrics: &[MetricRecipe],
    counters: &impl Counters<Error = E>,
    open: impl Fn() -> Option<C> + Sync,
) -> Result<(api::MetricGpu, Vec<api::Metric>), E> {
    if samples.kernels().len() < SHARED_FROM_ROWS {
        return report(samples, catalogue, metrics, counters);
    }
    let places = shares(metrics, rayon::current_num_threads());
    let shares: Vec<Vec<MetricRecipe>> =
        places.iter().map(|own| own.iter().map(|&at| metrics[at].clone()).collect()).collect();
    let mut others = vec![None; shares.len() - 1];
    let (gpu, mut items) = rayon::in_place_scope(|scope| {
        for (share, done) in shares[1..].iter().zip(&mut others) {
            let (mut samples, open) = (samples.clone(), &open);
            scope.spawn(move |_| {
                *done = open().and_then(|counters| report(&mut samples, catalogue, share, &counters).ok())
            });
        }
        report(samples, catalogue, &shares[0], counters)
    })?;
    for (done, share) in others.into_iter().zip(&shares[1..]) {
        items.extend(done.map_or_else(|| report(samples, catalogue, share, counters), Ok)?.1);
    }
    let placed = places.concat().into_iter().zip(items).sorted_by_key(|(place, _)| *place);
    Ok((gpu, placed.map(|(_, item)| item).collect()))
}

/// For each of at most `count` shares, the places of its metrics, rising. There is always a first.
fn shares(metrics: &[MetricRecipe], count: usize) -> Vec<Vec<usize>> {
    // The channels of a counter are read once, whether they are wanted apart or summed.
    let as_read = |counter: &CounterRef| match counter.instances {
        Instances::Recorded => counter.with(Instances::Each),
        _ => counter.clone(),
    };
    let needs = |metric: &MetricRecipe| FxHashSet::from_iter(metric.formula.counters().into_iter().map(as_read));
    let columns = |counter: &CounterRef| if counter.instances == Instances::Each { CHANNELS } else { 1 };
    let mut shares = vec![(Vec::new(), FxHashSet::<CounterRef>::default(), 0); count.max(1)];
    // Those that need the most go first, and those that need a part of the same then follow them.
    let mut order: Vec<_> = metrics.iter().map(needs).enumerate().collect();
    order.sort_by_cached_key(|(_, counters)| std::cmp::Reverse(counters.iter().map(columns).sum::<usize>()));
    for (place, counters) in order {
        let added = |known: &FxHashSet<CounterRef>| counters.difference(known).map(columns).sum::<usize>();
        let best = shares.iter_mut().min_by_key(|(_, known, load)| (added(known) > 0, load + added(known)));
        if let Some((places, known, load)) = best {
            *load += added(known) + 1;
            known.extend(counters);
            places.push(place);
        }
    }
    let mut shares: Vec<Vec<usize>> = shares.into_iter().map(|(places, ..)| places).collect();
    shares.iter_mut().for_each(|places| places.sort_unstable());
    shares.truncate(shares.iter().rposition(|places| !places.is_empty()).map_or(1, |last| last + 1));
    shares
}

#[cfg(test)]
mod tests {
    use profboard_api::Norm;

    use super::*;
    use crate::metrics::Family;

    #[test]
    fn each_metric_is_in_one_share_and_a_latency_stays_with_its_count() {
        let family = Family::of(Some(&"gfx90a".parse().unwrap()), &Default::default(), "rocprof-compute");
        let metrics = Catalogue::new(family, Norm::PerKernel).select("18").unwrap();
        let shares = shares(&metrics, 2);
        let mut all = shares.concat();
        all.sort_unstable();
        assert!(shares.len() == 2 && all.into_iter().eq(0..metrics.len()));
        let share_of = |name| shares.iter().position(|share| share.iter().any(|&at| metrics[at].name == name));
        assert_eq!(share_of("L2-Fabric Read Req").unwrap(), share_of("L2-Fabric Read Latency").unwrap());
    }
}
