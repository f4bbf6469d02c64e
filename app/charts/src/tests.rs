use profboard_api::{Bin, Bucket, WaterfallStep};

use super::*;

fn bars(label: &str, values: &[Option<f64>]) -> Bars {
    let rows = values.iter().map(|&value| BarRow { label: label.into(), values: vec![value], ..BarRow::default() });
    Bars {
        axis: Axis::linear("Time", Unit::Nanoseconds),
        series: vec![Series::new("run", Ink::Series(0))],
        rows: rows.collect(),
    }
}

fn sequence(values: &[f64]) -> Plot {
    let buckets = values.iter().zip(1..).map(|(&value, first)| Bucket {
        first,
        last: first,
        min: value,
        median: value,
        max: value,
    });
    Plot::over_dispatches(
        Axis::linear("Duration", Unit::Nanoseconds),
        Series::new("", Ink::Series(0)),
        &buckets.collect::<Vec<_>>(),
    )
}

fn texts(svg: &str) -> Vec<&str> {
    svg.split("</text>").filter_map(|part| part.rsplit_once('>')).map(|(_, text)| text.trim()).collect()
}

#[test]
fn names_stay_text() {
    let svg = bars("<img src=\"x\">&\u{1}", &[Some(1.0)]).draw(800.0).themed_svg();
    assert!(texts(&svg).contains(&"&lt;img src=&quot;x&quot;&gt;&amp;"), "{svg}");
}

#[test]
fn bars_are_in_proportion_and_unknown_is_a_dash() {
    let svg = bars("k", &[Some(4000.0), Some(1000.0), None]).draw(800.0).svg;
    let bar_lines = svg.lines().filter(|line| line.starts_with("<rect") && line.contains("#2478C8"));
    let widths: Vec<f64> = bar_lines
        .map(|line| line.split("width=\"").nth(1).unwrap().split('"').next().unwrap().parse().unwrap())
        .collect();
    assert!((widths[0] / widths[1] - 4.0).abs() < 0.03 && widths[2] == 0.0, "{widths:?}");
    assert!(["4.00 µs", "1.00 µs", "–"].iter().all(|caption| texts(&svg).contains(caption)));
}

#[test]
fn ticks_of_a_narrow_axis_differ() {
    let svg = sequence(&[5_301_000.0, 5_304_000.0]).draw(600.0).svg;
    assert!(["5.301 ms", "5.302 ms", "5.303 ms"].iter().all(|tick| texts(&svg).contains(tick)), "{svg}");
}

#[test]
fn odd_data_gives_hotspots_within_the_figure() {
    for values in [&[][..], &[0.0], &[7.0, 7.0], &[1e-300, 1e300], &[1e18, 1e18 + 128.0], &[-5.0, 5.0]] {
        let bins = values.iter().map(|&value| Bin { from_ns: value, to_ns: value + 1.0, count: 1 }).collect();
        let charts: [Box<dyn Chart>; 4] = [
            Box::new(bars("k", &values.iter().copied().map(Some).collect::<Vec<_>>())),
            Box::new(sequence(values)),
            Box::new(Histogram { series: vec![(Series::new("run", Ink::Series(0)), bins)], marks: Vec::new() }),
            Box::new(Waterfall {
                steps: values
                    .iter()
                    .map(|&value| WaterfallStep { change_ns: value as i64, ..WaterfallStep::default() })
                    .collect(),
                ..Waterfall::default()
            }),
        ];
        for figure in charts.map(|chart| chart.draw(500.0)) {
            let is_inside = |spot: &Hotspot| {
                spot.left >= 0.0 && spot.left + spot.width <= 500.0 && spot.top + spot.height <= figure.height
            };
            assert!(figure.hotspots.iter().all(is_inside) && !figure.svg.contains("NaN"), "{values:?}");
        }
    }
}

#[test]
fn inks_are_the_stylesheets_light_colours() {
    let theme = include_str!("../../../style/0-theme.css").replace("#fff,", "#ffffff,");
    for ink in Ink::all() {
        assert!(theme.contains(&format!("--{}: light-dark(#{:06x},", ink.name(), ink.hex())), "{ink:?}");
    }
    assert!(!bars("k", &[Some(1.0)]).draw(500.0).themed_svg().contains('#'));
}

#[test]
fn runs_shown_together_get_different_colours() {
    let inks = Ink::distinct(["same"; 8]);
    assert_eq!(inks[0], Ink::of("same"));
    assert!((1..8).all(|index| !inks[..index].contains(&inks[index])));
}

#[test]
fn up_to_five_runs_get_no_similar_colours() {
    let ids = ["a", "b", "c", "d", "e", "f", "g", "h"];
    for first in 0..ids.len() {
        for step in 0..ids.len() {
            let inks = Ink::distinct((0..5).map(|at| ids[(first + at * step) % ids.len()]));
            for similar in [&[0, 4, 6][..], &[1, 5]] {
                assert_eq!(similar.iter().filter(|&&at| inks.contains(&Ink::Series(at))).count(), 1, "{inks:?}");
            }
        }
    }
}

#[test]
fn an_axis_is_logarithmic_over_a_wide_positive_range() {
    let is_logarithmic = |values: &[f64]| Axis::linear("", Unit::Count).fitting(values.iter().copied()).logarithmic;
    assert!(is_logarithmic(&[1.0, 8.0]));
    assert!(![&[][..], &[1.0, 7.0], &[0.0, 100.0], &[-1.0, -100.0]].into_iter().any(is_logarithmic));
}

#[test]
fn other_work_has_no_speed_up() {
    use profboard_api::{Change, ComparedRow, Comparison};

    let row = |work_may_differ| ComparedRow {
        changes: vec![Change { total_ratio: Some(0.5), work_may_differ, ..Change::default() }],
        ..ComparedRow::default()
    };
    let compared = Comparison { rows: vec![row(true), row(false)], ..Comparison::default() };
    assert_eq!(crate::comparison::speedups(&compared, crate::comparison::Basis::Total, &|_| None).rows.len(), 1);
}

#[test]
fn a_narrow_box_keeps_the_telling_part_of_a_name() {
    let within = |name, letters: f64| crate::canvas::Font::Code.name_within(name, 7.0 * letters);
    assert_eq!(within("## backward ##", 9.0), "backward");
    assert_eq!(within("at::native::reduce_kernel<512>", 14.0), "reduce_kernel");
    assert_eq!(within("Kernel2<…cutlass_80_tensorop…>", 11.0), "cutlass_80…");
    assert_eq!([within("hipLaunchKernel", 5.0), within("矩阵乘法的前向传播内核", 10.0)], ["", "矩阵乘法的…"]);
}

#[test]
fn a_trend_s_axis_does_not_blow_up_noise() {
    let axis = Axis { least_span: 0.1, ..Axis::linear("Time", Unit::Nanoseconds) };
    let scale = axis.scale([1000.0, 1000.3], 0.0, (0.0, 300.0));
    assert!(scale.place(1000.3) - scale.place(1000.0) < 1.0);
}
