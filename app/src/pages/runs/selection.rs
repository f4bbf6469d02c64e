//! What can be done with the ticked runs.

use leptos::prelude::*;
use profboard_api::{CompareQuery, Run, RunEdit, format, link};

use crate::address::Address;
use crate::client;
use crate::components::{Dialog, Icon, delete_runs, parse_tags};
use crate::shell::{Account, Toasts};

const MAX_COMPARED: usize = 8;

#[component]
pub fn SelectionBar() -> impl IntoView {
    let (address, toasts, can_edit) = (Address::current(), Toasts::current(), Account::current().can_edit());
    let (picked, is_editing) = (Memo::new(move |_| address.all("pick")), RwSignal::new(false));
    let clear = move || address.set_all("pick", &[]);
    let compare = move || match picked.read().as_slice() {
        [base, rest @ ..] if (1..MAX_COMPARED).contains(&rest.len()) => {
            let link = link::compare(&CompareQuery {
                base: base.clone(),
                candidate: rest.to_vec(),
                ..CompareQuery::default()
            });
            view! { <a class="button primary" href=link title="The first one ticked is the baseline"><Icon name="compare" />"Compare"</a> }.into_any()
        }
        _ => view! { <span class="muted">{format!("Tick 2 to {MAX_COMPARED} to compare")}</span> }.into_any(),
    };
    view! {
        <div class="selection actions" role="region" aria-label="Ticked runs" hidden=move || picked.read().is_empty()>
            <strong>{move || format::counted(picked.read().len() as u64, "run")}</strong>
            {compare}
            {can_edit.then(|| view! {
                <button on:click=move |_| is_editing.set(true)><Icon name="edit" />"Edit"</button>
                <button on:click=move |_| delete_runs(toasts, picked.get_untracked(), clear)><Icon name="delete" />"Delete"</button>
            })}
            <button class="quiet" aria-label="Untick all" title="Untick all" on:click=move |_| clear()><Icon name="close" /></button>
        </div>
        <Dialog title="Edit the ticked runs" is_open=is_editing><BulkForm ids=picked.get_untracked() is_open=is_editing /></Dialog>
    }
}

#[component]
fn BulkForm(ids: Vec<String>, is_open: RwSignal<bool>) -> impl IntoView {
    let toasts = Toasts::current();
    let [project, device, arch, date, tags, problem] = std::array::from_fn(|_| RwSignal::new(String::new()));
    let save = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let given = |field: RwSignal<String>| Some(field.get_untracked()).filter(|text| !text.is_empty());
        let tags = match parse_tags(&tags.get_untracked()) {
            Ok(tags) => tags.into_iter().chain(given(project).map(|project| ("project".to_owned(), project))),
            Err(cause) => return problem.set(cause),
        };
        let tags = tags.map(|(key, value)| (key, Some(value).filter(|value| !value.is_empty()))).collect();
        let (ids, edit) = (
            ids.clone(),
            RunEdit { tags, date: given(date), arch: given(arch), device: given(device), ..RunEdit::default() },
        );
        toasts.change(async move {
            for id in ids {
                if let Err(failure) = client::patch::<Run>(&format!("runs/{id}"), &edit).await {
                    problem.try_set(failure.message);
                    return Ok(());
                }
            }
            is_open.try_set(false);
            Ok(())
        });
    };
    view! {
        <form class="form" on:submit=save>
            <p class="muted">"What you leave empty stays as it is."</p>
            <div class="fields">
                <label>"Project"<input bind:value=project /></label>
                <label>"Date"<input type="date" bind:value=date /></label>
            </div>
            <div class="fields">
                <label>"Device"<input placeholder="MI300X, BW1000" bind:value=device /></label>
                <label>"Architecture"<input placeholder="gfx942, sm_90" bind:value=arch /></label>
            </div>
            <label>"Tags, one to a line; key= removes one"<textarea rows="3" placeholder="branch=main" bind:value=tags></textarea></label>
            <p class="problem" role="alert">{problem}</p>
            <div class="actions end"><button class="primary">"Save"</button></div>
        </form>
    }
}
