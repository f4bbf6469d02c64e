//! TritonBench's results, from import to the gate.

use serde_json::json;

use crate::support::*;

const BEFORE: &str = "x_val;eager-latency;triton-latency\n64;0.5;0.25\n128;2.0;1.0\naverage;1.25;0.625\n";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("before/gemm.csv", BEFORE).write("after/gemm.csv", BEFORE.replace("2.0;1.0", "2.0;CUDA OOM"));
    sandbox
}

#[test]
fn the_command_and_the_api_list_the_same_cells() {
    let sandbox = sandbox();
    let id = sandbox.json(&["import", "after"])["runs"][0]["id"].as_str().unwrap().to_owned();
    let rows = sandbox.json(&["benchmarks", &id]);
    assert_eq!(column(&rows, "value"), json!([0.5, 0.25, 2.0, null]));
    assert_eq!(column(&rows, "status"), json!(["ok", "ok", "ok", "failed"]));
    assert_contains(sandbox.text(&["benchmarks", &id]), "failed: CUDA OOM");
    assert_contains(sandbox.text(&["analyze", "--path", "after"]), "250 µs");
    let both = sandbox.text(&["analyze", "-p", "before", "-p", "after"]);
    assert!(both.contains("1 failed") && !both.contains("a run in common"), "{both}");

    assert_contains(sandbox.text(&["sql", "SELECT sum(value) FROM benchmarks WHERE status = 'ok'"]), "2.75");

    let server = sandbox.serve(&[]);
    assert_eq!(server.get(&format!("runs/{id}/benchmarks"))["items"], rows);
    assert_eq!(column(&server.get("benchmarks")["detail"]["series"][0], "wins"), json!([1, 1]));
    server.call("DELETE", &format!("runs/{id}?purge=true"));
    assert_eq!(sandbox.count("benchmark_cells") + sandbox.count("benchmarks"), 0);
}

#[test]
fn a_lost_implementation_fails_the_gate_unless_the_skip_file_excuses_it() {
    let sandbox = sandbox();
    let check =
        |skips: &str| sandbox.write("skip.yaml", skips).run(&["check", "before", "after", "--skip-file", "skip.yaml"]);
    let failed = check("gemm:\n  - eager\nsoftmax:\n");
    assert_eq!(failed.code, Some(3));
    assert_contains(&failed.stdout, "failed at 128: CUDA OOM");
    assert_eq!(check("gemm:\n  - triton\n").code, Some(0));
    assert_eq!(check("gemm:\n").code, Some(0));
    check("gemm: triton\n").assert_failed(1, "skip.yaml");
}

#[test]
fn a_candidate_that_crashed_whole_fails_the_gate() {
    let sandbox = sandbox();
    sandbox.write("crashed/result.json", r#"{"metrics": {"tritonbench_gemm_fwd-pass": 0}}"#);
    let failed = sandbox.run(&["check", "before", "crashed"]);
    assert_eq!(failed.code, Some(3), "{}", failed.stderr);
    assert_contains(&failed.stdout, "1 lost benchmark");
    assert_contains(&failed.stdout, "both sides. Correct in the baseline but not here: 4 failed.");
}
