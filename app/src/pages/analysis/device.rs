//! What a run's GPU is taken to be, and correcting that.

use leptos::prelude::*;
use profboard_api::{ArchitectureQuery, DeviceEntry, GpuFact, Page, Run, RunDetail, RunEdit, RunGpu, link};

use crate::account::Account;
use crate::client::{self, Failure, Remote};
use crate::components::{Dialog, Draft, Fields, Form, Icon, Saving, Toasts, fields, redrawn};

/// Says which GPU a run's counters are read against, and flags a run on several kinds.
pub fn line(run: &RunDetail) -> AnyView {
    let (id, is_mixed) = (StoredValue::new(run.run.id.clone()), run.run.is_mixed());
    let has_counters = run.overview.counters > 0;
    let remote = Remote::<Page<RunGpu>>::when(move || has_counters.then(|| format!("runs/{}/gpus", id.get_value())));
    let can_edit = Account::current().can_edit();
    let show = move || {
        let gpus = remote.value()?;
        let is_open = RwSignal::new(false);
        // A correction is for all of a run's GPUs, so it would make different ones the same.
        let editor = gpus.items.first().filter(|_| can_edit && gpus.total == 1).cloned().map(|gpu| {
            let action = if gpu.product.is_some() { "Correct the device…" } else { "Name the device…" };
            view! {
                <button class="small" on:click=move |_| is_open.set(true)><Icon name="edit" />{action}</button>
                <Dialog title="Correct the device" is_open>{form(id.get_value(), gpu.clone(), is_open)}</Dialog>
            }
        });
        let summaries = gpus.items.iter().map(|gpu| gpu.summary.as_str()).collect::<Vec<_>>().join(" ");
        let is_corrected = gpus.items.iter().any(|gpu| gpu.is_corrected);
        Some(view! {
            <div class="device-line" role="note" aria-label="Device">
                <Icon name="info" />
                <span>{summaries}</span>
                {is_corrected.then(|| view! { <span class="chip">"corrected"</span> })}
                {editor}
            </div>
        })
    };
    let query = ArchitectureQuery { run: vec![id.get_value()], ..ArchitectureQuery::default() };
    let flag = is_mixed.then(|| {
        view! {
            <div class="quiet-notes" role="note" aria-label="Different GPUs">
                <p><Icon name="info" /><span>"This run used different GPUs, so times per call, metrics and findings are given for each. "<a href=link::architectures(&query)>"See them side by side"</a>"."</span></p>
            </div>
        }
    });
    view! { {flag}{redrawn(show)} }.into_any()
}

/// The number in a field of a form, written as the server's would be. Empty where the field is.
pub fn typed_number(title: &str, text: &str) -> Result<String, Failure> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    match number {
        None if !text.trim().is_empty() => {
            Err(Failure::of_input(format!("{title}: '{text}' is not a number; write it like 2100 or 81.7.")))
        }
        number => Ok(number_text(number)),
    }
}

pub fn number_text(number: Option<f64>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}

const MODEL: &str = "Model";
const ARCHITECTURE: &str = "Architecture";

fn gpu_fields(gpu: &RunGpu) -> Fields {
    let names = [(MODEL, &gpu.product), (ARCHITECTURE, &gpu.arch)];
    let names = names.map(|(title, name)| (title, name.clone().unwrap_or_default()));
    fields(names.into_iter().chain(gpu.facts.iter().map(|fact| (fact.title.as_str(), number_text(fact.value)))))
}

async fn correct(run: &str, draft: Draft, typed: Fields) -> Result<(), Failure> {
    let stored = client::get::<Page<RunGpu>>(&format!("runs/{run}/gpus")).await?.items.pop().unwrap_or_default();
    let mut changes = draft.changes(&typed, &gpu_fields(&stored))?;
    let [device, arch] = [MODEL, ARCHITECTURE].map(|title| changes.remove(title).map(Option::unwrap_or_default));
    let changed =
        |fact: GpuFact| Some((fact.name, changes.get(&fact.title)?.as_ref().and_then(|text| text.parse().ok())));
    let edit =
        RunEdit { device, arch, facts: stored.facts.into_iter().filter_map(changed).collect(), ..RunEdit::default() };
    client::patch::<Run>(&format!("runs/{run}"), &edit).await.map(drop)
}

fn form(run: String, gpu: RunGpu, is_open: RwSignal<bool>) -> impl IntoView {
    let (toasts, saving, draft) = (Toasts::current(), Saving::new(is_open), Draft::new(gpu_fields(&gpu)));
    let models = Remote::<Page<DeviceEntry>>::new(|| "devices".to_owned());
    let [product, arch] = [&gpu.product, &gpu.arch].map(|name| RwSignal::new(name.clone().unwrap_or_default()));
    let facts = gpu.facts.iter().map(|fact| (fact.clone(), RwSignal::new(number_text(fact.value))));
    let (facts, run) = (StoredValue::new(facts.collect::<Vec<_>>()), StoredValue::new(run));
    let is_corrected = gpu.is_corrected;
    let typed = move || {
        let mut typed = fields([(MODEL, product.get_untracked()), (ARCHITECTURE, arch.get_untracked())]);
        for (GpuFact { title, .. }, input) in facts.get_value() {
            typed.extend(fields([(title.as_str(), typed_number(&title, &input.get_untracked())?)]));
        }
        Ok::<_, Failure>(typed)
    };
    let save = move || {
        let (run, typed) = (run.get_value(), typed());
        saving.send(async move {
            correct(&run, draft, typed?).await?;
            toasts.say("Saved. Metrics, peaks and findings follow.");
            Ok(())
        });
    };
    // The inputs are emptied, so that Save means the same if a clash has to be decided first.
    let undo = move |_| {
        let inputs = facts.get_value().into_iter().map(|(_, input)| input).chain([product, arch]);
        inputs.for_each(|input| input.set(String::new()));
        save();
    };
    let names = move || {
        let option = |entry: &DeviceEntry| view! { <option value=entry.model.product.clone()></option> };
        models.value().map(|models| models.items.iter().map(option).collect_view())
    };
    let inputs = facts.get_value().into_iter().map(|(fact, field)| {
        view! { <label><span>{fact.title}" "<small class="muted">{fact.origin}</small></span><input inputmode="decimal" placeholder="unknown" bind:value=field /></label> }
    });
    let others =
        move || is_corrected.then(|| view! { <button type="button" on:click=undo>"Go back to the files"</button> });
    view! {
        <Form saving save others>
            <p class="muted">"A model of the "<a href="architectures/devices">"catalogue"</a>" brings its rated peaks. An emptied field goes back to what the files say."</p>
            <div class="fields">
                <label>"Model"<input list="models" placeholder="MI300X, BW1000" bind:value=product /></label>
                <label>"Architecture"<input placeholder="gfx942, sm_90" bind:value=arch /></label>
            </div>
            <datalist id="models">{names}</datalist>
            <div class="field-grid">{inputs.collect_view()}</div>
            {draft.clashes()}
        </Form>
    }
}
