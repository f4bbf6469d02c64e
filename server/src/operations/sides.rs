//! From the text that names a side of a comparison to its runs, and to the part of them that is compared.

use std::mem::{replace, take};
use std::sync::Arc;

use profboard_analysis::compare::WarmupSkipper;
use profboard_analysis::timeline::RangeFilter;
use profboard_analysis::{KernelSummarizer, Profile};
use profboard_api as api;
use profboard_store::{RunReader, RunRecord, Store};

use super::runs::Purpose;
use super::{Error, Result, narrow, profiles, runs, search, timeline, trees};

const MAX_REPEATS: usize = 200;

/// When the application ran, as well as it is known.
pub fn time(record: &RunRecord) -> i64 {
    record.date.unwrap_or(record.imported_at)
}

/// The runs that a query keeps, oldest first.
pub fn history(store: &Store, query: api::RunQuery) -> Result<Vec<Arc<RunRecord>>> {
    let mut records = search::find(store, &api::RunQuery { ascending: true, ..query })?;
    records.sort_by_key(|record| time(record));
    Ok(records)
}

/// Whether the side is given as tags, such as `branch=main,machine=a`. A run's own name comes first.
pub fn is_tag_query(store: &Store, side: &str) -> bool {
    side.split(',').all(|part| part.contains('=')) && runs::resolve(store, side, Purpose::Read).is_err()
}

/// `side` holds ids, names or id prefixes with commas between, or else tags. Tags pass over excluded runs.
pub fn resolve(store: &Store, side: &str) -> Result<Vec<Arc<RunRecord>>> {
    let parts: Vec<&str> = side.split(',').map(str::trim).filter(|part| !part.is_empty()).collect();
    if parts.is_empty() {
        return Err(Error::Invalid("a side of the comparison names no run".to_owned()));
    }
    if is_tag_query(store, side) {
        let tag = parts.into_iter().map(str::to_owned).collect();
        let mut records = history(store, api::RunQuery { tag, ..api::RunQuery::default() })?;
        records.retain(|record| !record.tags.contains_key(api::EXCLUDED_TAG));
        return if records.is_empty() {
            Err(Error::NotFound(format!("no run has the tags '{side}'")))
        } else {
            Ok(records)
        };
    }
    let is_one_name = parts.len() > 1 && runs::resolve(store, side, Purpose::Read).is_ok();
    let mut records: Vec<Arc<RunRecord>> = Vec::new();
    for part in if is_one_name { vec![side] } else { parts } {
        let record = runs::open(store, part)?.record().clone();
        // Naming a run twice does not make it twice the evidence.
        if records.iter().all(|known| known.id != record.id) {
            records.push(Arc::new(record));
        }
    }
    Ok(records)
}

pub fn ids(records: &[Arc<RunRecord>]) -> String {
    records.iter().map(|record| record.id.as_str()).collect::<Vec<_>>().join(",")
}

pub fn whole(store: &Store, records: &[Arc<RunRecord>]) -> Result<Vec<Profile>> {
    if records.len() > MAX_REPEATS {
        return Err(Error::Invalid(format!("a side has {} runs, and can have at most {MAX_REPEATS}", records.len())));
    }
    records.iter().map(|record| profiles::owned(&runs::open(store, &record.id)?)).collect()
}

/// Makes whole runs ready to compare. Ranges are nested first, so that they are narrowed too.
pub fn prepare(store: &Store, sides: &mut [Vec<Profile>], query: &api::CompareQuery) -> Result<()> {
    trees::add_ranges_if_wanted(store, sides.iter_mut().flatten(), query.by)?;
    for profile in sides.iter_mut().flatten() {
        narrow::profile(store, profile, &query.part())?;
        let has_untimed = estimates(query) && profile.summary.kernel_time_ns.is_none();
        if profile.listed.range.is_some() || (query.warmup > 0 || has_untimed) && profile.summary.listed_dispatches > 0
        {
            cut(&runs::open(store, &profile.listed.id)?, profile, query)?;
        }
        *profile = take(profile).unaveraged();
    }
    Ok(())
}

/// Only rows of kernels can say which of their time is an estimate.
fn estimates(query: &api::CompareQuery) -> bool {
    matches!(query.by, None | Some(api::Subject::Kernels))
}

/// Summarises the part's dispatches in the profile's range of time. The warm-up is counted from the start of that.
fn cut(reader: &RunReader, profile: &mut Profile, query: &api::CompareQuery) -> Result<()> {
    let (range, narrowing) = (timeline::filter_of(reader, profile)?, query.part());
    let part = (narrowing != api::Narrowing::default()).then(|| narrow::part(&profile.run, &narrowing)).transpose()?;
    let (mut skipper, mut summarizer) =
        (WarmupSkipper::new(&profile.run, query.warmup), KernelSummarizer::new(estimates(query)));
    reader.scan_timings(range.as_ref().map(RangeFilter::extent), |dispatch| {
        if range.as_ref().is_none_or(|range| range.keeps(dispatch))
            && part.as_ref().is_none_or(|part| part.has_dispatch(dispatch))
            && skipper.keeps(dispatch)
        {
            summarizer.add(dispatch);
        }
    })?;
    skipper.leftovers().iter().for_each(|dispatch| summarizer.add(dispatch));
    let Profile { listed, run, summary } = profile;
    let spans = replace(summary, summarizer.finish(run)).spans;
    let is_measured = summary.kernels.iter().all(|row| row.stats.estimated_ns == 0);
    if range.is_some() {
        (listed.dispatches, listed.kernels, listed.kernel_time_ns) =
            (summary.dispatches, summary.kernel_count, summary.kernel_time_ns.filter(|_| is_measured));
    } else {
        summary.spans = spans;
    }
    Ok(())
}
