use profboard_api::{MatchedBy, Subject, Verdict};
use profboard_model::Repetitions;
use profboard_model::{Dispatch, Launch, Region, RegionTime, RunBuilder, Shape};
use proptest::prelude::*;

use super::*;
use crate::profile::same_gpus;
use crate::{Summarizer, names};

/// Kernels as name, work-items and durations.
pub(crate) fn shaped(id: &str, kernels: &[(&str, u64, &[i64])]) -> Profile {
    let mut summarizer = Summarizer::default();
    let mut builder = RunBuilder::new(&mut summarizer);
    for &(name, work_items, durations) in kernels {
        let kernel = builder.kernel(name);
        let launch = builder.launch(Launch { shape: Shape::flat(Some(work_items), Some(64)), ..Launch::default() });
        for &duration in durations {
            let duration_ns = (duration >= 0).then_some(duration);
            builder.dispatch(Dispatch { kernel, launch, duration_ns, ..Dispatch::default() }).unwrap();
        }
    }
    let run = builder.finish().unwrap();
    let listed = api::Run { id: id.into(), name: id.into(), arch: vec!["gfx942".into()], ..api::Run::default() };
    Profile { listed, summary: summarizer.finish(&run), run }
}

/// Ten equal calls of each kernel.
pub(crate) fn steady(id: &str, kernels: &[(&str, i64)]) -> Profile {
    let durations: Vec<[i64; 10]> = kernels.iter().map(|kernel| [kernel.1; 10]).collect();
    shaped(id, &kernels.iter().zip(&durations).map(|(kernel, all)| (kernel.0, 1024, &all[..])).collect::<Vec<_>>())
}

/// Regions as path and inclusive time.
pub(crate) fn tree(id: &str, regions: &[(&str, i64)]) -> Profile {
    let mut profile = shaped(id, &[]);
    let region = |&(path, ns): &(&str, i64)| Region {
        path: path.split('/').map(str::to_owned).collect(),
        host: RegionTime { inclusive_ns: Some(ns), exclusive_ns: None },
        ..Region::default()
    };
    profile.run.regions = regions.iter().map(region).collect();
    profile
}

fn two(base: &Profile, candidate: &Profile) -> Comparison {
    with(base, candidate, CompareQuery::default())
}

fn with(base: &Profile, candidate: &Profile, query: CompareQuery) -> Comparison {
    compare(&[vec![base], vec![candidate]], &query).unwrap()
}

fn row<'a>(comparison: &'a Comparison, name: &str) -> &'a api::Change {
    &comparison.rows.iter().find(|row| row.name.kernel == name).unwrap().change
}

fn waterfall(comparison: &Comparison) -> Vec<(&str, i64)> {
    comparison.outcomes[0].waterfall.iter().map(|step| (step.label.as_str(), step.change_ns)).collect()
}

fn assert_near(value: Option<f64>, expected: f64) {
    assert!((value.unwrap() / expected - 1.0).abs() < 1e-3, "{value:?} is not {expected}");
}

#[test]
fn a_kernel_of_three_dispatches_that_doubles_is_slower_in_single_runs() {
    let comparison =
        two(&shaped("a", &[("k", 64, &[1000, 1020, 980])]), &shaped("b", &[("k", 64, &[2040, 1960, 2000])]));
    assert_eq!(row(&comparison, "k").verdict, Some(Verdict::Slower));
    assert_near(row(&comparison, "k").ratio, 2.0);
    assert_eq!(comparison.outcomes[0].headline, "2.00× slower in kernel time, measured once; all of that is in `k`.");
}

/// The example of `docs/comparing.md`.
#[test]
fn the_interval_of_a_worked_example() {
    let runs = [100_000, 101_000, 99_000, 110_000, 111_000, 109_000].map(|ns| steady(&ns.to_string(), &[("gemm", ns)]));
    let comparison =
        compare(&[runs[..3].iter().collect(), runs[3..].iter().collect()], &CompareQuery::default()).unwrap();
    let change = row(&comparison, "gemm");
    // Variance 0.96e-4 run-wide and 1.11e-4 of the series, 17 degrees of freedom, t = 2.110.
    assert_near(change.ratio, 1.1);
    assert_near(change.interval.map(|interval| interval[0]), 1.0730);
    assert_near(change.interval.map(|interval| interval[1]), 1.1276);
    assert_eq!(change.verdict, Some(Verdict::Slower));
}

