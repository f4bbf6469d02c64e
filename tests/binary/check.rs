//! The gate.

use serde_json::json;

use crate::support::*;

/// Imports a run of `gemm` with the project, the day of March and the architecture.
fn night(sandbox: &Sandbox, project: &str, day: u64, arch: &str, gemm_ns: u64) -> String {
    let id = sandbox.import(&format!("{project}-{day}-{arch}"), &steady_trace(&[("gemm", gemm_ns + day)]));
    sandbox.text(&["import", &format!("{project}-{day}-{arch}"), "--arch", arch]);
    sandbox.text(&["edit", &id, "--tag", &format!("project={project}"), "--date", &format!("2026-03-{day:02}")]);
    id
}

fn read(sandbox: &Sandbox, file: &str) -> String {
    std::fs::read_to_string(sandbox.path(file)).unwrap()
}

#[test]
fn the_default_baseline_is_the_recent_past_of_the_same_project_and_gpu() {
    let sandbox = Sandbox::new();
    let past = [1, 2, 3].map(|day| night(&sandbox, "app", day, "gfx942", 10_000));
    night(&sandbox, "other", 4, "gfx942", 20_000);
    night(&sandbox, "app", 5, "sm_90", 30_000);
    let slow = night(&sandbox, "app", 6, "gfx942", 12_000);
    let next = night(&sandbox, "app", 7, "gfx942", 12_000);
    let baseline = |args: &[&str]| {
        column(&sandbox.run(&[&["check", "--json"], args].concat()).json()["comparison"]["sides"][0]["runs"], "id")
    };

    let failed = sandbox.run(&["check", &slow]);
    assert_eq!(failed.code, Some(3));
    assert_contains(&failed.stdout, "Failed: 1 confirmed regression. A step is 1.20× slower");
    assert_eq!(baseline(&[&slow]), json!(past));
    assert_eq!(baseline(&[&slow, "--recent", "1"]), json!([past[2]]));
    assert_eq!(sandbox.json(&["check", &past[2]])["status"], "passed");
    assert_eq!(sandbox.json(&["check", &past[0]])["status"], "skipped");

    sandbox.text(&["edit", &past[1], "--tag", "excluded=true"]);
    assert_eq!(baseline(&[&slow]), json!([past[0], past[2]]));
    sandbox.text(&["edit", &slow, "--tag", "new-baseline=true"]);
    assert_eq!(baseline(&[&next]), json!([slow]));
    assert_eq!(sandbox.json(&["check", &next])["status"], "passed");
}

#[test]
fn other_architectures_are_refused_or_skipped_by_name() {
    let sandbox = Sandbox::new();
    let (amd, nvidia) = (night(&sandbox, "app", 1, "gfx942", 1000), night(&sandbox, "app", 2, "sm_90", 9000));
    let later = night(&sandbox, "app", 3, "sm_90", 9000);
    sandbox.run(&["check", &amd, &nvidia]).assert_failed(1, "ran on gfx942, and 'app-2-sm_90' ran on sm_90");
    assert_eq!(sandbox.run(&["check", &amd, &nvidia, "--allow-mixed-arch"]).code, Some(4));

    let skipped = sandbox.text(&["check", &amd, "--require-arch", "sm_90a,gfx950", "--junit", "out.xml"]);
    assert_contains(&skipped, "Skipped 'app-1-gfx942': it ran on gfx942, and sm_90a or gfx950 is required.");
    assert_contains(read(&sandbox, "out.xml"), "<skipped message=");
    let narrowed = sandbox.json(&["check", "project=app", &later, "--require-arch", "sm_90a"]);
    assert_eq!(
        (&narrowed["status"], narrowed["comparison"]["sides"][0]["runs"][0]["id"].as_str()),
        (&json!("passed"), Some(&*nvidia))
    );
    sandbox.run(&["check", &amd, "--require-arch", "H100"]).assert_failed(2, "not an architecture id");
}

#[test]
fn a_budget_applies_without_a_baseline() {
    let sandbox = Sandbox::new();
    sandbox.results("out", &steady_trace(&[("gemm", 2000)]));
    let check = |budget: &str| sandbox.write("budget.toml", budget).run(&["check", "out", "--budget", "budget.toml"]);
    assert_eq!(check("[total]\nmax_time = '20 us'").code, Some(0));
    let broken = check("[[kernel]]\nname = 'gemm'\nmax_per_call = '1.5 us'");
    assert_eq!(broken.code, Some(3));
    assert_contains(broken.stdout, "The time per call in `gemm` is 2.00 µs, over the limit of 1.50 µs.");
    check("[total]\nmax = '1 s'").assert_failed(1, "budget.toml: line 2: unknown field `max`");
}

/// The recipe of `docs/ci.md`.
#[test]
fn a_pull_request_is_held_to_the_main_branch_on_a_server() {
    let (team, ci) = (Sandbox::new(), Sandbox::new());
    let token = team.token("ci", "editor");
    let server = team.serve(&["--auth"]);
    let name = "k<\"a\"&b>|`x`</failure>";
    let job = |branch: &str, duration: u64| {
        let folder = format!("results-{duration}");
        ci.results(&folder, &steady_trace(&[(name, duration)])).write("budget.toml", "tolerance = '3%'");
        let args = format!(
            "check {folder} --server {} --tag project=solver --tag branch={branch} --among branch=main \
             --budget budget.toml --markdown check.md --junit check.xml",
            server.url
        );
        Finished::of(ci.command(&Vec::from_iter(args.split(' '))).env("PROFBOARD_TOKEN", &token)).code
    };
    assert_eq!([job("main", 1000), job("main", 1001), job("topic", 1500), job("topic", 1501)], [0, 0, 3, 3].map(Some));

    let markdown = read(&ci, "check.md");
    assert_contains(&markdown, "| `k<\"a\"&b>\\|'x'</failure>` | 10.0 µs | 15.0 µs |");
    assert_contains(&markdown, &format!("[Open the comparison](<{}/compare?base=", server.url));
    let junit = read(&ci, "check.xml");
    assert_contains(&junit, "tests=\"1\" failures=\"1\"");
    assert_contains(&junit, "name=\"k&lt;&quot;a&quot;&amp;b&gt;|`x`&lt;/failure&gt;\"><failure ");
    assert_eq!(junit.matches("</failure>").count(), 1);
}

