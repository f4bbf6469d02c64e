//! Importing again, deleting, backups and versions.

use serde_json::json;

use crate::support::*;

#[test]
fn importing_again_refreshes_the_data_and_keeps_the_name_tags_and_notes() {
    let sandbox = Sandbox::new();
    let id = sandbox.import("first", &small_trace(1000));
    let server = sandbox.serve(&[]);
    let edit = json!({"name": "mine", "notes": "keep", "tags": {"commit": "abc"}, "arch": "gfx936"});
    let edited = server.send_json("PATCH", &format!("runs/{id}"), &edit).json();
    // As an importer with a fault would have left it.
    sandbox.store().execute("UPDATE kernels SET name = 'misread'", []).unwrap();

    assert_eq!(sandbox.import("second", &small_trace(1000)), id);
    assert_eq!(server.get("runs?q=second")["items"], json!([edited]));
    assert_eq!(column(&sandbox.json(&["kernels", "mine"]), "name"), json!(["gemm", "copy"]));
    assert_eq!(
        server.get(&format!("runs/{id}"))["origins"],
        json!(["first/1_kernel_trace.csv", "second/1_kernel_trace.csv"])
    );
    sandbox.assert_sound();
}

#[test]
fn a_deletion_can_be_undone() {
    let sandbox = Sandbox::new();
    let route = format!("runs/{}", sandbox.import("app", &small_trace(1000)));
    let server = sandbox.serve(&[]);
    let before = server.get(&route);
    server.call("DELETE", &route);
    server.call("GET", &format!("{route}/kernels")).assert_refused(410, "'app' was deleted");
    assert_eq!(
        [&server.get("runs")["total"], &server.get("facets")["runs"], &server.get("runs?deleted=true")["total"]],
        [0, 0, 1]
    );
    server.call("POST", &format!("{route}/restore"));
    assert_eq!(server.get(&route), before);

    sandbox.run(&["delete", "app", "typo"]).assert_failed(1, "there is no run 'typo'");
    assert_eq!(server.get(&route), before);
    sandbox.text(&["delete", "app"]);
    assert_eq!(column(&sandbox.json(&["runs", "--deleted"]), "name"), json!(["app"]));
    sandbox.text(&["undelete", "app"]);
    assert_eq!(server.get(&route), before);
}

#[test]
fn purged_and_expired_runs_give_their_space_back_while_a_server_runs() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&[]);
    let size = || {
        std::fs::read_dir(sandbox.path("data"))
            .unwrap()
            .map(|file| file.unwrap().metadata().unwrap().len())
            .sum::<u64>()
    };
    let empty = size();
    let purged = sandbox.import("purged", &large_trace(60_000, 1));
    sandbox.import("expired", &large_trace(60_000, 2));
    let both = size() - empty;
    assert!(both > 800_000);

    server.call("DELETE", &format!("runs/{purged}?purge=true"));
    server.call("POST", &format!("runs/{purged}/restore")).assert_refused(404, "there is no run");
    assert!(size() < empty + both * 6 / 10, "{} of {empty}", size());
    sandbox.text(&["delete", "expired"]);
    sandbox.store().execute("UPDATE runs SET deleted_at = deleted_at - 7 * 86400", []).unwrap();
    drop(sandbox.serve(&[]));
    assert!(size() < empty + 20_000, "{} of {empty}", size());
    sandbox.assert_sound();
}

#[test]
fn a_backup_taken_while_serving_restores_runs_edits_and_tokens() {
    let (sandbox, fresh) = (Sandbox::new(), Sandbox::new());
    let server = sandbox.serve(&[]);
    server.upload("wait=true&name=kept&tag=a%3D1", &[("app/1_kernel_trace.csv", large_trace(1000, 1))]);
    sandbox.token("ci", "editor");
    // An import that is under way must leave no trace in the restored store.
    sandbox.store().execute("INSERT INTO datasets (owner) VALUES ('import-under-way')", []).unwrap();
    let backup = sandbox.path("backup.sqlite").display().to_string();
    sandbox.text(&["backup", &backup]);

    assert_eq!(fresh.json(&["restore", &backup])["runs"], 1);
    for args in [&["runs"][..], &["kernels", "kept"], &["token", "list"]] {
        assert_eq!(fresh.json(args), sandbox.json(args));
    }
    fresh.assert_sound();
    assert_eq!(
        fresh.count("pragma_auto_vacuum, pragma_journal_mode WHERE auto_vacuum = 2 AND journal_mode = 'wal'"),
        1
    );
    sandbox.run(&["backup", &backup]).assert_failed(1, "already exists");
    sandbox.run(&["restore", &backup]).assert_failed(1, "profboard.sqlite already exists");
    fresh.run(&["restore", &backup]).assert_failed(1, "profboard.sqlite already exists");
}

#[test]
fn a_damaged_backup_is_not_restored() {
    let (sandbox, fresh) = (Sandbox::new(), Sandbox::new());
    sandbox.run(&["backup", "backup.sqlite"]).assert_failed(1, "holds no store");
    sandbox.import("app", &large_trace(5000, 1));
    sandbox.text(&["backup", "backup.sqlite"]);
    let whole = std::fs::read(sandbox.path("backup.sqlite")).unwrap();
    fresh.write("cut", &whole[..whole.len() - 8192]).run(&["restore", "cut"]).assert_failed(1, "damaged");
    fresh
        .write("text", "not a database, though long enough")
        .run(&["restore", "text"])
        .assert_failed(1, "not a profboard store");
    assert!(!fresh.path("data/profboard.sqlite").exists());
}

