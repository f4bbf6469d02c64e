//! A run's tables.

use profboard_analysis::{groups, views};
use profboard_api as api;
use profboard_model::Summary;
use profboard_store::Store;

use super::{Result, runs};

pub fn kernels(store: &Store, run: &str) -> Result<Vec<api::Kernel>> {
    let reader = runs::open(store, run)?;
    Ok(views::kernels(&reader.run()?, &reader.summary_without_counters()?))
}

pub fn operators(store: &Store, run: &str) -> Result<api::KernelGroups> {
    let reader = runs::open(store, run)?;
    Ok(groups::operators(&reader.run()?, &reader.summary_without_counters()?))
}

pub fn kinds(store: &Store, run: &str) -> Result<api::KernelGroups> {
    let reader = runs::open(store, run)?;
    Ok(groups::kernel_kinds(&reader.run()?, &reader.summary_without_counters()?))
}

pub fn counters(store: &Store, run: &str) -> Result<Vec<api::CounterTotal>> {
    let reader = runs::open(store, run)?;
    Ok(views::counters(&reader.run()?, &Summary { counters: reader.counter_summaries(None)?, ..Summary::default() }))
}

pub fn copies(store: &Store, run: &str) -> Result<Vec<api::CopyTotal>> {
    Ok(views::copies(&runs::open(store, run)?.summary_without_counters()?))
}

pub fn regions(store: &Store, run: &str) -> Result<Vec<api::Region>> {
    Ok(views::regions(&runs::open(store, run)?.run_with_regions()?))
}
