//! Importing and listing from the command line.

use std::process::Stdio;

use serde_json::json;

use crate::support::*;

#[test]
fn an_import_reports_its_run_and_the_listings_agree() {
    let sandbox = Sandbox::new();
    sandbox.results("base", &small_trace(1000)).write("base/notes.txt", "ran on Tuesday");
    let flags = ["--name", "tuned", "--tag", "commit=a=b", "--arch", "gfx90a:xnack-", "--device", "MI250X"];
    let report = sandbox.json(&[&["import", "base"], &flags[..]].concat());

    let run = &report["runs"][0];
    assert_eq!((&run["name"], &run["tags"]), (&json!("tuned"), &json!({"commit": "a=b"})));
    assert_eq!((&run["arch"], &run["products"]), (&json!(["gfx90a"]), &json!(["MI250X"])));
    assert_eq!([&run["dispatches"], &run["kernels"], &run["kernel_time_ns"]], [4, 2, 9500]);
    assert_eq!((column(&report["skipped"], "path"), &report["failed"]), (json!(["base/notes.txt"]), &json!([])));
    assert_eq!(sandbox.json(&["runs"]), report["runs"]);

    let gemm = &sandbox.json(&["kernels", "tuned"])[0];
    let figures = ["calls", "total_ns", "min_ns", "median_ns", "p95_ns", "max_ns"].map(|field| &gemm[field]);
    assert_eq!(figures, [3, 9000, 1000, 2000, 5600, 6000]);
    assert_contains(sandbox.text(&["kernels", "tuned"]), "gemm             3  9.00 µs  94.7%");
    assert_eq!(sandbox.text(&["copies", "tuned"]), "This run has no copies.\n");
    sandbox.assert_sound();
}

#[test]
fn counters_copies_and_regions_print_as_tables_with_a_row_for_each_item() {
    let sandbox = Sandbox::new();
    for (listing, folder, text) in [
        ("counters", "rocpd-mi300x-counters", "SQ_WAVES"),
        ("copies", "rocpd-mi250x", "host to device"),
        ("regions", "caliper-nightly/2026-03-02.cali", "main"),
    ] {
        sandbox.text(&["import", &sample(folder), "--name", listing]);
        let table = sandbox.text(&[listing, listing]);
        assert_contains(&table, text);
        assert_eq!(table.lines().count(), 1 + sandbox.json(&[listing, listing]).as_array().unwrap().len());
    }
}

#[test]
fn a_run_is_named_by_its_id_a_unique_prefix_or_a_unique_name() {
    let sandbox = Sandbox::new();
    let (first, second) =
        (sandbox.import("one/app", &small_trace(1000)), sandbox.import("two/app", &small_trace(2000)));
    assert_eq!(sandbox.json(&["kernels", &first])[0]["total_ns"], 9000);
    assert_eq!(sandbox.json(&["kernels", &second[..8]])[0]["total_ns"], 18000);
    sandbox.run(&["kernels", "app"]).assert_failed(1, &format!("'app' fits 2 runs; give an id: {second}, {first}"));
    sandbox.run(&["kernels", "nothing"]).assert_failed(1, "there is no run 'nothing'");
    sandbox.run(&["kernels", ""]).assert_failed(1, "there is no run ''");
}

#[test]
fn a_wrong_call_exits_2_and_makes_no_store() {
    let sandbox = Sandbox::new();
    sandbox.run(&["kernls", "x"]).assert_failed(2, "kernels");
    sandbox.run(&["import"]).assert_failed(2, "<PATH>");
    sandbox.run(&["import", "x", "--arch", "MI300X"]).assert_failed(2, "write it like gfx942");
    sandbox.run(&["import", "x", "--tag", "commit"]).assert_failed(2, "is not KEY=VALUE");
    sandbox.run(&["import", "x", "--one-run", "--separate"]).assert_failed(2, "cannot be used with");
    sandbox.run(&["runs", "--server", "nowhere"]).assert_failed(2, "write it like https://");
    assert!(!sandbox.path("data").exists());
}