#[test]
fn small_changes_are_within_noise_and_many_equal_runs_are_unchanged() {
    let comparison = two(&steady("a", &[("k", 1000)]), &steady("b", &[("k", 1010)]));
    assert_eq!(
        comparison.outcomes[0].headline,
        "Kernel time is 1.01× higher, measured once, which is too close to confirm without repeats."
    );
    let (base, candidate) = (steady("a", &[("k", 1000)]), steady("b", &[("k", 1010)]));
    let repeated = compare(&[vec![&base; 2], vec![&candidate; 2]], &CompareQuery::default()).unwrap();
    assert_eq!(repeated.outcomes[0].headline, "Kernel time is 1.01× higher, which is within noise.");
    assert_eq!(row(&comparison, "k").verdict, Some(Verdict::Inconclusive));
    let run = steady("a", &[("k", 1000)]);
    let many = compare(&[vec![&run; 5], vec![&run; 5]], &CompareQuery::default()).unwrap();
    assert_eq!(row(&many, "k").verdict, Some(Verdict::Unchanged));
}

#[test]
fn two_dispatches_leave_a_suspect_that_more_runs_would_settle() {
    let comparison = two(&shaped("a", &[("k", 64, &[1000, 1000])]), &shaped("b", &[("k", 64, &[1300, 1300])]));
    assert_eq!(row(&comparison, "k").verdict, Some(Verdict::Suspect));
    assert_eq!(row(&comparison, "k").notes, ["needs 1 more run on each side to confirm"]);
}

#[test]
fn changes_that_offset_each_other_are_named() {
    let comparison = two(&steady("a", &[("x", 1000), ("y", 2000)]), &steady("b", &[("x", 2000), ("y", 1000)]));
    assert_eq!(
        comparison.outcomes[0].headline,
        "Kernel time is about the same, measured once. \
         `x` (+10.0 µs) and `y` (−10.0 µs) offset each other."
    );
}

#[test]
fn a_replaced_kernel_is_named_with_its_replacement() {
    let base = steady("a", &[("naive_matmul", 3000), ("copy", 1000)]);
    let headline = |kernels: &[(&str, i64)]| two(&base, &steady("b", kernels)).outcomes.remove(0).headline;
    let replaced = headline(&[("tiled", 1000), ("copy", 1000)]);
    assert!(replaced.contains("; all of that comes from replacing `naive_matmul` with `tiled`."), "{replaced}");
    let removed = headline(&[("copy", 1000)]);
    assert!(removed.contains("; all of that is in `naive_matmul`, which was removed."), "{removed}");
}

#[test]
fn the_headline_tells_speed_from_calls_and_from_outliers() {
    let headline = |durations: &[i64]| {
        two(&steady("a", &[("k", 1000)]), &shaped("b", &[("k", 1024, durations)])).outcomes.remove(0).headline
    };
    assert!(headline(&[1000; 5]).starts_with("Kernel time is 2.00× lower, measured once, mostly through fewer calls;"));
    let cold_start = [11_000, 1000, 1000, 1000, 1000, 1000, 1000, 1000, 1000, 1000];
    assert!(
        headline(&cold_start)
            .starts_with("Kernel time is 2.00× higher, measured once, which only repeats could confirm;")
    );
    let offset = two(&steady("a", &[("x", 1000), ("y", 1000)]), &steady("b", &[("x", 2000), ("y", 600)]));
    assert_eq!(
        offset.outcomes[0].headline,
        "1.30× slower in kernel time, measured once; all of that is in `x`. `y` (−4.00 µs) offsets part of the change."
    );
}

#[test]
fn uneven_changes_do_not_hide_a_large_total() {
    let names: Vec<String> = (0..40).map(|index| format!("k{index}")).collect();
    let run = |id, ns: fn(i64) -> i64| {
        steady(id, &names.iter().zip(0..).map(|(name, at)| (name.as_str(), ns(at))).collect::<Vec<_>>())
    };
    let comparison = two(&run("a", |_| 1000), &run("b", |at| 1000 + 500 * at));
    assert_eq!(comparison.outcomes[0].verdict, Some(Verdict::Slower));
    assert!(comparison.diagnostics.texts()[0].starts_with("Times changed so unevenly"));
}

#[test]
fn unfair_sides_are_warned_of() {
    let (mut base, mut candidate) = (steady("a", &[("k", 1000)]), steady("b", &[("k", 1000)]));
    base.listed.diagnostics.push(api::Diagnostic { text: "The clock ran backwards.".into(), ..Default::default() });
    base.listed.tags.insert(api::SYNTHETIC_TAG.into(), "true".into());
    candidate.run.counters.push(profboard_model::Counter::named("SQ_WAVES"));
    candidate.listed.arch.push("gfx90a".into());
    let warnings = two(&base, &candidate).diagnostics.texts().join("\n");
    for part in ["collected in 'b' and not in 'a'", "several kinds of GPU", "'a' is synthetic", "'a': The clock ran"] {
        assert!(warnings.contains(part), "{part} is not in {warnings}");
    }
}

