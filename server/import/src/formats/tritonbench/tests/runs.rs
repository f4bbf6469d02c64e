use super::*;

#[test]
fn one_gpus_files_are_one_run_and_two_gpus_are_two() {
    let folder = Folder::new();
    for (file, device, operator) in
        [("a", "NVIDIA H100", "gemm"), ("b", "NVIDIA H100", "rope"), ("c", "NVIDIA B200", "gemm")]
    {
        folder.file(&format!("{file}.json"), helion(device, operator, &[("triton_latency", [0.5, 1.5])]));
    }
    let sizes: Vec<_> = folder.import().runs.iter().map(|it| it.run.benchmarks.len()).collect();
    assert_eq!((sizes.len(), sizes.iter().sum()), (2, 3));
}

#[test]
fn two_measurements_of_one_thing_are_two_runs() {
    let outcome = Folder::new().file("before.csv", CSV).file("after.csv", CSV.replace("0.025", "0.03")).import();
    assert_eq!(outcome.runs.len(), 2);
}

#[test]
fn results_saved_in_several_layouts_are_read_once() {
    let folder = Folder::new();
    folder.file("rms_norm.json", JSON).file("rms_norm.csv", CSV).file("output.log", PRINTED);
    let benchmarks = folder.only_run().run.benchmarks;
    assert_eq!(benchmarks.len(), 1);
    assert_eq!(outcomes(&benchmarks[0]), OUTCOMES);
    assert_eq!(benchmarks[0].cells[0].spread, Some(0.091));
}

#[test]
fn a_skip_file_beside_the_results_stays_with_the_run() {
    let run = Folder::new().file("a.json", JSON).file("skip_tests.yaml", "rms_norm: [liger]\n").only_run().run;
    assert!(run.skipped_benchmarks.skips("rms_norm", "fwd", Some("liger")));
}

#[test]
fn another_tools_table_is_not_taken() {
    let outcome = Folder::new().file("a.csv", "host,region,rack,p99-latency\na,b,c,1.5\n").import();
    assert!(outcome.runs.is_empty());
}
