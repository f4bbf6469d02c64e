use super::*;
use crate::Grouping;

const GEMM: Launch = ("gemm", 10, 100);
const NORM: Launch = ("norm", 200, 7);

#[test]
fn exports_and_exports_of_exports_repeat_their_database() {
    let folder = Folder::new();
    let events = [event("HIPOPS", 40, GEMM), event("HIPOPS", 40, NORM)];
    folder
        .database("my-app.db", &database(40, 0, &[GEMM, NORM]))
        .file("my-app.json", trace(&[40], &events))
        .file("range_stream.json", trace(&[40], &events[1..]))
        .file("my-app.hipkernel.csv", totals(&[("gemm", 1, 100), ("norm", 1, 7)]))
        .file("range-my-app.db.hipkernel.csv", totals(&[("norm", 1, 7)]))
        .file("renamed.csv", totals(&[("gemm", 1, 100), ("norm", 1, 7)]));
    assert_eq!(folder.only_run().events.dispatches.len(), 2);
    let skipped = skipped(&folder);
    assert_eq!(skipped.iter().filter(|note| note.ends_with("repeats results/my-app.db")).count(), 5, "{skipped:?}");

    std::fs::remove_file(folder.path("my-app.db")).unwrap();
    let imported = folder.only_run();
    assert_eq!((imported.events.dispatches.len(), imported.run.kernel_totals.len()), (2, 0));
}

#[test]
fn a_merge_is_one_run_with_or_without_its_inputs() {
    let folder = Folder::new();
    folder.database("merged.db", &(database(40, 0, &[GEMM]) + &process(41, 2, &[NORM])));
    let alone = folder.only_run();
    let beside =
        folder.database("a.db", &database(40, 0, &[GEMM])).database("in/b.db", &database(41, 2, &[NORM])).only_run();
    assert_eq!([beside.kernel("gemm"), beside.kernel("norm")], [(Some(1), Some(100)), (Some(1), Some(7))]);
    assert_eq!((beside.name.as_str(), beside.id), ("merged", alone.id));

    let apart = folder.import_as(Grouping::Separate);
    assert_eq!(names(&apart), ["merged pid 40", "merged pid 41"]);
    assert_ne!(apart.runs[0].id, apart.runs[1].id);
}

#[test]
fn a_merged_trace_adds_only_the_processes_that_no_database_has() {
    let folder = Folder::new();
    folder.file("merged.json", trace(&[40, 41], &[event("HIPOPS", 40, GEMM), event("HIPOPS", 41, NORM)]));
    let imported = folder.database("b.db", &database(41, 0, &[NORM])).only_run();
    assert_eq!([imported.kernel("gemm"), imported.kernel("norm")], [(Some(1), Some(100)), (Some(1), Some(7))]);

    let outcome = folder.database("a.db", &database(40, 0, &[GEMM])).import();
    assert_eq!(outcome.runs.iter().map(|run| run.events.dispatches.len()).collect::<Vec<_>>(), [1, 1]);
}

#[test]
fn a_pid_that_recurs_is_another_run_unless_the_user_says_otherwise() {
    let folder = Folder::new();
    folder
        .database("app/hip-prof-7.db", &database(40, 0, &[GEMM]))
        .database("app/hip-prof-8.db", &database(40, 60, &[GEMM]));
    folder.file("app/result_9.json", trace(&[40], &[event("HIPOPS", 40, NORM)]));
    let outcome = folder.import();
    assert_eq!((names(&outcome), outcome.assumptions.len()), (vec!["app 7", "app 8", "app 9"], 1));
    assert_eq!(folder.import_as(Grouping::OneRun).runs[0].kernel("gemm"), (Some(2), Some(200)));
}

#[test]
fn flagscale_ranks_are_one_run_and_a_rerun_is_another() {
    let folder = Folder::new();
    let add = |host: &str, rank: u32, pid: i64, second: i64| {
        let path = format!("llama/hipprof_report/{host}_global{rank}_local0_pid{pid}/result.db");
        folder.database(&path, &database(pid, second, &[GEMM]));
    };
    add("dcu_node-1.lab", 0, 90, 0);
    let run = folder.only_run();
    let process = &run.run.processes[0];
    assert_eq!((run.name.as_str(), process.host.as_deref(), process.rank), ("llama", Some("dcu_node-1.lab"), Some(0)));

    // The second job's rank 8 starts before its rank 0, and must not join the first job.
    add("node2", 8, 20, 300);
    add("dcu_node-1.lab", 0, 21, 302);
    let outcome = folder.import();
    let ranks: Vec<Vec<_>> =
        outcome.runs.iter().map(|run| run.run.processes.iter().filter_map(|p| p.rank).collect()).collect();
    assert_eq!((names(&outcome), ranks), (vec!["llama run 1", "llama run 2"], vec![vec![0], vec![0, 8]]));
    assert!(outcome.assumptions[0].text.contains("ran 2 times"));
    assert_eq!(folder.import_as(Grouping::Separate).runs.len(), 3);
}

#[test]
fn flagscale_totals_without_times_or_global_ranks_are_not_doubled() {
    let folder = Folder::new();
    for (local, pid) in [(0, 10), (1, 11), (0, 50), (1, 51)] {
        folder.file(&format!("h_globalna_local{local}_pid{pid}/result.hipkernel.csv"), totals(&[("gemm", 1, pid)]));
    }
    let times: Vec<_> = folder.import().runs.iter().map(|run| run.kernel("gemm")).collect();
    assert_eq!(times, [(Some(2), Some(21)), (Some(2), Some(101))]);
}

#[test]
fn files_without_results_say_why() {
    assert!(Folder::new().database("a.db", TABLES).refusal().contains("recorded no events"));
    assert!(Folder::new().file("a.json", trace(&[40], &[])).refusal().contains("recorded no events"));
    assert!(Folder::new().file("a.pftrace", b"\n\x02\x01\x02\x03\x04").refusal().contains("bring the .db file"));
    assert!(Folder::new().file("run.txt", "hello\nHIP_PROF:finish\n").refusal().contains("console log"));
}
