//! Saved views and links keep their meaning while runs come and go.

use serde_json::{Value, json};

use crate::support::*;

/// Runs of a program that has only this kernel, one on each of these days.
fn nights(sandbox: &Sandbox, kernel: &str, days: std::ops::RangeInclusive<u64>) -> Vec<String> {
    let night = |day| {
        let id = sandbox.import(&format!("{kernel}-{day}"), &steady_trace(&[(kernel, 1000 + day)]));
        sandbox.text(&["edit", &id, "--date", &format!("2026-03-0{day}"), "--tag", &format!("size={day}")]);
        id
    };
    days.map(night).collect()
}

/// The link that the view's short link leads to.
fn opened(server: &Server, id: &str) -> String {
    format!("{}&saved={id}", server.get(&format!("views/{id}"))["link"].as_str().unwrap())
}

fn save(server: &Server, link: &str) -> String {
    opened(
        server,
        server.send_json("POST", "views", &json!({"title": "t", "link": link})).json()["id"].as_str().unwrap(),
    )
}

fn missing(server: &Server, link: &str) -> Value {
    server.get(&format!(
        "missing-runs?link={}",
        url::form_urlencoded::byte_serialize(link.as_bytes()).collect::<String>()
    ))
}

fn plotted(server: &Server, link: &str) -> Value {
    column(&server.get(link)["lines"][0]["points"], "name")
}

#[test]
fn a_saved_trend_takes_in_new_runs_of_its_own_program_only() {
    let sandbox = Sandbox::new();
    nights(&sandbox, "gemm", 1..=2);
    let server = sandbox.serve(&[]);
    let link = save(&server, "trends");
    nights(&sandbox, "fft", 1..=5);
    nights(&sandbox, "gemm", 3..=3);
    assert_eq!(plotted(&server, &link), json!(["gemm-1", "gemm-2", "gemm-3"]));
    assert_eq!(missing(&server, &link)["runs"], json!([]));
}

#[test]
fn a_trend_never_turns_to_another_program_when_a_run_goes() {
    let sandbox = Sandbox::new();
    let gemm = nights(&sandbox, "gemm", 1..=3);
    nights(&sandbox, "fft", 1..=5);
    let server = sandbox.serve(&[]);
    let plain = format!("trends?workload={}", gemm[0]);
    let saved = save(&server, &plain);
    assert_eq!(plotted(&server, &format!("{plain}&tag=size%3D2")), json!(["gemm-2"]));
    assert_contains(&server.get(&format!("{plain}&q=fft"))["headline"], "None of these runs does the same work");

    sandbox.text(&["delete", &gemm[0]]);
    server.call("GET", &plain).assert_refused(410, "'gemm-1' was deleted");
    assert_eq!(missing(&server, &plain)["runs"], json!([{"run": gemm[0], "name": "gemm-1"}]));
    assert_eq!(missing(&server, &plain)["workload"], gemm[1]);

    for run in &gemm[..2] {
        sandbox.text(&["delete", "--purge", run]);
    }
    server.call("GET", &plain).assert_refused(404, "no run");
    assert_eq!(column(&missing(&server, &saved)["runs"], "name"), json!([null, null]));
    assert_eq!(missing(&server, &saved)["workload"], gemm[2]);
}

#[test]
fn a_saved_ensemble_keeps_its_runs_and_says_when_one_is_gone() {
    let sandbox = Sandbox::new();
    let gemm = nights(&sandbox, "gemm", 1..=3);
    let other = nights(&sandbox, "fft", 1..=1);
    let server = sandbox.serve(&[]);
    let (link, lines) = (save(&server, "ensembles?x=size"), server.get("ensembles?x=size")["lines"].clone());
    nights(&sandbox, "gemm", 4..=4);
    sandbox.text(&["delete", &other[0]]);
    assert_eq!(server.get(&link)["lines"], lines);
    assert_eq!(missing(&server, &link)["runs"], json!([]));

    sandbox.text(&["delete", "--purge", &gemm[1]]);
    assert_eq!(missing(&server, &link)["runs"], json!([{"run": gemm[1], "name": null}]));
    assert_eq!(server.get(&link)["warnings"][0], "Left out: 1 deleted run that this link names.");
}

#[test]
fn an_ensemble_of_too_many_runs_for_a_link_is_pinned_too() {
    let sandbox = Sandbox::new();
    for run in 0..301 {
        sandbox.results(&format!("many/{run}"), &steady_trace(&[("gemm", 1000 + run)]));
    }
    let first = sandbox.json(&["import", "many"])["runs"][0]["id"].as_str().unwrap().to_owned();
    let server = sandbox.serve(&[]);
    let link = save(&server, "ensembles");
    assert!(link.len() < 100, "{link}");
    sandbox.import("later", &steady_trace(&[("gemm", 7)]));
    assert_eq!(server.get(&link)["kept"], 301);
    sandbox.text(&["delete", &first]);
    assert_eq!(column(&missing(&server, &link)["runs"], "run"), json!([first]));
}

#[test]
fn views_that_were_stored_without_their_runs_are_held_to_those_of_their_day() {
    let sandbox = Sandbox::new();
    let gemm = nights(&sandbox, "gemm", 1..=3);
    let store = sandbox.store();
    store.execute("UPDATE runs SET imported_at = 1000", []).unwrap();
    let anchored = format!("trends?workload={}&v=1", gemm[0]);
    let views = [("a", "trends?v=1"), ("b", "ensembles?x=size&v=1"), ("c", anchored.as_str())];
    for view in views {
        store.execute("INSERT INTO views VALUES (?, 't', '', ?, 2000)", view).unwrap();
    }
    let fft = nights(&sandbox, "fft", 1..=5);
    sandbox.text(&["delete", &fft[0]]);
    let server = sandbox.serve(&[]);
    assert_eq!(plotted(&server, &opened(&server, "a")), json!(["gemm-1", "gemm-2", "gemm-3"]));
    assert_eq!(server.get(&opened(&server, "b"))["kept"], 3);

    sandbox.text(&["delete", &gemm[1]]);
    for (id, _) in views {
        assert_eq!(column(&missing(&server, &opened(&server, id))["runs"], "name"), json!(["gemm-2"]), "{id}");
    }
}

#[test]
fn every_kind_of_view_names_its_runs_by_id_and_misses_them() {
    let sandbox = Sandbox::new();
    let ids = nights(&sandbox, "gemm", 1..=2);
    let server = sandbox.serve(&[]);
    let links = [
        "compare?base=gemm-1&candidate=gemm-2",
        "architectures?run=gemm-1&run=gemm-2",
        "benchmarks?run=gemm-1&run=gemm-2",
        "runs/gemm-1?tab=roofline&overlay=gemm-2",
        "runs/gemm-2?tab=details",
    ];
    let saved = links.map(|link| save(&server, link));
    sandbox.text(&["delete", &ids[1]]);
    for link in saved {
        assert_eq!(missing(&server, &link)["runs"], json!([{"run": ids[1], "name": "gemm-2"}]), "{link}");
    }
}
