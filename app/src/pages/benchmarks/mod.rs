//! Operator benchmarks of one or more runs.

mod coverage;
mod detail;
mod summary;

use std::sync::Arc;

pub use coverage::{result_cell, unit_cell};
use leptos::prelude::*;
use profboard_api::{BENCHMARK_FORMAT, BenchmarkQuery, Benchmarks, MAX_SIDES, RunDetail, link};
use profboard_charts::benchmarks as charts;

use crate::address::{Address, compare_link};
use crate::client::Remote;
use crate::components::{
    Command, CopyLink, Diagnostics, Empty, Headline, Icon, PageHead, RunPicker, Scope, Segments, icon_button, loaded,
    redrawn,
};

/// Of these runs, or else of those that the address names.
fn remote(runs: Option<Vec<String>>) -> Remote<Benchmarks> {
    let address = Address::current();
    let path = untrack(|| address.path());
    Remote::when(move || {
        let query = address.parse::<BenchmarkQuery>().unwrap_or_default();
        let query = BenchmarkQuery { run: runs.clone().unwrap_or(query.run), ..query };
        (address.path() == path).then(|| link::benchmarks(&query))
    })
}

fn ids(page: &Benchmarks) -> Vec<String> {
    page.runs.iter().map(|run| run.id.clone()).collect()
}

#[component]
pub fn BenchmarksPage() -> impl IntoView {
    crate::browser::set_title("Benchmarks");
    let (address, remote, is_picking) = (Address::current(), remote(None), RwSignal::new(false));
    let shown = move || remote.value().map(|page| ids(&page)).unwrap_or_default();
    let pinned = Signal::derive(move || shown().into_iter().map(|id| ("run", id)).collect::<Vec<_>>());
    let pick = Callback::new(move |ids: Vec<String>| address.set_all("run", &ids));
    let compare = move || {
        let ids = shown();
        let (base, candidates) = ids.split_first().filter(|_| ids.len() > 1)?;
        let link = compare_link(base, candidates);
        Some(view! { <a class="button" href=link><Icon name="compare" />"Compare result by result"</a> })
    };
    view! {
        <PageHead title="Benchmarks">
            <button on:click=move |_| is_picking.set(true)><Icon name="edit" />"Choose runs"</button>
            {compare}
            <CopyLink pinned />
        </PageHead>
        {loaded(remote, side_by_side)}
        <RunPicker title="Choose runs" is_open=is_picking on_pick=pick max=MAX_SIDES only_format=BENCHMARK_FORMAT hint="The first that you tick is the baseline." />
    }
}

fn side_by_side(page: Arc<Benchmarks>) -> AnyView {
    if page.runs.is_empty() {
        return nothing_yet();
    }
    view! { {run_chips(&page)}<Headline text=page.headline.clone() /><Diagnostics list=page.diagnostics.to_vec() />{body(page)} }.into_any()
}

/// For another page whose `run` parameters name benchmark runs.
pub fn of_address() -> AnyView {
    loaded(remote(None), side_by_side)
}

/// The tab of a run's own page, which has the headline and the warnings already.
pub fn of_run(run: Arc<RunDetail>) -> AnyView {
    loaded(remote(Some(vec![run.run.id.clone()])), body)
}

fn nothing_yet() -> AnyView {
    view! {
        <Empty title="There are no benchmarks yet">
            <p>"This page shows which implementation of an operator is fastest, at which input and on which GPU. In a checkout of TritonBench:"</p>
            <Command text="python run.py --op gemm --metrics latency,tflops,accuracy --output-json gemm.json" />
            <Command text="profboard import gemm.json --device H100 --arch sm_90" />
        </Empty>
    }
    .into_any()
}

fn run_chips(page: &Benchmarks) -> AnyView {
    let (address, all) = (Address::current(), StoredValue::new(ids(page)));
    let are_several = page.runs.len() > 1;
    let chips = page.runs.iter().zip(charts::runs(page)).zip('A'..).enumerate().map(|(at, ((run, series), letter))| {
        let button = |label: String, icon: &'static str, edit: fn(&mut Vec<String>, usize)| {
            icon_button(&label, icon, move || {
                let mut ids = all.get_value();
                edit(&mut ids, at);
                address.set_all("run", &ids);
            })
        };
        view! {
            <div class=format!("benchmark-run {}", series.ink.name())>
                <b class="letter">{letter.to_string()}</b>
                <a href=link::run(&run.id) title=run.label.clone()>{run.label.clone()}</a>
                {(at > 0).then(|| button(format!("Make {} the baseline", run.label), "compare", |ids, at| ids.swap(0, at)))}
                {are_several.then(|| button(format!("Remove {}", run.label), "close", |ids, at| drop(ids.remove(at))))}
            </div>
        }
    });
    view! { <div class="actions">{chips.collect_view()}</div> }.into_any()
}

fn body(page: Arc<Benchmarks>) -> impl IntoView {
    let show = Address::current().watch("show");
    let scope = Scope::of_runs(ids(&page)).parameter("Skip file", "skip");
    let content = move || match show.get() == "coverage" {
        true => untrack(|| coverage::view(&page)),
        false => untrack(|| view! { {summary::view(&page)}{detail::view(&page)} }.into_any()),
    };
    view! {
        <div class="actions"><Segments param="show" label="Show" options=&[("", "Results"), ("coverage", "Coverage")] /></div>
        {scope.around(|| redrawn(content))}
    }
}
