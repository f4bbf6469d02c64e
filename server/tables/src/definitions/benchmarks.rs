//! Operator benchmarks.

use profboard_analysis::benchmarks;
use profboard_api as api;

use crate::table::{Rows, table};
use crate::{Result, Source};

fn results(source: &Source, _: Option<&str>) -> Result<Rows<api::BenchmarkRow>> {
    Ok(Rows::listed(benchmarks::rows(&source.open()?.run()?)))
}

table! {
    /// TritonBench's results: a row for each operator, mode, input, implementation and metric.
    BENCHMARKS { name: "benchmarks", typical_rows: 100, load: results }
    |run, row: api::BenchmarkRow| {
        /// Such as gemm.
        operator: Text = &row.operator,
        /// fwd, bwd, fwd_bwd or fwd_no_grad. Null where the file does not say.
        mode: Text = row.mode.as_ref(),
        /// As the file writes it. Null for a crash of the whole benchmark.
        input: Text = row.input.as_ref(),
        /// Null for a figure that describes the input.
        implementation: Text = row.implementation.as_ref(),
        /// Such as latency, tflops or speedup.
        metric: Text = row.metric.as_ref(),
        /// In the metric's own unit, which for latency is milliseconds. Null for a failure.
        value: Real = row.value,
        /// Of the value, such as ms or TFLOP/s. Null where the metric has none, or it is unknown.
        unit: Text = row.unit.as_ref(),
        /// ok, failed or wrong.
        status: Text = if row.status == api::BenchmarkStatus::Ok { "ok" } else { row.status.word() },
        /// Of a latency: the distance to the furthest sample, as a share of the median.
        spread: Real = row.spread,
        /// A failure's message, or the value of a metric that holds text.
        text: Text = row.text.as_ref(),
    }
}
