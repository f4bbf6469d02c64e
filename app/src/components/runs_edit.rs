//! Changing several runs at once.

use leptos::prelude::*;
use profboard_api::{Run, RunEdit};

use super::{Dialog, parse_tags};
use crate::client;
use crate::shell::Toasts;

#[component]
pub fn EditRuns(title: &'static str, #[prop(into)] ids: Signal<Vec<String>>, is_open: RwSignal<bool>) -> impl IntoView {
    view! { <Dialog title is_open><BulkForm ids=ids.get_untracked() is_open /></Dialog> }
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
                <label>"Model"<input placeholder="MI300X, BW1000" bind:value=device /></label>
                <label>"Architecture"<input placeholder="gfx942, sm_90" bind:value=arch /></label>
            </div>
            <div class="fields">
                <label>"Project"<input bind:value=project /></label>
                <label>"Date"<input type="date" bind:value=date /></label>
            </div>
            <label>"Tags, one to a line; key= removes one"<textarea rows="3" placeholder="branch=main" bind:value=tags></textarea></label>
            <p class="problem" role="alert">{problem}</p>
            <div class="actions end"><button class="primary">"Save"</button></div>
        </form>
    }
}
