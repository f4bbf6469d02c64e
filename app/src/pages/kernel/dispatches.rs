//! A kernel's single dispatches, a page at a time.

use leptos::prelude::*;
use profboard_api::{Dispatch, DispatchOrder, DispatchQuery, Page, format, link};

use super::Subject;
use crate::address::Address;
use crate::client::Remote;
use crate::components::table::{Cell, Row, Served, TableCard, headings};
use crate::components::{Pager, Scope, Segments, loaded, stay_on_a_page};

const PAGE_DISPATCHES: u64 = 50;
/// A download holds no more. `profboard export` has them all.
const MAX_DOWNLOADED: u64 = 100_000;

pub fn view(subject: Subject) -> AnyView {
    let (address, subject) = (Address::current(), StoredValue::new(subject));
    let route = move |limit, offset| {
        let sort = match address.get("order").as_deref() {
            Some("slowest") => DispatchOrder::Slowest,
            Some("fastest") => DispatchOrder::Fastest,
            _ => DispatchOrder::First,
        };
        subject
            .read_value()
            .route(&format!("dispatches?{}", link::query(&DispatchQuery { sort, limit: Some(limit), offset })))
    };
    let dispatches =
        Remote::<Page<Dispatch>>::new(move || route(PAGE_DISPATCHES, Some(address.offset(PAGE_DISPATCHES))));
    stay_on_a_page("page", PAGE_DISPATCHES, move || dispatches.value().map(|page| page.total));
    let row = move |dispatch: &Dispatch| row(&subject.read_value().run.run.id, dispatch);
    let table = loaded(dispatches, move |page| {
        let total = page.total;
        let download = Served::of_items(total, route(MAX_DOWNLOADED, None), row);
        let rows = format!("{} of {}", format::count(total.min(MAX_DOWNLOADED)), format::count(total));
        Scope::current().line("Dispatches", rows).parameter("Order", "order").around(|| view! {
            <TableCard id="dispatches" title="Dispatches" fixed=true download rows=page.items.iter().map(row).collect()
                headings=headings(&["Number", "Duration", "Exact (ns)", "Profiler's id", "Start (ns)", "Grid (work-items)", "Workgroup", "Device", "Queue", "Rank"])>
                <Pager param="page" total size=PAGE_DISPATCHES />
            </TableCard>
        })
    });
    view! {
        <div class="actions"><Segments param="order" label="Order" resets="page" options=&[("", "In order"), ("slowest", "Slowest first"), ("fastest", "Fastest first")] /></div>
        {table}
    }
    .into_any()
}

fn row(run: &str, dispatch: &Dispatch) -> Row {
    // As text, since a float would lose the last digits of a start time.
    let exact = |value: Option<i64>| Cell::text(format::or_unknown(value, |value| value.to_string()));
    let size = |sizes| Cell::text(format::or_unknown(sizes, format::dimensions));
    let mut duration = Cell::duration(dispatch.duration_ns);
    if let Some(range) = dispatch.range {
        let (link, text) = (link::timeline_around(run, range), format::nanoseconds(dispatch.duration_ns));
        duration = duration
            .shown_as(move || view! { <a href=link.clone() title="Show it on the timeline">{text.clone()}</a> });
    }
    Row::from(vec![
        Cell::count(Some(dispatch.number)),
        duration,
        dispatch.duration_ns.map_or_else(|| Cell::duration(None), Cell::exact),
        exact(dispatch.source_id),
        exact(dispatch.start_ns),
        size(dispatch.shape.grid),
        size(dispatch.shape.workgroup),
        Cell::text(dispatch.device.as_deref().unwrap_or(format::UNKNOWN)),
        exact(dispatch.queue),
        exact(dispatch.rank.map(i64::from)),
    ])
}
