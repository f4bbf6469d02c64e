//! An operator or a kind, opened: the kernels that each side ran for it, at each set of input shapes.

use leptos::prelude::*;
use profboard_api::{Comparison, PartSide, RowPart, format, link};
use profboard_charts::comparison;

use crate::components::narrowed_to_side;
use crate::components::table::{Cell, Row, TableCard};

pub fn view(compared: &Comparison, parts: &[RowPart]) -> AnyView {
    let letters = || ('A'..).take(compared.sides.len());
    let has_inputs = parts.iter().any(|part| part.inputs.is_some());
    let shapes = has_inputs.then(|| {
        let mut headings = vec!["Input shapes".to_owned()];
        headings.extend(["Calls", "Total"].iter().flat_map(|title| letters().map(move |letter| format!("{title} {letter}"))));
        headings.extend(letters().skip(1).map(|letter| format!("Ratio {letter}/A")));
        view! { <TableCard id="shapes" title="By input shape" headings rows=parts.iter().map(shape_row).collect() page_rows=10 /> }
    });
    let series = comparison::sides(compared);
    let mut kernels = Vec::new();
    for part in parts {
        for ((side, series), of_part) in compared.sides.iter().zip(&series).zip(&part.sides) {
            let (letter, ink) = (series.letter.map(String::from).unwrap_or_default(), series.ink.name());
            let letter = Cell::text(&letter)
                .shown_as(move || view! { <span class=ink.clone()><b class="letter">{letter.clone()}</b></span> });
            for kernel in of_part.iter().flat_map(|side| &side.kernels) {
                let link = side.runs.first().map(|run| narrowed_to_side(run, link::kernel(&run.id, &kernel.key)));
                let mut cells = vec![letter.clone(), Cell::name(&kernel.short_name, &kernel.short_name, link)];
                cells.extend(has_inputs.then(|| inputs(part)));
                cells.extend([Cell::number(kernel.calls, format::mean_count), Cell::duration(kernel.total_ns)]);
                kernels.push(Row::from(cells));
            }
        }
    }
    let titles =
        ["Side", "Kernel"].into_iter().chain(has_inputs.then_some("Input shapes")).chain(["Dispatches", "Total"]);
    view! {
        {shapes}
        <TableCard id="members" title="Kernels on each side" headings=titles.map(str::to_owned).collect() rows=kernels page_rows=12 />
    }
    .into_any()
}

fn inputs(part: &RowPart) -> Cell {
    Cell::clipped(part.inputs.as_deref().unwrap_or(format::UNKNOWN))
}

fn shape_row(part: &RowPart) -> Row {
    let sides = || part.sides.iter().map(Option::<PartSide>::as_ref);
    let mut cells = vec![inputs(part)];
    cells.extend(sides().map(|side| Cell::number(side.and_then(|side| side.calls), format::mean_count)));
    cells.extend(sides().map(|side| Cell::duration(side.and_then(|side| side.total_ns))));
    cells.extend(part.ratios.iter().map(|ratio| Cell::number(*ratio, format::ratio)));
    cells.into()
}
