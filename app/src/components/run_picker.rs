//! Choosing runs from within another page.

use leptos::prelude::*;
use profboard_api::{Page, Run, RunQuery, format, link};

use super::{DeviceChips, Dialog, loaded};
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
) -> impl IntoView {
    view! { <Dialog title is_open><Choices is_open on_pick hint only_format /></Dialog> }
}

#[component]
fn Choices(
    is_open: RwSignal<bool>,
    on_pick: Callback<Vec<String>>,
    hint: &'static str,
    only_format: &'static str,
) -> impl IntoView {
    let (search, picked) = (RwSignal::new(String::new()), RwSignal::new(Vec::<String>::new()));
    let runs = Remote::<Page<Run>>::new(move || {
        format!(
            "runs?{}",
            link::query(&RunQuery {
                q: Some(search.get()),
                format: Some(only_format.to_owned()),
                limit: Some(SHOWN),
                ..RunQuery::default()
            })
        )
    });
    let choice = move |run: &Run| {
        let id = StoredValue::new(run.id.clone());
        let tick = move |event| {
            picked.update(|picked| {
                if event_target_checked(&event) {
                    picked.push(id.get_value())
                } else {
                    picked.retain(|other| *other != id.get_value())
                }
            })
        };
        view! {
            <label class="choice">
                <input type="checkbox" prop:checked=move || picked.read().contains(&id.get_value()) on:change=tick />
                <span class="title" title=run.name.clone()>{run.name.clone()}</span>
                {run.is_synthetic().then(|| view! { <span class="chip synthetic">"synthetic"</span> })}
                <DeviceChips run=run.clone() />
                <span class="number muted">{format::nanoseconds(run.kernel_time_ns)}</span>
            </label>
        }
    };
    let list = loaded(runs, move |page| {
        let remark = match page.total {
            0 => "No run matches.".to_owned(),
            total if total > SHOWN => format!("Search to see the other {}.", format::count(total - SHOWN)),
            _ => String::new(),
        };
        view! { <div class="choices">{page.items.iter().map(choice).collect_view()}<p class="muted">{remark}</p></div> }
            .into_any()
    });
    let tick_all = move |_| {
        picked.set(
            untrack(|| runs.value())
                .map(|page| page.items.iter().map(|run| run.id.clone()).collect())
                .unwrap_or_default(),
        )
    };
    let confirm = move |_| {
        let ids = picked.get_untracked();
        is_open.set(false);
        on_pick.run(ids);
    };
    view! {
        <div class="form">
            <input type="search" autofocus aria-label="Search runs" placeholder="Search by name, or by tag as key=value" bind:value=search />
            {list}
            <div class="actions">
                <span class="muted grow">{hint}</span>
                <button on:click=tick_all>"Tick all shown"</button>
                <button class="primary" disabled=move || picked.read().is_empty() on:click=confirm>
                    {move || format!("Use {}", format::counted(picked.read().len() as u64, "run"))}
                </button>
            </div>
        </div>
    }
}
