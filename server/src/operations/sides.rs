//! From the text that names a side of a comparison to its runs.

use std::sync::Arc;

use profboard_analysis::Summarizer;
use profboard_analysis::compare::{Profile, WarmupSkipper};
use profboard_api as api;
use profboard_model::{Batch, Sink};
use profboard_store::{RunReader, RunRecord, Store};

use super::{Error, Result, profiles, runs, search};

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
    side.split(',').all(|part| part.contains('=')) && runs::resolve(store, side, false).is_err()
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
    let is_one_name = parts.len() > 1 && runs::resolve(store, side, false).is_ok();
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

pub fn load(store: &Store, records: &[Arc<RunRecord>], warmup: u32) -> Result<Vec<Profile>> {
    if records.len() > MAX_REPEATS {
        return Err(Error::Invalid(format!("a side has {} runs, and can have at most {MAX_REPEATS}", records.len())));
    }
    records.iter().map(|record| profile(&runs::open(store, &record.id)?, warmup).map(Profile::unaveraged)).collect()
}

pub fn profile(reader: &RunReader, warmup: u32) -> Result<Profile> {
    let Profile { listed, run, mut summary } = Arc::unwrap_or_clone(profiles::whole(reader)?);
    if warmup > 0 && summary.listed_dispatches > 0 {
        let (mut skipper, mut summarizer) = (WarmupSkipper::new(&run, warmup), Summarizer::without_activity());
        let mut written = Ok(());
        reader.scan_dispatches(None, |batch| {
            let kept = batch.iter().map(|(_, dispatch)| *dispatch).filter(|dispatch| skipper.keeps(dispatch));
            if let Err(error) = summarizer.write(&Batch::Dispatches(kept.collect())) {
                written = Err(error);
            }
        })?;
        summary =
            written.and_then(|()| skipper.summary(summarizer)).map_err(|error| Error::Invalid(error.to_string()))?;
    }
    Ok(Profile { listed, run, summary })
}
