mod damage;
mod layouts;
mod runs;

use profboard_model::{Benchmark, BenchmarkCell};

use crate::testing::Folder;

/// `fast` runs out of memory at the larger input, and `sloppy` is wrong there.
const CSV: &str = "(M, N);hw_roofline;eager-latency;eager-gbps;fast-latency;fast-gbps;sloppy-latency;sloppy-accuracy\r
(64, 128);3000;0.025;120.5;0.0125;241.5;0.02;1.0\r
(512, 128);3000;0.2;125.25;CUDA OOM;;0.15;0.0\r
average;3000.0;0.1125;122.875;0.00625;120.75;0.085;0.5\r
";

const PRINTED: &str = "
    (M, N)      eager-latency    eager-gbps       fast-latency    fast-gbps     sloppy-latency    sloppy-accuracy
----------  -----------------  ------------  -----------------  -----------  -----------------  -----------------
 (64, 128)  0.025000 (±9.10%)        120.5   0.012500 (±2.00%)        241.5  0.020000 (±1.00%)                  1
(512, 128)  0.200000 (±4.00%)        125.25           CUDA OOM               0.150000 (±1.00%)                  0
   average             0.1125       122.875            0.00625       120.75              0.085                0.5
";

const JSON: &str = r#"{
"tritonbench_rms_norm_fwd_bwd[x_(64, 128)-hw_roofline]_": 3000,
"tritonbench_rms_norm_fwd_bwd[x_(64, 128)-eager]_latency": "0.025",
"tritonbench_rms_norm_fwd_bwd[x_(64, 128)-eager]_gbps": 120.5,
"tritonbench_rms_norm_fwd_bwd[x_(64, 128)-fast]_latency": 0.0125,
"tritonbench_rms_norm_fwd_bwd[x_(64, 128)-fast]_gbps": 241.5,
"tritonbench_rms_norm_fwd_bwd[x_(64, 128)-sloppy]_latency": "0.02",
"tritonbench_rms_norm_fwd_bwd[x_(64, 128)-sloppy]_accuracy": 1.0,
"tritonbench_rms_norm_fwd_bwd[x_(512, 128)-eager]_latency": "0.2",
"tritonbench_rms_norm_fwd_bwd[x_(512, 128)-eager]_gbps": 125.25,
"tritonbench_rms_norm_fwd_bwd[x_(512, 128)-fast]_latency": "CUDA OOM",
"tritonbench_rms_norm_fwd_bwd[x_(512, 128)-fast]_gbps": null,
"tritonbench_rms_norm_fwd_bwd[x_(512, 128)-sloppy]_latency": "0.15",
"tritonbench_rms_norm_fwd_bwd[x_(512, 128)-sloppy]_accuracy": 0.0,
"tritonbench_rms_norm_fwd_bwd[x_average-fast]_latency": 0.00625,
"tritonbench_rms_norm_fwd_bwd[fast]-latency-avg": 0.00625
}"#;

fn helion(device: &str, operator: &str, metrics: &[(&str, [f64; 2])]) -> String {
    let record = |(name, values): &(&str, [f64; 2])| {
        serde_json::json!({
            "benchmark": {"extra_info": {"device": device}},
            "model": {"name": operator},
            "metric": {"name": name, "benchmark_values": values},
            "shape": ["(64, 128)", "(512, 128)"],
        })
    };
    serde_json::Value::from_iter(metrics.iter().map(record)).to_string()
}

fn only_benchmark(name: &str, contents: impl AsRef<[u8]>) -> Benchmark {
    let mut benchmarks = Folder::new().file(name, contents).only_run().run.benchmarks;
    assert_eq!(benchmarks.len(), 1);
    benchmarks.remove(0)
}

/// Each cell with its latency or its failure.
fn outcomes(benchmark: &Benchmark) -> Vec<String> {
    let outcome = |cell: &BenchmarkCell| {
        let latency = cell.value("latency").map(|ms| ms.to_string()).or(cell.failure.clone()).unwrap_or_default();
        format!("{} {} {latency}{}", cell.input, cell.implementation, if cell.is_wrong() { " wrong" } else { "" })
    };
    benchmark.cells.iter().map(outcome).collect()
}

const OUTCOMES: [&str; 6] = [
    "(64, 128) eager 0.025",
    "(64, 128) fast 0.0125",
    "(64, 128) sloppy 0.02",
    "(512, 128) eager 0.2",
    "(512, 128) fast CUDA OOM",
    "(512, 128) sloppy 0.15 wrong",
];