#[test]
fn a_newer_store_and_a_foreign_database_are_refused_untouched() {
    for (change, cause) in
        [("user_version = 999", "a newer profboard"), ("application_id = 7", "not a profboard store")]
    {
        let sandbox = Sandbox::new();
        sandbox.import("app", &small_trace(1));
        sandbox.store().execute_batch(&format!("PRAGMA {change}")).unwrap();
        let state = || {
            let files = std::fs::read_dir(sandbox.path("data")).unwrap().count();
            (files, std::fs::read(sandbox.path("data/profboard.sqlite")).unwrap())
        };
        let before = state();
        for args in [&["runs"][..], &["import", "app"], &["serve", "--listen", "127.0.0.1:0"], &["backup", "copy"]] {
            sandbox.run(args).assert_failed(1, cause);
        }
        assert_contains(&sandbox.run(&["import", "app", "--json"]).json()["failed"][0]["error"], cause);
        assert!(state() == before);
    }
}

#[test]
fn data_that_cannot_be_decoded_is_neither_backed_up_nor_restored() {
    for (table, column) in [("event_columns", "data"), ("documents", "data"), ("timeline_nodes", "events")] {
        let (sandbox, fresh) = (Sandbox::new(), Sandbox::new());
        let id = sandbox.import("app", &large_trace(5000, 1));
        let damage =
            format!("UPDATE {table} SET {column} = substr({column}, 1, length({column}) - 2) WHERE {column} != x''");
        sandbox.store().execute(&damage, []).unwrap();
        sandbox.run(&["backup", "copy"]).assert_failed(1, &format!("the run {id} cannot be read"));
        let store = sandbox.path("data/profboard.sqlite").display().to_string();
        fresh.run(&["restore", &store]).assert_failed(1, &format!("the run {id} cannot be read"));
        assert!(!sandbox.path("copy").exists() && !fresh.path("data/profboard.sqlite").exists());
    }
}

#[test]
fn what_a_killed_backup_left_is_in_plain_sight_and_goes_with_the_next() {
    let sandbox = Sandbox::new();
    sandbox.import("app", &large_trace(100_000, 1));
    std::fs::create_dir(sandbox.path("out")).unwrap();
    let names = || Vec::from_iter(std::fs::read_dir(sandbox.path("out")).unwrap().map(|it| it.unwrap().file_name()));
    let mut backup = sandbox.command(&["backup", "out/first"]).spawn().unwrap();
    wait_until("the backup has begun", || !names().is_empty());
    backup.kill().and_then(|()| backup.wait()).unwrap();
    assert!(names().iter().all(|name| !name.to_string_lossy().starts_with('.')));

    sandbox.text(&["backup", "out/second"]);
    assert_eq!(Vec::from_iter(names().into_iter().filter(|name| name != "first")), ["second"]);
}

#[test]
fn a_store_that_was_emptied_or_lost_does_not_open_as_a_new_one() {
    let sandbox = Sandbox::new();
    sandbox.import("app", &small_trace(1));
    sandbox.write("data/profboard.sqlite", "").write("data/profboard.sqlite-wal", "what was not yet moved");
    sandbox.run(&["runs"]).assert_failed(1, "profboard.sqlite is empty");
    std::fs::remove_file(sandbox.path("data/profboard.sqlite")).unwrap();
    sandbox.run(&["import", "app"]).assert_failed(1, "profboard.sqlite-wal lacks the store");
    assert!(sandbox.store_holds("what was not yet moved"));
}

#[test]
fn a_result_that_other_code_worked_out_is_not_used() {
    let sandbox = Sandbox::new();
    sandbox.import("app", &small_trace(1000));
    let total = |device| sandbox.json(&["kernels", "app", "--device", device])[0]["total_ns"].clone();
    assert_eq!([total("0"), total("1")], [9000, 500]);
    // As if device 0 had been worked out wrongly: by this binary, and then by another.
    let spoil = "UPDATE documents SET data = (SELECT data FROM documents WHERE name LIKE '%summary of device=1') WHERE name LIKE '%summary of device=0'";
    sandbox.store().execute(spoil, []).unwrap();
    assert_eq!(total("0"), 500);
    let script = "cp \"$0\" other && echo >> other && ./other kernels app --device 0 --json";
    assert_eq!(Finished::of(sandbox.inside("sh").args(["-c", script, BINARY])).json()[0]["total_ns"], 9000);
}

#[test]
fn sqlite_is_past_its_bug_in_resetting_the_log() {
    let version = Sandbox::new().json(&["sql", "SELECT sqlite_version()"])["rows"][0][0].clone();
    let numbers: Vec<u32> = version.as_str().unwrap().split('.').map(|part| part.parse().unwrap()).collect();
    assert!(numbers[..] >= [3, 51, 3][..], "{version}");
}
