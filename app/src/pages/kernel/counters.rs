//! A kernel's hardware counters.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{Bucket, CounterQuery, CounterTotal, format, link};
use profboard_charts::{Axis, BarRow, Bars, Ink, Plot, Series, Unit};

use super::Subject;
use crate::address::Address;
use crate::client::Remote;
use crate::components::table::{Cell, Row, TableCard, headings};
use crate::components::{ChartCard, Choice, Command, Empty, loaded, redrawn};

const CHARTED_COUNTERS: usize = 9;

pub fn view(subject: Subject) -> AnyView {
    if subject.detail.counters.is_empty() {
        return view! {
            <Empty title="No counters were collected for this kernel">
                <Command label="AMD" text="rocprofv3 --pmc SQ_WAVES FETCH_SIZE -- ./app" />
                <Command label="AMD, all of them" text="rocprof-compute profile -n results -- ./app" />
                <Command label="Hygon" text="hipprof --pmc --pmc-type 3 ./app" />
            </Empty>
        }
        .into_any();
    }
    let address = Address::current();
    let (asked, subject) = (address.watch("counter"), StoredValue::new(subject));
    let counters = move || subject.read_value().detail.counters.clone();
    let chosen = Memo::new(move |_| {
        counters().into_iter().find(|counter| counter.counter == asked.get()).unwrap_or_else(|| counters().remove(0))
    });
    let ink = Ink::of(&subject.read_value().run.run.id);
    let is_listed = subject.read_value().detail.listed_dispatches > 0;
    let values = Remote::<Vec<Bucket>>::when(move || {
        is_listed.then(|| {
            subject
                .read_value()
                .route(&format!("counter?{}", link::query(&CounterQuery { name: chosen.get().counter })))
        })
    });
    let over_dispatches = is_listed.then(|| {
        loaded(values, move |buckets| {
            let plot = Plot::over_dispatches(
                Axis::linear(chosen.get().counter, Unit::Quantity),
                Series::new(chosen.get().counter, ink),
                &buckets,
            );
            view! { <ChartCard title="Counter over dispatches" chart=Arc::new(plot) /> }.into_any()
        })
    });
    let options: Vec<_> = counters().into_iter().map(|counter| (counter.counter.clone(), counter.counter)).collect();
    view! {
        <div class="actions"><span class="muted">"Chart"</span><Choice param="counter" label="Counter" options /></div>
        <div class="columns">
            {over_dispatches}
            {redrawn(move || view! { <ChartCard title="Counters of the same block" chart=Arc::new(block_bars(&counters(), &chosen.get(), ink)) /> }.into_any())}
        </div>
        <TableCard id="counters" title="Counters" headings=headings(&["Counter", "Unit", "Dispatches", "Sum", "Mean"]) rows=counters().iter().map(|counter| row(address, counter)).collect() />
    }
    .into_any()
}

/// A counter's name starts with its hardware block, as in `TCC_HIT`. Derived ones have none.
fn block(counter: &CounterTotal) -> (&str, &Option<String>) {
    (counter.counter.split_once('_').map_or("", |(block, _)| block), &counter.unit)
}

fn block_bars(counters: &[CounterTotal], chosen: &CounterTotal, ink: Ink) -> Bars {
    let value = |counter: &CounterTotal| if chosen.mean.is_some() { counter.mean } else { counter.sum };
    let mut others: Vec<&CounterTotal> = counters
        .iter()
        .filter(|counter| block(counter) == block(chosen) && counter.counter != chosen.counter)
        .collect();
    others.sort_by(|a, b| value(b).partial_cmp(&value(a)).unwrap_or(std::cmp::Ordering::Equal));
    let rows = [chosen].into_iter().chain(others).take(CHARTED_COUNTERS).map(|counter| BarRow {
        label: counter.counter.clone(),
        values: vec![value(counter)],
        link: Some(format!("?{}", link::encode(&[("counter".to_owned(), counter.counter.clone())]))),
        ..BarRow::default()
    });
    let title = if chosen.mean.is_some() { "Mean per dispatch" } else { "Sum" };
    Bars { axis: Axis::linear(title, Unit::Quantity), series: vec![Series::new(title, ink)], rows: rows.collect() }
}

fn row(address: Address, counter: &CounterTotal) -> Row {
    let name = StoredValue::new(counter.counter.clone());
    let link = move || view! { <a class="name" href=move || address.with(&[("counter", &name.get_value())])>{name.get_value()}</a> };
    Row::from(vec![
        Cell::text(&counter.counter).shown_as(link),
        Cell::text(counter.unit.clone().unwrap_or_default()),
        Cell::count(counter.dispatches),
        Cell::number(counter.sum, format::quantity),
        Cell::number(counter.mean, format::quantity),
    ])
}
