//! What to fix first and what it would gain: headroom, hidden work, models of the team's, and two GPUs.

use serde_json::{Value, json};

use crate::support::*;

/// A trace on an MI300X. Each launch is an operator, its kernel and stream, and in µs when it is called, starts and ends.
fn trace(launches: &[(&str, &str, u32, [u32; 3])]) -> String {
    let events = (1..).zip(launches).flat_map(|(id, &(operator, kernel, stream, [called, start, end]))| {
        let event = |category, name, ts: u32, dur: u32, args| json!({"ph": "X", "cat": category, "name": name, "pid": 0, "tid": 1, "ts": ts, "dur": dur, "args": args});
        // Reading and writing that takes 100 µs.
        let shapes = json!({"Input Dims": [[66_250_000]], "Input type": ["float"]});
        [
            event("cpu_op", operator, called, 2, shapes),
            event("cuda_runtime", if operator == "graph" { "hipGraphLaunch" } else { "hipLaunchKernel" }, called, 1, json!({"correlation": id})),
            event("kernel", kernel, start, end - start, json!({"correlation": id, "device": 0, "stream": stream})),
        ]
    });
    let gpu = json!({"id": 0, "name": "AMD Instinct MI300X", "computeMajor": 9, "computeMinor": 4, "warpSize": 64, "numSms": 304});
    json!({"schemaVersion": 1, "deviceProperties": [gpu], "traceEvents": Vec::from_iter(events)}).to_string()
}

/// The title and the saving in µs of each.
fn fixes(launches: &[(&str, &str, u32, [u32; 3])]) -> Vec<(String, i64)> {
    let sandbox = Sandbox::new();
    sandbox.write("run/trace.json", trace(launches));
    sandbox.json(&["import", "run"]);
    let found = sandbox.json(&["findings", "run"]);
    let fix =
        |fix: &Value| (fix["title"].as_str().unwrap().to_owned(), (fix["saving_ns"].as_i64().unwrap() + 500) / 1000);
    found["fixes"].as_array().unwrap().iter().map(fix).collect()
}

#[test]
fn idle_time_communication_and_operators_are_one_list_and_hidden_work_saves_nothing() {
    let neg = ("aten::neg", "neg", 1, [1, 20, 420]);
    let slow = |saving| ("`aten::neg` reaches 25% of peak".to_owned(), saving);
    let reduce = |start, end| ("all_reduce", "ncclDevKernel_Generic", 2, [4, start, end]);
    let exposed = |saving| ("Communication is not hidden".to_owned(), saving);
    assert_eq!(fixes(&[neg, reduce(420, 520)]), [slow(300), exposed(100)]);
    assert_eq!(fixes(&[neg, reduce(220, 620)]), [exposed(200), slow(150)]);
    assert_eq!(fixes(&[neg, reduce(20, 620)]), [exposed(200)]);
    // The host would be just as late after a faster kernel.
    let late = ("other", "other", 1, [900, 901, 911]);
    assert_eq!(fixes(&[neg, late]), [("The GPU waits for the host".to_owned(), 480)]);
}

#[test]
fn a_benchmark_saves_a_share_of_all_benchmarks_whether_they_state_their_work_or_not() {
    let sandbox = Sandbox::new();
    // 530 MB take an MI300X 100 µs.
    let records = json!([
        {"path": "TRIAD", "time": 0.004, "Reps": 10, "Bytes/Rep": 530_000_000, "Flops/Rep": 1000},
        {"path": "SORT", "time": 0.006, "Reps": 10, "Bytes/Rep": -1, "Flops/Rep": -1},
    ]);
    let profile = json!({"records": records, "globals": {"cali.channel": "runtime-profile"}});
    sandbox.write("suite/profile.json", profile.to_string()).text(&["import", "suite", "--name", "suite"]);
    sandbox.text(&["edit", "suite", "--device", "MI300X"]);
    assert_eq!(
        sandbox.json(&["findings", "suite"])["headline"],
        "`TRIAD` reaches 25% of peak. Fixing that could save up to 3.00 ms, 30% of the benchmarks' time."
    );
}

