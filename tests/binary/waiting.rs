//! Comparisons, the gate and trends go by what people wait for, from files to answer.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::*;

/// A kernel, its duration, and the gap after it, in microseconds. A gap below zero overlaps the next kernel.
type Work = (&'static str, i64, i64);

fn steps(count: usize, gemm: i64, gap: i64) -> Vec<Work> {
    [("gemm", gemm, gap), ("axpy", 40, 1)].repeat(count)
}

fn plain() -> Vec<Work> {
    steps(50, 100, 1)
}

/// Imports repeats that differ by a few nanoseconds, and gives them as one side.
fn side(sandbox: &Sandbox, name: &str, work: &[Work], repeats: i64) -> String {
    let import = |repeat: i64| {
        let mut text = trace([]);
        let mut start = 1_000_000;
        for (id, (kernel, us, gap)) in (1..).zip(work) {
            let (end, queue) = (start + us * 1000 + repeat, 1 + id % 2);
            writeln!(text, "KERNEL_DISPATCH,1,{queue},{id},{kernel},{id},{start},{end}").unwrap();
            start = end + gap * 1000;
        }
        sandbox.import(&format!("{name}-{repeat}"), &text)
    };
    Vec::from_iter((0..repeats).map(import)).join(",")
}

fn outcome(sandbox: &Sandbox, base: &str, candidate: &str) -> Value {
    sandbox.json(&["compare", base, candidate])["outcomes"][0].clone()
}

fn exit(sandbox: &Sandbox, args: &[&str]) -> i32 {
    sandbox.run(&[&["check"], args].concat()).code.unwrap()
}

#[test]
fn idle_time_and_lost_overlap_fail_the_gate_with_their_cause() {
    let sandbox = Sandbox::new();
    let (base, idle) = (side(&sandbox, "base", &plain(), 3), side(&sandbox, "idle", &steps(50, 90, 82), 3));
    let found = outcome(&sandbox, &base, &idle);
    assert_eq!(
        found["headline"],
        "A step is 1.50× slower in elapsed time (142 µs → 213 µs), although kernel time is 1.08× faster. \
         The main change is more idle time; other parts moved the other way."
    );
    assert_eq!(column(&found["elapsed"]["waterfall"], "change_ns"), json!([-10_000, 81_000]));
    assert_eq!([&found["verdict"], &found["elapsed"]["verdict"]], ["faster", "slower"]);
    assert_eq!(exit(&sandbox, &[&base, &idle, "--markdown", "check.md"]), 3);
    let comment = std::fs::read_to_string(sandbox.path("check.md")).unwrap();
    assert_contains(&comment, "| Step | 142 µs | 213 µs | 1.50× slower | slower |");
    assert_contains(&comment, "| Idle: unknown | +81.0 µs |");
    assert_eq!(comment.matches("A step is").count(), 1);

    let overlapped = side(&sandbox, "overlapped", &steps(50, 100, -40), 3);
    assert_contains(&outcome(&sandbox, &overlapped, &base)["headline"], "of the change is less overlap of kernels.");
    assert_eq!([exit(&sandbox, &[&overlapped, &base]), exit(&sandbox, &[&base, &overlapped])], [3, 0]);
}

#[test]
fn more_steps_fail_unless_steps_alone_are_judged() {
    let sandbox = Sandbox::new();
    let (base, longer) = (side(&sandbox, "base", &plain(), 1), side(&sandbox, "longer", &steps(100, 100, 1), 1));
    assert_contains(&outcome(&sandbox, &base, &longer)["headline"], "The number of steps goes from 50 to 100.");
    assert_eq!([exit(&sandbox, &[&base, &longer]), exit(&sandbox, &[&base, &longer, "--per-step"])], [3, 0]);
    let fewer_and_slower = side(&sandbox, "fewer", &steps(20, 100, 200), 1);
    assert_eq!(exit(&sandbox, &[&base, &fewer_and_slower]), 3);

    sandbox.write("budget.toml", "[step]\nmax_time = '150 us'\n[elapsed]\nmax_time = '10 ms'");
    let check = sandbox.run(&["check", &base, &longer, "--per-step", "--budget", "budget.toml", "--json"]).json();
    let failed = check["findings"].as_array().unwrap().iter().filter(|finding| finding["passed"] == false);
    assert_eq!(Vec::from_iter(failed.map(|finding| &finding["name"])), ["elapsed max_time"]);
}

#[test]
fn a_range_is_not_called_a_run() {
    let sandbox = Sandbox::new();
    let run = side(&sandbox, "base", &plain(), 1);
    let found = outcome(&sandbox, &format!("{run}@0-1420000"), &format!("{run}@1420000-4260000"));
    assert_contains(&found["headline"], "The range is 2.00× slower in elapsed time (1.42 ms → 2.84 ms)");
}

#[test]
fn a_slow_start_or_one_stall_is_no_regression() {
    let sandbox = Sandbox::new();
    let base = side(&sandbox, "base", &plain(), 1);
    let with = |name: &str, at: usize, odd: Work| {
        let mut work = plain();
        work[at] = odd;
        side(&sandbox, name, &work, 1)
    };
    assert_eq!(exit(&sandbox, &[&base, &with("compiling", 0, ("gemm", 100, 900_000))]), 0);
    assert_eq!(exit(&sandbox, &[&base, &with("stalled", 50, ("gemm", 100, 2000))]), 0);
    let cold = with("cold", 0, ("gemm", 3000, 1));
    assert_eq!(outcome(&sandbox, &base, &cold)["other_elapsed"][0]["verdict"], "suspect");
    assert_eq!([exit(&sandbox, &[&base, &cold]), exit(&sandbox, &[&base, &cold, "--warmup", "1"])], [4, 0]);
}

#[test]
fn lists_trends_and_ensembles_show_elapsed_time() {
    let sandbox = Sandbox::new();
    for night in 0..6 {
        let id = side(&sandbox, &format!("night{night}"), &steps(50 + night, 100, if night < 3 { 1 } else { 72 }), 1);
        sandbox.text(&["edit", &id, "--tag", &format!("night={night}")]);
    }
    let server = sandbox.serve(&[]);
    let quickest = &server.get("runs?sort=elapsed&ascending=true")["items"][0];
    assert_eq!(quickest["elapsed_ns"], 50 * 142_000 - 1000);
    assert_eq!(quickest["step"], json!({"name": "step", "steps": 50, "median_ns": 142_000}));

    let trend = server.get("trends?x=night");
    assert_contains(&trend["headline"], "Elapsed time per step became 1.50× slower");
    assert_contains(&trend["headline"], "mainly through more idle time.");
    assert_eq!(trend["choices"]["times"], json!(["step", "run", "total"]));
    assert_eq!(server.get("ensembles?x=night")["title"], "Elapsed time per step");
    assert_eq!(server.get("ensembles?x=night&time=total")["title"], "Kernel time");
}

#[test]
fn the_samples_have_a_regression_that_only_elapsed_time_shows() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&["--demo"]);
    let views = server.get("views");
    let mut views = views["items"].as_array().unwrap().iter();
    let view = views.find(|view| view["title"] == "Same kernels, so why is it slower?").unwrap();
    let comparison = server.get(view["link"].as_str().unwrap().trim_start_matches('/'));
    let found = &comparison["outcomes"][0];
    assert_eq!([&found["verdict"], &found["elapsed"]["verdict"]], ["inconclusive", "slower"]);
    assert_contains(&found["headline"], "the GPU waits longer for the host");
    assert!(comparison["rows"].as_array().unwrap().iter().all(|row| row["verdict"] != "slower"));
}

