//! The tables. Their names and columns are a public interface: add to them, and rename nothing.

mod benchmarks;
mod counters;
mod events;
mod runs;
mod summaries;

use crate::Table;

pub static TABLES: &[&Table] = &[
    &runs::RUNS,
    &runs::TAGS,
    &runs::MEASURES,
    &runs::METADATA,
    &runs::DEVICES,
    &summaries::KERNELS,
    &events::DISPATCHES,
    &summaries::OPERATORS,
    &counters::COUNTERS,
    &counters::COUNTER_VALUES,
    &counters::COUNTER_INSTANCES,
    &summaries::COPIES,
    &events::SPANS,
    &events::SAMPLES,
    &summaries::REGIONS,
    &summaries::REGION_VALUES,
    &benchmarks::BENCHMARKS,
];

fn json(texts: &[String]) -> String {
    serde_json::Value::from(texts).to_string()
}