#[test]
fn either_order_of_two_gpus_says_what_to_fix_in_the_terminal_the_reports_and_the_api() {
    let sandbox = Sandbox::new();
    let [h100, mi300x] = ["pytorch-h100", "pytorch-mi300x"]
        .map(|name| sandbox.json(&["import", &sample(name)])["runs"][0]["id"].as_str().unwrap().to_owned());
    let server = sandbox.serve(&[]);
    for (base, candidate) in [(&h100, &mi300x), (&mi300x, &h100)] {
        let text = sandbox.text(&["compare", base, candidate, "--html", "r.html", "--markdown", "r.md"]);
        let across = server.get(&format!("architectures?run={base}&run={candidate}"));
        let reports = ["r.html", "r.md"].map(|name| std::fs::read_to_string(sandbox.path(name)).unwrap());
        for said in [text, across["outcomes"][0]["gaps"][0]["headline"].to_string()].into_iter().chain(reports) {
            assert_contains(said, "On MI300X, fix attention first");
        }
        let compared = sandbox.json(&["compare", base, candidate]);
        assert_eq!(
            [&across["rows"][0]["kernel"], &compared["rows"][0]["kernel"]],
            ["aten::_flash_attention_forward"; 2]
        );
    }
    let checked = |flags: &[&str]| {
        sandbox.run(&[&["check", &h100, &mi300x, "--allow-mixed-arch", "--json"], flags].concat()).json()
    };
    assert_eq!(
        [&checked(&[])["comparison"]["subject"], &checked(&["--modules"])["comparison"]["subject"]],
        ["operators", "modules"]
    );
    sandbox.write("budget.toml", "[[kernel]]\nname = 'attn_fwd'\nmax_time = '1 s'");
    assert_eq!(checked(&["--budget", "budget.toml"])["status"], "passed");
    assert_eq!(
        column(&sandbox.json(&["modules", &h100]), "name"),
        json!(["Linear", "SelfAttention", "(unattributed)", "LayerNorm"])
    );
}

#[test]
fn a_team_gives_kernels_and_ranges_their_work_and_a_backup_keeps_it() {
    let sandbox = Sandbox::new();
    sandbox.json(&["import", &sample("rocpd-mi300x-baseline-1"), "--name", "run"]);
    let server = sandbox.serve(&[]);
    let rows = || server.get("runs/run/efficiency")["items"].clone();
    assert_eq!(rows(), json!([]));

    sandbox.json(&[
        "work-model",
        "--kernel",
        "flash_attention",
        "--flops",
        "2e10",
        "--precision",
        "fp16",
        "--kind",
        "attention",
    ]);
    let kernel = server.get("runs/run/kernels?q=flash_attention")["items"][0].clone();
    let floor_ns = (2e10 * kernel["calls"].as_f64().unwrap() / 1_307_400.0).round();
    assert_eq!((&rows()[0]["total_ns"], rows()[0]["floor_ns"].as_f64()), (&kernel["total_ns"], Some(floor_ns)));
    assert_contains(&server.get("runs/run/findings")["fixes"], "flash_attention<128, 64, true>` reaches");

    let range = json!({"of": "range", "pattern": "/^attention$/", "bytes": 1e8});
    assert_eq!(server.send_json("POST", "work-models", &range).json()["bytes"], "100000000");
    assert_eq!((column(&rows(), "source"), &rows()[0]["calls"]), (json!(["range"]), &kernel["calls"]));
    assert!(rows()[0]["total_ns"].as_i64() > kernel["total_ns"].as_i64());
    server.send_json("POST", "work-models", &json!({"pattern": "/(/", "bytes": 1})).assert_refused(400, "is not valid");

    sandbox.text(&["backup", "kept.sqlite"]);
    let restored = Sandbox::new();
    restored.text(&["restore", sandbox.path("kept.sqlite").to_str().unwrap()]);
    assert_eq!(column(&restored.json(&["work-model"]), "of"), json!(["kernel", "range"]));
    sandbox.json(&["work-model", "--range", "/^attention$/", "--remove"]);
    assert_eq!(column(&rows(), "source"), json!(["kernel"]));
}