/// Marked steps of 1 ms on the GPU, each followed by this many microseconds on the host. Then a new kernel runs.
fn marked_side(sandbox: &Sandbox, name: &str, pauses: &[i64], repeats: i64) -> String {
    let import = |repeat: i64| {
        let event = |category: &str, name: &str, ts: i64, dur: i64, id: usize| json!({"ph": "X", "cat": category, "name": name, "pid": 7, "tid": 7, "ts": ts, "dur": dur, "args": {"correlation": id}});
        let (mut events, mut now) = (Vec::new(), 1000 + repeat);
        for (id, pause) in (1..).zip(pauses) {
            events.push(event("user_annotation", &format!("ProfilerStep#{id}"), now, 1010, 0));
            events.extend([
                event("cuda_runtime", "cudaLaunchKernel", now, 4, id),
                event("kernel", "gemm", now + 5, 1000, id),
            ]);
            now += 1010 + pause;
        }
        events
            .extend([event("cuda_runtime", "cudaLaunchKernel", now, 4, 999), event("kernel", "pack", now + 5, 5, 999)]);
        let file = format!("{name}-{repeat}.json");
        sandbox.write(&file, json!({"schemaVersion": 1, "traceEvents": events}).to_string());
        sandbox.json(&["import", &file])["runs"][0]["id"].as_str().unwrap().to_owned()
    };
    Vec::from_iter((0..repeats).map(import)).join(",")
}

