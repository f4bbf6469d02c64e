//! The HTTP API, on a server that needs no sign-in.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn an_upload_gives_the_same_run_as_the_command_line() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&[]);
    let files = [("my %22app%22/1_kernel_trace.csv", small_trace(1000)), ("../2_kernel_trace.csv", small_trace(5))];
    let report = server.upload("wait=true&tag=a%3D1&tag=b%3D2&arch=gfx936", &files).json();
    let run = &report["runs"][0];
    assert_eq!(
        (&run["name"], &run["arch"], &run["tags"]),
        (&json!("my \"app\""), &json!(["gfx936"]), &json!({"a": "1", "b": "2"}))
    );
    assert_contains(&report["failed"][0]["error"], "climbs out");

    let id = Sandbox::new().import("elsewhere", &small_trace(1000));
    assert_eq!(run["id"], id);
    assert_eq!(server.get(&format!("runs/{id}/kernels"))["items"], sandbox.json(&["kernels", &id]));
    let page = server.get(&format!("runs/{id}/kernels?limit=1&offset=1"));
    assert_eq!((column(&page["items"], "name"), &page["total"]), (json!(["copy"]), &json!(2)));
    assert_contains(&server.get(&format!("runs/{id}"))["headline"], "94.7% of that is in `gemm`");
    sandbox.assert_sound();
}

#[test]
fn an_import_can_be_followed_and_cancelled() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&[]);
    let started = server.upload("", &[("kept/1_kernel_trace.csv", small_trace(1))]);
    assert_eq!(started.status, 202);
    let job = server.finished_job(&started.json());
    assert_eq!((&job["state"], &job["report"]["runs"][0]["name"]), (&json!("done"), &json!("kept")));
    assert_eq!([&job["done_bytes"], &job["total_bytes"]], [small_trace(1).len(); 2]);

    // While the store is locked, the import cannot get ahead of its cancellation.
    let store = sandbox.store();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    let job = server.upload("", &[("cancelled/1_kernel_trace.csv", small_trace(2))]).json();
    assert_eq!(server.call("DELETE", &format!("imports/{}", job["id"].as_str().unwrap())).status, 200);
    drop(store);
    assert_eq!(server.finished_job(&job)["state"], "cancelled");
    assert_eq!(column(&server.get("runs")["items"], "name"), json!(["kept"]));
    sandbox.assert_sound();
}

#[test]
fn runs_can_be_searched_filtered_sorted_and_counted() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&[]);
    for (name, unit, query) in
        [("Beta", 3, "arch=gfx942&tag=ci%3Dyes"), ("alpha", 1, "arch=gfx90a:xnack-"), ("gamma", 2, "tag=ci%3Dno")]
    {
        server.upload(&format!("wait=true&{query}"), &[(&format!("{name}/1_kernel_trace.csv"), small_trace(unit))]);
    }
    for (query, names) in [
        ("", json!(["gamma", "alpha", "Beta"])),
        ("sort=name&ascending=true", json!(["alpha", "Beta", "gamma"])),
        ("sort=kernel_time", json!(["Beta", "gamma", "alpha"])),
        ("sort=arch", json!(["Beta", "alpha", "gamma"])),
        ("sort=arch&ascending=true", json!(["alpha", "Beta", "gamma"])),
        ("limit=1&offset=1", json!(["alpha"])),
        ("arch=gfx90a", json!(["alpha"])),
        ("tag=ci", json!(["gamma", "Beta"])),
        ("tag=ci%3Dyes", json!(["Beta"])),
        ("q=BETA+ci%3Dyes", json!(["Beta"])),
        ("format=caliper", json!([])),
    ] {
        assert_eq!(column(&server.get(&format!("runs?{query}"))["items"], "name"), names, "{query}");
    }
    let facets = server.get("facets");
    assert_eq!(
        (column(&facets["arch"], "value"), column(&facets["format"], "runs")),
        (json!(["gfx90a", "gfx942"]), json!([3]))
    );
}

#[test]
fn a_run_can_be_edited_and_a_correction_taken_back() {
    let sandbox = Sandbox::new();
    let route = format!("runs/{}", sandbox.import("app", &small_trace(1)));
    let server = sandbox.serve(&[]);
    let name = "<b>'); DROP TABLE runs; --";
    let edit = json!({"name": name, "notes": "n", "tags": {"a": "1", "b": "2"}, "date": "2026-03-01", "arch": "sm_90a", "facts": {"dies": 2}});
    server.send_json("PATCH", &route, &edit);
    let run = server.get(&route);
    assert_eq!([&run["name"], &run["date"], &run["devices"][0]["arch"]], [name, "2026-03-01T00:00:00Z", "sm_90a"]);
    assert_eq!(run["devices"][0]["facts"], json!({"dies": 2.0}));

    let run = server.send_json("PATCH", &route, &json!({"tags": {"a": null}, "date": "", "arch": ""})).json();
    assert_eq!(
        [&run["tags"], &run["date"], &run["arch"], &run["notes"]],
        [&json!({"b": "2"}), &Value::Null, &json!([]), &json!("n")]
    );
    for (edit, status, cause) in [
        (json!({"name": " "}), 400, "cannot be empty"),
        (json!({"name": "new", "arch": "MI300"}), 400, "write it like gfx942"),
        (json!({"date": "March"}), 400, "is not a date"),
        (json!({"facts": {"dies": 0}}), 400, "above zero"),
        (json!({"facts": {"compute_units": 3.5}}), 400, "compute units must be a whole number"),
        (json!({"device": "H100 SXM5", "arch": "gfx942"}), 400, "H100 SXM5 is sm_90, and this run is on gfx942"),
        (json!({"nmae": "x"}), 422, "unknown field"),
    ] {
        server.send_json("PATCH", &route, &edit).assert_refused(status, cause);
    }
    assert_eq!(server.get(&route)["name"], name);
}

