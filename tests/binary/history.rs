//! Trends, and editing runs in bulk.

use serde_json::json;

use crate::support::*;

#[test]
fn a_change_leads_to_the_comparison_of_before_and_after() {
    let sandbox = Sandbox::new();
    let night = |day: u64| {
        let gemm = day + if day > 5 { 13_000 } else { 10_000 };
        let id = sandbox.import(&format!("night-{day}"), &steady_trace(&[("gemm", gemm), ("copy", 5000)]));
        sandbox.text(&[
            "edit",
            &id,
            "--tag",
            "project=app",
            "--tag",
            &format!("commit=c{day}"),
            "--date",
            &format!("2026-03-0{day}"),
        ]);
        id
    };
    let ids: Vec<String> = (1..=9).rev().map(night).collect();
    sandbox.import("unrelated", &small_trace(1));
    let headline = "Elapsed time became 1.20× slower on 2026-03-06, mainly in `gemm`.";
    assert_contains(sandbox.text(&["trends", "--project", "app"]), headline);

    let server = sandbox.serve(&[]);
    let trend = server.get("trends?project=app");
    assert_eq!(trend["choices"]["projects"], json!([{"value": "app", "runs": 9}]));
    let comparison = server.get(trend["steps"][0]["link"].as_str().unwrap());
    assert_eq!(comparison["sides"][1]["runs"].as_array().unwrap().len(), 4);
    assert_eq!([&comparison["rows"][0]["kernel"], &comparison["rows"][0]["verdict"]], ["gemm", "slower"]);
    let by_commit = ["trends", "--over", "commit", "--row", "gemm", "--per-call", "--server", &server.url];
    assert_eq!(sandbox.json(&by_commit)["headline"], "Time per call of gemm became 1.30× slower at commit `c6`.");

    server.send_json("PATCH", "runs", &json!({"runs": [ids[3]], "tags": {"new-baseline": "true"}}));
    assert_eq!(server.get("trends?project=app")["steps"], json!([]));
}

#[test]
fn a_counter_and_a_derived_metric_can_be_followed() {
    let sandbox = Sandbox::new();
    let id = sandbox.json(&["import", &sample("rocprof-compute-mi300x")])["runs"][0]["id"].as_str().unwrap().to_owned();
    let value = |metric: &str, kernel: &str| {
        sandbox.json(&["trends", "--metric", metric, "--row", kernel])["lines"][0]["points"][0]["value"]
            .as_f64()
            .unwrap()
    };
    let counter = sandbox.json(&["counters", &id])[0].clone();
    let kernel = counter["kernel"].as_str().unwrap();
    assert_eq!(value(counter["counter"].as_str().unwrap(), kernel), counter["mean"].as_f64().unwrap());

    let metrics = sandbox.json(&["metrics", &id, "--kernel", kernel]);
    let metric = metrics.as_array().unwrap().iter().find(|metric| metric["mean"].as_f64() > Some(0.0)).unwrap();
    let name = format!("{}: {}", metric["table"].as_str().unwrap(), metric["name"].as_str().unwrap());
    assert_eq!(value(&name, kernel), metric["mean"].as_f64().unwrap());
    assert!(sandbox.json(&["trends"])["choices"]["metrics"].as_array().unwrap().contains(&json!(name)));
}

#[test]
fn a_bulk_edit_changes_all_of_its_runs_or_none() {
    let sandbox = Sandbox::new();
    let ids = [1, 2].map(|unit| sandbox.import(&format!("run-{unit}"), &small_trace(unit)));
    let server = sandbox.serve(&[]);
    let edited = sandbox.json(&["edit", "run-1", "run-2", "--tag", "a=1", "--tag", "b=2", "--server", &server.url]);
    assert_eq!(column(&edited, "tags"), json!([{"a": "1", "b": "2"}, {"a": "1", "b": "2"}]));
    server
        .send_json("PATCH", "runs", &json!({"runs": [ids[0], "gone"], "tags": {"b": null}}))
        .assert_refused(404, "gone");
    server.send_json("PATCH", "runs", &json!({"runs": ids, "date": "soon"})).assert_refused(400, "not a date");
    assert_eq!(column(&sandbox.json(&["edit", "run-1", "--untag", "a"]), "tags"), json!([{"b": "2"}]));
}

#[test]
fn trends_and_ensembles_of_no_run_say_so() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&[]);
    for query in ["", "q=nothing"] {
        assert_eq!(server.get(&format!("trends?{query}"))["lines"], serde_json::json!([]));
        server.get(&format!("ensembles?{query}"));
        sandbox.import("app", &small_trace(1));
    }
}
