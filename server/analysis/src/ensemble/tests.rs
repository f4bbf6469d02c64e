use profboard_api::Scaling;
use profboard_model::Device;

use super::*;
use crate::compare::tests::{steady, tree};
use crate::names;
use crate::trends::NoCounters;

fn described(text: &str) -> Fields {
    let pairs = text.split(' ').filter_map(|pair| pair.split_once('='));
    fields(&Default::default(), 0, &pairs.map(|(field, value)| (field.to_owned(), value.to_owned())).collect())
}

/// Runs as their fields and their time, of which half is in `solve`.
fn chart(runs: &[(&str, i64)], query: &EnsembleQuery) -> Ensemble {
    let run = |&(text, ns): &(&str, i64)| EnsembleRun {
        profile: tree(text, &[("main", ns), ("main/solve", ns / 2)]),
        fields: described(text),
    };
    ensemble(&runs.iter().map(run).collect::<Vec<_>>(), query, &NoCounters).unwrap()
}

fn scaled(scaling: Scaling) -> EnsembleQuery {
    EnsembleQuery { scaling: Some(scaling), ..EnsembleQuery::default() }
}

fn figures(line: &EnsembleLine) -> Vec<[Option<f64>; 3]> {
    line.points.iter().map(|point| [point.ideal, point.speedup, point.efficiency]).collect()
}

#[test]
fn strong_and_weak_scaling_start_from_the_smallest_size() {
    let strong = chart(&[("jobsize=16", 250), ("jobsize=2", 1000)], &scaled(Scaling::Strong));
    assert_eq!(figures(&strong.lines[0]), [[1000.0, 1.0, 1.0].map(Some), [125.0, 4.0, 0.5].map(Some)]);
    let runs = [("jobsize=16", 1250), ("jobsize=2", 1000)];
    let weak = chart(&runs, &scaled(Scaling::Weak));
    assert_eq!(figures(&weak.lines[0])[1], [1000.0, 6.4, 0.8].map(Some));
    assert_eq!(weak.headline, "Weak-scaling efficiency is 80.0% at `jobsize` 16: 1.25 µs, against 1.00 µs at 2.");
    assert!(
        weak.diagnostics.texts().is_empty()
            && chart(&runs, &scaled(Scaling::Strong)).diagnostics.texts()[0].contains("weak scaling")
    );
}

#[test]
fn without_a_filter_only_the_commonest_program_is_charted() {
    let run = |(text, kernel)| EnsembleRun { profile: steady(text, &[(kernel, 100)]), fields: described(text) };
    let runs = [("size=1", "gemm"), ("size=2", "fft"), ("size=3", "gemm")].map(run);
    let sizes = |query: EnsembleQuery| {
        let found = ensemble(&runs, &query, &NoCounters).unwrap();
        (Vec::from_iter(found.lines[0].points.iter().map(|point| point.x)), found.diagnostics.texts().join(" "))
    };
    let (charted, warnings) = sizes(EnsembleQuery::default());
    assert!(charted == [1.0, 3.0] && warnings.contains("most common program"), "{charted:?} {warnings}");
    let (charted, warnings) = sizes(EnsembleQuery { q: Some("size".into()), ..EnsembleQuery::default() });
    assert!(charted == [1.0, 2.0, 3.0] && warnings.contains("2 different workloads"), "{charted:?} {warnings}");
}

#[test]
fn kernel_time_scales_per_gpu() {
    let run = |gpus: i64| {
        let mut profile = steady("run", &[("gemm", 100)]);
        profile.run.devices = (0..gpus).map(|number| Device { number: Some(number), ..Device::default() }).collect();
        EnsembleRun { fields: fields(&profile.listed, gpus as usize, &BTreeMap::new()), profile }
    };
    // Without a row there is no time per call.
    for per_call in [false, true] {
        let chart =
            ensemble(&[run(1), run(4)], &EnsembleQuery { per_call, ..scaled(Scaling::Strong) }, &NoCounters).unwrap();
        assert_eq!((&*chart.x, figures(&chart.lines[0])[1]), ("gpus", [250.0, 4.0, 1.0].map(Some)));
    }
}

#[test]
fn repeats_pool_by_their_median_and_other_settings_part_or_warn() {
    let runs = [
        ("size=8 variant=a", 10),
        ("size=8.000000 variant=a", 20),
        ("size=8 variant=a", 90),
        ("size=8 variant=b", 6),
        ("size=9 variant=b", 8),
        ("variant=b", 2),
    ];
    let query = EnsembleQuery { row: Some(names::key("main / solve")), ..EnsembleQuery::default() };
    let grouped = chart(&runs, &query);
    let EnsemblePoint { value, min, max, .. } = grouped.lines[0].points[0];
    assert_eq!((grouped.group.as_deref(), [min, value, max]), (Some("variant"), [5.0, 10.0, 45.0]));
    assert_eq!(grouped.diagnostics.texts(), ["Left out: 1 run without a value of `size`."]);
    let pooled = chart(&runs, &EnsembleQuery { group: Some("none".into()), ..query });
    assert!(pooled.diagnostics.texts()[1].contains("differ in `variant`"), "{:?}", pooled.diagnostics.texts());
}

