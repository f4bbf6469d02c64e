//! `record` under launchers, and the import of ranks' folders.

use profboard_import::RankFolder;
use serde_json::{Value, json};

use crate::support::*;

fn rows(sandbox: &Sandbox, query: &str) -> Value {
    sandbox.json(&["sql", query])["rows"].clone()
}

/// Starts ranks 0 to 2 as a launcher that sets these variables would, and imports the root.
fn record_job(sandbox: &Sandbox, profiler: &str, [global, local]: [&str; 2]) -> Value {
    for rank in 0..3 {
        let script = format!("touch ran-{rank}");
        let program = ["annotated", "sh", "-c", &script];
        let program = &program[usize::from(profiler != "caliper" || rank == 1)..];
        let mut command = sandbox.record(&format!("--profiler {profiler} --ranks 0,2 -o job"), program);
        // Slurm's numbers are those of the outer launcher, unless it is the only one.
        command.env("SLURM_PROCID", "7").env(global, rank.to_string()).env(local, (rank % 2).to_string());
        let finished = Finished::of(&mut command);
        assert!(finished.code == Some(0) && sandbox.path(&format!("ran-{rank}")).exists(), "{}", finished.stderr);
        assert_eq!(
            sandbox.without_root(&finished.stderr).contains("profboard import ~/job --data=~/data\n"),
            rank == 0
        );
    }
    assert!(!sandbox.path("data").exists());
    let names = sandbox.path("job").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut ranks: Vec<_> =
        names.map(|name| RankFolder::parse(&name).map(|folder| (folder.rank, folder.local_rank))).collect();
    ranks.sort();
    assert_eq!(ranks, [Some((Some(0), Some(0))), Some((Some(2), Some(0)))]);
    let runs = sandbox.json(&["import", "job"])["runs"].clone();
    assert_eq!(column(&runs, "name"), json!(["job"]));
    runs[0].clone()
}

#[test]
fn chosen_ranks_write_their_own_folders_and_one_import_makes_them_one_run() {
    let sandbox = Sandbox::with_stand_ins(&[small_trace(100), small_trace(1000)]);
    record_job(&sandbox, "rocprofv3", ["RANK", "LOCAL_RANK"]);
    let by_rank = "SELECT rank, sum(duration_ns) FROM dispatches GROUP BY rank";
    assert_eq!(rows(&sandbox, by_rank), json!([[0, 1400], [2, 9500]]));

    let sandbox = Sandbox::with_stand_ins(&[nsys_export(30), nsys_export(50)]);
    record_job(&sandbox, "nsys", ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK"]);
    assert_eq!(rows(&sandbox, by_rank), json!([[0, 30], [2, 50]]));

    let sandbox = Sandbox::with_stand_ins(&[hipprof_totals(80), hipprof_totals(20)]);
    assert_eq!(record_job(&sandbox, "hipprof", ["SLURM_PROCID", "SLURM_LOCALID"])["kernel_time_ns"], 100);

    let sandbox = Sandbox::with_stand_ins(&[caliper_profile(0.5), caliper_profile(0.25)]);
    record_job(&sandbox, "caliper", ["PMI_RANK", "MPI_LOCALRANKID"]);
    assert_contains(sandbox.calls(), "use.mpi=false");
    let by_rank = "SELECT rank, host_inclusive_ns FROM regions WHERE name = 'main' ORDER BY rank";
    assert_eq!(rows(&sandbox, by_rank), json!([[0, 500_000_000], [2, 250_000_000]]));
}

#[test]
fn a_launcher_that_profboard_starts_makes_a_run_of_each_repeat() {
    let sandbox = Sandbox::with_stand_ins(&[10, 20, 30, 40].map(|unit| steady_trace(&[("gemm", unit)])));
    let flags = "--profiler rocprofv3 --launcher 'mpirun -n 3' --ranks 1-2 --repeat 2 --name job";
    let finished = Finished::of(&mut sandbox.record(flags, &["sh", "-c", "echo rank $OMPI_COMM_WORLD_RANK"]));
    assert_contains(finished.stdout, &"rank 0\nrank 1\nrank 2\n".repeat(2));
    let query = "SELECT name, rank, max(duration_ns) FROM runs JOIN dispatches USING (run) GROUP BY name, rank";
    assert_eq!(
        rows(&sandbox, query),
        json!([["job #1", 1, 10], ["job #1", 2, 20], ["job #2", 1, 30], ["job #2", 2, 40]])
    );

    let dry =
        Finished::of(&mut sandbox.record("--profiler nsys --launcher 'torchrun --nnodes 1' --dry-run", &["python"]));
    assert_contains(dry.stdout, "torchrun --nnodes 1 --no-python /");
}

#[test]
fn a_batch_script_and_a_job_of_one_process_import_at_once() {
    for variables in [[("SLURM_PROCID", "0"), ("SLURM_JOB_ID", "12")], [("RANK", "0"), ("WORLD_SIZE", "1")]] {
        let sandbox = Sandbox::with_stand_ins(&[small_trace(1)]);
        let report = Finished::of(sandbox.record("--profiler rocprofv3 --json", &["true"]).envs(variables)).json();
        assert_eq!(column(&report["runs"], "dispatches"), json!([4]));
    }
}

#[test]
fn ranks_agree_on_a_root_and_a_second_job_in_it_is_warned_of() {
    let sandbox = Sandbox::with_stand_ins(&[small_trace(1), small_trace(2)]);
    let step = [("SLURM_PROCID", "1"), ("SLURM_JOB_ID", "12"), ("SLURM_STEP_ID", "3")];
    let start = || Finished::of(sandbox.record("--profiler rocprofv3", &["false"]).envs(step));
    assert_eq!((start().code, sandbox.path("profboard-results/false-12.3").is_dir()), (Some(1), true));
    start().assert_failed(1, "holds rank 1 of an earlier job");
}

#[test]
fn two_jobs_in_one_root_are_two_runs_and_separate_overrules_the_joining() {
    let sandbox = Sandbox::new();
    for (folder, duration) in [
        ("a_global0_local0_pid5", 1),
        ("b_global1_local0_pid6", 2),
        ("a_global0_local0_pid90", 4),
        ("b_global1_local0_pid80", 8),
    ] {
        sandbox.results(&format!("root/{folder}"), &trace([("gemm", 1, duration)]));
    }
    let report = sandbox.json(&["import", "root"]);
    assert_eq!(column(&report["runs"], "kernel_time_ns"), json!([3, 12]));
    assert_contains(&report["assumptions"], "2 jobs wrote here");
    assert_eq!(rows(&sandbox, "SELECT DISTINCT host FROM devices ORDER BY host"), json!([["a"], ["b"]]));
    assert_eq!(sandbox.json(&["import", "root", "--separate"])["runs"].as_array().unwrap().len(), 4);
}
