use profboard_api::{EXCLUDED_TAG, TimeKind};

use super::*;
use crate::compare::elapsed::tests::{Program, program};
use crate::compare::tests::{steady, tree};
use crate::names;

/// A run for each day of March, in which `dot` takes the given time.
fn nights(compiler: &str, dots: &[i64]) -> Vec<Profile> {
    let night = |(day, dot): (usize, &i64)| {
        let regions = [("main", 600 + dot), ("main/solve", 500 + dot), ("main/solve/dot", *dot)];
        let mut profile = tree(&format!("{compiler}{day}"), &regions);
        profile.listed.date = Some(format!("2026-03-{:02}T12:00:00Z", day + 1));
        profile.run.metadata.insert("compiler".into(), compiler.into());
        profile
    };
    dots.iter().enumerate().map(night).collect()
}

fn of(runs: &[Profile], query: TrendQuery) -> Trend {
    trend(&runs.iter().collect::<Vec<_>>(), &query, &NoCounters).unwrap()
}

#[test]
fn a_change_is_found_on_its_line_and_blamed_on_the_region_that_moved() {
    let clang = nights("clang", &[400, 410, 150, 390, 400, 405, 600, 610, 590, 600]);
    let runs = [clang, nights("gcc", &[300, 310, 290, 300, 700, 305, 295, 300, 310, 300])].concat();
    let trend = of(&runs, TrendQuery { split: Some("compiler".into()), ..TrendQuery::default() });
    assert_eq!(trend.headline, "Total time with `clang` became 1.20× slower on 2026-03-07, mainly in `dot`.");
    assert_eq!((trend.changes[0].line, trend.changes[0].point, trend.changes[0].causes.len()), (0, 6, 1));
    assert!(trend.changes[0].link.ends_with("clang5&candidate=clang6,clang7,clang8,clang9&by=regions"));
    assert_eq!(
        trend.changes[0].causes[0].change_ns, 199,
        "the mean of 600 against that of 401, without the night of 150"
    );
    assert_eq!(trend.choices.split, ["arch", "gpu", "none", "compiler"]);
}

#[test]
fn lines_are_split_unasked_by_a_field_that_shows_a_change() {
    let runs = [nights("clang", &[400, 400, 400, 400, 600, 600, 600]), nights("gcc", &[10; 7])].concat();
    let trend = of(&runs, TrendQuery::default());
    assert_eq!(trend.headline, "Total time with `clang` became 1.20× slower on 2026-03-05, mainly in `dot`.");
    assert_eq!(trend.choices.split, ["compiler", "arch", "gpu", "none"]);
    assert_eq!(of(&runs, TrendQuery { split: Some("arch".into()), ..TrendQuery::default() }).changes, []);
}

#[test]
fn runs_of_other_programs_or_sizes_stay_off_the_line() {
    let mut larger = nights("large", &[9000; 4]);
    larger.iter_mut().for_each(|run| drop(run.run.metadata.insert("problem_size".into(), "60".into())));
    let runs = [nights("c", &[400; 7]), larger, vec![tree("other", &[("render", 5)])]].concat();
    let plotted = |workload: Option<&str>| {
        let trend = of(&runs, TrendQuery { workload: workload.map(str::to_owned), ..TrendQuery::default() });
        let choices: Vec<u64> = trend.choices.workloads.iter().map(|workload| workload.runs).collect();
        (trend.lines.iter().map(|line| line.points.len()).sum::<usize>(), choices)
    };
    assert_eq!(plotted(None), (7, vec![7, 4, 1, 12]));
    assert_eq!(plotted(Some("large2")), (4, vec![4, 7, 1, 12]));
    assert_eq!(plotted(Some("all")), (12, vec![12, 7, 4, 1]));
}

#[test]
fn a_stray_run_is_left_out_of_a_changes_comparison() {
    let trend = of(&nights("c", &[400, 400, 400, 400, 400, 600, 600, 9000, 600, 600, 600]), TrendQuery::default());
    assert_eq!(trend.changes[0].link, "compare?base=c0,c1,c2,c3,c4&candidate=c5,c6,c8,c9,c10&by=regions");
}

#[test]
fn a_regression_and_its_fix_are_two_changes() {
    let trend = of(&nights("c", &[400, 400, 400, 400, 700, 700, 700, 400, 400, 400]), TrendQuery::default());
    assert_eq!(
        trend.changes.iter().map(|change| change.point).collect::<std::collections::BTreeSet<_>>(),
        [4, 7].into()
    );
}

