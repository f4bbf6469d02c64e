//! Projects, their regressions, and discussion.

use serde_json::{Value, json};

use crate::support::*;

fn night(sandbox: &Sandbox, day: u64, gemm_ns: u64) -> String {
    let id = sandbox.import(&format!("night-{day}"), &steady_trace(&[("gemm", gemm_ns + day), ("copy", 5000)]));
    sandbox.text(&["edit", &id, "--project", "app", "--date", &format!("2026-03-{day:02}")]);
    id
}

/// It gets slower on the fifth.
fn week(sandbox: &Sandbox) -> Vec<String> {
    (1..=7).map(|day| night(sandbox, day, if day < 5 { 10_000 } else { 14_000 })).collect()
}

fn states(sandbox: &Sandbox) -> Value {
    let all = sandbox.json(&["regressions", "--all"]);
    all.as_array().unwrap().iter().map(|one| json!([one["id"], one["state"], one["comments"]])).collect()
}

#[test]
fn a_regression_stays_one_and_open_until_it_is_accepted_or_goes_away() {
    let sandbox = Sandbox::new();
    let ids = week(&sandbox);
    assert_contains(sandbox.text(&["regressions"]), "1 (open) app: Elapsed time became 1.26× slower on 2026-03-05");
    sandbox.text(&["comment", "regression:1", "It is the new tile size."]);
    night(&sandbox, 8, 14_000);
    sandbox.text(&["delete", "--purge", &ids[4]]);
    assert_eq!(states(&sandbox), json!([[1, "open", 1]]));

    sandbox.text(&["regressions", "--accept", "1"]);
    night(&sandbox, 9, 14_000);
    assert_eq!(states(&sandbox), json!([[1, "accepted", 1]]));
    sandbox.text(&["regressions", "--reopen", "1"]);
    let fixed = [10, 11, 12].map(|day| night(&sandbox, day, 10_000));
    assert_eq!(states(&sandbox), json!([[1, "gone", 1]]));
    sandbox.text(&["edit", &fixed[0], &fixed[1], &fixed[2], "--tag", "invalid=wrong results"]);
    assert_eq!(states(&sandbox), json!([[1, "open", 1]]));
    assert_eq!(sandbox.run(&["check", &ids[0], &fixed[0]]).code, Some(4));
}

#[test]
fn a_backup_carries_what_the_team_said_and_set() {
    let sandbox = Sandbox::new();
    let ids = week(&sandbox);
    sandbox.text(&["edit", &ids[0], "--measure", "ttft=120ms"]);
    sandbox.text(&["comment", &ids[0], "首次运行"]);
    sandbox.text(&["pairing-rule", "--project", "app", r"B\d+"]);
    sandbox.text(&["regressions"]);
    sandbox.text(&["regressions", "--accept", "1"]);
    sandbox.text(&["comment", "regression:1", "Known."]);
    sandbox.text(&["backup", "copy.sqlite"]);
    let restored = Sandbox::new();
    restored.text(&["restore", sandbox.path("copy.sqlite").to_str().unwrap()]);
    for question in [&["runs"][..], &["comment", &ids[0]], &["pairing-rule"], &["regressions", "--all"]] {
        assert_ne!(sandbox.json(question), json!([]));
        assert_eq!(restored.json(question), sandbox.json(question), "{question:?}");
    }
    sandbox.text(&["delete", "--purge", &ids[0]]);
    assert!(!sandbox.store_holds("首次运行"));
}

