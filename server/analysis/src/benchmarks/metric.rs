//! What the metrics measure, and which way is better.

use profboard_api::BenchmarkMetric;
use profboard_model::benchmark_metric::{ACCURACY, GBPS, LATENCY, SPEEDUP, TFLOPS, WALLTIME};

pub fn describe(name: &str) -> BenchmarkMetric {
    let (title, unit, is_higher_better) = match name {
        LATENCY => ("Latency", Some("ms"), Some(false)),
        WALLTIME => ("Wall time", Some("ms"), Some(false)),
        TFLOPS => ("Compute rate", Some("TFLOP/s"), Some(true)),
        GBPS => ("Bandwidth", Some("GB/s"), Some(true)),
        SPEEDUP => ("Speed-up", Some("×"), Some(true)),
        ACCURACY => ("Accuracy", None, None),
        "compile_time" | "cuda_time" | "gpu_peak_mem" | "cpu_peak_mem" => (name, None, Some(false)),
        _ => (name, None, None),
    };
    BenchmarkMetric { name: name.to_owned(), title: title.to_owned(), unit: unit.map(str::to_owned), is_higher_better }
}

/// A figure that is in proportion to time, from a value of a metric of speed.
pub(crate) fn as_time(metric: &str, value: f64) -> f64 {
    if [LATENCY, WALLTIME].contains(&metric) { value } else { 1.0 / value }
}
