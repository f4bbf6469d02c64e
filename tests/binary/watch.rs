//! `serve --watch`.

use std::io::Write;

use serde_json::json;

use crate::support::*;

#[test]
fn a_watched_folder_is_imported_once_finished_and_only_once() {
    let sandbox = Sandbox::new();
    let whole = small_trace(1000);
    let (head, last_row) = whole.split_at(whole.trim_end().rfind('\n').unwrap() + 1);
    sandbox.results("drop/a-writing", head).results("drop/b-copying", &small_trace(2));
    sandbox.write("drop/b-copying/.1_agent_info.csv.Xy12Ab", "").results("drop/c-done/first", &small_trace(3));
    let mut writer =
        std::fs::File::options().append(true).open(sandbox.path("drop/a-writing/1_kernel_trace.csv")).unwrap();
    let start = || sandbox.serve(&["--watch", "drop", "--settle", "0"]);
    let names = |server: &Server| column(&server.get("runs?sort=name&ascending=true")["items"], "name");
    let wait_for =
        |server: &Server, name: &str| wait_until(name, || names(server).as_array().unwrap().contains(&json!(name)));

    // Folders are looked at in order, so the two unfinished ones have been passed over by then.
    let server = start();
    wait_for(&server, "first");
    assert_eq!(names(&server), json!(["first"]));

    writer.write_all(last_row.as_bytes()).unwrap();
    drop(writer);
    std::fs::remove_file(sandbox.path("drop/b-copying/.1_agent_info.csv.Xy12Ab")).unwrap();
    wait_for(&server, "a-writing");
    wait_for(&server, "b-copying");
    assert_eq!(column(&server.get("runs")["items"], "dispatches"), json!([4, 4, 4]));
    server.terminate();
    assert_eq!(server.exit_code(), Some(0));

    // Neither a restart nor a new neighbour brings a deleted run back.
    sandbox.text(&["delete", "a-writing", "first"]);
    sandbox.results("drop/c-done/second", &small_trace(4));
    let server = start();
    wait_for(&server, "second");
    assert_eq!(names(&server), json!(["b-copying", "second"]));
}

#[test]
fn a_folder_that_cannot_be_watched_stops_the_start() {
    Sandbox::new()
        .run(&["serve", "--listen", "127.0.0.1:0", "--watch", "missing"])
        .assert_failed(1, "missing: No such file");
}