#[test]
fn two_people_at_once_lose_nothing_and_a_viewer_only_reads() {
    let sandbox = Sandbox::new();
    let id = night(&sandbox, 1, 10_000);
    let [ana, bo, guest] =
        [("ana", "editor"), ("bo", "editor"), ("guest", "viewer")].map(|(name, role)| sandbox.token(name, role));
    let server = sandbox.serve(&["--auth"]);
    let url = server.url.clone();
    let as_user =
        |token: &str, words: &[&str]| sandbox.run(&[words, &["--server", &url, "--token", token, "--json"]].concat());
    std::thread::scope(|scope| {
        for (name, token) in [("ana", &ana), ("bo", &bo)] {
            let (as_user, id) = (&as_user, &id);
            scope.spawn(move || {
                for number in 0..4 {
                    let own = format!("{name}{number}");
                    as_user(token, &["comment", id, &own]).json();
                    as_user(token, &["edit", id, "--measure", &format!("{own}=1s")]).json();
                    as_user(token, &["pairing-rule", "--project", "app", &own]).json();
                }
            });
        }
    });
    let comments = as_user(&guest, &["comment", &id]).json();
    let is_own = |comment: &&Value| comment["text"].as_str().unwrap().starts_with(comment["author"].as_str().unwrap());
    assert_eq!(comments.as_array().unwrap().iter().filter(is_own).count(), 8);
    assert_eq!([sandbox.count("measures"), sandbox.count("pairing_rules")], [8, 8]);
    as_user(&guest, &["comment", &id, "Me too"]).assert_failed(1, "can only view");

    sandbox.results("later", &small_trace(1));
    assert_eq!(as_user(&bo, &["import", "later", "--project", "app"]).json()["runs"][0]["imported_by"], "bo");
}

#[test]
fn a_list_sorts_numbers_in_names_and_keeps_groups_together() {
    let sandbox = Sandbox::new();
    for (ranks, project) in [(125, "a"), (27, "b"), (64, "a"), (216, "b")] {
        let folder = format!("{ranks}_cores");
        sandbox.results(&folder, &small_trace(ranks));
        sandbox.text(&["import", &folder, "--project", project, "--tag", &format!("share={}", 100.0 / ranks as f64)]);
    }
    let server = sandbox.serve(&[]);
    let names = |query: &str| column(&server.get(&format!("runs?ascending=true&{query}"))["items"], "name");
    assert_eq!(names("sort=name"), json!(["27_cores", "64_cores", "125_cores", "216_cores"]));
    assert_eq!(names("sort_by=tag:share"), json!(["216_cores", "125_cores", "64_cores", "27_cores"]));
    assert_eq!(names("sort=name&group=project"), json!(["27_cores", "216_cores", "64_cores", "125_cores"]));
    let sizes = |group: &str| column(&column(&server.get(&format!("runs?group={group}"))["items"], "group"), "runs");
    assert_eq!([sizes("upload"), sizes("workload")], [json!([1, 1, 1, 1]), json!([4, 4, 4, 4])]);
    let news =
        |since: &str| column(&server.get(&format!("projects?since={since}-01-01T00:00:00Z"))["items"], "new_runs");
    assert_eq!([news("2000"), news("2999")], [json!([2, 2]), json!([0, 0])]);
}

#[test]
fn a_rule_applies_at_once_and_only_to_its_project() {
    let sandbox = Sandbox::new();
    let [base, candidate] =
        [("mm_B64", 1000), ("mm_B128", 500)].map(|kernel| sandbox.import(kernel.0, &steady_trace(&[kernel])));
    sandbox.text(&["edit", &base, &candidate, "--project", "app"]);
    sandbox.import("other", &small_trace(1));
    let server = sandbox.serve(&[]);
    let verdicts = || column(&server.get(&format!("compare?base={base}&candidate={candidate}"))["rows"], "verdict");
    sandbox.text(&["pairing-rule", r"B\d+"]);
    assert_eq!(verdicts(), json!(["removed", "added"]));
    sandbox.text(&["pairing-rule", "--project", "app", r"B\d+"]);
    assert_eq!(verdicts(), json!(["faster"]));
    sandbox.run(&["pairing-rule", "--project", "app", "B("]).assert_failed(1, "the pattern is not valid");
    sandbox.text(&["pairing-rule", "--project", "app", r"B\d+", "--remove"]);
    assert_eq!(verdicts(), json!(["removed", "added"]));
}

#[test]
fn a_job_on_two_gpus_is_another_workload_than_on_one() {
    let sandbox = Sandbox::new();
    for folder in ["rocpd-mi300x-baseline-1", "rocpd-mi300x-baseline-2", "rocpd-mi300x-two-ranks"] {
        sandbox.text(&["import", &sample(folder)]);
    }
    let workloads = &sandbox.serve(&[]).get("trends")["choices"]["workloads"];
    assert_eq!(column(workloads, "runs"), json!([2, 1, 3]));
}
