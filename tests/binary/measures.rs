//! The measures that people give their runs.

use serde_json::{Value, json};

use crate::support::*;

/// Three repeats of the same kernels. `seed` keeps their files apart from another side's.
fn side(sandbox: &Sandbox, seed: u64, measures: &[&str]) -> String {
    let repeat = |number: u64| {
        let folder = format!("run-{seed}-{number}");
        sandbox.results(&folder, &steady_trace(&[("gemm", 100_000 + 3 * seed + number)]));
        let flags = measures.iter().flat_map(|measure| ["--measure", measure]);
        let report = sandbox.json(&Vec::from_iter(["import", &folder].into_iter().chain(flags)));
        report["runs"][0]["id"].as_str().unwrap().to_owned()
    };
    [0, 1, 2].map(repeat).join(",")
}

fn values(run: &Value) -> Value {
    run["measures"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| json!([one["name"], one["value"], one["is_higher_better"]]))
        .collect()
}

#[test]
fn a_measure_is_compared_and_gated_by_its_direction() {
    let sandbox = Sandbox::new();
    let base = side(&sandbox, 0, &["ttft=0.4s", "rate=900tokens/s", "loss=2:lower"]);
    let candidate = side(&sandbox, 1, &["ttft=300ms", "rate=600tokens/s", "loss=2:lower"]);
    let outcome = &sandbox.json(&["compare", &base, &candidate, "--hide-setup"])["outcomes"][0];
    assert_eq!(column(&outcome["measures"], "verdict"), json!(["unchanged", "slower", "faster"]));
    assert_contains(
        &outcome["headline"],
        "`rate` is 1.50× worse (900 tokens/s → 600 tokens/s). `ttft` is 1.33× better",
    );

    let check = |candidate: &str, budget: &str| {
        sandbox.write("budget.toml", budget).run(&["check", &base, candidate, "--budget", "budget.toml"])
    };
    assert_eq!(check(&candidate, "").code, Some(3));
    let allowed = "[[measure]]\nname = 'rate'\nmax_worsening = '60%'\n";
    assert_eq!(check(&candidate, &format!("{allowed}min = '500 tokens/s'")).code, Some(0));
    assert_contains(check(&candidate, &format!("{allowed}min = '700 tokens/s'")).stdout, "under the limit of 700");
    assert_contains(check(&candidate, &format!("{allowed}min = 500")).stdout, "its limit has another unit");
    assert_contains(check(&candidate, &format!("{allowed}[[measure]]\nname = 'tft'")).stdout, "no measure of the run");
    assert_eq!(check(&side(&sandbox, 2, &["ttft=400ms", "loss=2:lower"]), "").code, Some(4));
}

#[test]
fn a_measure_without_a_direction_or_a_number_is_refused() {
    let sandbox = Sandbox::new();
    let id = sandbox.import("run", &small_trace(1));
    sandbox.run(&["import", "run", "--measure", "accuracy=0.9"]).assert_failed(2, "0.9:higher or 0.9:lower");
    sandbox.run(&["edit", &id, "--measure", "ttft=1,200ms"]).assert_failed(2, "not a number with a unit");
    sandbox.run(&["edit", &id, "--measure", "fom=@nothing:higher"]).assert_failed(1, "has no 'nothing'");

    sandbox.text(&["edit", &id, "--measure", "ttft=120ms"]);
    let again = sandbox.json(&["import", "run", "--measure", "ttft=1s", "--measure", "errors=0:lower"]);
    assert_eq!(values(&again["runs"][0]), json!([["errors", 0.0, false], ["ttft", 120.0, false]]));
    assert_contains(&again["known"][0]["note"], "It keeps the measure ttft '120 ms:lower'");
    assert_eq!(values(&sandbox.json(&["edit", &id, "--unmeasure", "errors"])[0]), json!([["ttft", 120.0, false]]));
}

#[test]
fn numeric_metadata_can_be_a_measure() {
    let sandbox = Sandbox::new();
    let runs =
        &sandbox.json(&["import", &sample("caliper-scaling"), "--measure", "workers=@jobsize ranks:higher"])["runs"];
    let query = "SELECT count(*) FROM measures JOIN metadata USING (run) WHERE key = 'jobsize' AND measures.value = 1 * metadata.value";
    assert_eq!(sandbox.json(&["sql", query])["rows"][0][0], runs.as_array().unwrap().len());
}

