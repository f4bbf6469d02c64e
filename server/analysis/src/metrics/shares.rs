//! Divides metrics among threads, so that few counters are read by more than one.

use rustc_hash::FxHashSet;

use super::Metric;
use super::formula::{CounterRef, Instances};

/// About how many columns a counter by channel has.
const CHANNELS: usize = 32;

/// For each of at most `count` shares, the places of its metrics, rising. There is always a first.
pub fn shares(metrics: &[Metric], count: usize) -> Vec<Vec<usize>> {
    let columns = |counter: &CounterRef| match counter.instances {
        Instances::Each | Instances::Recorded => CHANNELS,
        Instances::Total | Instances::One(_) => 1,
    };
    let mut shares = vec![(Vec::new(), FxHashSet::<&CounterRef>::default(), 0); count.max(1)];
    // Those that need the most go first, and those that need a part of the same then follow them.
    let mut order: Vec<_> = metrics.iter().map(|metric| metric.formula.counters()).enumerate().collect();
    order.sort_by_cached_key(|(_, counters)| std::cmp::Reverse(counters.iter().copied().map(columns).sum::<usize>()));
    for (place, counters) in order {
        let added = |known: &FxHashSet<&CounterRef>| {
            let new: FxHashSet<_> = counters.iter().copied().filter(|counter| !known.contains(counter)).collect();
            new.into_iter().map(columns).sum::<usize>()
        };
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
    use crate::metrics::{Catalogue, Family};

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
