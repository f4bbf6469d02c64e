//! What can be done with the ticked runs.

use leptos::prelude::*;
use profboard_api::{ArchitectureQuery, CompareQuery, MAX_SIDES, format, link};

use crate::address::Address;
use crate::components::{EditRuns, Icon, delete_runs};
use crate::shell::{Account, Toasts};

#[component]
pub fn SelectionBar() -> impl IntoView {
    let (address, toasts, can_edit) = (Address::current(), Toasts::current(), Account::current().can_edit());
    let (picked, is_editing) = (Memo::new(move |_| address.all("pick")), RwSignal::new(false));
    let clear = move || address.set_all("pick", &[]);
    let compare = move || match picked.read().as_slice() {
        [base, rest @ ..] if (1..MAX_SIDES).contains(&rest.len()) => {
            let link = link::compare(&CompareQuery {
                base: base.clone(),
                candidate: rest.to_vec(),
                ..CompareQuery::default()
            });
            let gpus = ArchitectureQuery { run: picked.get(), ..ArchitectureQuery::default() };
            view! {
                <a class="button primary" href=link title="The first one ticked is the baseline"><Icon name="compare" />"Compare"</a>
                <a class="button" href=link::architectures(&gpus) title="For one workload on several GPUs">"Across GPUs"</a>
            }
            .into_any()
        }
        _ => view! { <span class="muted">{format!("Tick 2 to {MAX_SIDES} to compare")}</span> }.into_any(),
    };
    view! {
        <div class="selection actions" role="region" aria-label="Ticked runs" hidden=move || picked.read().is_empty()>
            <strong>{move || format::counted(picked.read().len() as u64, "run")}</strong>
            {compare}
            <a class="button" hidden={move || picked.read().len() < 2} href=move || link::ensemble(&picked.read())>"Ensemble"</a>
            {can_edit.then(|| view! {
                <button on:click=move |_| is_editing.set(true)><Icon name="edit" />"Edit"</button>
                <button on:click=move |_| delete_runs(toasts, picked.get_untracked(), clear)><Icon name="delete" />"Delete"</button>
            })}
            <button class="quiet" aria-label="Untick all" title="Untick all" on:click=move |_| clear()><Icon name="close" /></button>
        </div>
        <EditRuns title="Edit the ticked runs" ids=picked is_open=is_editing />
    }
}
