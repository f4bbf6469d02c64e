//! Where a run's GPU and host time went.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{CallTotal, CopyTotal, Kernel, Page, RunDetail, RunGpu, format, link};
use profboard_charts::{Axis, BarRow, Bars, Ink, Series, Unit, pairs};

use crate::client::Remote;
use crate::components::table::{Cell, FIRST_ROWS, Row, Served, TableCard, headings, served_table, table_if_any};
use crate::components::{ChartCard, Empty, Scope, chosen_selection, loaded, narrowed, not_recorded};

const TOP_KERNELS: usize = 10;
const TITLES: [&str; 9] = ["Kernel", "Dispatches", "Total", "Share", "Mean", "Min", "Median", "p95", "Max"];

fn kernels(id: StoredValue<String>) -> AnyView {
    let kernels =
        Remote::<Page<Kernel>>::new(move || narrowed(format!("runs/{}/kernels?limit={FIRST_ROWS}", id.get_value())));
    loaded(kernels, move |page| {
        if page.items.is_empty() && !chosen_selection().is_whole() {
            return view! { <Empty title="No kernel is in this selection" /> }.into_any();
        }
        if page.items.is_empty() {
            let commands = [
                ("AMD", "rocprofv3 --kernel-trace -- ./app"),
                ("NVIDIA", "nsys profile --trace=cuda,nvtx --export=sqlite ./app"),
                ("Hygon", "hipprof --hip-trace ./app"),
                ("Caliper", "CALI_CONFIG=rocm-activity-profile ./app"),
            ];
            return not_recorded("This run recorded no kernels", &commands);
        }
        let id = id.get_value();
        let (chart, run) = (top_kernels(&id, &page.items), id.clone());
        let served = Served::of_items(page.total, narrowed(format!("runs/{id}/kernels")), move |kernel| {
            kernel_row(&run, kernel)
        });
        view! {
            <div class="leading">{table("kernels", "Kernels", &id, &page.items, served)}</div>
            {(!chart.rows.is_empty()).then(|| view! { <ChartCard title="Top kernels" chart=Arc::new(chart) /> })}
        }
        .into_any()
    })
}

/// For a run on different GPUs, whose calls have no common mean.
fn kernels_by_gpu(id: StoredValue<String>) -> AnyView {
    const TABLE_IDS: [&str; 4] = ["kernels", "kernels2", "kernels3", "kernels4"];
    loaded(Remote::<Page<RunGpu>>::new(move || narrowed(format!("runs/{}/gpus", id.get_value()))), move |gpus| {
        let section = |(gpu, table_id): (&RunGpu, &'static str)| {
            let (run, title) = (id.get_value(), format!("Top kernels on {}", gpu.label));
            Scope::current().line("Only the GPU", &gpu.label).around(|| {
                view! {
                    <h2 class="section">{gpu.label.clone()}</h2>
                    <ChartCard title chart=Arc::new(top_kernels(&run, &gpu.kernels)) />
                    <TableCard id=table_id title="Kernels" headings=headings(&TITLES) rows=gpu.kernels.iter().map(|kernel| kernel_row(&run, kernel)).collect() />
                }
            })
        };
        let used = gpus.items.iter().filter(|gpu| !gpu.kernels.is_empty());
        // Totals can name no GPU.
        match used.zip(TABLE_IDS.into_iter().cycle()).map(section).collect::<Vec<_>>() {
            sections if sections.is_empty() => kernels(id),
            sections => sections.into_any(),
        }
    })
}

pub fn view(detail: Arc<RunDetail>) -> AnyView {
    let id = StoredValue::new(detail.run.id.clone());
    let show = if detail.run.is_mixed() { kernels_by_gpu } else { kernels };
    let kernels = super::groups::or_kernels(&detail, move || show(id));
    let (overview, route) = (&detail.overview, |table| narrowed(format!("runs/{}/{table}", detail.run.id)));
    view! {
        {kernels}
        <div class="columns narrow">
            {table_if_any("copies", "Copies", &["Direction", "Calls", "Size", "Time", "Bandwidth"], overview.copies.iter().map(copy_row), 50)}
            {call_table("markers", "Marked ranges", (&overview.markers, overview.total_markers), route("markers"))}
            {call_table("host", "Host calls", (&overview.host_calls, overview.total_host_calls), route("host-calls"))}
        </div>
    }
    .into_any()
}

pub fn table(id: &'static str, title: &'static str, run: &str, first: &[Kernel], served: Served) -> AnyView {
    let rows = first.iter().map(|kernel| kernel_row(run, kernel)).collect();
    view! { <TableCard id title headings=headings(&TITLES) rows served /> }.into_any()
}

fn top_kernels(run: &str, kernels: &[Kernel]) -> Bars {
    let rows = kernels.iter().take(TOP_KERNELS).filter_map(|kernel| {
        let times = &kernel.durations;
        let (calls, mean) = (format::or_unknown(times.calls, format::count), format::nanoseconds(times.mean_ns));
        let link = narrowed(link::kernel(run, &kernel.key));
        Some(BarRow {
            remark: kernel.share.map(format::percent),
            details: pairs([("Dispatches", calls), ("Mean", mean)]),
            ..BarRow::single(&kernel.short_name, Some(times.total_ns? as f64), Some(link))
        })
    });
    Bars::single(Axis::linear("Kernel time", Unit::Nanoseconds), Series::new("Total", Ink::of(run)), rows)
}

pub fn kernel_row(run: &str, kernel: &Kernel) -> Row {
    let times = &kernel.durations;
    let mut cells = vec![
        Cell::name(&kernel.short_name, &kernel.name, Some(narrowed(link::kernel(run, &kernel.key)))),
        Cell::count(times.calls),
        Cell::duration(times.total_ns),
        Cell::share(kernel.share),
    ];
    cells.extend([times.mean_ns, times.min_ns, times.median_ns, times.p95_ns, times.max_ns].map(Cell::duration));
    cells.into()
}

fn copy_row(copy: &CopyTotal) -> Row {
    Row::from(vec![
        Cell::text(copy.direction.replace('_', " ")),
        Cell::count(copy.calls),
        Cell::number(copy.bytes.map(|bytes| bytes as f64), format::bytes),
        Cell::duration(copy.total_ns),
        Cell::number(copy.bytes_per_second, format::bandwidth),
    ])
}

fn call_table(id: &'static str, title: &'static str, first: (&[CallTotal], u64), route: String) -> Option<AnyView> {
    let row = |call: &CallTotal| {
        let name = Cell::name(&call.name, &call.name, None);
        Row::from(vec![name, Cell::count(call.calls), Cell::duration(call.total_ns)])
    };
    served_table((id, title), &["Name", "Calls", "Host time"], first, route, row, 10)
}
