//! Stores as releases left them, made from the synthetic samples. Neither they nor these figures may ever change.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::*;

#[test]
fn a_store_of_version_6_opens_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("data/profboard.sqlite", zstd::decode_all(&include_bytes!("store-6.sqlite.zst")[..]).unwrap());
    for (query, row) in [
        ("count(*), sum(duration_ns), sum(start_ns % 1000) FROM dispatches", json!([640, 82_006_264, 323_740])),
        ("count(*), sum(total_ns) FROM kernels", json!([35, 111_043_376])),
        ("count(*), sum(value) FROM counter_values", json!([2048, 83_361_839_279.0])),
        ("count(*), sum(duration_ns) FROM spans", json!([930, 273_745_868])),
        ("count(*) FROM regions", json!([17])),
        ("count(*) FROM operators", json!([6])),
        ("count(*) FROM benchmarks", json!([104])),
        ("count(*) FROM tags", json!([5])),
    ] {
        assert_eq!(sandbox.json(&["sql", &format!("SELECT {query}")])["rows"], json!([row]), "{query}");
    }
    assert_eq!(sandbox.json(&["kernels", "ranks", "--rank", "1"])[0]["total_ns"], 8_829_032);
    assert_contains(sandbox.text(&["trace", "ranks"]), "ncclDevKernel_Generic");
    assert_contains(sandbox.text(&["timeline", "ranks"]), "computing 55.2% of the time");
    assert_contains(sandbox.text(&["token", "list"]), "editor");

    let noted = |run: &&serde_json::Value| run["warnings"].to_string().contains("kept no host operators");
    let runs = sandbox.json(&["runs"]);
    assert_eq!(Vec::from_iter(runs.as_array().unwrap().iter().filter(noted).map(|run| &run["format"])), ["pytorch"]);

    let server = sandbox.serve(&[]);
    assert_eq!(server.get("runs/benchmarks")["products"], json!(["H100"]));
    let in_projects = column(&server.get("projects")["items"], "runs");
    let in_projects: u64 = in_projects.as_array().unwrap().iter().map(|runs| runs.as_u64().unwrap()).sum();
    assert_eq!((in_projects, sandbox.count("changed_projects")), (runs.as_array().unwrap().len() as u64, 0));
    let link = server.get("views/2220f6404a")["link"].clone();
    assert_eq!(column(&server.get(link.as_str().unwrap())["sides"], "label"), json!(["ranks", "counters"]));
}

#[test]
fn a_gpu_model_that_a_team_entered_keeps_the_rates_that_followed_from_its_fp16() {
    let sandbox = Sandbox::new();
    sandbox.write("data/profboard.sqlite", zstd::decode_all(&include_bytes!("store-6.sqlite.zst")[..]).unwrap());
    let model = json!({"product": "Prototype", "arch": "sm_89", "fp16_matrix_tflops": 101});
    sandbox.store().execute("INSERT INTO device_models VALUES ('prototype', ?)", [model.to_string()]).unwrap();
    let devices = sandbox.serve(&[]).get("devices");
    let model = &devices["items"].as_array().unwrap().last().unwrap()["model"];
    let rates = ["bf16", "tf32", "fp8"].map(|kind| model[format!("{kind}_matrix_tflops")].as_f64());
    assert_eq!(rates, [Some(101.0), Some(50.5), Some(202.0)]);
}

/// It has a job of two ranks, a run whose second GPU started first, three secrets, and what a purge left behind.
#[test]
fn a_store_of_version_6_loses_its_secrets_and_keeps_its_runs() {
    let sandbox = Sandbox::new();
    let store = zstd::decode_all(&include_bytes!("store-6-with-secrets.sqlite.zst")[..]).unwrap();
    assert!((1..=4).all(|number| holds(&store, &format!("canary{number}"))));
    sandbox.write("data/profboard.sqlite", store);

    let ids = json!(["f8db97d193ff0a2d", "e758c9f24409afd1", "ab40936c06cd2713"]);
    assert_eq!(column(&sandbox.json(&["runs"]), "id"), ids);
    assert!(!sandbox.store_holds("canary"));
    assert_eq!(sandbox.path("data/profboard.sqlite").metadata().unwrap().permissions().mode() & 0o007, 0);
    assert_contains(sandbox.text(&["sql", "SELECT value FROM metadata"]), "[app,--token,***,-n,4]");
    assert_contains(sandbox.text(&["trace", "marked"]), "load --api-key ***");
    // The release kept 2,000 ns as the answer to this.
    assert_eq!(sandbox.json(&["kernels", "marked", "--device", "0"])[0]["total_ns"], 1000);
    assert_eq!(sandbox.json(&["kernels", "job", "--device", "1"])[0]["total_ns"], 90_000);

    sandbox.job("swapped", &[9000, 1000]).job("again", &[1000, 9000]);
    assert_ne!(sandbox.json(&["import", "swapped"])["runs"][0]["id"], ids[2]);
    assert_eq!(sandbox.json(&["import", "again"])["runs"][0]["id"], ids[2]);
    assert_eq!(sandbox.count("runs"), 4);
    sandbox.text(&["backup", "whole"]);
}
