//! One rank's or one device's part of a run.

use std::fs::File;
use std::sync::LazyLock;

use profboard_analysis::narrow::{Part, PartSummarizer};
use profboard_analysis::{Profile, views};
use profboard_api::{self as api, Narrowing};
use profboard_model::{CounterColumn, CounterId, Device, Dispatch, DispatchIndex, KernelId, Run, Summary};
use profboard_store::{Derivation, RunReader, Store};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Error, Result, runs, tokens};

/// A hash of this very program. Where it cannot be read, results are kept for this process alone.
static BUILD: LazyLock<String> = LazyLock::new(|| {
    let hash = |program| Ok(blake3::Hasher::new().update_reader(program)?.finalize().to_string());
    File::open("/proc/self/exe").and_then(hash).unwrap_or_else(|_| tokens::random_secret())
});

pub fn part(run: &Run, narrowing: &Narrowing) -> Result<Part> {
    Part::new(run, narrowing).map_err(|error| Error::NotFound(error.to_string()))
}

/// What `scan` finds in a run's events. It runs once, and the store keeps its result under `name`.
pub fn derived<T: Serialize + DeserializeOwned>(
    store: &Store,
    run: &str,
    name: &str,
    scan: impl FnOnce(&RunReader) -> Result<T>,
) -> Result<T> {
    let reader = runs::open(store, run)?;
    let derivation = Derivation { build: &BUILD, name };
    if let Some(kept) = reader.derived(derivation) {
        return Ok(kept);
    }
    let (record, found) = (reader.record().clone(), scan(&reader)?);
    drop(reader);
    if let Err(error) = store.keep_derived(&record, derivation, &found) {
        tracing::warn!("a result will have to be worked out again, since it could not be stored: {error}");
    }
    Ok(found)
}

pub fn scan_counters(reader: &RunReader, run: &Run, mut take: impl FnMut(&CounterColumn)) -> Result<()> {
    (0..run.counters.len() as u32).try_for_each(|id| reader.counter(CounterId(id)).map(|column| take(&column)))?;
    Ok(())
}

/// Opens a run, with the summary of the part. For the whole run, `whole` reads as much of it as is needed.
pub fn open(
    store: &Store,
    run: &str,
    narrowing: &Narrowing,
    whole: impl FnOnce(&RunReader) -> Result<Summary, profboard_store::Error>,
) -> Result<(RunReader, Summary)> {
    let summarize = |reader: &RunReader| {
        let mut run = reader.run()?;
        let part = part(&run, narrowing)?;
        part.apply(&mut run);
        let mut summarizer = PartSummarizer::new(&part);
        reader.scan_dispatches(None, |batch| summarizer.dispatches(batch))?;
        reader.scan_spans(None, |batch| summarizer.spans(batch))?;
        scan_counters(reader, &run, |column| summarizer.counter(column))?;
        Ok(summarizer.finish(&run))
    };
    let name = format!("summary of {narrowing:?}");
    let of_part = (*narrowing != Narrowing::default()).then(|| derived(store, run, &name, summarize)).transpose()?;
    let reader = runs::open(store, run)?;
    let summary = of_part.map_or_else(|| whole(&reader), Ok)?;
    Ok((reader, summary))
}

/// The run with the part's regions and totals.
pub fn run_with_regions(reader: &RunReader, narrowing: &Narrowing) -> Result<Run> {
    let mut run = reader.run_with_regions()?;
    part(&run, narrowing)?.apply(&mut run);
    Ok(run)
}

/// Leaves in a whole run's profile only what the part did.
pub fn profile(store: &Store, profile: &mut Profile, narrowing: &Narrowing) -> Result<()> {
    if *narrowing == Narrowing::default() {
        return Ok(());
    }
    part(&profile.run, narrowing)?.apply(&mut profile.run);
    profile.summary = open(store, &profile.listed.id, narrowing, RunReader::summary_without_counters)?.1;
    list_device(&mut profile.listed, &profile.run.devices, narrowing);
    Ok(())
}

/// A run that is narrowed to a device lists no other.
pub fn list_device(listed: &mut api::Run, devices: &[Device], narrowing: &Narrowing) {
    if let Some(device) = narrowing.device.and_then(|device| devices.get(device as usize)) {
        let only = std::slice::from_ref(device);
        (listed.arch, listed.products) = (views::architectures(only), views::products(only));
    }
}

/// The part's dispatches of one kernel, or of all.
pub fn dispatches(
    reader: &RunReader,
    run: &Run,
    narrowing: &Narrowing,
    kernel: Option<KernelId>,
) -> Result<Vec<(DispatchIndex, Dispatch)>> {
    let (part, mut dispatches) = (part(run, narrowing)?, reader.dispatches(kernel)?);
    dispatches.retain(|(_, dispatch)| part.has_dispatch(dispatch));
    Ok(dispatches)
}
