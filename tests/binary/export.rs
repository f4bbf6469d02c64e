//! `export`, read back by DuckDB. `make test` installs that, and puts its Python on the PATH.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

/// The rows of each query.
fn duckdb(sandbox: &Sandbox, queries: &[String]) -> Value {
    let script = "import duckdb, json, sys; print(json.dumps([duckdb.sql(q).fetchall() for q in sys.argv[1:]]))";
    Finished::of(Command::new("python3").args(["-c", script]).args(queries).current_dir(sandbox.path(""))).json()
}

fn parquet(table: &str) -> String {
    format!("read_parquet('out/{table}/*/*/*.parquet', hive_partitioning = true)")
}

#[test]
fn every_table_reads_back_from_parquet_and_csv_as_sql_gives_it() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&["--demo"]);
    let report = sandbox.json(&["export", "--format", "parquet", "-o", "out"]);
    assert_eq!(column(&sandbox.json(&["export", "-o", "csv"])["tables"], "rows"), column(&report["tables"], "rows"));
    let (mut queries, mut expected) = (Vec::new(), Vec::new());
    for view in server.get("sql/schema")["views"].as_array().unwrap() {
        let digest =
            view["columns"].as_array().unwrap().iter().map(|column| match (&column["name"], column["kind"].as_str()) {
                (name, Some("text")) => format!("sum(length({name}))"),
                (name, Some("integer")) => format!("count({name}), max({name}), sum({name} % 1000)"),
                (name, _) => format!("count({name}), min({name}), max({name})"),
            });
        let (name, digest) = (view["name"].as_str().unwrap(), digest.collect::<Vec<_>>().join(", "));
        queries.push(format!("SELECT count(*), {digest} FROM {}", parquet(name)));
        queries.push(format!("SELECT count(*) FROM read_csv('csv/{name}.csv', header = true, all_varchar = true)"));
        let rows =
            sandbox.json(&["sql", &format!("SELECT count(*), {digest} FROM {name}"), "--timeout", "100"])["rows"]
                .take();
        expected.extend([rows.clone(), json!([[rows[0][0]]])]);
    }
    assert_eq!(duckdb(&sandbox, &queries), json!(expected));
}

#[test]
fn values_are_exact_and_a_run_is_in_one_partition_however_often_it_is_exported() {
    let sandbox = Sandbox::new();
    let late = trace([("=a,\"b\"", 1, 5)]).replace("1000000,1000005", "1700000000000000001,1700000000000000006");
    let id = sandbox.import("late", &late);
    sandbox.import("other", &small_trace(1));
    sandbox.text(&["export", "--format", "parquet", "-o", "out"]);
    sandbox.text(&["edit", "late", "--date", "2026-01-31T12:00:00Z"]);
    sandbox.text(&["import", "late", "--arch", "gfx942"]);
    assert_eq!(sandbox.json(&["export", "--arch", "gfx942", "--format", "parquet", "-o", "out"])["runs"], json!([id]));
    assert!(sandbox.path(&format!("out/dispatches/run_arch=gfx942/run_day=2026-01-31/{id}.parquet")).exists());
    sandbox.text(&["export", "late", "--table", "dispatches,copies", "-o", "csv"]);
    let found = duckdb(
        &sandbox,
        &[
            format!("SELECT run_arch, count(*) FROM {} GROUP BY 1 ORDER BY 2", parquet("dispatches")),
            format!("SELECT kernel, start_ns, rank FROM {} WHERE run = '{id}'", parquet("dispatches")),
            "SELECT kernel, start_ns, rank FROM 'csv/dispatches.csv'".to_owned(),
        ],
    );
    let start = 1_700_000_000_000_000_001_i64;
    assert_eq!(found, json!([[["gfx942", 1], [null, 4]], [["=a,\"b\"", start, null]], [["'=a,\"b\"", start, null]]]));
    assert_eq!(sandbox.path("csv").read_dir().unwrap().count(), 2);
}

#[test]
fn an_export_spares_existing_files_and_leaves_no_half_file() {
    let sandbox = Sandbox::new();
    sandbox.run(&["export", "-o", "out"]).assert_failed(1, "no such runs");
    sandbox.import("app", &large_trace(20_000, 1));
    sandbox.run(&["export", "missing", "-o", "out"]).assert_failed(1, "no run 'missing'");
    sandbox.run(&["export", "-o", "out", "--table", "tokens"]).assert_failed(2, "dispatches");
    sandbox.write("out/dispatches.csv", "mine").run(&["export", "-o", "out"]).assert_failed(1, "--overwrite");
    let mut cramped = sandbox.command_with_room(512, &["export", "-o", "out", "--table", "dispatches", "--overwrite"]);
    Finished::of(&mut cramped).assert_failed(1, "dispatches.csv: File too large");
    assert_eq!(std::fs::read_to_string(sandbox.path("out/dispatches.csv")).unwrap(), "mine");
    assert_eq!(sandbox.path("out").read_dir().unwrap().count(), 1);
}
