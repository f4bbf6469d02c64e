//! From counters to answers: findings, rooflines, devices, and GPUs side by side.

use serde_json::{Value, json};

use crate::support::*;

/// A rocprof-compute folder in which `copy` reads 128 MB in this time, and does 128 million FP32 operations.
fn workload(sandbox: &Sandbox, folder: &str, (model, arch, units): (&str, &str, u32), ns: u64) -> String {
    let vector = ["ADD", "MUL", "TRANS", "FMA"].iter().flat_map(|kind| [16, 32, 64].map(|n| format!("{kind}_F{n}")));
    let matrix = ["F8", "F16", "BF16", "F32", "F64"].map(|kind| format!("MFMA_MOPS_{kind}"));
    let arithmetic = vector.chain(matrix).map(|name| format!("SQ_INSTS_VALU_{name}"));
    let traffic =
        ["EA_RDREQ", "EA_RDREQ_32B", "EA_WRREQ", "EA_WRREQ_64B", "BUBBLE"].map(|name| format!("TCC_{name}_sum"));
    let names: Vec<String> = arithmetic.chain(traffic).collect();
    let value = |name: &String| if name.ends_with("ADD_F32") || name.ends_with("RDREQ_sum") { "2000000" } else { "0" };
    let counters = format!(
        "Dispatch_ID,Kernel_Name,GPU_ID,Grid_Size,Workgroup_Size,Start_Timestamp,End_Timestamp,{}\n\
         0,copy,2,1048576,256,1000,{},{}\n",
        names.join(","),
        1000 + ns,
        names.iter().map(value).collect::<Vec<_>>().join(",")
    );
    sandbox.write(&format!("{folder}/sysinfo.csv"), format!("gpu_model,gpu_arch,cu_per_gpu\n{model},{arch},{units}\n"));
    sandbox.write(&format!("{folder}/pmc_perf.csv"), counters);
    sandbox.json(&["import", folder])["runs"][0]["id"].as_str().unwrap().to_owned()
}

const MI210: (&str, &str, u32) = ("MI210", "gfx90a", 104);
const MI300X: (&str, &str, u32) = ("MI300X", "gfx942", 304);

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!(value.as_f64().is_some_and(|value| (value / expected - 1.0).abs() < 1e-9), "{value} is not {expected}");
}

#[test]
fn analyze_gives_findings_a_roofline_and_the_chosen_metrics() {
    let sandbox = Sandbox::new();
    workload(&sandbox, "copy", MI210, 100_000);
    let analyze = |flags: &[&str]| sandbox.text(&[&["analyze", "-p", "copy"], flags].concat());
    let report = analyze(&["-b", "17.2", "-n", "per_second"]).split_whitespace().collect::<Vec<_>>().join(" ");
    assert_contains(&report, "Bound by memory bandwidth. It moves 1.28 TB/s beyond L2, 80% of the rated 1.60 TB/s.");
    assert_contains(&report, "copy 1.28 TFLOP/s 1.00 80.0% Memory");
    assert_contains(&report, "Read BW 1.28 T 1.28 T 1.28 T 1.28 T bytes per second");
    assert!(!report.contains("Speed-of-Light"), "{report}");
    assert_contains(analyze(&["--list-metrics"]), "17.2.read-bw");
    assert_contains(sandbox.text(&["analyze", "--list-metrics", "gfx950"]), "MFMA FLOPs (F6F4)");
    sandbox.run(&["analyze", "--list-metrics", "MI300X"]).assert_failed(2, "gfx942");
}

