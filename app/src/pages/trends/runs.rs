//! The runs behind a trend, and whether each counts.

use leptos::prelude::*;
use profboard_api::{EXCLUDED_TAG, NEW_BASELINE_TAG, Run, RunEdit, Trend, TrendPoint, format, link};
use profboard_charts::{Unit, trend};

use crate::account::Account;
use crate::client;
use crate::components::table::{Cell, Row, TableCard, headings};
use crate::components::{Toasts, narrowed};

pub fn table(trend: &Trend) -> AnyView {
    let format = if trend::unit(trend) == Unit::Nanoseconds { format::duration } else { format::quantity };
    let mut points: Vec<(&str, &TrendPoint)> =
        trend.lines.iter().flat_map(|line| line.points.iter().map(|point| (line.label.as_str(), point))).collect();
    points.sort_by(|a, b| b.1.x.total_cmp(&a.1.x));
    let rows = points.into_iter().map(|(line, point)| {
        let (name, link) = (point.name.clone(), narrowed(link::run(&point.run)));
        let named = move || view! { <a class="clipped long" href=link.clone() title=name.clone()>{name.clone()}</a> };
        Row::from(vec![
            Cell::text(&point.name).shown_as(named),
            Cell::clipped(line),
            Cell::clipped(&point.label),
            Cell::number(point.value, format),
            tag_box(point, EXCLUDED_TAG, point.is_excluded, "Exclude"),
            tag_box(point, NEW_BASELINE_TAG, point.is_new_baseline, "Start a new baseline at"),
        ])
    });
    let headings = headings(&["Run", "Line", &format::capitalized(&trend.x.name), "Value", "Excluded", "New baseline"]);
    view! { <TableCard id="runs" title="Runs" headings rows=rows.collect() page_rows=20 /> }.into_any()
}

fn tag_box(point: &TrendPoint, tag: &'static str, is_set: bool, action: &str) -> Cell {
    let (toasts, can_edit) = (Toasts::current(), Account::current().can_edit());
    let (route, label) = (format!("runs/{}", point.run), format!("{action} {}", point.name));
    Cell::text(if is_set { tag } else { "" }).shown_as(move || {
        let route = route.clone();
        let change = move |_| {
            let (route, edit) = (route.clone(), RunEdit { tags: [(tag.to_owned(), (!is_set).then(|| "true".to_owned()))].into(), ..RunEdit::default() });
            toasts.change(async move { client::patch::<Run>(&route, &edit).await.map(drop) });
        };
        view! { <input type="checkbox" aria-label=label.clone() prop:checked=is_set disabled=!can_edit on:change=change /> }
    })
}
