//! All the kernels or regions of one line at once, and how each grows.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{Ensemble, GrowthFit, LinePart, LineParts, Scaling, format};
use profboard_charts::{Axis, Ink, Series, Stacked, Unit};

use crate::address::Address;
use crate::components::table::{Cell, Columns, TableCard};
use crate::components::{ChartCard, Choice, Notes};

/// With "Others", as many as there are colours.
const STACKED_PARTS: usize = 7;

pub fn chart(ensemble: &Ensemble, parts: &LineParts) -> AnyView {
    let most = |row: &&LinePart| row.own_ns.iter().flatten().copied().fold(0.0, f64::max);
    let mut largest = Vec::from_iter(&parts.rows);
    largest.sort_by(|a, b| most(b).total_cmp(&most(a)));
    let part = |(at, row): (usize, &LinePart)| {
        let sizes = Vec::from_iter(row.own_ns.iter().map(|ns| ns.unwrap_or(0.0)));
        (Series::new(&row.name.short_name, Ink::Series(at)), sizes, Some(format!("?row={}", row.name.key)))
    };
    let mut stacked = Vec::from_iter(largest.into_iter().take(STACKED_PARTS).enumerate().map(part));
    let rest = parts
        .totals_ns
        .iter()
        .enumerate()
        .map(|(at, total)| total - stacked.iter().map(|part| part.1[at]).sum::<f64>());
    let rest = (Series::new("Others", Ink::Neutral), Vec::from_iter(rest), None);
    stacked.extend((parts.total > STACKED_PARTS as u64).then_some(rest));
    let axis =
        Axis::linear(format!("Own time of each {}, by {}", ensemble.subject.noun(), ensemble.x), Unit::Nanoseconds);
    let lines = StoredValue::new(Vec::from_iter(
        ensemble.lines.iter().map(|line| line.label.clone()).filter(|label| *label != parts.line),
    ));
    let own = StoredValue::new(parts.line.clone());
    let titles = StoredValue::new(Ensemble { group: ensemble.group.clone(), ..Ensemble::default() });
    let tools = move || {
        let options = Vec::from_iter(
            [own.get_value()]
                .into_iter()
                .chain(lines.get_value())
                .map(|label| (label.clone(), titles.read_value().line_title(&label))),
        );
        (options.len() > 1).then(|| view! { <Choice param="line" label="Line" options /> })
    };
    view! { <ChartCard title="Where the time goes" chart=Arc::new(Stacked { axis, bars: parts.columns.clone(), parts: stacked }) tools /> }.into_any()
}

pub fn table(ensemble: &Ensemble, parts: &LineParts) -> AnyView {
    let (address, subject, x) = (Address::current(), ensemble.subject, &ensemble.x);
    let mut table = Columns::new(&parts.rows);
    table.add(subject.title(), &|row| {
        Cell::name(&row.name.short_name, &row.name.kernel, Some(address.with(&[("row", &row.name.key)])))
    });
    for (at, label) in parts.columns.iter().enumerate() {
        table.add(label, &|row| Cell::duration(row.times_ns[at].map(|ns| ns.round() as i64)));
    }
    let is_strong = ensemble.scaling == Some(Scaling::Strong);
    table.add(if is_strong { "Time × p grows as" } else { "Grows as" }, &|row| {
        Cell::text(
            row.fit
                .as_ref()
                .map_or("", |fit| if fit.error > GrowthFit::MOST_ERROR { "no good fit" } else { &fit.growth }),
        )
    });
    table.add("Fit error", &|row| Cell::number(row.fit.as_ref().map(|fit| fit.error), format::percent));
    let predicted = format!("Predicted at {}", format::or_unknown(parts.predicted_at, format::figure));
    table.add(&predicted, &|row| Cell::number(row.fit.as_ref().and_then(|fit| fit.predicted_ns), format::duration));
    let notes = [
        (subject == profboard_api::Subject::Regions)
            .then(|| "A region's time includes the regions inside it.".to_owned()),
        parts
            .predicted_at
            .map(|_| format!("p is {}. A fit with an error above 10% predicts nothing.", format::quoted(x))),
        (parts.total > parts.rows.len() as u64)
            .then(|| format!("These are the largest {} of {}.", parts.rows.len(), format::count(parts.total))),
    ];
    let line =
        if ensemble.lines.len() > 1 { format!(", for {}", ensemble.line_title(&parts.line)) } else { String::new() };
    let (Columns { headings, rows, .. }, title) = (table, format!("{}s by {x}{line}", subject.title()));
    view! { <TableCard id="parts" title headings rows page_rows=20><Notes notes=notes.into_iter().flatten().collect() /></TableCard> }.into_any()
}
