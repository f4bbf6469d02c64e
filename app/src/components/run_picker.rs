//! Choosing runs from within another page.

use leptos::prelude::*;
use profboard_api::{MAX_SIDES, Page, Run, RunQuery, format, link};

use super::{DeviceChips, Dialog, loaded, synthetic_chip, toggle_in};
use crate::client::Remote;

const SHOWN: u64 = 60;

/// Gives `on_pick` the ids of the runs that were ticked.
#[component]
pub fn RunPicker(
    #[prop(into)] title: String,
    is_open: RwSignal<bool>,
    on_pick: Callback<Vec<String>>,
    #[prop(optional)] hint: &'static str,
    #[prop(optional)] only_format: &'static str,
    /// How many sides are free, where each run becomes one.
    #[prop(optional, into)]
    max: MaybeProp<usize>,
    /// The runs that are ticked when it opens.
    #[prop(optional, into)]
    chosen: MaybeProp<Vec<Run>>,
) -> impl IntoView {
    view! { <Dialog title is_open><Choices is_open on_pick hint only_format max chosen=chosen.get_untracked().unwrap_or_default() /></Dialog> }
}

#[component]
fn Choices(
    is_open: RwSignal<bool>,
    on_pick: Callback<Vec<String>>,
    hint: &'static str,
    only_format: &'static str,
    max: MaybeProp<usize>,
    chosen: Vec<Run>,
) -> impl IntoView {
    let (search, picked) =
        (RwSignal::new(String::new()), RwSignal::new(Vec::from_iter(chosen.iter().map(|run| run.id.clone()))));
    let project = crate::project::Projects::current().current;
    let runs = Remote::<Page<Run>>::new(move || {
        let (q, format) = (Some(search.get()), Some(only_format.to_owned()));
        // A search looks beyond the project.
        let project = search.read().is_empty().then(|| project.get());
        format!("runs?{}", link::query(&RunQuery { q, project, format, limit: Some(SHOWN), ..RunQuery::default() }))
    });
    let choice = move |run: &Run| {
        let id = StoredValue::new(run.id.clone());
        let tick = move |event| toggle_in(&mut picked.write(), id.get_value(), &event);
        view! {
            <label class="choice">
                <input type="checkbox" prop:checked=move || picked.read().contains(&id.get_value()) on:change=tick />
                <span class="title" title=run.name.clone()>{run.name.clone()}</span>
                {synthetic_chip(run.is_synthetic())}
                <DeviceChips run=run.clone() />
                <span class="number muted">{run.time_text()}</span>
            </label>
        }
    };
    let list = loaded(runs, move |page| {
        let remark = match page.total {
            0 => "No run matches.".to_owned(),
            total if total > SHOWN => format!("Search to see the other {}.", format::count(total - SHOWN)),
            _ => String::new(),
        };
        let first = chosen.iter().filter(|_| search.read().is_empty());
        let rest = page.items.iter().filter(|run| !first.clone().any(|own| own.id == run.id));
        view! { <div class="choices">{first.clone().chain(rest).map(choice).collect_view()}<p class="muted">{remark}</p></div> }
    });
    let tick_all = move |_| {
        let shown = untrack(|| runs.value());
        picked.set(shown.iter().flat_map(|page| &page.items).map(|run| run.id.clone()).collect());
    };
    let confirm = move |_| {
        let ids = picked.get_untracked();
        is_open.set(false);
        on_pick.run(ids);
    };
    let excess = move || max.get().map_or(0, |max| picked.read().len().saturating_sub(max));
    let cannot_confirm = move || picked.read().is_empty() || excess() > 0;
    let problem =
        move || (excess() > 0).then(|| format!("At most {MAX_SIDES} runs stand side by side; untick {}.", excess()));
    view! {
        <div class="form">
            <input type="search" autofocus aria-label="Search runs" placeholder="Search by name, or by tag as key=value" bind:value=search />
            {list}
            <p class="problem" role="alert">{problem}</p>
            <div class="actions">
                <span class="muted grow">{hint}</span>
                <button on:click=tick_all>"Tick all shown"</button>
                <button class="primary" disabled=cannot_confirm on:click=confirm>
                    {move || format!("Use {}", format::counted(picked.read().len() as u64, "run"))}
                </button>
            </div>
        </div>
    }
}
