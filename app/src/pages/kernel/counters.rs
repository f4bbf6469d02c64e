//! A kernel's hardware counters.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{Bucket, CounterQuery, CounterTotal, format, link};
use profboard_charts::{Axis, BarRow, Bars, Ink, Plot, Series, Unit};

use super::Subject;
use crate::address::Address;
use crate::client::Remote;
use crate::components::table::{Cell, Row, TableCard, headings};
use crate::components::{ChartCard, Choice, loaded, not_recorded, redrawn};

const CHARTED_COUNTERS: usize = 9;

pub fn view(subject: Subject) -> AnyView {
    if subject.detail.counters.is_empty() {
        let commands = [
            ("AMD", "rocprofv3 --pmc SQ_WAVES FETCH_SIZE -- ./app"),
            ("AMD, all of them", "rocprof-compute profile -n results -- ./app"),
            ("Hygon", "hipprof --pmc --pmc-type 3 ./app"),
        ];
        return not_recorded("No counters were collected for this kernel", &commands);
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
        let query = is_listed.then(|| CounterQuery { name: chosen.get().counter })?;
        Some(subject.read_value().route(&format!("counter?{}", link::query(&query))))
    });
    let over_dispatches = is_listed.then(|| {
        loaded(values, move |buckets| {
            let name = chosen.get().counter;
            let plot = Plot::over_dispatches(Axis::linear(&name, Unit::Quantity), Series::new(&name, ink), &buckets);
            view! { <ChartCard title="Counter over dispatches" chart=Arc::new(plot) /> }.into_any()
        })
    });
    let options: Vec<_> = counters().into_iter().map(|counter| (counter.counter.clone(), counter.counter)).collect();
    view! {
        <div class="actions"><span class="muted">"Chart"</span><Choice param="counter" label="Counter" options /></div>
        <div class="columns">
            {over_dispatches}
            {redrawn(move || view! { <ChartCard title="Counters of the same block" chart=Arc::new(block_bars(&counters(), &chosen.get(), ink)) /> })}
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
    let is_sibling = |counter: &&CounterTotal| block(counter) == block(chosen) && counter.counter != chosen.counter;
    let mut others = Vec::from_iter(counters.iter().filter(is_sibling));
    others.sort_by(|a, b| value(b).partial_cmp(&value(a)).unwrap_or(std::cmp::Ordering::Equal));
    let rows = [chosen].into_iter().chain(others).take(CHARTED_COUNTERS).map(|counter| {
        let link = format!("?{}", link::encode(&[("counter".to_owned(), counter.counter.clone())]));
        BarRow::single(&counter.counter, value(counter), Some(link))
    });
    let title = if chosen.mean.is_some() { "Mean per dispatch" } else { "Sum" };
    Bars::single(Axis::linear(title, Unit::Quantity), Series::new(title, ink), rows)
}

fn row(address: Address, counter: &CounterTotal) -> Row {
    let name = StoredValue::new(counter.counter.clone());
    let link = move || view! { <a class="name" href=move || address.with(&[("counter", &name.get_value())])>{name.get_value()}</a> };
    counter_row(vec![Cell::text(&counter.counter).shown_as(link)], counter)
}

/// The counter's unit, dispatches, sum and mean follow the cells that name it.
pub fn counter_row(mut cells: Vec<Cell>, counter: &CounterTotal) -> Row {
    cells.extend([Cell::text(counter.unit.clone().unwrap_or_default()), Cell::count(counter.dispatches)]);
    cells.extend([counter.sum, counter.mean].map(|value| Cell::number(value, format::quantity)));
    cells.into()
}
