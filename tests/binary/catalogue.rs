//! Entering GPU models.

use serde_json::json;

use crate::support::*;

#[test]
fn adding_a_model_never_replaces_one_unless_a_script_means_to() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&[]);
    let own = json!({"product": "Prototype 7", "aliases": ["P7"], "clock_mhz": 1500.0});
    assert_eq!(server.send_json("POST", "devices?only=add", &own).status, 200);
    let before = server.get("devices");

    for name in ["Prototype 7", "7 prototype", "p7", "amd MI300X", "H100 SXM5"] {
        for model in [json!({"product": name}), json!({"product": "Novel 1", "aliases": [name]})] {
            server.send_json("POST", "devices?only=add", &model).assert_refused(400, "already has");
        }
    }
    let takes_a_name = json!({"product": "Prototype 7", "aliases": ["H100 SXM5"]});
    server.send_json("POST", "devices?only=change", &takes_a_name).assert_refused(400, "already has 'H100 SXM5'");
    assert_eq!(server.get("devices"), before);

    assert_eq!(server.send_json("POST", "devices?only=change", &own).status, 200);
    let replaced = server.send_json("POST", "devices", &json!({"product": "Prototype 7"})).json();
    assert_eq!((&replaced["model"]["clock_mhz"], &server.get("devices")["total"]), (&json!(null), &before["total"]));
}

#[test]
fn a_compared_row_follows_the_catalogue() {
    let sandbox = Sandbox::new();
    sandbox.text(&["import", &sample("hipprof-bw1000-counters"), "--name", "a", "--device", "Prototype 7"]);
    let (server, sides) = (sandbox.serve(&[]), "base=a&candidate=a");
    let key = server.get(&format!("compare?{sides}"))["rows"][0]["key"].as_str().unwrap().to_owned();
    let measures = || server.get(&format!("compare/rows/{key}?{sides}"))["measures"].as_array().unwrap().len();
    let before = measures();
    let model = json!({"product": "Prototype 7", "compute_units": 80, "clock_mhz": 1500, "memory_gb_per_s": 1800});
    assert_eq!(server.send_json("POST", "devices", &model).status, 200);
    assert!(measures() > before);
}

#[test]
fn a_model_of_another_architecture_is_refused_and_the_run_is_kept() {
    let sandbox = Sandbox::new();
    let finished = sandbox.run(&["import", &sample("rocpd-mi300x-baseline-1"), "--name", "a", "--device", "H100 SXM5"]);
    assert_contains(finished.stdout + &finished.stderr, "H100 SXM5 is sm_90, and this run is on gfx942");
    let server = sandbox.serve(&[]);
    assert_contains(&server.get("runs/a")["devices"][0]["product"], "MI300X");
    server.send_json("PATCH", "runs/a", &json!({"device": "H100"})).assert_refused(400, "this run is on gfx942");
    let model = json!({"product": "Prototype 7", "compute_units": 3.5});
    server.send_json("POST", "devices", &model).assert_refused(400, "whole number");
}
