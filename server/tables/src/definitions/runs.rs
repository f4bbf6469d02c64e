//! What is known of a run without opening it.

use profboard_api as api;
use profboard_model::Device;

use super::json;
use crate::table::table;

fn joined(names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| names.join(","))
}

table! {
    /// A row for each run that is not deleted.
    RUNS { name: "runs", typical_rows: 1, load: |source, _| Ok(Rows::listed([source.listed.clone()])) }
    |run, row: api::Run| {
        /// Its name.
        name: Text = &row.name,
        /// The profiler's format.
        format: Text = &row.format,
        /// Base architecture ids, such as gfx942, with commas between.
        arch: Text = joined(&row.arch),
        /// GPU models, with commas between.
        products: Text = joined(&row.products),
        /// When the application ran, in RFC 3339.
        date: Text = row.date.as_ref(),
        /// When it was first imported, in RFC 3339.
        imported_at: Text = &row.imported_at,
        /// Distinct kernels.
        kernels: Integer = row.kernels,
        /// Kernel launches, also where the files have only totals.
        dispatches: Integer = row.dispatches,
        /// The sum of all kernels' durations.
        kernel_time_ns: Integer = row.kernel_time_ns,
        /// What people wrote about it.
        notes: Text = &row.notes,
        /// Doubts about its data, as a JSON array of sentences.
        warnings: Text = json(&row.warnings),
        /// From the first GPU work to the last, or the root region. Null for totals and replayed passes.
        elapsed_ns: Integer = row.elapsed_ns,
        /// The class of steps that takes the most time: step, prefill, decode or mixed.
        step_class: Text = row.step.as_ref().map(|step| &step.name),
        /// How many steps that class has.
        steps: Integer = row.step.as_ref().map(|step| step.steps),
        /// The elapsed time of its median step.
        step_ns: Integer = row.step.as_ref().map(|step| step.median_ns),
        /// The name of the token or user that imported it.
        imported_by: Text = row.imported_by.as_ref(),
    }
}

table! {
    /// The measures that people gave the runs.
    MEASURES { name: "measures", typical_rows: 2, load: |source, _| Ok(Rows::listed(source.listed.measures.clone())) }
    |run, row: api::RunMeasure| {
        /// Such as ttft.
        name: Text = &row.name,
        /// In its unit.
        value: Real = row.value,
        /// A time is in ms. May be empty.
        unit: Text = &row.unit,
        /// Which is better: higher or lower.
        better: Text = if row.is_higher_better { "higher" } else { "lower" },
    }
}

table! {
    /// The runs' tags.
    TAGS { name: "tags", typical_rows: 4, load: |source, _| Ok(Rows::listed(source.record.tags.clone())) }
    |run, row: (String, String)| {
        /// Such as commit.
        key: Text = &row.0,
        /// Text, even where it looks like a number.
        value: Text = &row.1,
    }
}

table! {
    /// What the files say about a run, such as its command line.
    METADATA { name: "metadata", typical_rows: 20, load: |source, _| Ok(Rows::listed(source.record.metadata.clone())) }
    |run, row: (String, String)| {
        /// The profiler's name for it.
        key: Text = &row.0,
        /// Text, even where it looks like a number.
        value: Text = &row.1,
    }
}

table! {
    /// The GPUs that did work in a run.
    DEVICES {
        name: "devices",
        typical_rows: 4,
        load: |source, _| Ok(Rows::listed(source.record.devices.clone().into_iter().enumerate()))
    }
    |run, row: (usize, Device)| {
        /// Counts the run's GPUs from 0, over all hosts.
        device: Integer = row.0,
        /// The machine's name.
        host: Text = row.1.host.as_ref(),
        /// The number that the profiler gave it on its host.
        number: Integer = row.1.number,
        /// Its base architecture id.
        arch: Text = row.1.arch.as_ref().map(|arch| arch.base()),
        /// Its model.
        product: Text = row.1.product.as_ref(),
        /// Hardware constants such as compute_units, as a JSON object.
        facts: Text = serde_json::to_string(&row.1.facts).ok(),
        /// The rank that it belongs to, where several ranks each have their own GPU under this number.
        rank: Integer = row.1.rank,
    }
}
