//! Runs side by side, against a baseline.

mod benchmarks;
mod detail;
mod hotspots;
mod metrics;
mod parts;
mod rows;
mod scope;
mod sides;
mod steps;
mod totals;
mod tree;

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{CompareQuery, ComparedRow, Comparison, Per, Subject, format, link};
use profboard_charts::comparison::{self as charts, Basis};

use crate::address::Address;
use crate::client::{self, Remote};
use crate::components::table::{Cell, FIRST_ROWS, Row, TableCard};
use crate::components::{
    ChartCard, Choice, CopyLink, Diagnostics, Empty, Headline, Menu, PageHead, RunPicker, Scope, SearchBox, Segments,
    Switch, by_subject, loaded, place_choice, redrawn, second_headline, step_choice,
};

/// What the page's parts draw from.
#[derive(Clone)]
struct Compared {
    comparison: Arc<Comparison>,
    query: CompareQuery,
    basis: Memo<Basis>,
}

#[component]
pub fn ComparePage() -> impl IntoView {
    crate::browser::set_title("Compare");
    let address = Address::current();
    let query = Memo::new(move |_| address.parse::<CompareQuery>());
    let is_ready = Memo::new(move |_| query.get().map(|query| !query.base.is_empty() && !query.candidate.is_empty()));
    redrawn(move || match is_ready.get() {
        Ok(true) => view! { <Ready query=Memo::new(move |_| query.get().unwrap_or_default()) /> }.into_any(),
        Ok(false) => view! { <Start /> }.into_any(),
        Err(cause) => view! { <Empty title="This link is damaged"><p>{cause}</p></Empty> }.into_any(),
    })
}

#[component]
fn Start() -> impl IntoView {
    let address = Address::current();
    let (base, picks_base, picks_candidate) = (address.watch("base"), RwSignal::new(false), RwSignal::new(false));
    let set_base = Callback::new(move |ids: Vec<String>| {
        address.set(&[("base", &ids.join(","))]);
        picks_candidate.set(untrack(|| address.get("candidate")).is_none());
    });
    let set_candidate = Callback::new(move |ids: Vec<String>| address.set(&[("candidate", &ids.join(","))]));
    let lacks_base = move || base.read().is_empty();
    view! {
        <h1>"Compare"</h1>
        <Empty title="Did it get faster, and why?">
            <p>"Choose a baseline and a candidate. Each can be one run, or several repeats for firmer verdicts."</p>
            <div class="actions">
                <button class:primary=lacks_base on:click=move |_| picks_base.set(true)>"1. Choose the baseline"</button>
                <button class:primary=move || !lacks_base() disabled=lacks_base on:click=move |_| picks_candidate.set(true)>"2. Choose the candidate"</button>
            </div>
        </Empty>
        {super::saved::comparisons()}
        <RunPicker title="Baseline" is_open=picks_base on_pick=set_base hint=sides::REPEATS_HINT />
        <RunPicker title="Candidate" is_open=picks_candidate on_pick=set_candidate hint=sides::REPEATS_HINT />
    }
}

#[component]
fn Ready(query: Memo<CompareQuery>) -> impl IntoView {
    let address = Address::current();
    let remote = Remote::<Comparison>::when(move || {
        query.with(|query| {
            (!query.candidate.is_empty()).then(|| format!("compare?{}&limit={FIRST_ROWS}", link::query(query)))
        })
    });
    let is_per_call = move || {
        address.get("per").as_deref() == Some("call")
            && !matches!(address.get("by").as_deref(), Some("kinds" | "modules"))
    };
    let basis = Memo::new(move |_| if is_per_call() { Basis::PerCall } else { Basis::Total });
    // A copied link names the runs themselves, so that it shows the same when more runs get a side's tags.
    let fixed_sides = Signal::derive(move || {
        remote.value().map(|comparison| sides::by_ids(address, &comparison)).unwrap_or_default()
    });
    let export = move |format: &'static str, title: &'static str| {
        view! { <a rel="external" download href=move || client::url(&format!("compare/export/{format}?{}", link::query(&query.get())))>{title}</a> }
    };
    view! {
        <PageHead title="Compare">
            <Menu label="Export" icon="download">{export("html", "Report with charts (HTML)")}{export("md", "Markdown")}{export("csv", "CSV")}</Menu>
            <CopyLink pinned=fixed_sides />
        </PageHead>
        {redrawn(move || remote.value().map(answer))}
        <Controls remote />
        {loaded(remote, move |comparison| scope::of(&comparison).around(|| body(Compared { comparison, query: query.get(), basis })))}
    }
}

