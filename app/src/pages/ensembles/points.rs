//! An ensemble's points as a table, from which some can be compared.

use leptos::prelude::*;
use profboard_api::{Ensemble, EnsembleLine, EnsemblePoint, MAX_SIDES, Scaling, format, link};

use crate::address::{Address, compare_link};
use crate::components::table::{Cell, Columns, TableCard};
use crate::components::{Icon, narrowed, tick_box};

/// To its run, or to the ensemble of its runs.
pub fn link(point: &EnsemblePoint) -> String {
    match &point.runs[..] {
        [only] => narrowed(link::run(only)),
        several => narrowed(link::ensemble(several)),
    }
}

pub fn table(ensemble: &Ensemble) -> AnyView {
    let address = Address::current();
    let points = ensemble.lines.iter().flat_map(|line| line.points.iter().map(move |point| (line, point)));
    let points: Vec<(&EnsembleLine, &EnsemblePoint)> = points.collect();
    let text = if ensemble.is_time { format::duration } else { format::quantity };
    let mut table = Columns::new(&points);
    if let Some(group) = ensemble.group.as_ref().filter(|group| **group != ensemble.x) {
        table.add(group, &|(line, _)| Cell::clipped(&line.label));
    }
    table.add(&ensemble.x, &|(_, point)| {
        let (label, link) = (point.label.clone(), link(point));
        match ensemble.is_x_numeric {
            true => Cell::number(Some(point.x), format::quantity)
                .shown_as(move || view! { <a href=link.clone()>{label.clone()}</a> }),
            false => Cell::name(&label, &label, Some(link)),
        }
    });
    table.add("Runs", &|(_, point)| Cell::count(Some(point.runs.len() as u64)));
    if points.iter().any(|(_, point)| point.runs.len() > 1) {
        table.add("Median", &|(_, point)| Cell::number(Some(point.value), text));
        table.add("Min", &|(_, point)| Cell::number(Some(point.min), text));
        table.add("Max", &|(_, point)| Cell::number(Some(point.max), text));
    } else {
        table.add(if ensemble.is_time { "Time" } else { "Value" }, &|(_, point)| Cell::number(Some(point.value), text));
    }
    table.add("Ideal", &|(_, point)| Cell::number(point.ideal, text));
    let speedup = if ensemble.scaling == Some(Scaling::Weak) { "Scaled speed-up" } else { "Speed-up" };
    table.add(speedup, &|(_, point)| Cell::number(point.speedup, format::speedup));
    table.add("Efficiency", &|(_, point)| Cell::share(point.efficiency));

    let Columns { headings, mut rows, .. } = table;
    // A point's runs are the repeats of one side.
    let sides: Vec<String> = points.iter().map(|(_, point)| point.runs.join(",")).collect();
    for ((row, (line, point)), side) in rows.iter_mut().zip(&points).zip(&sides) {
        row.lead = Some(tick_box(format!("Tick {}, {}", line.label, point.label), side.clone()));
    }
    let picked =
        Memo::new(move |_| Vec::from_iter(address.all("pick").into_iter().filter(|side| sides.contains(side))));
    let compare = move || match picked.read().as_slice() {
        [base, rest @ ..] if (1..MAX_SIDES).contains(&rest.len()) => {
            let link = narrowed(compare_link(base, rest));
            view! { <a class="button small primary" href=link><Icon name="compare" />"Compare"</a> }.into_any()
        }
        _ => view! { <span class="muted">"Tick a baseline, then others, to compare"</span> }.into_any(),
    };
    view! { <TableCard id="points" title="Points" headings rows tools=move || compare /> }.into_any()
}