#[test]
fn slow_steps_that_recur_are_judged_in_the_mean_whatever_their_phase() {
    let sandbox = Sandbox::new();
    let side = |name, pauses: &[i64], turns| marked_side(&sandbox, name, &pauses.repeat(turns), 1);
    let (plain, saving) = (side("plain", &[0], 30), side("saving", &[0, 0, 8000], 10));
    let found = outcome(&sandbox, &plain, &saving);
    assert_contains(&found["headline"], "The mean step is 3.64× slower in elapsed time (1.01 ms → 3.68 ms)");
    assert_eq!(
        found["elapsed"]["waterfall"][0],
        json!({"label": "Compute", "change_ns": 0, "rows": 0, "is_neutral": false})
    );
    assert_eq!(exit(&sandbox, &[&plain, &saving, "--per-step"]), 3);
    assert_eq!(sandbox.json(&["steps", &saving])["classes"][0]["parts"]["compute_ns"], 1_000_000);
    let (odd, even) = (side("odd", &[0, 1000], 10), side("even", &[1000, 0], 10));
    assert_eq!([exit(&sandbox, &[&odd, &even, "--per-step"]), exit(&sandbox, &[&even, &odd, "--per-step"])], [0, 0]);

    let mut jittery = vec![0; 30];
    [7, 9, 20].into_iter().for_each(|at| jittery[at] = 3000);
    assert_eq!(exit(&sandbox, &[&plain, &side("jittery", &jittery, 1)]), 0);
}

#[test]
fn only_what_comes_before_the_steady_steps_is_start_up() {
    let sandbox = Sandbox::new();
    let base = marked_side(&sandbox, "base", &[0; 30], 3);
    let late_end = marked_side(&sandbox, "end", &[&[0; 29][..], &[100_000]].concat(), 3);
    let long_start = marked_side(&sandbox, "half", &[[4000; 14], [0; 14]].concat(), 3);
    assert_eq!([late_end, long_start].map(|side| exit(&sandbox, &[&base, &side])), [3, 3]);
    let once = |name, gap| side(&sandbox, name, &["a", "b", "c", "d"].map(|kernel| (kernel, 5000, gap)), 3);
    assert_eq!(exit(&sandbox, &[&once("quick", 100), &once("slow", 20_000)]), 4);
}

#[test]
fn neither_a_baseline_run_without_elapsed_time_nor_hidden_set_up_turns_the_gate_off() {
    let sandbox = Sandbox::new();
    let (base, idle) = (side(&sandbox, "base", &plain(), 3), side(&sandbox, "idle", &steps(50, 100, 82), 3));
    sandbox.write(
        "totals/1_kernel_stats.csv",
        "Name,Calls,TotalDurationNs,AverageNs,Percentage\ngemm,50,5000000,100000,71.4\naxpy,50,2000000,40000,28.6\n",
    );
    let totals = sandbox.json(&["import", "totals"])["runs"][0]["id"].as_str().unwrap().to_owned();
    assert_eq!(
        [exit(&sandbox, &[&format!("{base},{totals}"), &idle]), exit(&sandbox, &[&base, &idle, "--hide-setup"])],
        [3, 3]
    );
}