#[test]
fn a_slowdown_of_everything_is_one_finding_and_is_not_subtracted() {
    let names: Vec<String> = (0..40).map(|index| format!("k{index}")).collect();
    let run = |id, ns| steady(id, &names.iter().map(|name| (name.as_str(), ns)).collect::<Vec<_>>());
    let comparison = two(&run("a", 1000), &run("b", 1200));
    assert!(comparison.rows.iter().all(|row| row.change.verdict == Some(Verdict::Slower)));
    assert_eq!(
        comparison.outcomes[0].headline,
        "1.20× slower in kernel time, measured once; nearly every kernel is about 1.20× slower."
    );
}

#[test]
fn names_match_more_loosely_only_where_that_is_unambiguous() {
    let run = |id, names: [&str; 5]| steady(id, &names.map(|name| (name, 1000)));
    let base = run("a", ["s(int, int)", "void p<1>(int)", "b<64>(int)", "t<1>", "t<2>"]);
    let comparison = two(&base, &run("b", ["s(int,int)", "p<1>", "ns::b<128>(int)", "t<1>", "t<3>"]));
    let matched = ["s(int, int)", "void p<1>(int)", "b<64>(int)", "t<2>"].map(|name| row(&comparison, name).matched_by);
    assert_eq!(
        matched,
        [Some(MatchedBy::Name), Some(MatchedBy::NameWithoutParameters), Some(MatchedBy::BaseName), None]
    );
    assert_eq!(row(&comparison, "t<3>").verdict, Some(Verdict::Added));
    assert_eq!(comparison.suggestions[0].pair, format!("{}.{}", names::key("t<2>"), names::key("t<3>")));

    let apart = CompareQuery { pair: vec![names::key("b<64>(int)")], ..CompareQuery::default() };
    let comparison = with(&base, &steady("b", &[("b<128>(int)", 1000)]), apart);
    assert_eq!(row(&comparison, "b<64>(int)").verdict, Some(Verdict::Removed));
}

#[test]
fn suggestions_follow_names_and_not_rank() {
    let base =
        steady("a", &[("fft_len_256_factors_8_4_8_col_2step", 900), ("fft_len_256_factors_4_4_4_4_row_aligned", 500)]);
    let tuned =
        steady("b", &[("fft_len_256_factors_4_4_4_4_col_3step", 400), ("fft_len_256_factors_8_4_2_row_aligned", 800)]);
    let comparison = two(&base, &tuned);
    assert_eq!(comparison.suggestions.len(), 2);
    assert!(
        comparison
            .suggestions
            .iter()
            .all(|pair| pair.base.kernel.contains("col") == pair.candidate.kernel.contains("col"))
    );
}

#[test]
fn kernels_fused_into_one_are_judged_by_their_total() {
    let query = CompareQuery { pair: vec![["x", "y", "xy"].map(names::key).join(".")], ..CompareQuery::default() };
    let comparison = with(&steady("a", &[("x", 1000), ("y", 1000)]), &steady("b", &[("xy", 1500)]), query);
    let change = row(&comparison, "x");
    assert_eq!((change.verdict, change.matched_by), (Some(Verdict::Faster), Some(MatchedBy::Hand)));
    assert_eq!((change.ratio, change.total_ratio, comparison.rows.len()), (None, Some(0.75), 1));
}

#[test]
fn other_work_gets_no_winner() {
    let comparison = two(&shaped("a", &[("k", 1024, &[1000; 9])]), &shaped("b", &[("k", 4096, &[3000; 9])]));
    assert_eq!(row(&comparison, "k").verdict, Some(Verdict::Inconclusive));
    assert!(
        comparison.outcomes[0]
            .headline
            .starts_with("Kernel time is 3.00× higher, measured once, with no winner. Launch shapes differ for `k`")
    );
    assert_eq!(waterfall(&comparison), [("Other launch shapes", 18_000)]);
    assert!(row(&comparison, "k").work_may_differ && comparison.outcomes[0].waterfall[0].is_neutral);
    assert!(
        comparison.diagnostics.texts()[0].ends_with("`k` has grid 1024, workgroup 64 against grid 4096, workgroup 64."),
        "{:?}",
        comparison.diagnostics.texts()
    );
}

