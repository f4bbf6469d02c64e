//! Changing and deleting runs.

use std::collections::BTreeMap;

use leptos::prelude::*;
use leptos::task::spawn_local;
use profboard_api::{Run, RunEdit, SYNTHETIC_TAG, format};

use super::Dialog;
use crate::client::{self, Changes};
use crate::shell::Toasts;

/// Tags written as `key=value`, one to a line.
pub fn parse_tags(text: &str) -> Result<BTreeMap<String, String>, String> {
    let tag = |line: &str| match line.split_once('=') {
        Some((key, value)) if !key.trim().is_empty() => Ok((key.trim().to_owned(), value.trim().to_owned())),
        _ => Err(format!("'{line}' is not a tag; write it as key=value.")),
    };
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(tag).collect()
}

/// Deletes at once, and offers to undo it.
pub fn delete_runs(toasts: Toasts, ids: Vec<String>, afterwards: impl FnOnce() + 'static) {
    toasts.change(async move {
        for id in &ids {
            client::delete(&format!("runs/{id}")).await?;
        }
        afterwards();
        toasts.offer_undo(format!("Deleted {}.", format::counted(ids.len() as u64, "run")), move || {
            let ids = ids.clone();
            toasts.change(async move {
                for id in ids {
                    client::post::<Run>(&format!("runs/{id}/restore"), &()).await?;
                }
                Ok(())
            });
        });
        Ok(())
    });
}

/// A dialog for the run in `run`, open while there is one.
#[component]
pub fn EditRun(run: RwSignal<Option<Run>>) -> impl IntoView {
    let is_open = RwSignal::new(false);
    Effect::new(move || is_open.set(run.read().is_some()));
    view! { <Dialog title="Edit run" is_open>{run.get_untracked().map(|run| view! { <EditForm run is_open /> })}</Dialog> }
}

#[component]
fn EditForm(run: Run, is_open: RwSignal<bool>) -> impl IntoView {
    let changes = Changes::current();
    let own_tags = || run.tags.iter().filter(|(key, _)| *key != SYNTHETIC_TAG);
    let old_keys: Vec<String> = own_tags().map(|(key, _)| key.clone()).collect();
    let tags = RwSignal::new(own_tags().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join("\n"));
    let day = run.date.as_deref().and_then(|date| date.get(..10)).unwrap_or_default().to_owned();
    let before = [run.name, run.notes, run.arch.join(", "), run.products.join(", "), day];
    let fields = before.clone().map(RwSignal::new);
    let [name, notes, arch, device, date] = fields;
    let problem = RwSignal::new(String::new());
    let save = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let new_tags = match parse_tags(&tags.get_untracked()) {
            Ok(tags) => tags.into_iter().map(|(key, value)| (key, Some(value))),
            Err(cause) => return problem.set(cause),
        };
        let [name, notes, arch, device, date] =
            std::array::from_fn(|index| Some(fields[index].get_untracked()).filter(|now| *now != before[index]));
        let tags = old_keys.iter().map(|key| (key.clone(), None)).chain(new_tags).collect();
        let (route, edit) =
            (format!("runs/{}", run.id), RunEdit { name, notes, tags, date, arch, device, ..RunEdit::default() });
        spawn_local(async move {
            match client::patch::<Run>(&route, &edit).await {
                Ok(_) => {
                    is_open.try_set(false);
                    changes.announce();
                }
                Err(failure) => drop(problem.try_set(failure.message)),
            }
        });
    };
    view! {
        <form class="form" on:submit=save>
            <label>"Name"<input required bind:value=name /></label>
            <div class="fields">
                <label>"Model"<input placeholder="MI300X, BW1000" bind:value=device /></label>
                <label>"Architecture"<input placeholder="gfx942, sm_90" bind:value=arch /></label>
                <label>"Date"<input type="date" bind:value=date /></label>
            </div>
            <label>"Tags, one to a line"<textarea rows="4" placeholder="project=solver\ncommit=1a2b3c4" bind:value=tags></textarea></label>
            <label>"Notes"<textarea rows="3" bind:value=notes></textarea></label>
            <p class="problem" role="alert">{problem}</p>
            <div class="actions end">
                <button type="button" on:click=move |_| is_open.set(false)>"Cancel"</button>
                <button class="primary">"Save"</button>
            </div>
        </form>
    }
}
