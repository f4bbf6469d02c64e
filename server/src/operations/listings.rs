//! A run's tables.

use profboard_analysis::{groups, views};
use profboard_api::{self as api, Narrowing};
use profboard_model::Summary;
use profboard_store::{RunReader, Store};

use super::{Result, narrow, profiles, runs};

pub fn kernels(store: &Store, run: &str, part: &Narrowing) -> Result<Vec<api::Kernel>> {
    let (reader, summary) = narrow::open(store, run, part, profiles::summary)?;
    Ok(views::kernels(&reader.run()?, &summary))
}

pub fn operators(store: &Store, run: &str, part: &Narrowing) -> Result<api::KernelGroups> {
    let (reader, summary) = narrow::open(store, run, part, profiles::summary)?;
    Ok(groups::operators(&reader.run()?, &summary))
}

pub fn kinds(store: &Store, run: &str, part: &Narrowing) -> Result<api::KernelGroups> {
    let (reader, summary) = narrow::open(store, run, part, profiles::summary)?;
    Ok(groups::kernel_kinds(&reader.run()?, &summary))
}

pub fn counters(store: &Store, run: &str, part: &Narrowing) -> Result<Vec<api::CounterTotal>> {
    let whole = |reader: &RunReader| Ok(Summary { counters: reader.counter_summaries(None)?, ..Summary::default() });
    let (reader, summary) = narrow::open(store, run, part, whole)?;
    Ok(views::counters(&reader.run()?, &summary))
}

pub fn copies(store: &Store, run: &str, part: &Narrowing) -> Result<Vec<api::CopyTotal>> {
    Ok(views::copies(&narrow::open(store, run, part, profiles::summary)?.1))
}

pub fn regions(store: &Store, run: &str, part: &Narrowing) -> Result<Vec<api::Region>> {
    Ok(views::regions(&narrow::run_with_regions(&runs::open(store, run)?, part)?))
}
