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
        let bin = |(count, edges): (u64, &[f64])| Bin { from_ns: edges[0], to_ns: edges[1], count };
        counts.into_iter().zip(edges.windows(2)).map(bin).collect()
    };
    lists.iter().map(histogram).collect()
}

/// Values in order, in buckets that keep their extremes, so that no spike vanishes. Unknown values leave gaps.
pub fn sequence(mut values: impl ExactSizeIterator<Item = Option<f64>>) -> Vec<Bucket> {
    let (count, mut known) = (values.len(), Vec::new());
    let size = count.div_ceil(MAX_BUCKETS).max(1);
    let buckets = (0..count).step_by(size).filter_map(|first| {
        known.clear();
        known.extend(values.by_ref().take(size).flatten());
        // The median reads only the middle two, so only they are put in their places.
        let last = known.len().checked_sub(1)?;
        known.select_nth_unstable_by(last.div_ceil(2), f64::total_cmp);
        known[..=last.div_ceil(2)].select_nth_unstable_by(last / 2, f64::total_cmp);
        Some(Bucket {
            first: first as u64 + 1,
            last: count.min(first + size) as u64,
            min: known.iter().copied().reduce(f64::min)?,
            median: quantile(&known, 0.5)?,
            max: known.iter().copied().reduce(f64::max)?,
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
        let spikes: Vec<Bucket> = sequence(values.into_iter()).into_iter().filter(|bucket| bucket.max > 1.0).collect();
        assert_eq!(spikes, [Bucket { first: 77_751, last: 78_000, min: 1.0, median: 1.0, max: 500.0 }]);
    }

    proptest! {
        #![proptest_config(crate::statistics::seeded())]

        #[test]
        fn buckets_match_sorting(values in prop::collection::vec(prop::option::of(0.0..1e6), 1..3000)) {
            for bucket in sequence(values.iter().copied()) {
                let own = values[bucket.first as usize - 1..bucket.last as usize].iter().flatten();
                let mut sorted: Vec<f64> = own.copied().collect();
                sorted.sort_by(f64::total_cmp);
                let expected = [0.0, 0.5, 1.0].map(|part| quantile(&sorted, part).unwrap());
                prop_assert_eq!([bucket.min, bucket.median, bucket.max], expected);
            }
        }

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
