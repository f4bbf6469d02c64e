//! An operator or a kind, opened: the kernels that each side ran for it, at each set of input shapes.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{Comparison, Page, PartKernel, PartSide, RowDetail, RowPart, format, link};
use profboard_charts::comparison;

use crate::client::Remote;
use crate::components::table::{Cell, FIRST_ROWS, Row, Served, ServedPage, TableCard, served_table};
use crate::components::{loaded, narrowed_to_side};

pub const PAGE_ROWS: usize = 10;

/// The routes are those of the row, and of its kernels.
pub fn view(compared: &Arc<Comparison>, detail: &RowDetail, [route, of_kernels]: [String; 2]) -> AnyView {
    let letters = || ('A'..).take(compared.sides.len());
    let has_inputs = detail.parts.iter().any(|part| part.inputs.is_some());
    let shapes = has_inputs.then(|| {
        let mut headings = vec!["Input shapes".to_owned()];
        headings.extend(["Calls", "Total"].iter().flat_map(|title| letters().map(move |letter| format!("{title} {letter}"))));
        headings.extend(letters().skip(1).map(|letter| format!("{letter} against A")));
        let page = |detail: &RowDetail| ServedPage { rows: detail.parts.iter().map(shape_row).collect(), total: detail.total_parts, offset: 0 };
        let served = Served::new(detail.total_parts, route, move |answer| page(&answer));
        view! { <TableCard id="shapes" title="By input shape" headings rows=page(detail).rows served page_rows=PAGE_ROWS /> }
    });
    let (compared, first) = (Arc::clone(compared), format!("{of_kernels}&limit={FIRST_ROWS}"));
    let kernels = loaded(Remote::<Page<PartKernel>>::new(move || first.clone()), move |first| {
        let titles =
            ["Side", "Kernel"].into_iter().chain(has_inputs.then_some("Input shapes")).chain(["Dispatches", "Total"]);
        let compared = Arc::clone(&compared);
        let row = move |kernel: &PartKernel| kernel_row(&compared, kernel, has_inputs);
        served_table(
            ("members", "Kernels on each side"),
            &Vec::from_iter(titles),
            (&first.items, first.total),
            of_kernels.clone(),
            row,
            12,
        )
    });
    view! { {shapes}{kernels} }.into_any()
}

fn kernel_row(
    compared: &Comparison,
    PartKernel { side, inputs: shapes, kernel }: &PartKernel,
    has_inputs: bool,
) -> Row {
    let series = &comparison::sides(compared)[*side as usize];
    let (letter, ink) = (series.letter.map(String::from).unwrap_or_default(), series.ink.name());
    let letter = Cell::text(&letter)
        .shown_as(move || view! { <span class=ink.clone()><b class="letter">{letter.clone()}</b></span> });
    let link = compared.sides[*side as usize]
        .runs
        .first()
        .map(|run| narrowed_to_side(run, link::kernel(&run.id, &kernel.key)));
    let mut cells = vec![letter, Cell::name(&kernel.short_name, &kernel.short_name, link)];
    cells.extend(has_inputs.then(|| inputs(shapes)));
    cells.extend([Cell::number(kernel.calls, format::mean_count), Cell::duration(kernel.total_ns)]);
    cells.into()
}

fn inputs(shapes: &Option<String>) -> Cell {
    Cell::clipped(shapes.as_deref().unwrap_or(format::UNKNOWN))
}

fn shape_row(part: &RowPart) -> Row {
    let sides = || part.sides.iter().map(Option::<PartSide>::as_ref);
    let mut cells = vec![inputs(&part.inputs)];
    cells.extend(sides().map(|side| Cell::number(side.and_then(|side| side.calls), format::mean_count)));
    cells.extend(sides().map(|side| Cell::duration(side.and_then(|side| side.total_ns))));
    cells.extend(part.ratios.iter().map(|ratio| Cell::number(*ratio, format::time_ratio)));
    cells.into()
}
