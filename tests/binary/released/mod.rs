//! Stores as releases left them, made from the synthetic samples. Neither they nor these figures may ever change.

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

    let server = sandbox.serve(&[]);
    assert_eq!(server.get("runs/benchmarks")["products"], json!(["H100"]));
    let link = server.get("views/2220f6404a")["link"].clone();
    assert_eq!(column(&server.get(link.as_str().unwrap())["sides"], "label"), json!(["ranks", "counters"]));
}
