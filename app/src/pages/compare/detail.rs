//! One row, opened: its distributions, and what changed with it.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{ComparedFigure, ComparedRow, FigureKind, RowDetail, format, link};
use profboard_charts::{Histogram, Series, comparison};

use super::{Compared, hotspots, parts, rows};
use crate::client::Remote;
use crate::components::table::{Cell, Row, TableCard};
use crate::components::{ChartCard, Sentence, loaded, narrowed_to_side};

const SHOWN_SHAPES: usize = 3;

pub fn view(compared: &Compared, row: Arc<ComparedRow>) -> AnyView {
    let [route, of_kernels] =
        ["", "/kernels"].map(|part| format!("compare/rows/{}{part}?{}", row.name.key, link::query(&compared.query)));
    let (compared, first) = (compared.clone(), format!("{route}&limit={}", parts::PAGE_ROWS));
    loaded(Remote::<RowDetail>::new(move || first.clone()), move |detail| {
        let (row, series) = (&*row, comparison::sides(&compared.comparison));
        let filled = series.iter().cloned().zip(detail.histograms.iter().cloned()).filter(|(_, bins)| !bins.is_empty());
        let histogram = Histogram { series: filled.collect(), marks: Vec::new() };
        let sides = series.iter().enumerate().map(|(side, series)| side_line(&compared, row, &detail, side, series));
        let letters = || ('A'..).take(series.len());
        let headings = ["Measure", "Kind"].map(str::to_owned).into_iter().chain(letters().map(String::from));
        let headings: Vec<String> =
            headings.chain(letters().skip(1).map(|letter| format!("{letter} against A"))).collect();
        let measures: Vec<Row> = detail.measures.iter().map(measure_row).collect();
        view! {
            <p class="muted"><Sentence text=remarks(row) /></p>
            {sides.collect_view()}
            {(!detail.parts.is_empty()).then(|| parts::view(&compared.comparison, &detail, [route.clone(), of_kernels.clone()]))}
            {detail.hotspots.as_ref().map(hotspots::view)}
            <div class="columns">
                {(!histogram.series.is_empty()).then(|| view! { <ChartCard title="Distributions" chart=Arc::new(histogram) /> })}
                {(!measures.is_empty()).then(|| view! { <TableCard id="measures" title="Per dispatch, largest change first" headings rows=measures page_rows=8 /> })}
            </div>
        }
    })
}

fn remarks(row: &ComparedRow) -> String {
    let remarks = row.changes.iter().zip('B'..).map(|(change, letter)| {
        let how = change.matched_by.map_or("on one side only", rows::matching);
        let notes = Vec::from_iter([how].into_iter().chain(change.notes.iter().map(String::as_str)));
        format!("{letter} against A: {}.", notes.join("; "))
    });
    remarks.collect::<Vec<_>>().join(" ")
}

fn side_line(
    compared: &Compared,
    row: &ComparedRow,
    detail: &RowDetail,
    side: usize,
    series: &Series,
) -> Option<AnyView> {
    let (cell, run) = (row.cells.get(side)?.as_ref()?, compared.comparison.sides.get(side)?.runs.first()?);
    let (names, shapes) = (detail.names.get(side)?, detail.shapes.get(side)?);
    let more = detail.total_shapes.get(side)?.checked_sub(SHOWN_SHAPES as u64).filter(|more| *more > 0);
    let more = more.map(|more| format!("{} more", format::count(more)));
    let shapes = shapes.iter().take(SHOWN_SHAPES).cloned().chain(more).collect::<Vec<_>>().join(" · ");
    let is_kernel = compared.comparison.subject.has_dispatches();
    let link = narrowed_to_side(run, if is_kernel { link::kernel(&run.id, &cell.key) } else { link::run(&run.id) });
    let names =
        names.iter().map(|name| view! { <a class="name" href=link.clone() title=name.clone()>{name.clone()}</a> });
    let line = view! {
        <div class=format!("side-line {}", series.ink.name())>
            <b class="letter">{series.letter.map(String::from)}</b>
            <div>{names.collect_view()}<span class="muted">{shapes}</span></div>
        </div>
    };
    Some(line.into_any())
}

fn measure_row(measure: &ComparedFigure) -> Row {
    let unit = measure.unit.as_ref().filter(|unit| !unit.is_empty());
    let name = unit.map_or_else(|| measure.name.clone(), |unit| format!("{} ({unit})", measure.name));
    let kind = match measure.kind {
        FigureKind::Launch => "launch",
        FigureKind::Counter => "counter",
        FigureKind::Metric => "metric",
    };
    let values = measure.values.iter().map(|value| Cell::number(*value, format::quantity));
    let ratios = measure.ratios.iter().map(|ratio| Cell::number(*ratio, format::size_ratio));
    Row::from([Cell::clipped(&name), Cell::text(kind)].into_iter().chain(values).chain(ratios).collect::<Vec<_>>())
}
