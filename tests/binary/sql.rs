//! Read-only SQL, from the command line and over HTTP.

use std::fs::File;

use rusqlite::Connection;
use rusqlite::types::Value as Stored;
use serde_json::{Value, json};

use crate::support::*;

const ENDLESS: &str = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";

fn route(path: &str, query: &str) -> String {
    format!("{path}?{}", serde_html_form::to_string([("q", query)]).unwrap())
}

fn rows(sandbox: &Sandbox, query: &str) -> Value {
    sandbox.json(&["sql", query])["rows"].clone()
}

#[test]
fn views_give_single_dispatches_and_leave_deleted_runs_out() {
    let sandbox = Sandbox::new();
    let id = sandbox.import("kept", &small_trace(1000));
    sandbox.import("gone", &small_trace(7));
    sandbox.text(&["delete", "gone"]);
    assert_eq!(
        rows(&sandbox, "SELECT run, dispatch, kernel, start_ns, duration_ns, rank FROM dispatches WHERE dispatch < 2"),
        json!([[id, 0, "gemm", 1_000_000, 1000, null], [id, 1, "copy", 1_001_100, 500, null]])
    );
    let statistics =
        "SELECT median(duration_ns), percentile(duration_ns, 75), round(stddev(duration_ns)), sqrt(-1), pow(2, 3)
                      FROM dispatches WHERE kernel = 'gemm'";
    assert_eq!(rows(&sandbox, statistics), json!([[2000.0, 4000.0, 2646.0, null, 8.0]]));
    assert_eq!(
        sandbox.text(&["sql", "SELECT kernel, calls FROM kernels"]),
        "kernel  calls\ngemm        3\ncopy        1\n"
    );
    let file =
        File::open(sandbox.write("query", "-- a comment\nSELECT '=1' AS a, 9007199254740993 AS b;\n").path("query"));
    let csv = Finished::of(sandbox.command(&["sql", "-", "--csv"]).stdin(file.unwrap())).stdout;
    assert_eq!(csv, "a,b\n'=1,9007199254740993\n");
}

#[test]
fn on_the_samples_every_view_and_example_has_rows_and_the_parts_add_up_to_the_totals() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&["--demo"]);
    let rows = |query: &str| server.get(&(route("sql", query) + "&timeout=60"))["rows"].as_array().unwrap().clone();
    let schema = server.get("sql/schema");
    assert_eq!(schema, sandbox.json(&["sql", "--schema"]));
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/sql.md")).unwrap();
    for view in schema["views"].as_array().unwrap() {
        let name = view["name"].as_str().unwrap();
        assert!(!rows(&format!("SELECT * FROM {name} LIMIT 1")).is_empty(), "{name}");
        let line = manual.lines().find(|line| line.starts_with(&format!("| `{name}` |"))).unwrap_or(name);
        for column in &view["columns"].as_array().unwrap()[1..] {
            assert_contains(line, &format!("`{}`", column["name"].as_str().unwrap()));
        }
    }
    sandbox.write("ranks/a_global0_local0_pid1/a.json", caliper_profile(0.5));
    sandbox.write("ranks/a_global1_local1_pid2/a.json", caliper_profile(0.25)).text(&["import", "ranks"]);
    for example in schema["examples"].as_array().unwrap() {
        assert!(!rows(example["sql"].as_str().unwrap()).is_empty(), "{example}");
    }
    for mismatches in [
        "SELECT count(*), sum(calls != n OR total_ns != t) FROM operators AS o JOIN
         (SELECT run, operator, count(*) n, sum(duration_ns) t FROM dispatches GROUP BY 1, 2) AS d
         ON o.run = d.run AND o.operator IS d.operator",
        "SELECT count(*), sum(calls != n OR total_ns != t) FROM kernels
         JOIN (SELECT run, kernel, count(*) n, sum(duration_ns) t FROM dispatches GROUP BY 1, 2) USING (run, kernel)",
        "SELECT count(*), sum(dispatches != n OR abs(mean - m) > 1e-9 * m) FROM counters JOIN
         (SELECT run, kernel, counter, count(*) n, avg(value) m FROM counter_values GROUP BY 1, 2, 3) USING (run, kernel, counter)",
        "SELECT count(*), sum(value != total) FROM counter_values JOIN
         (SELECT run, dispatch, counter, sum(value) total FROM counter_instances WHERE counter = 'TCC_HIT' GROUP BY 1, 2, 3)
         USING (run, dispatch, counter)",
    ] {
        let found = &rows(mismatches)[0];
        assert!(found[0].as_u64() > Some(10) && found[1] == 0, "{mismatches}: {found}");
    }
}

