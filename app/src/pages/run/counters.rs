//! One counter across a run's kernels.

use std::collections::BTreeSet;
use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{CounterTotal, Kernel, Page, RunDetail, link};
use profboard_charts::{Axis, BarRow, Bars, Ink, Series, Unit, pairs};

use crate::address::Address;
use crate::client::Remote;
use crate::components::table::{Cell, Row, TableCard, headings};
use crate::components::{ChartCard, Choice, loaded, narrowed, redrawn};
use crate::pages::kernel::counter_row;

const CHARTED_KERNELS: usize = 15;

pub fn view(detail: Arc<RunDetail>) -> AnyView {
    let (id, chosen) = (StoredValue::new(detail.run.id.clone()), Address::current().watch("counter"));
    let kernels = Remote::<Page<Kernel>>::new(move || narrowed(format!("runs/{}/kernels", id.get_value())));
    let counters = Remote::<Page<CounterTotal>>::new(move || narrowed(format!("runs/{}/counters", id.get_value())));
    loaded(kernels, move |kernels| {
        loaded(counters, move |counters| {
            let id = id.get_value();
            let rank =
                |counter: &CounterTotal| kernels.items.iter().position(|kernel| kernel.key == counter.kernel_key);
            let mut rows: Vec<(usize, CounterTotal)> =
                counters.items.iter().filter_map(|counter| Some((rank(counter)?, counter.clone()))).collect();
            rows.sort_by_key(|(rank, _)| *rank);
            let rows: Vec<(String, CounterTotal)> =
                rows.into_iter().map(|(rank, counter)| (kernels.items[rank].short_name.clone(), counter)).collect();
            let table = rows.iter().map(|(kernel, counter)| table_row(&id, kernel, counter)).collect();
            let names: BTreeSet<String> = rows.iter().map(|(_, counter)| counter.counter.clone()).collect();
            let chart = move || {
                let name = names.get(&chosen.get()).or(names.first())?.clone();
                let options: Vec<_> = names.iter().map(|name| (name.clone(), name.clone())).collect();
                let tools = move || view! { <Choice param="counter" label="Counter" options=options.clone() /> };
                Some(view! { <ChartCard title="Counter by kernel" chart=Arc::new(bars(&id, &name, &rows)) tools /> })
            };
            view! {
                {redrawn(chart)}
                <TableCard id="counters" title="Counters" headings=headings(&["Kernel", "Counter", "Unit", "Dispatches", "Sum", "Mean"]) rows=table />
            }
        })
    })
}

fn kernel_link(run: &str, counter: &CounterTotal) -> Option<String> {
    let query = link::encode(&pairs([("tab", "counters".to_owned()), ("counter", counter.counter.clone())]));
    Some(narrowed(link::with_query(link::kernel(run, &counter.kernel_key), &query)))
}

fn bars(run: &str, name: &str, rows: &[(String, CounterTotal)]) -> Bars {
    let own = || rows.iter().filter(|(_, counter)| counter.counter == name);
    let has_means = own().all(|(_, counter)| counter.mean.is_some());
    let rows = own().take(CHARTED_KERNELS).map(|(kernel, counter)| {
        BarRow::single(kernel, if has_means { counter.mean } else { counter.sum }, kernel_link(run, counter))
    });
    let title = format!("{name}, {}", if has_means { "mean per dispatch" } else { "sum" });
    Bars::single(Axis::linear(title, Unit::Quantity), Series::new(name, Ink::of(run)), rows)
}

fn table_row(run: &str, kernel: &str, counter: &CounterTotal) -> Row {
    let kernel = Cell::name(kernel, &counter.kernel, kernel_link(run, counter));
    counter_row(vec![kernel, Cell::name(&counter.counter, &counter.counter, None)], counter)
}
