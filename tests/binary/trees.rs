//! Call trees, ranks, narrowing, time series and ensembles.

use serde_json::{Value, json};

use crate::support::*;

fn import(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let runs = column(&sandbox.json(&["import", &sample(folder)])["runs"], "id");
    runs.as_array().unwrap().iter().map(|id| id.as_str().unwrap().to_owned()).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn sum(list: &Value, field: &str) -> f64 {
    items(list).map(|item| item[field].as_f64().unwrap()).sum()
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() / expected - 1.0).abs() < 1e-4, "{value} is not {expected}");
}

#[test]
fn every_kernel_and_counter_lies_somewhere_in_the_tree() {
    let sandbox = Sandbox::new();
    let ids = ["caliper-mi300x-activity", "rocpd-mi300x-baseline-1"].map(|folder| import(&sandbox, folder).remove(0));
    let server = sandbox.serve(&[]);
    let of_kernels = |id: &str, metric: &str| -> f64 {
        let tree = server.get(&format!("runs/{id}/tree?metric={metric}"));
        let kernels = items(&tree["nodes"]).filter(|node| node["kind"] == "kernel");
        kernels.map(|node| node["values"][0]["inclusive"].as_f64().unwrap()).sum()
    };
    for id in &ids {
        assert_eq!(of_kernels(id, "gpu"), sum(&sandbox.json(&["kernels", id]), "total_ns"));
    }
    let counters = sandbox.json(&["counters", &ids[0]]);
    let waves = items(&counters).filter(|counter| counter["counter"] == "SQ_WAVES").cloned().collect();
    assert_eq!(of_kernels(&ids[0], "counter:SQ_WAVES"), sum(&waves, "sum"));
    server.call("GET", &format!("runs/{}/tree?metric=mass", ids[0])).assert_refused(404, "no metric 'mass'");
}

#[test]
fn traces_compare_by_their_marked_ranges() {
    let sandbox = Sandbox::new();
    let [base, candidate] = ["baseline", "candidate"].map(|side| import(&sandbox, &format!("rocpd-mi300x-{side}-1")));
    let (server, sides) = (sandbox.serve(&[]), format!("base={}&candidate={}", base[0], candidate[0]));
    assert_eq!(server.get(&format!("compare?{sides}"))["subjects"], json!(["kernels", "kinds", "regions"]));
    assert_eq!(server.get(&format!("compare?{sides}&by=regions&warmup=1"))["subject"], "regions");

    let difference = server.get(&format!("compare/tree?{sides}&gpu_time=true"));
    let attention = |nodes: &Value| items(nodes).find(|node| node["name"] == "attention").unwrap().clone();
    let alone = |id: &str| attention(&server.get(&format!("runs/{id}/tree?metric=gpu"))["nodes"])["values"][0].clone();
    let times = &attention(&difference["nodes"])["inclusive"];
    assert_eq!(times["base_ns"], alone(&base[0])["inclusive"]);
    assert_eq!(times["candidate_ns"], alone(&candidate[0])["inclusive"]);
    assert!(times["speedup"].as_f64().unwrap() < 0.95, "{times}");
}

#[test]
fn traces_without_kernels_are_checked_and_followed_by_their_ranges() {
    let sandbox = Sandbox::new();
    let [base, candidate] = [("a", 1_000_000), ("b", 3_000_000)].map(|(folder, ns)| {
        let head = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp";
        let trace = format!("{head}\nMARKER_CORE_API,solve,7,7,1,1000,{}\n", 1000 + ns);
        sandbox.write(&format!("{folder}/7_marker_api_trace.csv"), trace);
        sandbox.json(&["import", folder])["runs"][0]["id"].as_str().unwrap().to_owned()
    });
    let row = sandbox.run(&["check", &base, &candidate, "--json"]).json()["comparison"]["rows"][0].clone();
    assert_eq!((&row["kernel"], &row["total_ratio"]), (&json!("solve"), &json!(3.0)));
    assert_eq!(column(&sandbox.json(&["trends"])["lines"][0]["points"], "value"), json!([1e6, 3e6]));
}

