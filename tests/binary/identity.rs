//! No command takes one run for another, or overwrites what people said about it.

use serde_json::json;

use crate::support::*;

fn ids(sandbox: &Sandbox, flags: &[&str]) -> serde_json::Value {
    column(&sandbox.json(&[&["runs"], flags].concat()), "id")
}

#[test]
fn a_name_is_never_taken_for_the_start_of_another_runs_id() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&[]);
    let kept = sandbox.import("kept", &small_trace(1));
    let name = &kept[..1];
    for place in [&[][..], &["--server", &server.url]] {
        sandbox.results("other", &small_trace(2)).text(&["import", "other", "--name", name]);
        let run = |args: &[&str]| sandbox.run(&[args, place].concat());
        assert_eq!(run(&["delete", name]).code, Some(0));
        run(&["kernels", name]).assert_failed(1, "was deleted");
        assert_eq!(run(&["delete", "--purge", name]).code, Some(0));
        run(&["delete", "--purge", name]).assert_failed(1, "at least 6 characters");
        run(&["delete", name]).assert_failed(1, "at least 4 characters");
        run(&["edit", name, "--tag", "a=b"]).assert_failed(1, "at least 4 characters");
        assert_eq!([ids(&sandbox, &[]), ids(&sandbox, &["--deleted"])], [json!([kept]), json!([])]);
    }
    server.call("DELETE", &format!("runs/{name}?purge=true")).assert_refused(404, "at least 6 characters");
    assert_eq!(sandbox.json(&["delete", "--purge", &kept[..6]])[0]["id"], kept);
}

#[test]
fn a_reused_name_is_not_purged() {
    let sandbox = Sandbox::new();
    let import = |folder, unit| {
        sandbox.results(folder, &small_trace(unit)).json(&["import", folder, "--name", "nightly"])["runs"][0]["id"]
            .clone()
    };
    let old = import("old", 1);
    sandbox.text(&["delete", "nightly"]);
    let live = import("new", 2);
    let refusal = format!("fits 2 runs; give an id: {}, {} (deleted)", live.as_str().unwrap(), old.as_str().unwrap());
    sandbox.run(&["delete", "--purge", "nightly"]).assert_failed(1, &refusal);
    assert_eq!(sandbox.json(&["kernels", "nightly"])[1]["total_ns"], 18);
    assert_eq!(sandbox.json(&["undelete", "nightly"])[0]["id"], old);
}

#[test]
fn the_same_files_under_other_ranks_are_another_run() {
    let sandbox = Sandbox::new();
    sandbox.job("a", &[1000, 9000]).job("b", &[9000, 1000]).job("copy", &[9000, 1000]);
    let [a, b] = [0, 1].map(|at| sandbox.json(&["import", "a", "b"])["runs"][at]["id"].as_str().unwrap().to_owned());
    let rank_0 = |id: &str| sandbox.json(&["kernels", id, "--rank", "0"])[0]["total_ns"].clone();
    assert_eq!([rank_0(&a), rank_0(&b)], [10_000, 90_000]);

    sandbox.text(&["delete", "--purge", &a]);
    sandbox.text(&["import", "copy"]);
    assert_eq!(ids(&sandbox, &[]), json!([b]));
}

#[test]
fn importing_known_files_adds_to_what_people_set_and_says_what_it_kept() {
    let sandbox = Sandbox::new();
    sandbox.results("old", &small_trace(1)).results("all/copy", &small_trace(1)).results("all/new", &small_trace(2));
    sandbox.text(&["import", "old", "--name", "mine", "--tag", "project=a", "--device", "BW1000", "--arch", "gfx936"]);
    let flags = ["--name", "x", "--tag", "project=b", "--tag", "day=2", "--device", "H100", "--arch", "sm_90"];
    let report = sandbox.json(&[&["import", "all"], &flags[..]].concat());

    let [known, new] = [&report["runs"][0], &report["runs"][1]];
    let said = |run: &serde_json::Value| json!([run["name"], run["tags"], run["products"], run["arch"]]);
    assert_eq!(said(known), json!(["mine", {"project": "a", "day": "2"}, ["BW1000"], ["gfx936"]]));
    assert_eq!(said(new), json!(["x/new", {"project": "b", "day": "2"}, ["H100"], ["sm_90"]]));
    assert_eq!(column(&report["known"], "name"), json!(["mine"]));
    assert_contains(&report["known"][0]["note"], "It now has the tag day '2'. It keeps the tag project 'a', not 'b'.");
    assert_contains(sandbox.run(&["import", "old", "--device", "H100"]).stderr, "keeps the model 'BW1000', not 'H100'");

    let edited = sandbox.json(&["edit", "mine", "--name", "ours", "--device", "H100", "--arch", ""]);
    assert_eq!(said(&edited[0]), json!(["ours", {"project": "a", "day": "2"}, ["H100"], []]));
}

#[test]
fn comparing_folders_names_only_gpus_that_have_no_name() {
    let sandbox = Sandbox::new();
    sandbox.results("set", &small_trace(1)).results("unnamed", &small_trace(2));
    sandbox.text(&["import", "set", "--device", "MI300X"]);
    sandbox.run(&["compare", "set", "unnamed", "--device", "0"]).assert_failed(2, "--device-index");
    let named = sample("pytorch-h100");
    let sides = &sandbox.json(&["compare", "set", "unnamed", &named, "--device", "BW1000"])["sides"];
    let model = |side: usize| sides[side]["runs"][0]["products"][0].as_str().unwrap().to_owned();
    assert_eq!([model(0), model(1)], ["MI300X", "BW1000"]);
    assert_contains(model(2), "H100");
}
