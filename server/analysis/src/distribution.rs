//! Many values reduced to what a chart can draw.

use profboard_api::{Bin, Bucket};

use crate::statistics::quantile;

const MAX_BINS: usize = 48;
const MAX_BUCKETS: usize = 400;
/// Past this ratio of longest to shortest, even bins would put nearly everything into the first.
const LOGARITHMIC_FROM: f64 = 4.0;

/// A histogram of each list of durations, all on the same bins. An empty list gets none.
pub fn histograms(lists: &[&[i64]]) -> Vec<Vec<Bin>> {
    let all = || lists.iter().flat_map(|list| list.iter().copied());
    let (Some(low), Some(high)) = (all().min(), all().max()) else { return vec![Vec::new(); lists.len()] };
    let (low, high) = (low as f64, high as f64 + 1.0);
    let wanted = (((all().count() as f64).sqrt() * 2.5) as usize).clamp(8, MAX_BINS);
    let bins = wanted.min((high - low) as usize).max(1);
    let edge = |index: usize| match index as f64 / bins as f64 {
        1.0 => high,
        part if low > 0.0 && high / low > LOGARITHMIC_FROM => low * (high / low).powf(part),
        part => low + (high - low) * part,
    };
    let edges: Vec<f64> = (0..=bins).map(edge).collect();
    let histogram = |durations: &&[i64]| {
        let mut counts = vec![0; if durations.is_empty() { 0 } else { bins }];
        for &duration in *durations {
            counts[edges[1..bins].partition_point(|edge| *edge <= duration as f64)] += 1;
        }
        counts
            .into_iter()
            .zip(edges.windows(2))
            .map(|(count, edges)| Bin { from_ns: edges[0], to_ns: edges[1], count })
            .collect()
    };
    lists.iter().map(histogram).collect()
}

/// Values in order, in buckets that keep their extremes, so that no spike vanishes. Unknown values leave gaps.
pub fn sequence(values: &[Option<f64>]) -> Vec<Bucket> {
    let size = values.len().div_ceil(MAX_BUCKETS).max(1);
    let buckets = values.chunks(size).enumerate().filter_map(|(index, chunk)| {
        let mut sorted: Vec<f64> = chunk.iter().flatten().copied().collect();
        sorted.sort_unstable_by(f64::total_cmp);
        Some(Bucket {
            first: (index * size + 1) as u64,
            last: (index * size + chunk.len()) as u64,
            min: *sorted.first()?,
            median: quantile(&sorted, 0.5)?,
            max: *sorted.last()?,
        })
    });
    buckets.collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_lone_spike_survives_bucketing() {
        let mut values = vec![Some(1.0); 100_000];
        values[77_777] = Some(500.0);
        let spikes: Vec<Bucket> = sequence(&values).into_iter().filter(|bucket| bucket.max > 1.0).collect();
        assert_eq!(spikes, [Bucket { first: 77_751, last: 78_000, min: 1.0, median: 1.0, max: 500.0 }]);
    }

    proptest! {
        #![proptest_config(crate::statistics::seeded())]

        #[test]
        fn each_bin_counts_what_lies_in_it(durations in prop::collection::vec(0_i64..100_000, 1..200)) {
            let bins = histograms(&[&durations]).remove(0);
            for bin in &bins {
                let inside = durations.iter().filter(|&&duration| (bin.from_ns..bin.to_ns).contains(&(duration as f64)));
                prop_assert_eq!(bin.count, inside.count() as u64);
            }
            prop_assert_eq!(bins.iter().map(|bin| bin.count).sum::<u64>(), durations.len() as u64);
        }
    }
}
