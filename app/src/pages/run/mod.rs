//! One run.

mod collectives;
mod corrections;
mod counters;
mod details;
mod efficiency;
mod groups;
mod kernels;
mod ranks;
mod regions;
mod series;
mod steps;
mod summary;
mod time_bar;
mod timeline;
mod work_models;

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{CompareQuery, MAX_SIDES, Run, RunDetail, RunTime, Selection, format, link};
use profboard_charts::Ink;

use super::analysis::{self, Target};
use crate::account::Account;
use crate::address::Address;
use crate::client::Remote;
use crate::components::table::FIRST_ROWS;
use crate::components::{
    CommentButton, CopyLink, DeviceChips, Diagnostics, EditRun, Editing, Headline, Icon, MeasureChips, RunPicker, Tab,
    TagChips, Toasts, chosen_selection, delete_runs, follow_selection, loaded, narrowed_only_by, part_picker,
    part_scope, synthetic_chip, tabbed,
};

const TABS: &[Tab<Arc<RunDetail>>] = &[
    Tab {
        id: "kernels",
        title: "Kernels",
        purpose: "Where does the GPU time go?",
        applies: |run| run.run.kernels.is_some() || run.overview.regions + run.overview.benchmarks == 0,
        view: |run| with_summary(run, kernels::view),
    },
    Tab {
        id: "benchmarks",
        title: "Benchmarks",
        purpose: "Which implementation wins?",
        applies: |run| run.overview.benchmarks > 0,
        view: |run| narrowed_only_by(&[], || super::benchmarks::of_run(run)),
    },
    Tab {
        id: "findings",
        title: "What to fix",
        purpose: "What would save the most time?",
        applies: |run| run.run.kernels > Some(0) || run.overview.is_suite,
        view: analysis::findings::of_run,
    },
    Tab {
        id: "steps",
        title: "Steps",
        purpose: "How long is each step, and why?",
        // Where none were found, a kernel that repeats can still be chosen to begin them.
        applies: |run| {
            let can_have = |time: &RunTime| !time.classes.is_empty() || run.run.dispatches > run.run.kernels;
            run.overview.time.as_ref().is_some_and(|time| time.parts.is_some() && can_have(time))
        },
        view: |run| {
            view! { {time_bar::view(&run)}{narrowed_only_by(Selection::OF_STEPS, || steps::view(run))} }.into_any()
        },
    },
    Tab {
        id: "timeline",
        title: "Timeline",
        purpose: "What ran when?",
        applies: |run| run.overview.has_timeline,
        view: |run| narrowed_only_by(&["step_by"], || timeline::view(run)),
    },
    Tab {
        id: "regions",
        title: "Call tree",
        purpose: "Which part of the program takes the time?",
        applies: |run| run.overview.has_tree,
        view: |run| {
            let tree = |run| narrowed_only_by(Selection::PLACE_AND_TIME, || regions::view(run));
            if run.run.kernels.is_some() { tree(run) } else { with_summary(run, tree) }
        },
    },
    Tab {
        id: "ranks",
        title: "Ranks",
        purpose: "Which rank do the others wait for?",
        applies: |run| run.overview.has_balance,
        view: |run| narrowed_only_by(Selection::OF_EVERY_PLACE, || ranks::view(run)),
    },
    Tab {
        id: "series",
        title: "Time series",
        purpose: "How does a loop change as it runs?",
        applies: |run| run.overview.has_series,
        view: |run| narrowed_only_by(Selection::PLACE, || series::view(run)),
    },
    Tab {
        id: "efficiency",
        title: "Efficiency",
        purpose: "How close is the work to the GPU's peak?",
        applies: |run| run.run.kernel_time_ns.is_some() || run.overview.is_suite,
        view: |run| narrowed_only_by(Selection::PLACE_AND_TIME, || efficiency::view(run)),
    },
    Tab {
        id: "roofline",
        title: "Roofline",
        purpose: "Is a kernel limited by memory or by compute?",
        applies: |run| run.overview.counters > 0,
        view: analysis::roofline::of_run,
    },
    Tab {
        id: "metrics",
        title: "Metrics",
        purpose: "Figures derived from the hardware counters",
        applies: |run| run.overview.counters > 0,
        view: |run| analysis::panels::view(Target { run, kernel: None }),
    },
    Tab {
        id: "counters",
        title: "Counters",
        purpose: "The hardware counters as recorded",
        applies: |run| run.overview.counters > 0,
        view: counters::view,
    },
    Tab {
        id: "details",
        title: "Details",
        purpose: "Source files, devices and metadata",
        applies: |_| true,
        view: details::view,
    },
];

