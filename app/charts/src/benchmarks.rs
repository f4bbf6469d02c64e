//! The charts of operator benchmarks.

use profboard_api::{BenchmarkDetail, BenchmarkStatus, Benchmarks, format, link};

use crate::panels::{Mark, Panel, Panels};
use crate::{Axis, Ink, RatioRow, Ratios, Series, Speedup, Tip, Unit, pairs};

const SHOWN_BENCHMARKS: usize = 16;

pub fn runs(page: &Benchmarks) -> Vec<Series> {
    let inks = Ink::distinct(page.runs.iter().map(|run| run.id.as_str()));
    page.runs.iter().zip(inks).map(|(run, ink)| Series::new(&run.label, ink)).collect()
}

/// Each later run against the first, for the benchmarks in which they differ most.
pub fn speedups(page: &Benchmarks) -> Ratios {
    let rows = page.benchmarks.iter().map(|benchmark| {
        let speedups =
            benchmark.runs.iter().skip(1).map(|best| {
                Some(Speedup { factor: 1.0 / best.as_ref()?.time_ratio?, interval: None, is_certain: true })
            });
        let link = Some(format!("?{}", link::encode(&pairs([("benchmark", benchmark.name.clone())]))));
        RatioRow { label: benchmark.name.clone(), speedups: speedups.collect(), link }
    });
    let largest = |row: &RatioRow| row.speedups.iter().flatten().map(|it| it.factor.ln().abs().to_bits()).max();
    let mut rows: Vec<RatioRow> = rows.filter(|row| largest(row).is_some()).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(largest(row)));
    rows.truncate(SHOWN_BENCHMARKS);
    let lettered = runs(page).into_iter().zip('A'..).map(|(run, letter)| Series { letter: Some(letter), ..run });
    Ratios { title: "Speed-up".to_owned(), series: lettered.skip(1).collect(), rows }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    ByRun,
    ByImplementation,
    /// By run, as shares of the winner's speed, which parts lines that lie close on a wide scale.
    AgainstWinner,
}

/// The metric against input size.
pub fn against_size(page: &Benchmarks, detail: &BenchmarkDetail, layout: Layout) -> Panels {
    let (unit, title) = match detail.metric.unit.as_deref() {
        _ if layout == Layout::AgainstWinner => (Unit::Percent, "Share of the winner's speed".to_owned()),
        Some("ms") => (Unit::Nanoseconds, detail.metric.title.clone()),
        Some("×") => (Unit::Ratio, detail.metric.title.clone()),
        other => (Unit::Quantity, other.unwrap_or(&detail.metric.title).to_owned()),
    };
    let mark = |run: usize, implementation: usize, at: usize| {
        let (input, result) = (&detail.inputs[at], &detail.series[run][implementation].results[at]);
        let (y, spread) = match layout {
            Layout::AgainstWinner => (100.0 * result.share_of_best?, None),
            _ => (detail.metric.in_base_unit(result.value?), result.spread),
        };
        let lines = [
            ("Run", page.runs[run].label.clone()),
            ("Implementation", detail.implementations[implementation].clone()),
            (detail.metric.title.as_str(), result.text(&detail.metric)),
            ("Of the winner's speed", format::or_unknown(result.share_of_best, format::percent)),
        ];
        Some(Mark {
            x: input.size.unwrap_or(at as f64 + 1.0),
            y,
            range: spread.map(|spread| [y * (1.0 - spread).max(0.0), y * (1.0 + spread)]),
            is_struck_out: result.status != BenchmarkStatus::Ok,
            tip: Tip { title: input.name.clone(), lines: pairs(lines), link: None },
        })
    };
    let (inputs, implementations) = (0..detail.inputs.len(), 0..detail.implementations.len());
    let line = |run, implementation| inputs.clone().map(|at| mark(run, implementation, at)).collect::<Vec<_>>();
    let (series, panels) = if layout == Layout::ByImplementation {
        let best = |run: usize| {
            let winner = |at: usize| detail.series[run].iter().position(|series| series.results[at].is_winner);
            inputs.clone().map(|at| mark(run, winner(at)?, at)).collect()
        };
        let best =
            Panel { title: "The best at each input".to_owned(), lines: (0..page.runs.len()).map(best).collect() };
        let each = implementations.map(|at| Panel {
            title: detail.implementations[at].clone(),
            lines: (0..page.runs.len()).map(|run| line(run, at)).collect(),
        });
        (runs(page), detail.metric.is_higher_better.map(|_| best).into_iter().chain(each).collect())
    } else {
        let each = page.runs.iter().enumerate().map(|(run, named)| Panel {
            title: named.label.clone(),
            lines: implementations.clone().map(|at| line(run, at)).collect(),
        });
        let series = detail.implementations.iter().enumerate().map(|(at, name)| Series::new(name, Ink::Series(at % 8)));
        (series.collect(), each.collect())
    };
    let x = match detail.inputs.iter().all(|input| input.size.is_some()) {
        true => Axis::logarithmic("Input size", Unit::Quantity),
        false => Axis::linear("Input, in the files' order", Unit::Count),
    };
    let mut chart = Panels { x, y: Axis::linear(title, unit), series, panels };
    if layout != Layout::AgainstWinner {
        chart.y = chart.y.clone().fitting(chart.marks().map(|mark| mark.y));
    }
    chart
}