#[test]
fn without_a_capture_a_graph_has_rows_by_place() {
    let sandbox = Sandbox::new();
    let mut replayed: Value =
        serde_json::from_str(&trace(&[("graph", "gemm", 1, [1, 10, 20]), ("graph", "gemm", 1, [5, 100, 112])]))
            .unwrap();
    let events = replayed["traceEvents"].as_array_mut().unwrap();
    for (kernel, start, length) in [(2, 20, 30), (5, 112, 34)] {
        let mut second = events[kernel].clone();
        (second["ts"], second["dur"]) = (json!(start), json!(length));
        events.push(second);
    }
    events.retain(|event| event["cat"] != "cpu_op");
    sandbox.write("run/trace.json", replayed.to_string());
    assert_contains(&sandbox.json(&["import", "run"])["runs"][0]["warnings"], "import it in `capture_traces`");
    let places = sandbox.json(&["graph-places", "run"]);
    assert_eq!(column(&places, "name"), json!(["graph 1, #2: gemm", "graph 1, #1: gemm"]));
    assert_eq!([column(&places, "total_ns"), column(&places, "calls")], [json!([64_000, 22_000]), json!([2, 2])]);
}

#[test]
fn nsight_computes_advice_is_ranked_by_what_it_saves_over_all_launches() {
    let header = "ID,Process ID,Process Name,Kernel Name,Section Name,Metric Name,Metric Unit,Metric Value,Rule Name,Rule Type,\
                  Rule Description,Estimated Speedup Type,Estimated Speedup\n";
    let launch = |id: u32, us: u32, percent: u32| {
        let rows = [
            format!("Duration,us,{us}"),
            format!(",,,UncoalescedGlobalAccess,OPT,Accesses of launch {id} are scattered.,global,{percent}"),
            ",,,IssueSlotUtilization,OPT,Few instructions issue.,local,90".to_owned(),
            ",,,PMSamplingData,WRN,Few samples.,,".to_owned(),
        ];
        rows.map(|row| format!("{id},7,app,stencil,Speed Of Light,{row}\n")).concat()
    };
    let sandbox = Sandbox::new();
    sandbox.write("run/details.csv", [header.to_owned(), launch(0, 300, 40), launch(1, 100, 20)].concat());
    sandbox.json(&["import", "run"]);
    let found = sandbox.json(&["findings", "run"]);
    let titles = json!(["Nsight Compute: Uncoalesced Global Access", "Nsight Compute: Issue Slot Utilization"]);
    assert_eq!(column(&found["items"][0]["findings"], "title"), titles);
    let first = &found["fixes"][0];
    assert_eq!(
        (&first["saving_ns"], &first["evidence"]),
        (&json!(140_000), &json!("Accesses of launch 0 are scattered."))
    );
}

#[test]
fn a_list_that_is_silent_on_most_of_the_time_says_so() {
    let sandbox = Sandbox::new();
    let launches = [("my::moe", "experts", 1, [1, 20, 620]), ("aten::neg", "neg", 1, [4, 620, 1020])];
    sandbox.write("run/trace.json", trace(&launches)).json(&["import", "run"]);
    let expected = "`aten::neg` reaches 25% of peak. Fixing that could save up to 300 µs, 30% of the run. 60% of the run is in \
                    kernels whose headroom is not known, mainly in `experts`.";
    assert_eq!(sandbox.json(&["findings", "run"])["headline"], expected);
}

#[test]
fn work_queued_before_the_recording_is_in_no_range() {
    let sandbox = Sandbox::new();
    let mut recorded: Value =
        serde_json::from_str(&trace(&[("early", "backward", 1, [1, 20, 620]), ("own", "forward", 1, [30, 620, 1020])]))
            .unwrap();
    let events = recorded["traceEvents"].as_array_mut().unwrap();
    events.drain(..2);
    events.push(json!({"ph": "X", "cat": "user_annotation", "name": "model", "pid": 0, "tid": 1, "ts": 10, "dur": 40}));
    sandbox.write("run/trace.json", recorded.to_string()).json(&["import", "run"]);
    sandbox.json(&["work-model", "--range", "model", "--bytes", "5.3e8"]);
    let rows = sandbox.json(&["efficiency", "run"]);
    assert_eq!([column(&rows, "total_ns"), column(&rows, "headroom_ns")], [json!([400_000]), json!([300_000])]);
}