fn answer(comparison: Arc<Comparison>) -> impl IntoView {
    let are_several = comparison.outcomes.len() > 1;
    let headlines = comparison.outcomes.iter().zip('B'..).map(|(outcome, letter)| {
        let text = if are_several { format!("{letter}: {}", outcome.headline) } else { outcome.headline.clone() };
        view! { <Headline text />{second_headline(outcome.rows_headline.clone().filter(|_| !are_several))} }
    });
    view! {
        <sides::Sides comparison=Arc::clone(&comparison) />
        <div class="headlines" class:several=are_several>{headlines.collect_view()}</div>
        {scope::of(&comparison).around(|| super::gaps::view(&comparison.outcomes))}
        <Diagnostics list=comparison.diagnostics.to_vec() />
    }
}

#[component]
fn Controls(remote: Remote<Comparison>) -> impl IntoView {
    let subjects = Memo::new(move |_| {
        remote.value().map(|found| (found.subject, found.subjects.clone(), found.has_gpu_region_times))
    });
    let choices = move || {
        let (current, all, has_gpu_times) = subjects.get()?;
        let options = by_subject(current, &all);
        // A hidden kernel stays hidden under any subject. Other rows have no meaning under another.
        let resets = if current == Subject::Kernels { "" } else { "hide" };
        Some(view! {
            {(options.len() > 1).then(|| view! { <Choice param="by" label="Compare by" options resets /> })}
            {has_gpu_times.then(|| view! { <Switch param="gpu_time" label="GPU time of regions" /> })}
        })
    };
    let parts = Memo::new(move |_| {
        remote.value().map(|found| [found.ranks.clone(), found.devices.clone()]).unwrap_or_default()
    });
    let part_choices = move || {
        let choices = [("rank", "Rank"), ("device", "Device")].into_iter().zip(parts.get());
        let choices = choices.map(|((param, label), numbers)| {
            let places = numbers.iter().map(|number| (number.to_string(), format!("{label} {number}")));
            place_choice(param, label, places.collect())
        });
        choices.collect_view()
    };
    let classes = Memo::new(move |_| {
        let found = remote.value()?;
        let steps = found.outcomes.first()?.all_elapsed().filter(|change| change.per == Per::Step);
        Some(Vec::from_iter(steps.map(|change| change.name.clone())))
    });
    let warmups = [
        ("", "Keep all dispatches"),
        ("1", "Skip each first dispatch"),
        ("3", "Skip the first 3"),
        ("10", "Skip the first 10"),
        ("100", "Skip the first 100"),
    ];
    let unlisted = |count: &str| format!("Skip the first {count}");
    let is_by = move |wanted: &[Subject]| subjects.get().is_some_and(|(subject, ..)| wanted.contains(&subject));
    let lacks_dispatches = move || is_by(&[Subject::Benchmarks, Subject::Regions]);
    view! {
        <div class="actions">
            <div hidden=move || is_by(&[Subject::Benchmarks, Subject::Kinds, Subject::Modules])><Segments param="per" label="Time" options=&[("", "Total"), ("call", "Per call")] /></div>
            <SearchBox param="filter" label="Filter by text or /pattern/" />
            <div hidden=lacks_dispatches><Choice param="warmup" label="Warm-up" unlisted options=warmups.map(|(value, title)| (value.to_owned(), title.to_owned())).to_vec() /></div>
            {redrawn(choices)}
            {redrawn(part_choices)}
            {redrawn(move || step_choice(&classes.get().unwrap_or_default(), "All steps"))}
            <div hidden=lacks_dispatches><Switch param="hide_setup" label="Hide set-up kernels" /></div>
        </div>
    }
}

