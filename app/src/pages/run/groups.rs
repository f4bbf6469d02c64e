//! A run's kernel time by operator, kind of kernel, module or place in a graph.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{GroupedKernel, KernelGroup, KernelGroups, Page, RunDetail, UNATTRIBUTED, format, link};
use profboard_charts::{Axis, BarRow, Bars, Ink, Series, Unit};

use super::corrections::{self, Corrector};
use crate::address::Address;
use crate::client::Remote;
use crate::components::table::{Cell, FIRST_ROWS, Row, TableCard, headings, served_table};
use crate::components::{ChartCard, Empty, Scope, Segments, Sentence, loaded, narrowed, not_recorded, redrawn};

const TOP_GROUPS: usize = 12;
/// A graph can have very many places.
const MAX_GROUPS: u64 = 2000;

#[derive(Clone, Copy, PartialEq)]
struct Grouping {
    /// In links and in routes.
    id: &'static str,
    choice: &'static str,
    heading: &'static str,
    title: &'static str,
}

const OPERATORS: Grouping =
    Grouping { id: "operators", choice: "By operator", heading: "Operator", title: "Operators" };
const KINDS: Grouping = Grouping { id: "kinds", choice: "By kind", heading: "Kind", title: "Kinds" };
const MODULES: Grouping = Grouping { id: "modules", choice: "By module", heading: "Module", title: "Modules" };
const PLACES: Grouping =
    Grouping { id: "graph-places", choice: "By place in the graph", heading: "Place", title: "Places" };

/// The choice of grouping, and below it the groups or else the `kernels`.
pub fn or_kernels(detail: &RunDetail, kernels: impl Fn() -> AnyView + Send + 'static) -> AnyView {
    let (by, id, overview) = (Address::current().watch("by"), detail.run.id.clone(), &detail.overview);
    let all = [
        (OPERATORS, overview.operators > 0),
        (MODULES, overview.modules > 0),
        (KINDS, true),
        (PLACES, overview.has_graphs),
    ];
    let offered = all.iter().filter(|(_, applies)| *applies).map(|(grouping, _)| (grouping.id, grouping.choice));
    let options = Vec::from_iter([("", "By kernel")].into_iter().chain(offered));
    let content = move || match all.iter().find(|(grouping, _)| *by.read() == grouping.id) {
        Some((grouping, _)) => untrack(|| groups(id.clone(), *grouping)),
        None => untrack(&kernels),
    };
    view! {
        {detail.run.kernels.map(|_| view! { <div class="actions"><Segments param="by" label="Group kernels" options resets="open" /></div> })}
        {redrawn(content)}
    }
    .into_any()
}

fn groups(run: String, grouping: Grouping) -> AnyView {
    let Grouping { id, heading, title, .. } = grouping;
    let route = narrowed(format!("runs/{run}/{id}?members=0&limit={MAX_GROUPS}"));
    loaded(Remote::<KernelGroups>::new(move || route.clone()), move |groups| {
        if groups.items.is_empty() && grouping != OPERATORS {
            return view! { <Empty title="There is nothing to group"><p>{groups.headline.clone()}</p></Empty> }
                .into_any();
        }
        if groups.items.is_empty() {
            let command =
                "torch.profiler.profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA], record_shapes=True)";
            return not_recorded("No kernel here is tied to an operator", &[("PyTorch", command)]);
        }
        let titles: &[&str] = match grouping {
            OPERATORS => &[heading, "Kind", "Calls", "Dispatches", "Total", "Share"],
            _ => &[heading, "Dispatches", "Total", "Share"],
        };
        let corrector = Corrector::for_editor().filter(|_| grouping == KINDS);
        let rows = groups.items.iter().map(|group| row(&run, group, grouping, corrector)).collect();
        let rest =
            (groups.total > MAX_GROUPS).then(|| format!(" The table has the largest {}.", format::count(MAX_GROUPS)));
        let chart = chart(&run, &groups.items);
        view! {
            <p><Sentence text=groups.headline.clone() />{rest}</p>
            <div class="leading"><TableCard id title rows headings=headings(titles) tools=move || corrector.map(Corrector::view) /></div>
            {(!chart.rows.is_empty()).then(|| view! { <ChartCard title=format!("Top {}", title.to_lowercase()) chart=Arc::new(chart) /> })}
            {(grouping == KINDS).then(corrections::table)}
        }
        .into_any()
    })
}

fn chart(run: &str, groups: &[KernelGroup]) -> Bars {
    let rows = groups.iter().take(TOP_GROUPS).filter_map(|group| {
        Some(BarRow {
            remark: group.share.map(format::percent),
            details: vec![("Dispatches".to_owned(), format::or_unknown(group.calls, format::count))],
            ..BarRow::single(&group.name, Some(group.total_ns? as f64), Some(format!("?open={}", group.key)))
        })
    });
    Bars::single(Axis::linear("Kernel time", Unit::Nanoseconds), Series::new("Total", Ink::of(run)), rows)
}

fn row(run: &str, group: &KernelGroup, grouping: Grouping, corrector: Option<Corrector>) -> Row {
    let mut cells = vec![Cell::name(&group.name, &group.name, None)];
    if grouping == OPERATORS {
        let kind = if group.name == UNATTRIBUTED { format!("mostly {}", group.kind) } else { group.kind.clone() };
        cells.extend([Cell::text(kind), Cell::count(group.operator_calls)]);
    }
    cells.extend([Cell::count(group.calls), Cell::duration(group.total_ns), Cell::share(group.share)]);
    if grouping == PLACES {
        return cells.into();
    }
    let route = format!("runs/{run}/{}/{}/kernels", grouping.id, group.key);
    let (key, shared) = (group.key.clone(), (run.to_owned(), group.clone(), narrowed(route)));
    let detail = move || {
        let (run, group, route) = shared.clone();
        let first = link::with_query(route.clone(), &format!("limit={FIRST_ROWS}"));
        loaded(Remote::new(move || first.clone()), move |first| members(&run, &group, &first, &route, corrector))
    };
    Row { cells, lead: None, detail: Some((key, detail.into())) }
}

fn members(
    run: &str,
    group: &KernelGroup,
    first: &Page<GroupedKernel>,
    route: &str,
    corrector: Option<Corrector>,
) -> AnyView {
    let (has_inputs, run, kind) =
        (first.items.iter().any(|kernel| kernel.inputs.is_some()), run.to_owned(), group.kind.clone());
    let row = move |kernel: &GroupedKernel| {
        let mut cells =
            vec![Cell::name(&kernel.short_name, &kernel.short_name, Some(narrowed(link::kernel(&run, &kernel.key))))];
        cells.extend(has_inputs.then(|| Cell::clipped(kernel.inputs.as_deref().unwrap_or(format::UNKNOWN))));
        cells.extend([Cell::count(kernel.calls), Cell::duration(kernel.total_ns)]);
        Row { cells, lead: corrector.map(|corrector| corrector.button(&kernel.short_name, &kind)), detail: None }
    };
    let titles = Vec::from_iter(
        ["Kernel"].into_iter().chain(has_inputs.then_some("Input shapes")).chain(["Dispatches", "Total"]),
    );
    let table =
        || served_table(("members", "Its kernels"), &titles, (&first.items, first.total), route.to_owned(), row, 10);
    Scope::current().line("Kernels of", &group.name).around(table)
}