const VLLM: &str = r#"{"date": "20260301-120000", "backend": "vllm", "request_rate": "inf", "total_input_tokens": 9,
    "output_throughput": 950.5, "request_goodput": null, "ttfts": [0.1, 0.2], "median_ttft_ms": 120.0, "std_ttft_ms": 3.0}"#;
const SGLANG: &str = concat!(
    r#"{"backend": "sglang", "request_rate": Infinity, "server_info": {"median_ttft_ms": 1}, "total_throughput": 2000, "#,
    r#""p99_e2e_latency_ms": 800, "median_tpot_ms": 0.0}"#,
    "\n"
);

#[test]
fn a_serving_benchmark_gives_its_figures_to_the_profile_beside_it() {
    let sandbox = Sandbox::new();
    sandbox.results("all/a/profile", &small_trace(1)).write("all/a/results/bench.json", VLLM);
    sandbox.results("all/b", &small_trace(2)).write("all/b/sglang_0301.jsonl", SGLANG);
    sandbox.results("all/c", &small_trace(3)).write("all/c/twice.jsonl", SGLANG.repeat(2));
    sandbox.write("all/whose.json", VLLM);
    let report = sandbox.json(&["import", "all"]);
    let expected = [
        json!([["median_ttft", 120.0, false], ["output_throughput", 950.5, true]]),
        json!([["p99_e2e_latency", 800.0, false], ["total_throughput", 2000.0, true]]),
        json!([]),
    ];
    assert_eq!(Vec::from_iter(report["runs"].as_array().unwrap().iter().map(values)), expected);
    assert_eq!(column(&report["skipped"], "path"), json!(["all/c/twice.jsonl", "all/whose.json"]));
    assert_contains(&report["skipped"][0]["reason"], "holds 2 results");

    sandbox.run(&["import", "all/whose.json"]).assert_failed(1, "no profile beside it");
    sandbox.write("all/b/sglang_0301.jsonl", &SGLANG[..120]).run(&["import", "all/b"]).assert_failed(1, "cut off");
}

#[test]
fn steady_repeats_judge_small_changes_and_values_of_zero_or_less() {
    let sandbox = Sandbox::new();
    let base = side(&sandbox, 0, &["accuracy=0.952:higher", "errors=0:lower", "loss=-1:lower"]);
    let candidate = side(&sandbox, 1, &["accuracy=0.922:higher", "errors=52:lower", "loss=-2:lower"]);
    let outcome = &sandbox.json(&["compare", &base, &candidate])["outcomes"][0];
    assert_eq!(column(&outcome["measures"], "verdict"), json!(["slower", "slower", "faster"]));
    let said = sandbox.text(&["compare", &base, &candidate]);
    assert!(said.contains("1.03× worse") && !said.contains("2.00×"), "{said}");
    assert_eq!(sandbox.run(&["check", &base, &candidate]).code, Some(3));
    let ranked = sandbox.json(&["campaign", "--metric", "loss", "--separate"]);
    assert_eq!(ranked["attempts"][0]["value"], -2.0);
    assert!(!ranked["headline"].as_str().unwrap().contains('×'), "{ranked}");
    assert_contains(sandbox.text(&["campaign", "--metric", "los"]), "They have `accuracy`, `errors`, `loss`.");
}

#[test]
fn a_benchmark_whose_requests_failed_is_invalid() {
    let sandbox = Sandbox::new();
    for (seed, completed) in [(1, 40), (2, 1000)] {
        let counts = format!("{{\"num_prompts\": 1000, \"completed\": {completed},");
        let result = counts + "\"total_input_tokens\": 9, \"output_throughput\": 950.5}";
        sandbox.results(&format!("all/{seed}"), &small_trace(seed)).write(&format!("all/{seed}/bench.json"), result);
    }
    let tags = column(&sandbox.json(&["import", "all"])["runs"], "tags");
    assert_eq!(tags, json!([{"invalid": "960 of 1000 requests failed"}, {}]));
}