#[test]
fn every_refusal_is_json() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&[]);
    server.call("GET", "runs/0123").assert_refused(404, "there is no run '0123'");
    server.call("GET", "nothing").assert_refused(404, "no such route");
    server.call("GET", "imports/0123").assert_refused(404, "no such import");
    server.call("GET", "runs?limit=-1").assert_refused(400, "the query is malformed");
    server.call("PUT", "runs").assert_refused(405, "method not allowed");
    server.call("POST", "imports").assert_refused(415, "multipart/form-data");
    server.upload("arch=x", &[("a", "")]).assert_refused(400, "not an architecture id");
    server
        .upload_body("", b"--b0undary\r\nContent-Disposition: form-data; name=\"tag\"\r\n\r\na\r\n--b0undary--\r\n")
        .assert_refused(400, "needs a file name");
    let whole = multipart(&[("app/1_kernel_trace.csv", small_trace(1))]);
    server.upload_body("", &whole[..whole.len() - 20]).assert_refused(400, "cut off");
    sandbox.assert_sound();
}

#[test]
fn the_openapi_document_defines_every_type_that_it_mentions() {
    let sandbox = Sandbox::new();
    let document = sandbox.serve(&[]).get("openapi.json");
    assert!(document["paths"]["/api/v1/runs/{id}/kernels"]["get"].is_object());
    for mention in document.to_string().split("\"#/components/schemas/").skip(1) {
        let name = mention.split('"').next().unwrap();
        assert!(document["components"]["schemas"][name].is_object(), "{name}");
    }
}

#[test]
fn paths_without_a_command_are_imported_and_served() {
    let sandbox = Sandbox::new();
    sandbox.results("app", &small_trace(1));
    let server = Server::start(sandbox.command(&["--data", "other", "app", "--listen", "127.0.0.1:0"]));
    assert_eq!(column(&server.get("runs")["items"], "name"), json!(["app"]));
    assert!(sandbox.path("other/profboard.sqlite").exists());
    sandbox.run(&["./missing", "--listen", "127.0.0.1:0"]).assert_failed(1, "missing: cannot be read");
}

#[test]
fn the_samples_load_once_and_are_all_marked_synthetic() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&["--demo"]);
    let runs = server.get("runs")["total"].clone();
    assert!(runs.as_u64().unwrap() > 10);
    let report = server.call("POST", "demo").json();
    assert_eq!((&report["failed"], &server.get("runs")["total"]), (&json!([]), &runs));
    assert_eq!(server.get("runs?tag=synthetic%3Dtrue")["total"], runs);
    assert_eq!(sandbox.stray_files().len(), 0);
}

#[test]
fn a_process_environment_reaches_neither_the_store_nor_the_api() {
    const SECRET: &str = "canary-must-never-be-stored";
    const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
    let files = walkdir::WalkDir::new(sample("rocpd-mi300x-counters")).into_iter().flatten();
    let database = std::fs::read(files.last().unwrap().path()).unwrap();
    assert!(holds(&database, SECRET));
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&["--log-requests"]);
    let report = server.upload("wait=true", &[("app/1_results.db", database)]);
    let id = report.json()["runs"][0]["id"].as_str().unwrap().to_owned();
    let key = server.get(&format!("runs/{id}/kernels"))["items"][0]["key"].as_str().unwrap().to_owned();

    let mut seen = vec![report.text.into_bytes()];
    for path in server.get("openapi.json")["paths"].as_object().unwrap().keys() {
        seen.push(server.request("GET", &path.replace("{id}", &id).replace("{key}", &key), &[], "").text.into_bytes());
    }
    seen.push(server.log().into_bytes());
    sandbox.assert_sound();
    let files = std::fs::read_dir(sandbox.path("data")).unwrap().flatten();
    seen.extend(files.filter_map(|file| std::fs::read(file.path()).ok()));
    let blobs =
        "SELECT data FROM documents UNION ALL SELECT data FROM event_columns UNION ALL SELECT data FROM counter_chunks";
    let blobs: Vec<Vec<u8>> =
        sandbox.store().prepare(blobs).unwrap().query_map([], |row| row.get(0)).unwrap().flatten().collect();
    let frames = blobs.iter().map(|blob| &blob[blob.windows(4).position(|bytes| bytes == ZSTD_MAGIC).unwrap()..]);
    let decompressed: Vec<Vec<u8>> = frames.map(|frame| zstd::decode_all(frame).unwrap()).collect();

    assert!(decompressed.iter().any(|bytes| holds(bytes, "SQ_WAVES")));
    assert!(!seen.iter().chain(&decompressed).any(|bytes| holds(bytes, SECRET) || holds(bytes, "SECRET_TOKEN")));
}