/// The views narrow and index by themselves, so ordinary tables of the same rows are the judge.
#[test]
fn joins_and_filters_agree_with_ordinary_tables() {
    let sandbox = Sandbox::new();
    let id = sandbox.import("a", &small_trace(1000));
    sandbox.import("b", &steady_trace(&[("gemm", 1000), ("GEMM", 500), ("5", 5)]));
    sandbox.text(&["import", &sample("rocpd-mi300x-counters")]);
    let server = sandbox.serve(&[]);
    let rows = |query: &str| server.get(&(route("sql", query) + "&limit=100000&timeout=60"))["rows"].clone();
    let judge = Connection::open_in_memory().unwrap();
    for view in server.get("sql/schema")["views"].as_array().unwrap() {
        let (name, columns) = (view["name"].as_str().unwrap(), view["columns"].as_array().unwrap());
        let declared = columns.iter().map(|column| format!("{} {}", column["name"], column["kind"].as_str().unwrap()));
        judge.execute_batch(&format!("CREATE TABLE {name} ({})", declared.collect::<Vec<_>>().join(","))).unwrap();
        let fields: Vec<String> = (0..columns.len()).map(|at| format!("value ->> {at}")).collect();
        let insert = format!("INSERT INTO {name} SELECT {} FROM json_each(?)", fields.join(","));
        judge.execute(&insert, [rows(&format!("SELECT * FROM {name}")).to_string()]).unwrap();
    }
    for from in [
        format!("dispatches WHERE run = '{id}' OR kernel = 'gemm'"),
        format!("dispatches WHERE (run = '{id}' AND dispatch = 2) OR (kernel = 'gemm' AND dispatch = 2) OR dispatch = 3"),
        format!("dispatches WHERE run IN ('{id}', 'none', NULL) AND kernel IN ('gemm', 'copy') AND dispatch IN (0, '1', 2.0)"),
        "dispatches WHERE kernel = 'gemm' COLLATE NOCASE".to_owned(),
        "dispatches WHERE kernel IN (5, 'gemm')".to_owned(),
        "dispatches a JOIN dispatches b ON a.run = b.run AND b.dispatch = a.dispatch + 1 AND a.kernel != b.kernel".to_owned(),
        "dispatches a JOIN dispatches b ON b.dispatch = CAST(a.dispatch AS TEXT) AND a.kernel = 'copy'".to_owned(),
        "dispatches a LEFT JOIN kernels b ON a.rank = b.calls OR a.kernel = b.kernel".to_owned(),
        "kernels a RIGHT JOIN dispatches b ON a.run = b.run AND a.calls = b.dispatch".to_owned(),
        "dispatches d WHERE duration_ns > (SELECT median_ns FROM kernels k WHERE k.run = d.run AND k.kernel = d.kernel)".to_owned(),
        "dispatches JOIN counter_values USING (run, dispatch, kernel) JOIN runs USING (run)".to_owned(),
        "counter_values a JOIN counter_values b USING (run, dispatch) WHERE a.counter = 'SQ_WAVES' AND b.counter > a.counter".to_owned(),
        "counter_values WHERE counter = 'SQ_WAVES' OR dispatch = 3".to_owned(),
    ] {
        let query = format!("SELECT count(*) FROM {from}");
        let Stored::Integer(count @ 1..) = judge.query_row(&query, [], |row| row.get(0)).unwrap() else { panic!("{query}") };
        assert_eq!(rows(&query), json!([[count]]), "{query}");
    }
}

