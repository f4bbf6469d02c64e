//! A kernel's single dispatches, a page at a time.

use leptos::prelude::*;
use profboard_api::{Dispatch, DispatchOrder, DispatchQuery, Page, format, link};

use super::Subject;
use crate::address::Address;
use crate::client::Remote;
use crate::components::table::{Cell, Row, TableCard, headings};
use crate::components::{Pager, Scope, Segments, loaded};

const PAGE_DISPATCHES: u64 = 50;

pub fn view(subject: Subject) -> AnyView {
    let address = Address::current();
    let dispatches = Remote::<Page<Dispatch>>::new(move || {
        let sort = match address.get("order").as_deref() {
            Some("slowest") => DispatchOrder::Slowest,
            Some("fastest") => DispatchOrder::Fastest,
            _ => DispatchOrder::First,
        };
        let query = DispatchQuery { sort, limit: Some(PAGE_DISPATCHES), offset: Some(address.offset(PAGE_DISPATCHES)) };
        subject.route(&format!("dispatches?{}", link::query(&query)))
    });
    let table = loaded(dispatches, |page| {
        let total = page.total;
        let rows = format!("{} of {}", page.items.len(), format::count(total));
        Scope::current().line("Dispatches", rows).parameter("Order", "order").parameter("Page", "page").around(|| view! {
            <TableCard id="dispatches" title="Dispatches" fixed=true rows=page.items.iter().map(row).collect()
                headings=headings(&["Number", "Duration", "Profiler's id", "Start (ns)", "Grid (work-items)", "Workgroup", "Device", "Queue", "Rank"])>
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

fn row(dispatch: &Dispatch) -> Row {
    // As text, since a float would lose the last digits of a start time.
    let exact = |value: Option<i64>| Cell::text(format::or_unknown(value, |value| value.to_string()));
    let size = |sizes| Cell::text(format::or_unknown(sizes, format::dimensions));
    Row::from(vec![
        Cell::count(Some(dispatch.number)),
        Cell::duration(dispatch.duration_ns),
        exact(dispatch.source_id),
        exact(dispatch.start_ns),
        size(dispatch.shape.grid),
        size(dispatch.shape.workgroup),
        Cell::text(dispatch.device.as_deref().unwrap_or(format::UNKNOWN)),
        exact(dispatch.queue),
        exact(dispatch.rank.map(i64::from)),
    ])
}