#[test]
fn a_device_s_tables_hold_only_its_own_work() {
    let sandbox = Sandbox::new();
    let id = sandbox.import("two", &trace([("gemm", 1, 100), ("gemm", 2, 300), ("copy", 2, 50), ("gemm", 2, 500)]));
    let kernels = |device| sandbox.json(&["kernels", &id, "--device", device]);
    assert_eq!(column(&kernels("0"), "total_ns"), json!([100]));
    // The second answer is the one that the store kept.
    for _ in 0..2 {
        assert_eq!(column(&kernels("1"), "median_ns"), json!([400, 50]));
    }
    sandbox.run(&["kernels", &id, "--rank", "7"]).assert_failed(1, "no rank 7");

    let (server, key) = (sandbox.serve(&[]), kernels("0")[0]["key"].as_str().unwrap().to_owned());
    assert_eq!(sandbox.json(&["kernels", &id, "--device", "0", "--server", &server.url]), kernels("0"));
    assert_eq!(server.get(&format!("runs/{id}?device=1"))["kernel_time_ns"], 850);
    let dispatches = server.get(&format!("runs/{id}/kernels/{key}/dispatches?device=1"));
    assert_eq!(column(&dispatches["items"], "duration_ns"), json!([300, 500]));
    assert_near(&server.get(&format!("runs/{id}/ranks"))["imbalance"], 850.0 / 475.0);
    server.call("DELETE", &format!("runs/{id}?purge=true"));
    assert_eq!(sandbox.count("documents"), 0);
}

#[test]
fn the_ranks_of_a_trace_add_up_to_the_run() {
    let sandbox = Sandbox::new();
    let id = import(&sandbox, "rocpd-mi300x-two-ranks").remove(0);
    let of_ranks = ["0", "1"].map(|rank| sum(&sandbox.json(&["kernels", &id, "--rank", rank]), "total_ns"));
    let kernels = sandbox.json(&["kernels", &id]);
    assert_eq!(of_ranks[0] + of_ranks[1], sum(&kernels, "total_ns"));

    let balance = sandbox.serve(&[]).get(&format!("runs/{id}/ranks"));
    assert_eq!(column(&balance["members"], "total_ns"), json!(of_ranks.map(|ns| ns as i64)));
    let rccl = items(&kernels).filter(|kernel| kernel["name"].as_str().unwrap().contains("nccl")).cloned().collect();
    assert_near(&balance["communication_share"], sum(&rccl, "total_ns") / sum(&kernels, "total_ns"));
}

#[test]
fn a_straggler_shows_though_waiting_evens_out_the_totals() {
    let sandbox = Sandbox::new();
    let id = import(&sandbox, "caliper-eight-ranks").remove(0);
    let balance = sandbox.serve(&[]).get(&format!("runs/{id}/ranks"));
    assert_near(&balance["members"][0]["total_ns"], balance["members"][5]["total_ns"].as_f64().unwrap());
    assert_eq!([&balance["straggler"], &balance["rows"][0]["kernel"]], [&json!(5), &json!("apply_boundaries")]);
    assert_near(&balance["rows"][0]["imbalance"], 1.6);
}

#[test]
fn a_study_gives_its_efficiency_facets_and_time_series() {
    let sandbox = Sandbox::new();
    let ids = import(&sandbox, "caliper-scaling");
    let server = sandbox.serve(&[]);
    let both = server.get("ensembles?scaling=strong");
    assert_eq!([&both["x"], &both["group"]], ["jobsize", "variant"]);

    let one = server.get("ensembles?scaling=strong&filter=variant%3Dblocking");
    assert_eq!([&one["kept"], &one["runs"]], [4, 8]);
    let last = &one["lines"][0]["points"][3];
    assert_near(&last["ideal"], 1.25e9);
    assert_near(&last["efficiency"], 0.5);
    server.call("GET", "ensembles?filter=variant").assert_refused(400, "not field=value");

    let series = server.get(&format!("runs/{}/series", last["runs"][0].as_str().unwrap()));
    assert_eq!(series["items"][0]["points"][0], json!([0.0, 4.75e8]));
    assert_eq!(server.get(&format!("ensembles?runs={},{}", ids[0], ids[1]))["runs"], 2);
}

#[test]
fn comparisons_and_findings_narrow_to_a_rank() {
    let sandbox = Sandbox::new();
    let id = sandbox.json(&["import", &sample("rocpd-mi300x-two-ranks")])["runs"][0]["id"].as_str().unwrap().to_owned();
    let top = sandbox.json(&["kernels", &id, "--rank", "1"])[0].clone();
    let comparison = sandbox.json(&["compare", &id, &id, "--rank", "1"]);
    let row = comparison["rows"].as_array().unwrap().iter().find(|row| row["kernel"] == top["name"]).unwrap();
    assert_eq!((&row["cells"][0]["total_ns"], &comparison["ranks"]), (&top["total_ns"], &json!([0, 1])));
    assert_ne!(top["total_ns"], sandbox.json(&["kernels", &id])[0]["total_ns"]);

    let server = sandbox.serve(&[]);
    let times =
        |part: &str| column(&server.get(&format!("runs/{id}/findings?{part}"))["items"], "total_ns")[0].as_i64();
    assert_eq!(times("rank=0").zip(times("rank=1")).map(|(a, b)| a + b), Some(times("").unwrap()));
    sandbox.run(&["compare", &id, &id, "--rank", "7"]).assert_failed(1, "no rank 7");
}
