//! Nsight Compute's tables, through to Speed-of-Light, findings and the roofline.

use crate::support::*;

/// One launch of 1 ms, which does 4 GFLOP in single precision on 0.8 GB.
fn details(tensor_instructions: u32) -> String {
    let counts = ["h", "f", "d"].map(|size| ["add", "mul", "fma"].map(|op| format!("{size}{op}"))).concat();
    let counts = counts.iter().map(|op| {
        format!(
            "smsp__sass_thread_inst_executed_op_{op}_pred_on.sum,inst,{}",
            if op == "ffma" { 2_000_000_000 } else { 0 }
        )
    });
    let others = ["Duration,ms,1.00", "DRAM Throughput,%,89.00", "dram__bytes.sum,Gbyte,0.80"].map(str::to_owned);
    let metrics = counts.chain(others).chain([format!("sm__inst_executed_pipe_tensor.sum,inst,{tensor_instructions}")]);
    let rows: String =
        metrics.map(|metric| format!("0,5,app,triad,7.0,GPU Speed Of Light Throughput,{metric}\n")).collect();
    format!("ID,Process ID,Process Name,Kernel Name,CC,Section Name,Metric Name,Metric Unit,Metric Value\n{rows}")
}

#[test]
fn a_launch_gets_its_speed_of_light_and_is_placed_only_if_all_its_work_is_counted() {
    let sandbox = Sandbox::new();
    let [plain, tensor] = [0, 9].map(|instructions| {
        sandbox.write("ncu.csv", details(instructions));
        sandbox.json(&["import", "ncu.csv", "--device", "V100 SXM2"])["runs"][0]["id"].as_str().unwrap().to_owned()
    });
    let metrics = sandbox.json(&["metrics", &plain]);
    let metric = |name: &str| metrics.as_array().unwrap().iter().find(|row| row["name"] == name).unwrap();
    assert_eq!([&metric("DRAM Throughput")["mean"], &metric("DRAM Bandwidth")["peak"]], [89.0, 898.0]);
    assert!(metric("Tensor Pipe")["mean"].is_null());
    assert_contains(&metric("Tensor Pipe")["collect"], "ncu --metrics gpu__time_duration.sum,sm__pipe_tensor");

    let server = sandbox.serve(&[]);
    let points = |run: &str| server.get(&format!("roofline?run={run}"))["gpus"][0]["points"].clone();
    assert_eq!([&points(&plain)[0]["gflops"], &points(&plain)[0]["intensity"]], [4000.0, 5.0]);
    assert_eq!(points(&tensor), serde_json::json!([]));
    assert_contains(&server.get(&format!("runs/{plain}/findings"))["headline"], "Bound by memory bandwidth");
}
