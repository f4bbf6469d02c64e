//! What changed for the runs as wholes, and where the change comes from.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{COMPUTE_BAR, Comparison, ElapsedChange, Per, TotalLine, Verdict, format, link};
use profboard_charts::{Waterfall, comparison as charts};

use crate::address::Address;
use crate::components::table::{Cell, Row, TableCard};
use crate::components::{ChartCard, Choice, redrawn};

/// The value of the parameter `waterfall` for the rows' total.
const OF_ROWS: &str = "total";

/// Every candidate's, in one table.
pub fn table(comparison: &Comparison) -> Option<AnyView> {
    let is_pair = comparison.outcomes.len() == 1;
    let row = |(letter, line): (char, TotalLine)| {
        let (word, TotalLine { title, values, ratio, change, verdict, .. }) = (line.verdict_word(), line);
        let title = if is_pair { title } else { format!("{letter}: {title}") };
        let [base, candidate] =
            values.map(|(value, text)| Cell::number(Some(value), format::figure).shown_as(move || text.clone()));
        let class = format!("verdict {}", verdict.map_or("", Verdict::word));
        let verdict = Cell::text(word).shown_as(move || view! { <span class=class.clone()>{word}</span> });
        Row::from(vec![
            Cell::text(title),
            base,
            candidate,
            Cell::number(Some(ratio), format::ratio).shown_as(move || change.clone()),
            verdict,
        ])
    };
    let candidates = ('B'..).zip(0..comparison.outcomes.len());
    let lines = candidates.flat_map(|(letter, at)| comparison.totals(at).into_iter().map(move |line| (letter, line)));
    let mut rows = Vec::from_iter(lines.map(row));
    let mut headings =
        ["Total", "A", if is_pair { "B" } else { "Candidate" }, "Ratio", "Verdict"].map(str::to_owned).to_vec();
    if comparison.outcomes.iter().all(|outcome| outcome.verdict.is_none()) {
        headings.pop();
        rows.iter_mut().for_each(|row| row.cells.truncate(headings.len()));
    }
    (rows.len() > 1).then(|| view! { <TableCard id="totals" title="Totals" headings rows fixed=true /> }.into_any())
}

/// Compute opens by itself where it is the largest bar. `choice` is the parameter `compute`.
fn of_elapsed(change: &ElapsedChange, choice: &str) -> Waterfall {
    let largest = change.waterfall.iter().max_by_key(|bar| bar.change_ns.unsigned_abs());
    let is_open = choice == "open" || choice.is_empty() && largest.is_some_and(|bar| bar.label == COMPUTE_BAR);
    let mut chart = charts::elapsed_waterfall(change);
    let link = format!("?compute={}", if is_open { "closed" } else { "open" });
    chart.compute_link = (!chart.compute.is_empty()).then_some(link);
    chart.compute.retain(|_| is_open);
    chart
}

/// One card, which shows any of the candidate's elapsed times or the rows' total. `index` counts from 0.
pub fn waterfall(comparison: &Arc<Comparison>, index: usize, letter: char) -> Option<AnyView> {
    let outcome = &comparison.outcomes[index];
    let moved = outcome.distinct_elapsed().filter(|change| change.has_bars());
    let option = |change: &ElapsedChange| (change.name.clone(), change.title());
    let has_rows = outcome.waterfall.iter().any(|bar| bar.change_ns != 0);
    let of_rows = has_rows.then(|| (OF_ROWS.to_owned(), format::capitalized(comparison.subject.total_name())));
    let options = Vec::from_iter(moved.map(option).chain(of_rows));
    options.first()?;
    let title = match comparison.outcomes.len() {
        1 => "Where the change comes from".to_owned(),
        _ => format!("The change from A to {letter}"),
    };
    let (address, comparison) = (Address::current(), Arc::clone(comparison));
    let (chosen, compute) = (address.watch("waterfall"), address.watch("compute"));
    let options = StoredValue::new(options);
    let chart = move || {
        let (chosen, options) = (chosen.get(), options.get_value());
        let name = &options.iter().find(|option| option.0 == chosen).unwrap_or(&options[0]).0;
        match comparison.outcomes[index].all_elapsed().find(|change| change.name == *name) {
            Some(change) => {
                let run = comparison.sides[index + 1].runs.first().filter(|run| run.range.is_none());
                let tab = if change.per == Per::Step { "tab=steps" } else { "tab=timeline" };
                let other_link = run.map(|run| link::with_query(link::run(&run.id), tab));
                Waterfall { other_link, ..of_elapsed(change, &compute.get()) }
            }
            None => charts::waterfall(&comparison, index),
        }
    };
    let tools = move || {
        let options = options.get_value();
        (options.len() > 1).then(|| view! { <Choice param="waterfall" label="Which time" options /> })
    };
    Some(redrawn(move || view! { <ChartCard title=title.clone() chart=Arc::new(chart()) tools /> }).into_any())
}