#[test]
fn as_many_work_items_in_another_grid_get_no_winner() {
    let run = |id, ns, grid, workgroup| {
        let mut profile = steady(id, &[("gemm", ns)]);
        let shape = Shape { grid: Some(grid), workgroup: Some(workgroup) };
        profile.summary.by_shape = profile.summary.kernels.iter().map(|row| vec![(shape, row.stats)]).collect();
        profile
    };
    let base = run("a", 17_000, [512, 128, 1], [256, 1, 1]);
    let regridded = two(&base, &run("b", 11_000, [1024, 1, 64], [256, 1, 1]));
    assert_eq!(row(&regridded, "gemm").verdict, Some(Verdict::Inconclusive));
    assert!(regridded.outcomes[0].headline.contains("with no winner"));
    let tuned = two(&base, &run("b", 8000, [512, 128, 1], [64, 1, 1]));
    assert_eq!(row(&tuned, "gemm").verdict, Some(Verdict::Faster));
}

#[test]
fn another_mix_of_shapes_is_not_a_slowdown() {
    let base = shaped("a", &[("k", 64, &[100; 15]), ("k", 4096, &[900; 5])]);
    let comparison = two(&base, &shaped("b", &[("k", 64, &[100; 5]), ("k", 4096, &[900; 15])]));
    assert_near(row(&comparison, "k").ratio, 1.0);
    assert_eq!(waterfall(&comparison), [("Other launch shapes", 8000)]);
}

#[test]
fn different_gpus_get_ratios_and_no_verdicts() {
    let mut other = steady("b", &[("k", 500)]);
    other.listed.arch = vec!["sm_90".into()];
    let comparison = two(&steady("a", &[("k", 1000)]), &other);
    assert_eq!((row(&comparison, "k").verdict, comparison.outcomes[0].verdict), (None, None));
    assert!(row(&comparison, "k").interval.is_some() && comparison.diagnostics.texts()[0].contains("different GPUs"));
    assert_eq!(
        comparison.outcomes[0].headline,
        "2.00× faster in kernel time on sm_90 than on gfx942, measured once; all of that is in `k`."
    );

    let named = |product: &str| Profile {
        listed: api::Run { products: vec![product.into()], ..api::Run::default() },
        ..Profile::default()
    };
    assert!(same_gpus(&[&named("MI300X")], &[&named("AMD Instinct MI300X")]));
    assert!(!same_gpus(&[&named("NVIDIA A10")], &[&named("NVIDIA A100")]));
}

#[test]
fn an_unknown_time_is_not_zero() {
    let comparison =
        two(&steady("a", &[("k", 1000), ("u", 1000)]), &shaped("b", &[("k", 1024, &[2000; 10]), ("u", 1024, &[-1])]));
    assert_eq!((row(&comparison, "u").change_ns, row(&comparison, "u").ratio), (None, None));
    assert_eq!((comparison.sides[1].total_ns, comparison.outcomes[0].total_ratio), (None, None));
    assert_eq!(
        comparison.outcomes[0].headline,
        "2.00× slower in kernel time, measured once, for the 66.7% of the time that can be compared; all of that is in `k`. \
         `u` is of unknown time, and left out."
    );
    assert_eq!(waterfall(&comparison), []);
}

#[test]
fn rows_are_hidden_and_filtered() {
    let run = steady(
        "a",
        &[("void gemm<1>(int)", 9), ("prefill", 8), ("initData", 7), ("__amd_rocclr_fillBuffer", 6), ("x", 5)],
    );
    let shown = |query| with(&run, &run, query).rows.into_iter().map(|row| row.name.short_name).collect::<Vec<_>>();
    let selecting = |selection| CompareQuery { selection, ..CompareQuery::default() };
    let query = selecting(api::Selection { hide_setup: true, hide: vec![names::key("x")], ..Default::default() });
    assert_eq!(shown(query), ["gemm<1>", "prefill"]);
    let filter = |text: &str| selecting(api::Selection { filter: Some(text.into()), ..Default::default() });
    assert_eq!([shown(filter("GEMM<")), shown(filter("/^ge.m/"))], [["gemm<1>"], ["gemm<1>"]]);
    let error = compare(&[vec![&run], vec![&run]], &filter("/(/")).unwrap_err();
    assert_eq!(error.to_string(), "the pattern /(/ is not valid: unclosed group");
}

