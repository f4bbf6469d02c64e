//! After any fault: a sound store, every acknowledged run, no half run and no stray file.

use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Instant;

use serde_json::json;

use crate::support::*;

/// More than two chunks.
const LARGE: usize = 140_000;
const UNPUBLISHED_CHUNKS: &str = "event_chunks WHERE dataset NOT IN (SELECT dataset FROM runs)";

#[test]
fn a_kill_at_any_point_of_an_import_loses_nothing_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.results("stored", &large_trace(LARGE, 1)).results("new", &large_trace(LARGE, 2));
    let start = Instant::now();
    sandbox.text(&["import", "stored"]);
    let (duration, kernels) = (start.elapsed(), sandbox.json(&["kernels", "stored"]));

    let mut random = Random(7);
    for round in 0..8 {
        let folder = ["new", "stored"][round % 2];
        let mut import = sandbox.command(&["import", folder]).stdout(Stdio::null()).spawn().unwrap();
        match round {
            0 | 1 => wait_until("a chunk is committed", || {
                sandbox.count(UNPUBLISHED_CHUNKS) > 0 || import.try_wait().unwrap().is_some()
            }),
            _ => thread::sleep(duration * random.below(110) as u32 / 100),
        }
        import.kill().unwrap();
        import.wait().unwrap();

        assert!(
            sandbox
                .json(&["runs"])
                .as_array()
                .unwrap()
                .iter()
                .all(|run| run["name"] == "small" || run["dispatches"] == LARGE),
            "round {round}"
        );
        assert_eq!(sandbox.json(&["kernels", "stored"]), kernels, "round {round}");
        sandbox.import("small", &small_trace(1));
        sandbox.assert_sound();
    }
}

#[test]
fn a_killed_server_keeps_what_it_acknowledged_and_clears_up_on_its_next_start() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&[]);
    let acknowledged = server.upload("wait=true", &[("done/1_kernel_trace.csv", small_trace(1))]).json();
    let store = sandbox.store();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    server.upload("", &[("waiting/1_kernel_trace.csv", small_trace(2))]);
    drop((server, store));
    assert!(!sandbox.stray_files().is_empty());

    assert_eq!(sandbox.serve(&[]).get("runs")["items"], acknowledged["runs"]);
    sandbox.assert_sound();
}

#[test]
fn a_terminated_server_finishes_its_imports_first() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&[]);
    let store = sandbox.store();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    server.upload("", &[("late/1_kernel_trace.csv", small_trace(1))]);
    server.terminate();
    wait_until("the server is stopping", || server.log().contains("stopping"));
    drop(store);
    assert_eq!(server.exit_code(), Some(0));
    assert_eq!(column(&sandbox.json(&["runs"]), "name"), json!(["late"]));
    sandbox.assert_sound();
}

#[test]
fn a_full_disk_fails_the_import_and_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.import("kept", &small_trace(1));
    sandbox.results("large", &large_trace(LARGE, 1));
    // The first chunk does not fit; and it fits, but the second does not.
    for kibibytes in [300, 800] {
        Finished::of(&mut sandbox.command_with_room(kibibytes, &["import", "large"]))
            .assert_failed(1, "disk or the quota is full");
        assert_eq!(column(&sandbox.json(&["runs"]), "name"), json!(["kept"]));
        assert_eq!(sandbox.stray_files().len(), 0);
        sandbox.import("kept", &small_trace(1));
        sandbox.assert_sound();
    }

    let server = Server::start(sandbox.command_with_room(800, &["serve", "--listen", "127.0.0.1:0"]));
    server.upload("wait=true", &[("large/1_kernel_trace.csv", large_trace(LARGE, 1))]).assert_refused(507, "full");
    server.upload("wait=true", &[("next/1_kernel_trace.csv", small_trace(2))]);
    assert_eq!(column(&server.get("runs")["items"], "name"), json!(["next", "kept"]));
    sandbox.assert_sound();
}

#[test]
fn a_dropped_upload_imports_nothing() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&[]);
    let body =
        multipart(&[("whole/1_kernel_trace.csv", small_trace(1)), ("half/1_kernel_trace.csv", large_trace(5000, 1))]);
    let mut stream = server.begin_upload(&format!("Content-Length: {}", body.len()));
    stream.write_all(&body[..body.len() / 2]).unwrap();
    wait_until("the second file arrives", || sandbox.stray_files().iter().any(|path| path.ends_with("received-1")));
    drop(stream);
    wait_until("the files are removed", || sandbox.stray_files().is_empty());
    assert_eq!(server.get("runs")["total"], 0);
    sandbox.assert_sound();
}

#[test]
fn command_line_imports_run_beside_a_server_and_spare_its_upload() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&[]);
    let body = multipart(&[("uploaded/1_kernel_trace.csv", large_trace(5000, 9))]);
    let (first_half, second_half) = body.split_at(body.len() / 2);
    let mut stream = server.begin_upload(&format!("Content-Length: {}", body.len()));
    stream.write_all(first_half).unwrap();
    wait_until("the file arrives", || sandbox.stray_files().iter().any(|path| path.ends_with("received-0")));

    thread::scope(|scope| {
        for seed in 0..4 {
            let sandbox = &sandbox;
            scope.spawn(move || sandbox.import(&format!("local-{seed}"), &large_trace(5000, seed)));
        }
    });
    assert_eq!(server.get("runs")["total"], 4);
    stream.write_all(second_half).unwrap();
    assert_contains(std::io::read_to_string(stream).unwrap(), "\"failed\":[]");
    assert_eq!(column(&server.get("runs")["items"], "dispatches"), json!(vec![5000; 5]));
    sandbox.assert_sound();
}

#[test]
fn several_processes_can_make_one_store_at_once() {
    let sandbox = Sandbox::new();
    thread::scope(|scope| {
        for unit in 1..=6 {
            let sandbox = &sandbox;
            scope.spawn(move || sandbox.import(&format!("rank-{unit}"), &small_trace(unit)));
        }
    });
    assert_eq!(sandbox.count("runs"), 6);
    sandbox.assert_sound();
}

#[test]
fn eight_uploads_beside_fifty_readers_give_no_error() {
    let sandbox = Sandbox::new();
    let route = format!("runs/{}/kernels", sandbox.import("read", &large_trace(5000, 0)));
    let (server, is_uploading) = (sandbox.serve(&[]), AtomicBool::new(true));
    let kernels = server.get(&route);
    let read = || {
        assert_eq!(server.get(&route), kernels);
        assert!(server.get("runs")["items"].as_array().unwrap().iter().all(|run| run["dispatches"] == 5000));
    };
    // The first upload replaces the data of the very run that is being read.
    let upload = |seed| server.upload("wait=true", &[("app/1_kernel_trace.csv", large_trace(5000, seed))]).json();
    let reports: Vec<_> = thread::scope(|scope| {
        for _ in 0..50 {
            scope.spawn(|| {
                read();
                while is_uploading.load(Relaxed) {
                    read();
                    thread::sleep(std::time::Duration::from_millis(50));
                }
            });
        }
        let uploads: Vec<_> = (0..8).map(|seed| scope.spawn(move || upload(seed))).collect();
        let reports = uploads.into_iter().map(|upload| upload.join()).collect();
        is_uploading.store(false, Relaxed);
        reports
    });
    assert!(reports.into_iter().all(|report| report.unwrap()["failed"] == json!([])));
    assert_eq!(server.get("runs")["total"], 8);
    sandbox.assert_sound();
}
