use super::Rocpd;
use super::v3_csv::{COUNTERS, TRACE};
use crate::Grouping;
use crate::testing::Folder;

const SECOND: i64 = 1_000_000_000;

#[test]
fn passes_line_up_by_kernel_and_occurrence() {
    let folder = Folder::new();
    let first = Rocpd::new("_a").dispatch(1, 10, 5, &[(1, 1.0)]).dispatch(2, 20, 6, &[(1, 2.0)]).dispatch(
        1,
        30,
        7,
        &[(1, 3.0)],
    );
    let later = Rocpd::new("_b")
        .process("alder", 41)
        .dispatch(2, 10, 50, &[(1, 9.0), (2, 20.0)])
        .dispatch(1, 70, 50, &[(1, 9.0), (2, 10.0)])
        .dispatch(1, 130, 50, &[(1, 9.0), (2, 30.0)]);
    folder.database("pmc_2/alder/40_results.db", &first.sql()).database("pmc_10/alder/41_results.db", &later.sql());
    let found = folder.only_run();
    assert_eq!((found.name.as_str(), found.run.replayed, &found.run.warnings()), ("results", true, &vec![]));
    assert_eq!((found.kernel("gemm(float*)"), found.run.processes.len()), ((Some(2), Some(12)), 1));
    assert_eq!(found.values_of("SQ_WAVES"), [(0, 1.0), (1, 2.0), (2, 3.0)]);
    assert_eq!(found.values_of("TCC_HIT"), [(0, 10.0), (1, 20.0), (2, 30.0)]);
    assert_eq!(folder.import_as(Grouping::Separate).runs.len(), 1);
}

#[test]
fn a_pass_that_differs_is_reported_and_adds_only_new_kernels() {
    let later = Rocpd::new("_b").dispatch(1, 10, 9, &[(2, 1.0)]).dispatch(1, 20, 9, &[(2, 2.0)]).dispatch(
        2,
        30,
        4,
        &[(2, 4.0)],
    );
    let found = Folder::new()
        .database("pass_1/a_results.db", &Rocpd::new("_a").dispatch(1, 10, 5, &[(1, 1.0)]).sql())
        .database("pass_2/a_results.db", &later.sql())
        .only_run();
    assert_eq!((found.kernel("gemm(float*)"), found.kernel("scale")), ((Some(1), Some(5)), (Some(1), Some(4))));
    assert_eq!(found.values_of("TCC_HIT"), [(0, 1.0), (1, 4.0)]);
    assert!(found.warns("2 of the kernels more or less often"));
}

#[test]
fn ranks_within_a_pass_add_and_experiments_do_not() {
    let run_of = |prefixes: [&str; 4]| {
        let folder = Folder::new();
        for (index, prefix) in prefixes.iter().enumerate() {
            let counters = COUNTERS
                .replace("SQ_WAVES", ["SQ_WAVES", "SQ_INSTS"][index / 2])
                .replace(",40,", &format!(",4{index},"));
            folder.file(&format!("pmc_{}/{prefix}_counter_collection.csv", index / 2 + 1), counters);
        }
        folder.import()
    };
    let ranks = run_of(["40", "41", "42", "43"]);
    assert_eq!(
        (ranks.runs.len(), ranks.runs[0].kernel("scale").0, ranks.runs[0].counter("SQ_INSTS")),
        (1, Some(2), 24.0)
    );
    assert!(ranks.assumptions[0].text.contains("ranks"));
    assert_eq!(run_of(["n1", "n2", "n1", "n2"]).run_names(), ["n1", "n2"]);
}

#[test]
fn passes_merged_into_one_file_are_still_passes() {
    let passes =
        [("_a", 1), ("_b", 2)].map(|(suffix, counter)| Rocpd::new(suffix).dispatch(1, 10, 5, &[(counter, 3.0)]).sql());
    let outcome = Folder::new().database("merged.db", &passes.concat()).import();
    assert_eq!((outcome.runs[0].kernel("gemm(float*)").0, outcome.runs[0].counter("TCC_HIT")), (Some(1), 3.0));
    assert!(outcome.assumptions[0].text.contains("passes"));
}

fn processes(all: [(&str, i64); 2]) -> Folder {
    let folder = Folder::new();
    for (((host, start), suffix), pid) in all.into_iter().zip(["_a", "_b"]).zip(40..) {
        let database = Rocpd::new(suffix).process(host, pid).dispatch(2, start, SECOND, &[]);
        folder.database(&format!("{host}/{pid}_results.db"), &database.sql());
    }
    folder
}

#[test]
fn processes_that_ran_together_are_ranks_unless_told_otherwise() {
    for folder in [processes([("alder", 10), ("alder", 500)]), processes([("alder", 10), ("birch", 99 * SECOND)])] {
        let outcome = folder.import();
        assert_eq!((outcome.run_names(), outcome.runs[0].run.processes.len()), (vec!["results"], 2));
        assert!(outcome.assumptions[0].text.contains("taken as ranks"));
        let apart = folder.import_as(Grouping::Separate);
        assert_eq!((apart.run_names(), apart.assumptions.len()), (vec!["results (pid 40)", "results (pid 41)"], 0));
    }
}

#[test]
fn reruns_are_separate_runs_unless_told_otherwise() {
    let in_containers = processes([("0a1b2c3d4e5f", 10), ("5f4e3d2c1b0a", 10)]);
    for folder in [processes([("alder", 10), ("alder", 60 * SECOND)]), in_containers] {
        let outcome = folder.import();
        assert_eq!(outcome.run_names(), ["results (pid 40)", "results (pid 41)"]);
        assert!(outcome.assumptions[0].text.contains("2 runs"));
        assert_eq!(folder.import_as(Grouping::OneRun).runs[0].kernel("scale").0, Some(2));
    }
}

#[test]
fn numbered_names_are_ranks_where_their_times_overlap() {
    let found = Folder::new()
        .file("train_rank0_kernel_trace.csv", TRACE)
        .file("train_rank1_kernel_trace.csv", TRACE.replace(",40,", ",41,"))
        .only_run();
    assert_eq!(found.name, "train");
    assert_eq!(found.run.processes.iter().map(|process| process.rank).collect::<Vec<_>>(), [Some(0), Some(1)]);
}

#[test]
fn a_process_is_read_from_its_richest_format_that_has_kernels() {
    let format_with = |database: Rocpd| {
        let folder = Folder::new();
        folder.database("a_results.db", &database.sql()).file("a_kernel_trace.csv", TRACE);
        folder.file("a_results.json", super::v3_json::results(&["kernel_dispatch"])).only_run().format
    };
    assert_eq!(format_with(Rocpd::new("_a").dispatch(1, 10, 5, &[])), "rocpd");
    assert_eq!(format_with(Rocpd::new("_a")), "rocprofv3-json");
}