#[test]
fn the_region_that_changed_is_blamed_and_not_its_parents() {
    let base = tree("a", &[("main", 1100), ("main/solve", 1000), ("main/solve/dot", 400)]);
    let candidate = tree("b", &[("app", 1900), ("app/solve", 1400), ("app/solve/dot", 800), ("app/io", 400)]);
    let comparison = two(&base, &candidate);
    assert_eq!((comparison.subject, comparison.sides[1].total_ns), (Subject::Regions, Some(1900)));
    assert_eq!(
        comparison.outcomes[0].headline,
        "1.36× slower, measured once, for the 78.9% of the time that can be compared; all of that is in `dot`. \
         `io` is on one side only, and not included."
    );
}

#[test]
fn benchmarks_compare_per_repetition_whatever_surrounds_them() {
    let mut base = tree("a", &[("RAJAPerf", 1100), ("RAJAPerf/Stream/Stream_TRIAD", 1000)]);
    let mut candidate = tree("b", &[("Base_Seq", 600_000), ("Base_Seq/Stream/Stream_TRIAD/default", 500_000)]);
    let repeated = |count| Repetitions { count: Some(count), ..Repetitions::default() }.stated();
    (base.run.regions[1].stated, candidate.run.regions[1].stated) = (repeated(1.0), repeated(1000.0));
    let comparison = two(&base, &candidate);
    assert_eq!(
        comparison.outcomes[0].headline,
        "2.00× faster per repetition, measured once; all of that is in `Stream_TRIAD`."
    );
    assert!(comparison.diagnostics.texts()[0].starts_with("Repetition counts differ"));
}

#[test]
fn runs_with_nothing_in_common_are_refused() {
    let error = compare(&[vec![&steady("a", &[("k", 1)])], vec![&tree("b", &[("main", 1)])]], &CompareQuery::default());
    assert_eq!(error.unwrap_err().to_string(), "'b' has no kernels to compare");
}

fn any_side() -> impl Strategy<Value = Vec<Profile>> {
    let kernel = (
        prop::sample::select(&["a", "b", "c<1>", "c<2>"][..]),
        1_u64..4,
        prop::collection::vec(0_i64..1_000_000, 1..7),
    );
    let run = prop::collection::vec(kernel, 1..7).prop_map(|kernels| {
        shaped(
            "run",
            &kernels.iter().map(|(name, size, durations)| (*name, size * 64, &durations[..])).collect::<Vec<_>>(),
        )
    });
    prop::collection::vec(run, 1..4)
}

proptest! {
    #![proptest_config(crate::statistics::seeded())]

    #[test]
    fn the_waterfall_sums_exactly(base in any_side(), candidate in any_side(), is_grouped: bool) {
        let is_known = |name: &&str| base.iter().chain(&candidate).any(|one| one.run.kernels.iter().any(|kernel| kernel.name == *name));
        let pair = (is_grouped && ["a", "b"].iter().all(is_known)).then(|| ["a", "b"].map(names::key).join("."));
        let query = CompareQuery { pair: pair.into_iter().collect(), ..CompareQuery::default() };
        let comparison = compare(&[base.iter().collect(), candidate.iter().collect()], &query).unwrap();
        let change = comparison.sides[1].total_ns.unwrap() - comparison.sides[0].total_ns.unwrap();
        prop_assert_eq!(waterfall(&comparison).iter().map(|step| step.1).sum::<i64>(), change);
    }
}

/// The verdict on the first of 64 kernels, which has a tenth of the time, where it takes these times in each run.
fn verdict_among_many(base: &[i64], candidate: &[i64]) -> Option<Verdict> {
    let names: Vec<String> = (1..64).map(|number| format!("k{number}")).collect();
    let run = |&ns: &i64| {
        let others = names.iter().map(|name| (name.as_str(), 14_000));
        steady(&ns.to_string(), &Vec::from_iter([("hot", ns * 1000)].into_iter().chain(others)))
    };
    let [base, candidate] = [base, candidate].map(|side| Vec::from_iter(side.iter().map(run)));
    let sides = [base.iter().collect(), candidate.iter().collect()];
    row(&compare(&sides, &CompareQuery::default()).unwrap(), "hot").verdict
}

#[test]
fn a_lone_run_must_lie_further_out_than_a_kernel_strays_by_itself() {
    let nine = [100, 101, 100, 99, 100, 102, 100, 101, 99];
    for (base, candidate, verdict) in [
        (&[100][..], &[167][..], Verdict::Suspect),
        (&[100], &[200], Verdict::Slower),
        (&nine, &[119], Verdict::Suspect),
        (&nine, &[130], Verdict::Slower),
        (&[100, 101], &[117, 117], Verdict::Suspect),
        (&[100, 101, 99], &[110, 111, 109], Verdict::Slower),
    ] {
        assert_eq!(verdict_among_many(base, candidate), Some(verdict), "{base:?} to {candidate:?}");
    }
}