#[test]
fn bad_input_is_refused_by_name_and_cause() {
    let sandbox = Sandbox::new();
    let database = std::fs::read(sample("hipprof-bw1000/tinyformer.db")).unwrap();
    std::fs::create_dir(sandbox.path("empty")).unwrap();
    sandbox
        .write("cut_results.db", &database[..database.len() / 2])
        .write("unknown.csv", "a,b\n1,2\n")
        .write("lfs_results.db", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n")
        .write("climbs.tar", tar(&[("../escaped_kernel_trace.csv", &small_trace(1))]));
    for (path, cause) in [
        ("missing", "cannot be read"),
        ("empty", "there are no files"),
        ("cut_results.db", "cut off"),
        ("unknown.csv", "not a profiler result"),
        ("lfs_results.db", "Git LFS pointer"),
        ("climbs.tar", "climbs out"),
    ] {
        let finished = sandbox.run(&["import", path, "--json"]);
        let report = finished.json();
        assert_eq!((finished.code, &report["runs"]), (Some(1), &json!([])), "{path}");
        assert_contains(&report["failed"][0]["path"], path);
        assert_contains(&report["failed"][0]["error"], cause);
        sandbox.run(&["import", path]).assert_failed(1, cause);
    }
    assert!(!sandbox.path("escaped_kernel_trace.csv").exists());
    sandbox.assert_sound();
}

#[test]
fn good_runs_beside_a_bad_file_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.results("all/good", &small_trace(1000)).write("all/bad/7_results.db", "not a database");
    let finished = sandbox.run(&["import", "all", "--json"]);
    assert_eq!((finished.code, column(&finished.json()["failed"], "path")), (Some(1), json!(["all/bad/7_results.db"])));
    assert_eq!(column(&sandbox.json(&["runs"]), "kernel_time_ns"), json!([9500]));
}

#[test]
fn runs_are_published_in_order_and_a_copy_makes_no_twin() {
    let sandbox = Sandbox::new();
    sandbox.results("all/a", &large_trace(5000, 1)).results("all/b", &small_trace(1)).results("all/c", &small_trace(2));
    sandbox.results("all/d", &small_trace(1));
    let report = sandbox.json(&["import", "all", "--name", "night"]);
    assert_eq!(column(&report["runs"], "name"), json!(["night/a", "night/b", "night/c"]));
    assert_contains(&report["skipped"][0]["reason"], "repeats all/b");
    assert_eq!(column(&sandbox.json(&["runs"]), "name"), json!(["night/c", "night/b", "night/a"]));
    assert_eq!(column(&sandbox.json(&["import", "all/b", "all/c", "--one-run"])["runs"], "dispatches"), json!([8]));
}

#[test]
fn an_architecture_that_contradicts_the_files_gets_a_warning() {
    let report = Sandbox::new().json(&["import", &sample("rocpd-mi250x"), "--arch", "gfx942"]);
    assert_eq!(report["runs"][0]["arch"], json!(["gfx942"]));
    assert_contains(&report["runs"][0]["warnings"], "The architecture was set to gfx942; the files say gfx90a");
}

#[test]
fn a_folder_that_holds_the_store_is_imported_without_it() {
    let sandbox = Sandbox::new();
    let report = sandbox.results("app", &small_trace(1000)).json(&["import", "."]);
    assert_eq!((column(&report["runs"], "dispatches"), &report["skipped"]), (json!([4]), &json!([])));
}

#[test]
fn control_characters_from_files_never_reach_the_terminal() {
    let sandbox = Sandbox::new();
    let name = "evil\u{1b}[2J\u{9b}31m\u{202e}";
    let id = sandbox.import(name, &trace([(name, 1, 10)]));
    sandbox.write(&format!("{name}/{name}.txt"), "a log");
    let commands =
        [&["import", name][..], &["runs"], &["kernels", &id], &["kernels", &id, "--json"], &["analyze", "-p", name]];
    for args in commands {
        let Finished { stdout, stderr, .. } = sandbox.run(args);
        assert_contains(&stdout, "evil");
        assert!(!(stdout + &stderr).contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{args:?}");
    }
    assert_eq!(sandbox.json(&["kernels", &id])[0]["name"], name);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let sandbox = Sandbox::new();
    let id = sandbox.import("app", &small_trace(1000));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let finished = Finished::of(sandbox.command(&["kernels", &id]).stdout(Stdio::from(writer)));
    assert_eq!((finished.code, finished.stderr.as_str()), (Some(0), ""));
}