#[test]
fn an_unknown_gpu_has_no_peak_until_it_is_named_entered_or_corrected() {
    let sandbox = Sandbox::new();
    let id = workload(&sandbox, "copy", ("Prototype", "gfx90a", 104), 100_000);
    let server = sandbox.serve(&[]);
    let of_roof = || server.get(&format!("roofline?run={id}"))["gpus"][0]["points"][0]["of_roof"].clone();
    let edit = |edit: Value| assert_eq!(server.send_json("PATCH", &format!("runs/{id}"), &edit).status, 200);
    assert_eq!((of_roof(), &server.get(&format!("runs/{id}/findings"))["items"]), (Value::Null, &json!([])));

    let model = json!({"product": "Prototype", "memory_gb_per_s": 2560, "fp32_vector_tflops": 100});
    assert_eq!(server.send_json("POST", "devices", &model).status, 200);
    assert_near(&of_roof(), 0.5);
    assert_eq!(server.call("DELETE", "devices/prototype").status, 200);
    assert_eq!(of_roof(), Value::Null);

    edit(json!({"device": "MI210"}));
    assert_near(&of_roof(), 0.8);
    edit(json!({"facts": {"memory_gb_per_s": 1280}}));
    assert_near(&of_roof(), 1.0);
    assert_near(&server.get(&format!("runs/{id}/metrics?panel=2.1.l2-fabric-read-bw"))["items"][0]["of_peak"], 1.0);
    let origins = column(&server.get(&format!("runs/{id}/gpus"))["items"][0]["facts"], "origin");
    assert_eq!(origins.as_array().unwrap()[..4], ["files", "files", "catalogue", "corrected"]);
}

#[test]
fn metrics_findings_and_the_roofline_share_one_set_of_peaks() {
    let sandbox = Sandbox::new();
    workload(&sandbox, "copy", ("MI325X", "gfx942", 304), 30_000);
    sandbox.write("copy/sysinfo.csv", "gpu_model,gpu_arch,cu_per_gpu,hbm_bw\nMI325X,gfx942,304,6144\n");
    let id = sandbox.json(&["import", "copy"])["runs"][0]["id"].as_str().unwrap().to_owned();
    let server = sandbox.serve(&[]);
    let peak = |metric: &str| server.get(&format!("runs/{id}/metrics?panel=2.1.{metric}"))["items"][0]["peak"].clone();
    let assert_memory_peak = |gb_per_s: f64, words: &str| {
        assert_near(&peak("l2-fabric-read-bw"), gb_per_s);
        assert_near(&server.get(&format!("roofline?run={id}"))["gpus"][0]["bandwidth"]["value"], gb_per_s);
        assert_contains(server.get(&format!("runs/{id}/findings")), &format!("of the rated {words}"));
        assert_contains(&server.get(&format!("runs/{id}/gpus"))["items"][0]["summary"], words);
    };
    assert_memory_peak(6144.0, "6.14 TB/s");
    server.send_json("PATCH", &format!("runs/{id}"), &json!({"device": "MI300X"}));
    assert_memory_peak(5300.0, "5.30 TB/s");
    server.send_json(
        "POST",
        "devices",
        &json!({"product": "MI300X", "memory_gb_per_s": 6100, "fp16_matrix_tflops": 900}),
    );
    assert_memory_peak(6100.0, "6.10 TB/s");
    assert_near(&peak("mfma-flops-f16"), 900_000.0);
    server.send_json("PATCH", &format!("runs/{id}"), &json!({"facts": {"memory_gb_per_s": 5000}}));
    assert_memory_peak(5000.0, "5.00 TB/s");
}

#[test]
fn a_malformed_model_is_refused() {
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&[]);
    for (model, cause) in [
        (json!({"product": "X1", "arch": "sm100"}), "write it like gfx942"),
        (json!({"product": "X1", "clock_mhz": 0}), "Clock (MHz) must be between"),
        (json!({"product": "AMD"}), "names no model"),
    ] {
        server.send_json("POST", "devices", &model).assert_refused(400, cause);
    }
    server.call("DELETE", "devices/MI300X").assert_refused(404, "nobody has entered");
}

#[test]
fn gpus_stand_side_by_side_with_predictions_and_metrics() {
    let sandbox = Sandbox::new();
    let old = workload(&sandbox, "copy-mi210", MI210, 100_000);
    let new = workload(&sandbox, "copy-mi300x", MI300X, 40_000);
    let plain = sandbox.import("plain", &steady_trace(&[("copy", 50_000)]));
    let server = sandbox.serve(&[]);
    assert_eq!(server.get("architectures/sets")["items"][0]["runs"], json!([old, new]));
    let newer = &server.get(&format!("architectures?run={old}&run={new}"))["gpus"][1];
    assert_near(&newer["geometric_mean"], 2.5);
    assert_near(&newer["predicted"], 5300.0 / 1600.0);
    assert_eq!(server.get(&format!("roofline?run={old}&run={new}"))["gpus"][1]["points"][0]["baseline"], 0);

    let route = format!("compare/metrics?base={old}&candidate={new}&candidate={plain}&panel=2&search=fabric+read+bw");
    let cells = &server.get(&route)["items"][0]["cells"];
    assert_eq!(column(cells, "value"), json!([1280.0, 3200.0, null]));
    assert_eq!(column(cells, "difference"), json!([null, 1920.0, null]));
}

