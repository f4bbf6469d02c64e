//! The figures behind the charts.

use leptos::prelude::*;
use profboard_api::{ArchitectureCell, ArchitectureGpu, ArchitectureRow, Architectures, format, link};

use crate::components::narrowed;
use crate::components::table::{Cell, Row, TableCard};

/// The page of a kernel on one GPU; or of its run, where the rows are not kernels.
pub fn cell_link(answer: &Architectures, gpu: &ArchitectureGpu, cell: &ArchitectureCell) -> String {
    let run = &gpu.run.id;
    narrowed(if answer.subject.has_dispatches() { link::kernel(run, &cell.key) } else { link::run(run) })
}

pub fn peaks(answer: &Architectures) -> AnyView {
    let names = answer.gpus[0].peaks.iter().flat_map(|peak| [peak.name.clone(), format!("{} ratio", peak.name)]);
    let headings = ["GPU".to_owned()].into_iter().chain(names).chain(["Rated by".to_owned()]).collect();
    let row = |gpu: &ArchitectureGpu| {
        let mut cells = vec![Cell::clipped(&gpu.label)];
        for (index, peak) in gpu.peaks.iter().enumerate() {
            let value = peak.peak.as_ref().map(|peak| peak.value * 1e9);
            cells.push(Cell::number(value, if index == 0 { format::bandwidth } else { format::flops }));
            cells.push(Cell::number(peak.ratio, format::size_ratio));
        }
        cells.push(Cell::text(&gpu.rated_by));
        Row::from(cells)
    };
    view! { <TableCard id="peaks" title="Rated peaks" headings rows=answer.gpus.iter().map(row).collect() fixed=true /> }.into_any()
}

pub fn kernels(answer: &Architectures) -> AnyView {
    let labels = || answer.gpus.iter().map(|gpu| gpu.label.clone());
    let first = format::capitalized(answer.subject.noun());
    let title = format!("{first}s");
    let has_predictions =
        answer.rows.iter().flat_map(|row| row.cells.iter().flatten()).any(|cell| cell.predicted.is_some());
    // With more GPUs the table would be too wide; the heat map has them on hover.
    let per_gpu = if has_predictions && answer.gpus.len() <= 3 { 2 } else { 1 };
    let speedups = labels()
        .skip(1)
        .flat_map(|label| [format!("{label} speed-up"), format!("{label} predicted")].into_iter().take(per_gpu));
    let headings = [first].into_iter().chain(labels()).chain(speedups).collect();
    let row = |row: &ArchitectureRow| {
        let link =
            row.cells.iter().zip(&answer.gpus).find_map(|(cell, gpu)| Some(cell_link(answer, gpu, cell.as_ref()?)));
        let cells = || row.cells.iter().map(Option::as_ref);
        let times = cells().map(|cell| Cell::number(cell.and_then(|cell| cell.time_ns), format::duration));
        let speedups = cells().skip(1).flat_map(|cell| {
            let ratios = cell.map_or([None; 2], |cell| [cell.speedup, cell.predicted]);
            ratios.into_iter().take(per_gpu).map(|ratio| Cell::number(ratio, format::speedup))
        });
        let name = Cell::name(&row.name.short_name, &row.name.kernel, link);
        Row::from([name].into_iter().chain(times).chain(speedups).collect::<Vec<_>>())
    };
    view! { <TableCard id="kernels" title headings rows=answer.rows.iter().map(row).collect() /> }.into_any()
}