/// The key figures lead the tab that a run opens on, and leave the first screen of the others to their own work.
fn with_summary(detail: Arc<RunDetail>, rest: fn(Arc<RunDetail>) -> AnyView) -> AnyView {
    view! { {time_bar::view(&detail)}<summary::Summary detail=Arc::clone(&detail) />{rest(Arc::clone(&detail))} }
        .into_any()
}

#[component]
pub fn RunPage() -> impl IntoView {
    let id = super::path_part("id");
    let detail = Remote::<RunDetail>::new(move || follow_selection(format!("runs/{}?limit={FIRST_ROWS}", id.get())));
    loaded(detail, |detail| {
        crate::browser::set_title(&detail.run.name);
        view! {
            <Header run=detail.run.clone() picker=part_picker(&detail.overview) />
            <Headline text=detail.overview.headline.clone() />
            <Diagnostics list=detail.run.diagnostics.clone() />
            {analysis::device::line(&detail)}
            {part_scope(&detail).around(|| tabbed(TABS, Arc::clone(&detail)))}
        }
    })
}

#[component]
fn Header(run: Run, picker: AnyView) -> impl IntoView {
    let (address, toasts, stored) = (Address::current(), Toasts::current(), StoredValue::new(run.clone()));
    let (editing, is_picking) = (RwSignal::new(None), RwSignal::new(false));
    let edit = move |is_for_device| editing.set(Some(Editing { run: stored.get_value(), is_for_device }));
    let compare = Callback::new(move |others: Vec<String>| {
        let (base, selection) = (stored.get_value().id, untrack(chosen_selection));
        address.go(&link::compare(&CompareQuery { base, candidate: others, selection, ..CompareQuery::default() }));
    });
    let can_edit = Account::current().can_edit();
    view! {
        <div class="page-head">
            <h1>
                <i class=format!("swatch {}", Ink::of(&run.id).name())></i>
                <span>{run.name.clone()}</span>
                {synthetic_chip(run.is_synthetic())}
            </h1>
            <div class="actions">
                <button on:click=move |_| is_picking.set(true)><Icon name="compare" />"Compare with…"</button>
                <CommentButton on="run" count=run.comments />
                <CopyLink />
                {can_edit.then(|| view! {
                    <button on:click=move |_| edit(false)><Icon name="edit" />"Edit"</button>
                    <button aria-label="Delete the run" title="Delete the run" on:click=move |_| delete_runs(toasts, vec![stored.get_value().id], move || address.go("./"))><Icon name="delete" /></button>
                })}
            </div>
        </div>
        <div class="actions byline">
            <DeviceChips run=run.clone() />
            {(can_edit && run.arch.is_empty()).then(|| view! { <button class="small" on:click=move |_| edit(true)>"Set device"</button> })}
            <span class="muted">{run.format.clone()}{run.date.as_deref().map(|date| format!(" · {} UTC", format::date(date)))}</span>
            <TagChips run=run.clone() />
            {picker}
        </div>
        <MeasureChips run=run.clone() />
        {(!run.notes.is_empty()).then(|| view! { <p class="run-notes">{run.notes.clone()}</p> })}
        <EditRun run=editing />
        <RunPicker title="Compare with" is_open=is_picking on_pick=compare max=MAX_SIDES - 1 hint="This run is the baseline." />
    }
}