#[test]
fn a_bad_formula_is_refused_with_its_place() {
    let sandbox = Sandbox::new();
    let id = workload(&sandbox, "copy", MI210, 100_000);
    let refusal = sandbox.serve(&[]).call("GET", &format!("runs/{id}/metrics?formula=flops/duraton")).json();
    assert_contains(&refusal["error"], "character 7 of the formula");
    assert_eq!(refusal["formula"]["character"], 7);
    assert_contains(&refusal["formula"]["cause"], "did you mean 'duration'?");
}

#[test]
fn a_row_has_the_metrics_of_the_panels_and_skips_the_warm_up_as_they_do() {
    let sandbox = Sandbox::new();
    let counters = "Dispatch_ID,Kernel_Name,GPU_ID,Start_Timestamp,End_Timestamp,\
                    SQ_WAVES,SQ_BUSY_CU_CYCLES,GRBM_GUI_ACTIVE\n\
                    0,k,2,0,1000000,900,104000,1700000\n1,k,2,2000000,3000000,100,88400000,1700000\n";
    // Only the catalogue knows how many compute units it has.
    sandbox.write("a/sysinfo.csv", "gpu_model,gpu_arch,cu_per_gpu\nMI210,gfx90a,0\n").write("a/pmc_perf.csv", counters);
    let id = sandbox.json(&["import", "a"])["runs"][0]["id"].as_str().unwrap().to_owned();
    let (server, sides) = (sandbox.serve(&[]), format!("base={id}&candidate={id}&warmup=1"));
    let key = server.get(&format!("compare?{sides}"))["rows"][0]["key"].as_str().unwrap().to_owned();
    let detail = server.get(&format!("compare/rows/{key}?{sides}"));
    let value = |name: &str| {
        let is_it = |measure: &&Value| measure["name"].as_str().unwrap().ends_with(name);
        detail["measures"].as_array().unwrap().iter().find(is_it).unwrap_or_else(|| panic!("{detail}"))["values"][0]
            .clone()
    };
    assert_near(&value("SQ_WAVES"), 100.0);
    assert_near(&value("SIMD Utilization"), 50.0);
}

#[test]
fn a_negative_count_explains_nothing() {
    let sandbox = Sandbox::new();
    for (name, wide) in [("sound", 900), ("negative", 1100)] {
        let counters = format!(
            "Dispatch_ID,Kernel_Name,GPU_ID,Start_Timestamp,End_Timestamp,TCC_EA_WRREQ_sum,TCC_EA_WRREQ_64B_sum\n\
             0,k,2,0,1000000,1000,{wide}\n"
        );
        sandbox.write(&format!("{name}/sysinfo.csv"), "gpu_model,gpu_arch,cu_per_gpu\nMI210,gfx90a,104\n");
        sandbox.write(&format!("{name}/pmc_perf.csv"), &counters).text(&["import", name, "--name", name]);
    }
    let server = sandbox.serve(&[]);
    let narrow_writes = |run: &str| {
        let sides = format!("base={run}&candidate={run}");
        let key = server.get(&format!("compare?{sides}"))["rows"][0]["key"].as_str().unwrap().to_owned();
        let detail = server.get(&format!("compare/rows/{key}?{sides}"));
        let is_it = |measure: &&Value| measure["name"].as_str().unwrap().ends_with("Write and Atomic (32B)");
        detail["measures"].as_array().unwrap().iter().find(is_it).map(|measure| measure["values"][0].clone())
    };
    assert_eq!([narrow_writes("sound"), narrow_writes("negative")], [Some(json!(100.0)), None]);
}
