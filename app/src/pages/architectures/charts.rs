//! Kernels by GPU, and what each GPU gains beside what it promises.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{ArchitectureCell, ArchitectureGpu, ArchitectureRow, Architectures, format, link};
use profboard_charts::{Axis, BarRow, Bars, HeatCell, HeatMap, HeatRow, Ink, Series, Shading, Unit, pairs};

use crate::components::{ChartCard, narrowed};

const CHARTED_KERNELS: usize = 20;

type Reading = fn(&ArchitectureCell) -> Option<f64>;

pub fn view(answer: &Architectures) -> AnyView {
    let title = format!("Speed-up over {}", answer.gpus[0].label);
    let mut times = heat_map(answer, &title, Unit::Ratio, |cell| cell.speedup);
    for (shaded, row) in times.rows.iter_mut().zip(&answer.rows) {
        for (shaded, cell) in shaded.cells.iter_mut().zip(&row.cells) {
            let time = cell.as_ref().and_then(|cell| cell.time_ns).map(format::duration);
            let speedup = shaded.value.map(|speedup| format!(" · {}", format::speedup(speedup))).unwrap_or_default();
            shaded.text = time.map(|time| time + &speedup);
        }
    }
    let shares: [(&str, Reading); 2] = [
        ("Share of rated bandwidth", |cell| Some(cell.bandwidth_share? * 100.0)),
        ("Share of rated FLOP/s", |cell| Some(cell.compute_share? * 100.0)),
    ];
    let shares = shares.map(|(title, read)| {
        let map = heat_map(answer, title, Unit::Percent, read);
        let is_known = map.rows.iter().flat_map(|row| &row.cells).any(|cell| cell.value > Some(0.0));
        is_known.then(|| view! { <ChartCard title chart=Arc::new(map) /> })
    });
    let rest = answer.rows.len().saturating_sub(CHARTED_KERNELS);
    let rest = (rest > 0).then(|| format!(" The table below has {rest} more."));
    let promises = promises(answer);
    view! {
        <ChartCard title="Time per call and speed-up" chart=Arc::new(times)>
            <p class="muted">"A time is the median call, the fastest of fewer than five, or the mean where a run has only totals."{rest}</p>
        </ChartCard>
        {(answer.shared > 0).then(|| view! {
            <ChartCard title="Achieved beside predicted" chart=Arc::new(promises)>
                <p class="muted">"A prediction is the speed-up if each kernel kept its share of the roofline, by the rated peaks. Where counters do not give one for every kernel, the ratios of the peaks show the range to expect."</p>
            </ChartCard>
        })}
        <div class="columns">{shares}</div>
    }
    .into_any()
}

fn heat_map(answer: &Architectures, title: &str, unit: Unit, read: Reading) -> HeatMap {
    let cell = |(cell, gpu): (&Option<ArchitectureCell>, &ArchitectureGpu)| {
        let Some(cell) = cell else { return HeatCell::default() };
        let predicted = cell.predicted.zip(cell.predicted_by.as_ref());
        let details = [
            ("Time per call", cell.time_ns.map(format::duration)),
            ("Predicted speed-up", predicted.map(|(ratio, peak)| format!("{}, by {peak}", format::speedup(ratio)))),
            ("Notes", Some(cell.notes.join("; ")).filter(|notes| !notes.is_empty())),
        ];
        let link = Some(super::tables::cell_link(answer, gpu, cell));
        HeatCell { details: pairs(details), link, ..HeatCell::from(read(cell)) }
    };
    let row = |row: &ArchitectureRow| HeatRow {
        label: row.name.short_name.clone(),
        cells: row.cells.iter().zip(&answer.gpus).map(cell).collect(),
    };
    HeatMap {
        title: title.to_owned(),
        unit,
        shading: if unit == Unit::Ratio { Shading::Speedup } else { Shading::Amount },
        columns: answer.gpus.iter().map(|gpu| gpu.label.clone()).collect(),
        rows: answer.rows.iter().take(CHARTED_KERNELS).map(row).collect(),
        set_apart: 0,
    }
}

fn promises(answer: &Architectures) -> Bars {
    let others = &answer.gpus[1..];
    let of_all = |read: &dyn Fn(&ArchitectureGpu) -> Option<f64>| others.iter().map(read).collect::<Vec<_>>();
    let mut columns = vec![(Series::new("Achieved", Ink::Series(0)), of_all(&|gpu| gpu.speedup))];
    if others.iter().any(|gpu| gpu.predicted.is_some()) {
        columns.push((Series::new("Predicted", Ink::Neutral), of_all(&|gpu| gpu.predicted)));
    } else {
        for (index, peak) in answer.gpus[0].peaks.iter().enumerate() {
            let series = Series::new(format!("{} peak", peak.name), Ink::Series(index + 1));
            columns.push((series, of_all(&|gpu| gpu.peaks[index].ratio)));
        }
    }
    columns.retain(|(_, values)| values.iter().any(Option::is_some));
    let row = |(index, gpu): (usize, &ArchitectureGpu)| BarRow {
        label: gpu.label.clone(),
        values: columns.iter().map(|(_, values)| values[index]).collect(),
        remark: Some("achieved".to_owned()),
        link: Some(narrowed(link::run(&gpu.run.id))),
        ..BarRow::default()
    };
    Bars {
        axis: Axis::linear(format!("Speed-up over {}, in kernel time", answer.gpus[0].label), Unit::Ratio),
        rows: others.iter().enumerate().map(row).collect(),
        series: columns.into_iter().map(|(series, _)| series).collect(),
    }
}
