//! Reports without a store.

use crate::support::*;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.results("base", &small_trace(1000));
    sandbox
}

/// The report, with single spaces between its words.
fn analyze(sandbox: &Sandbox, flags: &[&str]) -> String {
    sandbox.text(&[&["analyze", "--path", "base"], flags].concat()).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_report_ranks_the_kernels_and_leaves_no_file() {
    let sandbox = sandbox();
    let report = analyze(&sandbox, &[]);
    assert_contains(&report, "9.50 µs of kernel time in 2 kernels; 94.7% of that is in `gemm`.");
    assert_contains(&report, "0 gemm 3 9.00 µs 94.7% 1.00 µs 2.00 µs 5.60 µs 6.00 µs 1 copy 1 500 ns");
    assert_contains(analyze(&sandbox, &["-t", "ns"]), "0 gemm 3 9,000 ns");
    assert_contains(analyze(&sandbox, &["--max-stat-num", "1"]), "6.00 µs … and 1 more");
    assert_contains(analyze(&sandbox, &["--list-stats"]), "1 gemm 1 1.00 µs 2 copy 2 500 ns 3 gemm 1 2.00 µs");
    assert!(!sandbox.path("data").exists() && sandbox.stray_files().is_empty());
}

#[test]
fn a_report_names_the_device() {
    assert_contains(Sandbox::new().text(&["analyze", "-p", &sample("rocprof-compute-mi200")]), "gfx90a");
}

#[test]
fn kernels_dispatches_and_gpus_narrow_the_report() {
    let sandbox = sandbox();
    for flags in [["-k", "1"], ["-d", "2"], ["--gpu-id", "2"]] {
        let report = analyze(&sandbox, &flags);
        assert_contains(&report, "1 copy 1 500 ns 100%");
        assert!(!report.contains("gemm"), "{report}");
    }
    assert_contains(analyze(&sandbox, &["-d", "1", "2", "4", "-k", "0"]), "0 gemm 2 7.00 µs");
}

#[test]
fn different_kinds_of_gpu_get_no_common_median() {
    let (sandbox, agents) = (sandbox(), "Node_Id,Logical_Node_Id,Agent_Type,Name\n1,1,GPU,gfx90a\n2,2,GPU,gfx942\n");
    sandbox
        .write("mixed/1_agent_info.csv", agents)
        .write("mixed/1_kernel_trace.csv", trace([("gemm", 1, 9000), ("gemm", 2, 3000)]));
    let report = |flags: &[&str]| {
        sandbox.text(&[&["analyze", "-p", "mixed"], flags].concat()).split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert_contains(report(&[]), "0 gemm 2 12.0 µs 100% – – – – Different kinds of GPU");
    assert_contains(report(&["--gpu-id", "2"]), "0 gemm 1 3.00 µs 100% 3.00 µs");
}

#[test]
fn a_number_that_does_not_exist_is_an_error_that_lists_the_valid_ones() {
    let sandbox = sandbox();
    let run = |flags: &[&str]| sandbox.run(&[&["analyze", "-p", "base"], flags].concat());
    run(&["-k", "2"]).assert_failed(1, "there is no kernel 2; the valid ones are 0, 1");
    run(&["-d", "0"]).assert_failed(1, "there is no dispatch 0; the valid ones are 1 to 4");
    run(&["--gpu-id", "0"]).assert_failed(1, "there is no GPU 0; the valid ones are 1, 2");
    run(&["-k", "0", "--gpu-id", "2"]).assert_failed(1, "no dispatch meets all");
}

#[test]
fn two_paths_are_compared_by_kernel_name_and_not_by_rank() {
    let sandbox = sandbox();
    sandbox.results("tuned", &small_trace(10));
    assert_contains(
        analyze(&sandbox, &["-p", "tuned"]),
        "gemm 9.00 µs 90 ns −8.91 µs 100× faster faster copy 500 ns 500 ns 0 ns",
    );
    sandbox.results("many/a", &small_trace(1)).results("many/b", &small_trace(2));
    sandbox.run(&["analyze", "-p", "base", "-p", "many"]).assert_failed(1, "many: it holds 2 runs");
}

#[test]
fn a_folder_without_data_exits_1() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/out.txt", "done").run(&["analyze", "-p", "logs"]).assert_failed(1, "not a profiler result");
}