#[test]
fn nothing_writes_attaches_or_reads_tokens() {
    let sandbox = Sandbox::new();
    sandbox.import("app", &small_trace(1));
    let viewer = format!("Bearer {}", sandbox.token("ana", "viewer"));
    let server = sandbox.serve(&["--auth"]);
    let ask = |query: &str| {
        server.request("GET", &format!("/api/v1/{}", route("sql", query)), &[("authorization", &viewer)], "")
    };
    for (query, message) in [
        ("DELETE FROM runs", "read-only"),
        ("UPDATE runs SET name = 'x' RETURNING name", "read-only"),
        ("WITH x AS (SELECT 1) INSERT INTO tags SELECT 1, 2, 3 FROM x", "read-only"),
        ("CREATE TEMP TABLE t AS SELECT 1", "read-only"),
        ("CREATE VIRTUAL TABLE t USING fts5(a)", "read-only"),
        ("DROP TABLE runs", "read-only"),
        ("BEGIN IMMEDIATE", "read-only"),
        ("PRAGMA query_only = false", "read-only"),
        ("SELECT * FROM pragma_database_list", "read-only"),
        ("VACUUM INTO 'copy.db'", "read-only"),
        ("ATTACH 'copy.db' AS other", "read-only"),
        ("ATTACH 'data/profboard.sqlite' AS store", "read-only"),
        ("SELECT 1; SELECT 2", "one statement"),
        ("SELECT 1; ATTACH 'copy.db' AS other", "read-only"),
        ("SELECT load_extension('x')", "not authorized"),
        ("SELECT * FROM tokens", "no such table: tokens"),
        ("SELECT * FROM main.sessions", "no such table"),
        ("SELECT * FROM sqlite_dbpage", "no such table"),
        ("SELECT \"nmae\" FROM runs", "no such column"),
    ] {
        ask(query).assert_refused(400, message);
        sandbox.run(&["sql", query]).assert_failed(1, message);
    }
    assert_eq!(ask("SELECT name FROM runs UNION ALL SELECT name FROM sqlite_schema").json()["rows"], json!([["app"]]));
    assert!(!sandbox.path("copy.db").exists());
    server.call("GET", &route("sql", "SELECT 1")).assert_refused(401, "sign in");
    sandbox.assert_sound();
}

#[test]
fn limits_bound_rows_time_and_size_and_a_cut_result_says_so() {
    let (sandbox, client) = (Sandbox::new(), Sandbox::new());
    let server = sandbox.serve(&[]);
    let numbers = format!("{ENDLESS} SELECT i FROM n LIMIT 1200");
    for (limit, count, truncated) in [("", 1000, true), ("&limit=1199", 1199, true), ("&limit=1200", 1200, false)] {
        let result = server.get(&(route("sql", &numbers) + limit));
        assert_eq!((result["rows"].as_array().unwrap().len(), &result["truncated"]), (count, &json!(truncated)));
    }
    let csv = server.call("GET", &route("sql/csv", &numbers));
    assert_eq!((csv.text.lines().count(), csv.header("content-type")), (1201, "text/csv; charset=utf-8"));
    assert_eq!(client.text(&["sql", &numbers, "--csv", "--server", &server.url]), csv.text);
    client.run(&["sql", &numbers, "--limit", "5", "--server", &server.url]).assert_failed(0, "cut after 5 rows");

    let refused = |path: &str, query: &str, limits: &str, message: &str| {
        server.call("GET", &(route(path, query) + limits)).assert_refused(400, message);
    };
    refused("sql", &format!("{ENDLESS} SELECT count(*) FROM n"), "&timeout=1", "time limit of 1 second");
    refused("sql", "SELECT 1", "&timeout=61", "from 1 to 60");
    refused("sql", "SELECT 1", "&limit=0", "from 1 to 1,000,000");
    refused("sql", "SELECT zeroblob(1e9)", "", "too big");
    refused("sql", " ", "", "empty");
    refused("sql", "SELECT 1\nFROM runs\nWHERE WHERE", "", "syntax error (line 3)");
    refused("sql/csv", &format!("{ENDLESS} SELECT printf('%.*c', 1000000, 'x') FROM n"), "&timeout=60", "too large");
}