#[test]
fn names_along_the_axis_allow_no_scaling() {
    let chart = chart(&[("cluster=n10", 10), ("cluster=n9", 20)], &scaled(Scaling::Weak));
    let labels: Vec<&str> = chart.lines[0].points.iter().map(|point| &*point.label).collect();
    assert_eq!((labels, chart.is_x_numeric, chart.scaling), (vec!["n9", "n10"], false, None));
}

#[test]
fn a_facet_counts_what_the_other_filters_keep() {
    let runs = ["a=1 b=x c=same", "a=2 b=x c=same", "a=2 b=y c=same", "a=3 b=y c=same"].map(described);
    let terms = ["a=2", "a=3", "b=y"].map(str::to_owned);
    let filter = Filter::new(&terms).unwrap();
    let facets = filter.facets(&runs);
    let counts = facets.iter().flat_map(|facet| facet.values.iter().map(|own| (&*facet.field, &*own.value, own.runs)));
    assert_eq!(counts.collect::<Vec<_>>(), [("a", "2", 1), ("a", "3", 1), ("b", "x", 1), ("b", "y", 2)]);
    assert_eq!(runs.map(|run| filter.keeps(&run)), [false, false, true, true]);
    assert!(Filter::new(&["a".to_owned()]).is_err());
}

#[test]
fn efficiency_is_only_over_a_count_of_workers() {
    let over = |field: &str| {
        let fields = [format!("{field}=1"), format!("{field}=8")];
        let query = EnsembleQuery { x: Some(field.into()), ..scaled(Scaling::Strong) };
        let ensemble = chart(&[(&fields[0], 800), (&fields[1], 100)], &query);
        assert_eq!(ensemble.can_scale, ensemble.lines[0].points[1].efficiency.is_some());
        ensemble.can_scale
    };
    assert_eq!(["ranks", "mpi.world.size", "OMP_NUM_THREADS", "numGpus"].map(over), [true; 4]);
    assert_eq!(["problem_size", "size_per_rank", "ProblemSizeRunParam"].map(over), [false; 3]);
}

#[test]
fn separate_studies_get_separate_lines() {
    let runs = [
        ("ranks=1 cluster=a size=10", 100),
        ("ranks=2 cluster=a size=10", 110),
        ("ranks=2 cluster=a size=20", 800),
        ("ranks=4 cluster=b size=10", 300),
        ("ranks=8 cluster=b size=10", 310),
        ("ranks=8 cluster=b size=10", 330),
    ];
    let lines = chart(&runs, &EnsembleQuery { group: Some("cluster".into()), ..EnsembleQuery::default() }).lines;
    let values =
        |line: &EnsembleLine| (line.label.clone(), Vec::from_iter(line.points.iter().map(|point| point.value)));
    let expected = [("a, size 10", vec![100.0, 110.0]), ("a, size 20", vec![800.0]), ("b", vec![300.0, 320.0])];
    assert_eq!(Vec::from_iter(lines.iter().map(values)), expected.map(|(label, values)| (label.to_owned(), values)));
    assert_eq!(chart(&runs, &EnsembleQuery::default()).lines.len(), 3);
}

#[test]
fn the_region_that_stops_scaling_is_named_and_its_cost_is_fitted() {
    let run = |ranks: i64| EnsembleRun {
        profile: tree("run", &[("main", 32_000 / ranks + 500), ("main/solve", 32_000 / ranks), ("main/halo", 500)]),
        fields: described(&format!("ranks={ranks}")),
    };
    let parts = ensemble(&[1, 2, 4, 8, 16].map(run), &scaled(Scaling::Strong), &NoCounters).unwrap().breakdown.unwrap();
    assert!(parts.headline.starts_with("`halo` scales worst, 469 ns over its ideal"), "{}", parts.headline);
    let row = |name: &str| parts.rows.iter().find(|row| row.name.short_name == name).unwrap();
    assert_eq!((row("main").times_ns[4], row("main").own_ns[4], parts.totals_ns[4]), (Some(2500.0), Some(0.0), 2500.0));
    let fit = |name| row(name).fit.as_ref().map(|fit| (fit.growth.as_str(), fit.predicted_ns.map(f64::round)));
    assert_eq!([fit("solve"), fit("halo")], [Some(("constant", Some(1000.0))), Some(("p", Some(500.0)))]);
}
