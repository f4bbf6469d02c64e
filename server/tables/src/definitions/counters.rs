//! Hardware counters: by kernel, by dispatch and by instance.

use std::collections::BTreeMap;
use std::rc::Rc;

use profboard_analysis::views;
use profboard_api as api;
use profboard_model::{Counter, CounterColumn, CounterId, DispatchIndex, KernelId, Run, Summary};

use crate::table::{Rows, table};
use crate::{Result, Source};

fn totals(source: &Source, _: Option<&str>) -> Result<Rows<api::CounterTotal>> {
    let reader = source.open()?;
    let summary = Summary { counters: reader.counter_summaries(None)?, ..Summary::default() };
    Ok(Rows::listed(views::counters(&reader.run()?, &summary)))
}

table! {
    /// A row for each kernel and counter, over all its dispatches.
    COUNTERS { name: "counters", typical_rows: 5000, load: totals }
    |run, row: api::CounterTotal| {
        /// The full name, as in kernels.
        kernel: Text = &row.kernel,
        /// The hardware's name, such as TCC_HIT.
        counter: Text = &row.counter,
        /// Null for a plain count.
        unit: Text = row.unit.as_ref(),
        /// How many dispatches have a value.
        dispatches: Integer = row.dispatches,
        /// Null for a counter that cannot be added, such as a percentage.
        sum: Real = row.sum,
        /// Per dispatch.
        mean: Real = row.mean,
    }
}

struct Reading {
    dispatch: DispatchIndex,
    kernel: Option<KernelId>,
    counter: CounterId,
    value: f64,
}

impl Reading {
    fn kernel<'a>(&self, run: &'a Run) -> Option<&'a String> {
        Some(&run.kernels.get(self.kernel?.index())?.name)
    }

    fn counter<'a>(&self, run: &'a Run) -> &'a Counter {
        &run.counters[self.counter.index()]
    }
}

/// A block for each counter name. `arrange` makes its columns out of those of the instances.
fn readings(
    source: &Source,
    wanted: Option<&str>,
    arrange: fn(&Run, Vec<CounterColumn>) -> Vec<CounterColumn>,
) -> Result<Rows<Reading>> {
    let reader = source.open()?;
    let run = Rc::new(reader.run()?);
    let mut by_name: BTreeMap<String, Vec<CounterId>> = BTreeMap::new();
    for (id, counter) in (0..).zip(&run.counters).filter(|(_, counter)| wanted.is_none_or(|name| counter.name == name))
    {
        by_name.entry(counter.name.clone()).or_default().push(CounterId(id));
    }
    let mut kernels: Vec<KernelId> = Vec::new();
    if !by_name.is_empty() {
        reader.scan_dispatches(None, |batch| kernels.extend(batch.iter().map(|(_, dispatch)| dispatch.kernel)))?;
    }
    Ok(Rows::in_blocks(
        Rc::clone(&run),
        by_name.into_values().map(move |instances| {
            let columns = instances.iter().map(|&id| reader.counter(id)).collect::<Result<_, _>>()?;
            let mut rows = Vec::new();
            for CounterColumn { counter, dispatches, values } in arrange(&run, columns) {
                let reading = |(dispatch, value): (DispatchIndex, f64)| Reading {
                    dispatch,
                    kernel: kernels.get(dispatch.index()).copied(),
                    counter,
                    value,
                };
                rows.extend(dispatches.into_iter().zip(values).map(reading));
            }
            Ok((instances[0].index(), rows))
        }),
    ))
}

fn combined(run: &Run, columns: Vec<CounterColumn>) -> Vec<CounterColumn> {
    if columns.len() < 2 {
        return columns;
    }
    let mut all: Vec<DispatchIndex> = columns.iter().flat_map(|column| column.dispatches.iter().copied()).collect();
    all.sort_unstable();
    all.dedup();
    let values = views::counter_values(run, &all, &columns);
    let (dispatches, values) =
        all.into_iter().zip(values).filter_map(|(dispatch, value)| Some((dispatch, value?))).unzip();
    vec![CounterColumn { counter: columns[0].counter, dispatches, values }]
}

table! {
    /// A row for each dispatch and counter. Hardware instances are added up, or averaged for a ratio.
    COUNTER_VALUES {
        name: "counter_values",
        typical_rows: 5_000_000,
        load: |source, counter| readings(source, counter, combined)
    }
    |run, row: Reading| {
        /// As in dispatches.
        dispatch: Integer = row.dispatch.0,
        /// The full name, as in kernels.
        kernel: Text = row.kernel(run),
        /// As in counters.
        counter: Text = &row.counter(run).name,
        /// In the unit that counters gives.
        value: Real = row.value,
    }
}

fn of_instances(run: &Run, mut columns: Vec<CounterColumn>) -> Vec<CounterColumn> {
    columns.retain(|column| run.counters[column.counter.index()].instance.is_some());
    columns
}

table! {
    /// The parts of counter_values, where the files list each hardware instance.
    COUNTER_INSTANCES {
        name: "counter_instances",
        typical_rows: 5_000_000,
        load: |source, counter| readings(source, counter, of_instances)
    }
    |run, row: Reading| {
        /// As in dispatches.
        dispatch: Integer = row.dispatch.0,
        /// The full name, as in kernels.
        kernel: Text = row.kernel(run),
        /// As in counters.
        counter: Text = &row.counter(run).name,
        /// The 3 of TCC_HIT[3].
        instance: Integer = row.counter(run).instance,
        /// In the unit that counters gives.
        value: Real = row.value,
    }
}
