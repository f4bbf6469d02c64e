//! What a profile must not pass on, and what a purge must not leave.

use std::os::unix::fs::PermissionsExt;

use crate::support::*;

fn profile(region: &str, command: &str) -> String {
    let globals = format!(r#"{{"cali.channel": "runtime-profile", "cmdline": "{command}"}}"#);
    format!(r#"{{"records": [{{"path": "{region}", "sum#time.duration": 1.5}}], "globals": {globals}}}"#)
}

#[test]
fn secrets_reach_neither_the_store_nor_a_report() {
    let sandbox = Sandbox::new();
    let marker = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n\
                  MARKER_CORE_API,load HF_TOKEN=canary,1,1,9,999000,1004000\n";
    sandbox.write("marked/1_marker_api_trace.csv", marker).import("marked", &small_trace(1));
    sandbox.write("a/p.json", profile("main", "[app,--api-key,canary,--max-tokens,4096]"));
    sandbox.write("b/p.json", profile("get postgres://app:canary@db", "app"));
    sandbox.text(&["compare", "a", "b", "--html", "report.html"]);

    let report = std::fs::read_to_string(sandbox.path("report.html")).unwrap();
    assert_contains(&report, "[app,--api-key,***,--max-tokens,4096]");
    let trace = sandbox.text(&["trace", "marked"]);
    assert_contains(&trace, "load HF_TOKEN=***");
    assert!(!sandbox.store_holds("canary") && !(report + &trace).contains("canary"));
}

#[test]
fn a_purge_leaves_nothing_to_read_while_a_server_runs() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&[]);
    for number in 0..40 {
        let words = format!("private{number}x ").repeat(1 + number * number);
        sandbox.write(&format!("all/private{number}x.json"), profile(&format!("private{number}x"), &words));
    }
    sandbox.text(&["import", "all"]);
    for number in (0..40).step_by(5) {
        let word = format!("private{number}x");
        assert!(sandbox.store_holds(&word));
        let id = server.get(&format!("runs?q={word}"))["items"][0]["id"].clone();
        assert_eq!(server.call("DELETE", &format!("runs/{}?purge=true", id.as_str().unwrap())).status, 200);
        assert!(!sandbox.store_holds(&word), "{word}");
    }
}

#[test]
fn only_its_owner_can_open_a_store_in_a_folder_that_others_can() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("data")).unwrap();
    let _server = sandbox.serve(&[]);
    sandbox.import("app", &small_trace(1));
    sandbox.text(&["backup", "data/backup"]);
    for name in ["profboard.sqlite", "profboard.sqlite-wal", "profboard.sqlite-shm", "lock", "scratch", "backup"] {
        assert_eq!(sandbox.path("data").join(name).metadata().unwrap().permissions().mode() & 0o077, 0, "{name}");
    }
}