#[test]
fn excluded_runs_and_new_baselines_make_no_change() {
    let mut runs = nights("c", &[400, 400, 400, 400, 700, 700]);
    assert_eq!(of(&runs, TrendQuery::default()).changes.len(), 1);
    for tag in [EXCLUDED_TAG, NEW_BASELINE_TAG] {
        runs[4].listed.tags = [(tag.into(), "true".into())].into();
        assert_eq!(of(&runs, TrendQuery::default()).headline, "No lasting change in 6 runs.");
    }
}

#[test]
fn a_region_is_plotted_with_those_below_it() {
    let trend = of(&nights("c", &[400]), TrendQuery { row: Some(names::key("main / solve")), ..TrendQuery::default() });
    assert_eq!((trend.title.as_str(), trend.lines[0].points[0].value), ("Time in solve", Some(900.0)));
}

#[test]
fn commits_keep_the_order_of_their_runs_and_a_missing_kernel_is_a_gap() {
    let mut runs = [steady("a", &[("k", 7), ("x", 1)]), steady("b", &[("x", 1)]), steady("c", &[("k", 9)])];
    for (run, commit) in runs.iter_mut().zip(["f00", "12e45"]) {
        run.listed.tags.insert("commit".into(), commit.into());
    }
    let query =
        TrendQuery { x: Some("commit".into()), row: Some(names::key("k")), per_call: true, ..TrendQuery::default() };
    let trend = of(&runs, query);
    assert_eq!(trend.x.labels, ["f00", "12e45"]);
    assert_eq!(trend.lines[0].points.iter().map(|point| point.value).collect::<Vec<_>>(), [Some(7.0), None]);
    assert_eq!(trend.diagnostics.texts()[0], "Left out: 1 run without a value of 'commit'.");
}

#[test]
fn another_program_is_no_change() {
    let mut runs =
        [("a", 100), ("a", 100), ("a", 100), ("b", 900), ("b", 900), ("b", 900)].map(|kernel| steady("run", &[kernel]));
    runs.iter_mut().zip(1..).for_each(|(run, day)| run.listed.date = Some(format!("2026-03-0{day}T00:00:00Z")));
    let trend = of(&runs, TrendQuery { workload: Some("all".into()), ..TrendQuery::default() });
    assert!(trend.changes.is_empty() && trend.diagnostics.texts()[0].contains("different programs"));
}

#[test]
fn a_benchmarks_trend_is_of_what_every_run_has_and_a_lost_night_has_no_point() {
    let nights: [&[f64]; 3] = [&[2.0, 8.0], &[3.0], &[0.0, 0.0]];
    let night = |(day, latencies): (usize, &[f64])| {
        let results = [("mm fwd", "x", latencies), ("rope fwd", "x", &[50.0])];
        let mut profile = crate::benchmarks::tests::timed(&day.to_string(), &results);
        profile.listed.date = Some(format!("2026-03-0{}T12:00:00Z", day + 1));
        profile
    };
    let runs: Vec<Profile> = nights.into_iter().enumerate().map(night).collect();
    let query = TrendQuery { row: Some(names::key("mm fwd")), ..TrendQuery::default() };
    let trend = trend(&Vec::from_iter(&runs), &query, &NoCounters).unwrap();
    assert_eq!(Vec::from_iter(trend.lines[0].points.iter().map(|point| point.value)), [Some(2e6), Some(3e6), None]);
}

#[test]
fn a_size_is_a_number_however_it_is_written() {
    let sized = |sizes: [&str; 2]| {
        let mut runs = nights("c", &[400, 900]);
        for (run, size) in runs.iter_mut().zip(sizes) {
            run.run.metadata.insert("problem_size".into(), size.into());
        }
        runs
    };
    let by_size = TrendQuery { x: Some("problem_size".into()), ..TrendQuery::default() };
    assert_eq!(of(&sized(["524288", "1.04858e+06"]), by_size.clone()).x.scale, TrendScale::Number);
    assert_eq!(of(&sized(["524288", "1234e56"]), by_size).x.scale, TrendScale::Category);
    assert!(of(&sized(["1048576", "1048576.000000"]), TrendQuery::default()).choices.workloads.is_empty());
}

#[test]
fn elapsed_time_leads_and_kernel_time_is_a_choice() {
    let night = |day: i64| {
        let mut run =
            Program { idle: if day < 6 { 20 } else { 530 }, start_up: day % 3 * 90_000, ..program() }.run("night");
        run.listed.date = Some(format!("2026-03-0{day}T00:00:00Z"));
        run
    };
    let runs = Vec::from_iter((1..10).map(night));
    let headline = |time| of(&runs, TrendQuery { time, ..TrendQuery::default() }).headline;
    let change = "became 1.50× slower on 2026-03-06, mainly through more idle time: the GPU waits longer for the host.";
    assert_eq!(headline(None), format!("Elapsed time per step {change}"));
    assert!(headline(Some(TimeKind::Run)).starts_with("Elapsed time without start-up became 1.50× slower"));
    assert_eq!(headline(Some(TimeKind::Total)), "No lasting change in 9 runs.");
}

