//! Changing a run.

use std::collections::BTreeMap;

use leptos::prelude::*;
use profboard_api::{Run, RunEdit, SYNTHETIC_TAG};

use super::{Dialog, Draft, Fields, Form, Saving, fields};
use crate::client::{self, Failure};

const TITLES: [&str; 5] = ["Name", "Notes", "Architecture", "Model", "Date"];
/// Each tag is a field of its own, whose title is this and its key.
const TAG: &str = "the tag ";

/// Tags written as `key=value`, one to a line.
pub fn parse_tags(text: &str) -> Result<BTreeMap<String, String>, String> {
    let tag = |line: &str| match line.split_once('=') {
        Some((key, value)) if !key.trim().is_empty() => Ok((key.trim().to_owned(), value.trim().to_owned())),
        _ => Err(format!("'{line}' is not a tag; write it as key=value.")),
    };
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(tag).collect()
}

/// A dialog for the run in `run`, open while there is one.
#[component]
pub fn EditRun(run: RwSignal<Option<Run>>) -> impl IntoView {
    let is_open = RwSignal::new(false);
    Effect::new(move || is_open.set(run.read().is_some()));
    view! { <Dialog title="Edit run" is_open>{run.get_untracked().map(|run| view! { <EditForm run is_open /> })}</Dialog> }
}

/// In the order of [`TITLES`].
fn texts(run: &Run) -> [String; 5] {
    let day = run.day().unwrap_or_default().to_owned();
    [run.name.clone(), run.notes.clone(), run.arch.join(", "), run.products.join(", "), day]
}

fn run_fields(texts: [String; 5], tags: &BTreeMap<String, String>) -> Fields {
    let mut all = fields(TITLES.into_iter().zip(texts));
    let own_tags = tags.iter().filter(|(key, _)| *key != SYNTHETIC_TAG);
    all.extend(own_tags.map(|(key, value)| (format!("{TAG}{key}"), value.clone())));
    all
}

#[component]
fn EditForm(run: Run, is_open: RwSignal<bool>) -> impl IntoView {
    let (saving, draft) = (Saving::new(is_open), Draft::new(run_fields(texts(&run), &run.tags)));
    let own_tags = run.tags.iter().filter(|(key, _)| *key != SYNTHETIC_TAG);
    let tags = RwSignal::new(own_tags.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join("\n"));
    let inputs = texts(&run).map(RwSignal::new);
    let [name, notes, arch, device, date] = inputs;
    let save = move || {
        let route = format!("runs/{}", run.id);
        let typed = parse_tags(&tags.get_untracked());
        let typed = typed.map(|tags| run_fields(inputs.map(|input| input.get_untracked()), &tags));
        saving.send(async move {
            let typed = typed.map_err(Failure::of_input)?;
            let stored: Run = client::get(&route).await?;
            let mut changes = draft.changes(&typed, &run_fields(texts(&stored), &stored.tags))?;
            let [name, notes, arch, device, date] =
                TITLES.map(|title| changes.remove(title).map(Option::unwrap_or_default));
            let tags = changes.into_iter().map(|(title, value)| (title[TAG.len()..].to_owned(), value)).collect();
            let edit = RunEdit { name, notes, tags, date, arch, device, ..RunEdit::default() };
            client::patch::<Run>(&route, &edit).await.map(drop)
        });
    };
    let others = move || view! { <button type="button" on:click=move |_| is_open.set(false)>"Cancel"</button> };
    view! {
        <Form saving save others>
            <label>"Name"<input required bind:value=name /></label>
            <div class="fields">
                <label>"Model"<input placeholder="MI300X, BW1000" bind:value=device /></label>
                <label>"Architecture"<input placeholder="gfx942, sm_90" bind:value=arch /></label>
                <label>"Date"<input type="date" bind:value=date /></label>
            </div>
            <label>"Tags, one to a line"<textarea rows="4" placeholder="project=solver\ncommit=1a2b3c4" bind:value=tags></textarea></label>
            <label>"Notes"<textarea rows="3" bind:value=notes></textarea></label>
            {draft.clashes()}
        </Form>
    }
}
