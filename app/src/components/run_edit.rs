//! Changing a run.

use std::collections::BTreeMap;

use leptos::prelude::*;
use profboard_api::{Run, RunEdit, SYNTHETIC_TAG};

use super::{Dialog, Draft, Fields, Form, Saving, fields};
use crate::client::{self, Failure};
use crate::project::Projects;

const TITLES: [&str; 5] = ["Name", "Notes", "Architecture", "Model", "Date"];
/// Each tag and measure is a field of its own, whose title is one of these and its key.
const TAG: &str = "the tag ";

const MEASURE: &str = "the measure ";

/// `key=value`, one to a line or with commas between. A comma that no other key follows belongs to the value.
fn parse_pairs(text: &str, form: &str) -> Result<BTreeMap<String, String>, String> {
    let starts_pair = |part: &str| {
        part.split_once('=')
            .is_some_and(|(key, _)| key.trim().starts_with(char::is_alphabetic) && !key.trim().contains(' '))
    };
    let mut entries: Vec<String> = Vec::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        for (at, part) in line.split(',').enumerate() {
            match entries.last_mut().filter(|last| at > 0 && (!starts_pair(part) || last.matches('"').count() % 2 == 1))
            {
                Some(last) => last.extend([",", part]),
                None => entries.push(part.to_owned()),
            }
        }
    }
    let pair = |entry: &String| match entry.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
        Some((key, value)) if !key.is_empty() => {
            let unquoted =
                value.strip_prefix('"').and_then(|value| value.strip_suffix('"')).filter(|value| value.contains(','));
            Ok((key.to_owned(), unquoted.unwrap_or(value).to_owned()))
        }
        _ => Err(format!("'{entry}' is not {form}.")),
    };
    entries.iter().map(pair).collect()
}

pub fn parse_tags(text: &str) -> Result<BTreeMap<String, String>, String> {
    parse_pairs(text, "a tag; write it as key=value")
}

pub fn parse_measures(text: &str) -> Result<BTreeMap<String, String>, String> {
    parse_pairs(text, "a measure; write it as ttft=120ms")
}

/// As [`parse_pairs`] reads them back.
fn lines(pairs: &BTreeMap<String, String>) -> String {
    let line = |(key, value): (&String, &String)| match value.contains(',') && value.contains('=') {
        true => format!("{key}=\"{value}\""),
        false => format!("{key}={value}"),
    };
    Vec::from_iter(pairs.iter().map(line)).join("\n")
}

/// It offers the projects that there are, and takes a new one.
#[component]
pub fn ProjectField(name: RwSignal<String>) -> impl IntoView {
    let projects = Projects::current();
    let options =
        move || projects.names().into_iter().map(|name| view! { <option value=name></option> }).collect_view();
    view! { <label>"Project"<input list="projects" placeholder="None" bind:value=name /><datalist id="projects">{options}</datalist></label> }
}

#[derive(Clone)]
pub struct Editing {
    pub run: Run,
    /// Whether the user came to name its GPU.
    pub is_for_device: bool,
}

/// A dialog for the run in `run`, open while there is one.
#[component]
pub fn EditRun(run: RwSignal<Option<Editing>>) -> impl IntoView {
    let is_open = RwSignal::new(false);
    Effect::new(move || is_open.set(run.read().is_some()));
    view! { <Dialog title="Edit run" is_open>{run.get_untracked().map(|editing| view! { <EditForm editing is_open /> })}</Dialog> }
}

/// In the order of [`TITLES`].
fn texts(run: &Run) -> [String; 5] {
    let day = run.day().unwrap_or_default().to_owned();
    [run.name.clone(), run.notes.clone(), run.arch.join(", "), run.products.join(", "), day]
}

fn own_tags(run: &Run) -> BTreeMap<String, String> {
    run.tags.clone().into_iter().filter(|(key, _)| key != SYNTHETIC_TAG).collect()
}

fn own_measures(run: &Run) -> BTreeMap<String, String> {
    run.measures.iter().map(|measure| (measure.name.clone(), measure.written())).collect()
}

fn run_fields(texts: [String; 5], tags: BTreeMap<String, String>, measures: BTreeMap<String, String>) -> Fields {
    let mut all = fields(TITLES.into_iter().zip(texts));
    for (kind, pairs) in [(TAG, tags), (MEASURE, measures)] {
        all.extend(pairs.into_iter().map(|(key, value)| (format!("{kind}{key}"), value)));
    }
    all
}

fn stored_fields(run: &Run) -> Fields {
    run_fields(texts(run), own_tags(run), own_measures(run))
}

#[component]
fn EditForm(editing: Editing, is_open: RwSignal<bool>) -> impl IntoView {
    let Editing { run, is_for_device } = editing;
    let (saving, draft) = (Saving::new(is_open), Draft::new(stored_fields(&run)));
    let [tags, measures] = [own_tags(&run), own_measures(&run)].map(|pairs| RwSignal::new(lines(&pairs)));
    let inputs = texts(&run).map(RwSignal::new);
    let [name, notes, arch, device, date] = inputs;
    let save = move || {
        let route = format!("runs/{}", run.id);
        let typed = parse_tags(&tags.get_untracked()).and_then(|tags| {
            Ok(run_fields(inputs.map(|input| input.get_untracked()), tags, parse_measures(&measures.get_untracked())?))
        });
        saving.send(async move {
            let typed = typed.map_err(Failure::of_input)?;
            let mut changes = draft.changes(&typed, &stored_fields(&client::get(&route).await?))?;
            let [name, notes, arch, device, date] =
                TITLES.map(|title| changes.remove(title).map(Option::unwrap_or_default));
            let [tags, measures] = [TAG, MEASURE].map(|kind| {
                changes
                    .iter()
                    .filter_map(|(title, value)| Some((title.strip_prefix(kind)?.to_owned(), value.clone())))
                    .collect()
            });
            let edit = RunEdit { name, notes, tags, measures, date, arch, device, ..RunEdit::default() };
            client::patch::<Run>(&route, &edit).await.map(drop)
        });
    };
    let others = move || view! { <button type="button" on:click=move |_| is_open.set(false)>"Cancel"</button> };
    view! {
        <Form saving save others>
            <label>"Name"<input required bind:value=name /></label>
            <div class="fields">
                <label>"Model"<input placeholder="MI300X, BW1000" autofocus=is_for_device bind:value=device /></label>
                <label>"Architecture"<input placeholder="gfx942, sm_90" bind:value=arch /></label>
                <label>"Date"<input type="date" bind:value=date /></label>
            </div>
            <div class="fields">
                <label>"Tags, one to a line"<textarea rows="4" placeholder="project=solver\ncommit=1a2b3c4" bind:value=tags></textarea></label>
                <label>"Measures, one to a line"<textarea rows="4" placeholder="ttft=120ms\naccuracy=0.93:higher\nfom=@metadata_field:higher" bind:value=measures></textarea></label>
            </div>
            <label>"Notes"<textarea rows="3" bind:value=notes></textarea></label>
            {draft.clashes()}
        </Form>
    }
}