#[test]
fn a_steady_step_does_not_hide_slower_kernels() {
    let night = |day: i64| {
        let (gemm, idle) = if day < 6 { (100, 900) } else { (150, 850) };
        let mut run = Program { kernels: vec![("gemm", gemm)], idle, ..program() }.run("night");
        run.listed.date = Some(format!("2026-03-0{day}T00:00:00Z"));
        run
    };
    assert_eq!(
        of(&Vec::from_iter((1..10).map(night)), TrendQuery::default()).headline,
        "Elapsed time per step has no lasting change, but kernel time became 1.50× slower on 2026-03-06, \
         mainly in `gemm`."
    );
}

fn regressions_of(runs: &[Profile], project: Option<&str>) -> Vec<(String, bool)> {
    let found = regressions::search(&Vec::from_iter(runs), project).unwrap().regressions;
    found.into_iter().map(|found| (found.finding.runs[0].clone(), found.is_gone)).collect()
}

#[test]
fn a_regression_is_a_change_for_the_worse_until_the_level_is_back() {
    let of = |dots: &[i64]| regressions_of(&nights("cc", dots), None);
    assert_eq!(of(&[400, 401, 402, 600, 601, 602]), [("cc3".to_owned(), false)]);
    assert_eq!(of(&[600, 601, 602, 400, 401, 402]), []);
    assert_eq!(of(&[400, 401, 402, 600, 601, 602, 403, 404, 402]), [("cc3".to_owned(), true)]);
    assert_eq!(of(&[400, 401, 402, 800, 801, 802, 603, 604, 602]), [("cc3".to_owned(), false)]);
}

#[test]
fn runs_that_are_no_history_have_no_regression() {
    let mut runs = nights("cc", &[400, 401, 402, 600, 601, 602]);
    (0..).zip(&mut runs).for_each(|(minute, run)| run.listed.date = Some(format!("2026-03-01T12:0{minute}:00Z")));
    assert_eq!((regressions_of(&runs, None).len(), regressions_of(&runs, Some("app")).len()), (0, 1));

    let mut variants = runs.clone();
    (0..)
        .zip(&mut variants)
        .for_each(|(at, run)| drop(run.run.metadata.insert("variant".into(), (at / 3).to_string())));
    assert_eq!(regressions_of(&variants, Some("app")), []);

    for run in &mut runs {
        (run.listed.imported_at, run.listed.upload) = (run.listed.date.take().unwrap(), Some("one drop".into()));
    }
    assert_eq!(regressions_of(&runs, Some("app")), []);
}

#[test]
fn measures_that_get_worse_together_are_one_regression() {
    let mut runs = nights("cc", &[400; 8]);
    for (day, run) in (0..).zip(&mut runs) {
        let measure = |name: &str, unit: &str, values: [f64; 2], is_higher_better| profboard_api::RunMeasure {
            name: name.into(),
            value: values[day / 4],
            unit: unit.into(),
            is_higher_better,
        };
        run.listed.measures = vec![
            measure("hits", "%", [50.0, 90.0], true),
            measure("rate", "tokens/s", [900.0, 800.0], true),
            measure("ttft", "ms", [100.0, 150.0], false),
        ];
    }
    let found = regressions::search(&Vec::from_iter(&runs), None).unwrap().regressions;
    let headline = "ttft became 1.50× worse (100 ms → 150 ms) on 2026-03-05. `rate` got worse too.";
    assert_eq!(Vec::from_iter(found.iter().map(|found| found.finding.headline.as_str())), [headline]);
}

#[test]
fn a_renamed_kernel_is_no_cause() {
    let night = |day: i64| {
        let kernels = if day < 6 { [("gemm", 100), ("rows", 90)] } else { [("gemm", 200), ("online", 91)] };
        let kernels = [&kernels[..], &[("copy", 5), ("fill", 5)]].concat();
        let mut run = Program { kernels, ..program() }.run("night");
        run.listed.date = Some(format!("2026-03-0{day}T00:00:00Z"));
        run
    };
    let headline = of(&Vec::from_iter((1..10).map(night)), TrendQuery::default()).headline;
    assert!(headline.ends_with("on 2026-03-06, mainly in `gemm`."), "{headline}");
}