fn body(compared: Compared) -> AnyView {
    let (address, Compared { comparison, basis, .. }) = (Address::current(), compared.clone());
    let (suggestions, hidden) = (rows::suggestions(&compared), rows::hidden(&compared));
    if comparison.rows.is_empty() {
        return view! { <Empty title="Nothing is left to compare"><p>"Clear the filter, or show what is hidden."</p></Empty>{hidden} }.into_any();
    }
    if comparison.subject == Subject::Benchmarks {
        // Their table has columns of its own, which the server does not sort by.
        let route = format!("compare?{}", link::query(&compared.query));
        let body = match comparison.total > FIRST_ROWS {
            true => loaded(Remote::<Comparison>::new(move || route.clone()), |whole| benchmarks::body(&whole)),
            false => benchmarks::body(&comparison),
        };
        return view! { {hidden}{body} }.into_any();
    }
    let candidates = (0..comparison.outcomes.len()).zip('B'..);
    let waterfalls = candidates.filter_map(|(index, letter)| totals::waterfall(&comparison, index, letter));
    let (waterfalls, differences) = (waterfalls.collect_view(), differences(&comparison));
    let (totals, steps) = (totals::table(&comparison), steps::view(&comparison));
    let metrics = metrics::view(&compared);
    let bars = move || {
        let opener = |row: &ComparedRow| Some(format!("?open={}", row.name.key));
        let (durations, speedups) =
            (charts::durations(&comparison, basis.get(), &opener), charts::speedups(&comparison, basis.get(), &opener));
        let time = if basis.get() == Basis::PerCall { "per call" } else { "total" };
        Scope::current().line("Time", time).around(|| {
            view! {
                <ChartCard title="Durations" chart=Arc::new(durations) />
                {(!speedups.rows.is_empty()).then(|| view! { <ChartCard title="Speed-up over A" chart=Arc::new(speedups) /> })}
            }
        })
    };
    view! {
        {suggestions}
        {hidden}
        {redrawn({ let compared = compared.clone(); move || { basis.get(); untrack(|| rows::table(&compared, address)) } })}
        <div class="columns">{waterfalls}{totals}</div>
        {steps}
        {tree::view(&compared)}
        <div class="columns wide">{redrawn(bars)}</div>
        {metrics}
        {differences}
    }
    .into_any()
}

fn differences(comparison: &Comparison) -> Option<AnyView> {
    let headings =
        ["Field".to_owned()].into_iter().chain(('A'..).take(comparison.sides.len()).map(String::from)).collect();
    let rows = comparison.differences.iter().map(|difference| {
        let texts = Vec::from_iter(difference.values.iter().map(|value| value.as_deref().unwrap_or(format::UNKNOWN)));
        let values = texts.iter().zip(format::differing_parts(&texts)).map(|(whole, parts)| {
            let hover = (*whole).to_owned();
            Cell::text(*whole).shown_as(move || {
                let [before, own, after] = parts.clone();
                view! { <div class="wrapped" title=hover.clone()><span class="muted">{before}</span><b>{own}</b><span class="muted">{after}</span></div> }
            })
        });
        Row::from([Cell::clipped(&difference.name)].into_iter().chain(values).collect::<Vec<_>>())
    });
    let rows: Vec<Row> = rows.collect();
    (!rows.is_empty()).then(|| {
        view! { <div class="differences"><TableCard id="differences" title="What else differs" headings rows page_rows=12 /></div> }.into_any()
    })
}