/// Fifty calls of each kernel, given by its name, duration and grid. A duration of 0 is a row without times, which is
/// kept for its counter.
fn gridded(kernels: &[(&str, u64, u64)]) -> String {
    let mut text = "Index,KernelName,gpu-id,BeginNs,EndNs,wgr,grd,SQ_WAVES\n".to_owned();
    for (id, (name, ns, grid)) in (1..).zip(kernels.repeat(50)) {
        let start = if ns == 0 { 0 } else { id * 10_000_000 };
        text += &format!("{id},{name},1,{start},{},256,{grid},4\n", start + ns);
    }
    text
}

#[test]
fn what_cannot_be_judged_is_no_pass() {
    let (gemm, axpy) = (("gemm", 100_000, 65_536), ("axpy", 10_000, 65_536));
    let one_untimed = "999,gemm,1,0,0,256,65536,4\n";
    let mostly_typical = [vec![gemm; 3], vec![("gemm", 900_000, 65_536)]].concat();
    for (base, candidate, code, said) in [
        (vec![gemm, axpy], gridded(&[("gemm", 300_000, 65_536), axpy]) + one_untimed, 3, "`gemm` is 3.00× slower"),
        (vec![gemm, axpy], gridded(&[gemm, axpy]) + one_untimed, 0, "Some calls of `gemm` have no time"),
        (
            vec![gemm, axpy],
            gridded(&[("gemm", 0, 65_536), ("axpy", 0, 65_536)]),
            4,
            "100% of the time cannot be judged",
        ),
        (vec![gemm, axpy], gridded(&[("gemm", 0, 65_536), axpy]), 4, "for the 9.1% of the time that can be compared"),
        (vec![gemm; 2], gridded(&[gemm, ("gemm", 0, 65_536)]), 4, "some calls of `gemm` have no time"),
        (vec![gemm, axpy], gridded(&[("matmul", 1_000_000, 256), ("saxpy", 100_000, 256)]), 3, "10.0× higher"),
        (vec![gemm, axpy], gridded(&[("gemm", 1_000_000, 69_632), axpy]), 4, "launch shapes differ for `gemm`"),
        (vec![gemm; 4], gridded(&mostly_typical), 4, "looks 3.00× slower"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.results("base", &gridded(&base)).results("new", &candidate);
        let finished = sandbox.run(&["check", "base", "new", "--junit", "out.xml"]);
        assert_eq!(finished.code, Some(code), "{}{}", finished.stdout, finished.stderr);
        assert_contains(&finished.stdout, said);
        assert!(!finished.stdout.contains("within noise"), "{}", finished.stdout);
        assert_contains(read(&sandbox, "out.xml"), &format!("errors=\"{}\"", u8::from(code == 4)));
    }
}

#[test]
fn a_budget_judges_what_has_no_verdict() {
    let sandbox = Sandbox::new();
    sandbox.results("base", &gridded(&[("gemm", 100_000, 65_536)])).results("new", &gridded(&[("gemm", 90_000, 1024)]));
    for (limit, code) in [("max_calls = 50", 4), ("max_increase = '1%'", 0), ("max_per_call = '80 us'", 3)] {
        sandbox.write("budget.toml", format!("[[kernel]]\nname = 'gemm'\n{limit}"));
        assert_eq!(sandbox.run(&["check", "base", "new", "--budget", "budget.toml"]).code, Some(code), "{limit}");
    }
}

#[test]
fn a_run_that_fits_none_of_the_earlier_ones_is_no_first_run() {
    let sandbox = Sandbox::new();
    sandbox.import("old", &steady_trace(&[("gemm", 1000)]));
    let renamed = sandbox.import("new", &steady_trace(&[("matmul", 10_000)]));
    let finished = sandbox.run(&["check", &renamed, "--json"]);
    assert_eq!((finished.code, &finished.json()["status"]), (Some(4), &json!("inconclusive")));
    sandbox.text(&["edit", &renamed, "--tag", "new-baseline=true"]);
    assert_eq!(sandbox.json(&["check", &renamed])["status"], "skipped");
}

#[test]
fn a_candidate_that_lost_data_is_no_pass() {
    let sandbox = Sandbox::new();
    let whole = gridded(&[("gemm", 100_000, 256)]);
    let backwards = "999,gemm,1,500,400,256,256,4\n";
    sandbox.results("base", &whole).results("few", &(whole.clone() + backwards));
    sandbox.results("many", &(whole + &backwards.repeat(10)));
    assert_eq!(sandbox.json(&["check", "base", "few"])["status"], "passed");
    let finished = sandbox.run(&["check", "base", "many"]);
    assert_eq!(finished.code, Some(4));
    assert_contains(&finished.stdout, "Data is missing or wrong in '");
    assert_contains(&finished.stdout, "10 rows were left out");
    let id = sandbox.json(&["import", "many"])["runs"][0]["id"].as_str().unwrap().to_owned();
    assert_contains(&sandbox.serve(&[]).get(&format!("runs/{id}"))["headline"], "Some of the recording is missing");
}
