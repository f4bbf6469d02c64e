//! What a run's GPU is taken to be, and correcting that.

use leptos::prelude::*;
use leptos::task::spawn_local;
use profboard_api::{ArchitectureQuery, DeviceEntry, GpuFact, Page, Run, RunDetail, RunEdit, RunGpu, link};

use crate::client::{self, Changes, Remote};
use crate::components::{Dialog, Icon, redrawn};
use crate::shell::{Account, Toasts};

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
            <div class="warnings" role="note" aria-label="Different GPUs">
                <p><Icon name="warning" /><span>"This run used different GPUs, so times per call, metrics and findings are given for each. "<a href=link::architectures(&query)>"See them side by side"</a>"."</span></p>
            </div>
        }
    });
    view! { {flag}{redrawn(move || show().into_any())} }.into_any()
}

/// The number in a field of a form; `None` where it is empty.
pub fn typed_number(title: &str, text: &str) -> Result<Option<f64>, String> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    match number {
        None if !text.trim().is_empty() => {
            Err(format!("{title}: '{text}' is not a number; write it like 2100 or 81.7."))
        }
        number => Ok(number),
    }
}

fn form(run: String, gpu: RunGpu, is_open: RwSignal<bool>) -> AnyView {
    let (changes, toasts, problem) = (Changes::current(), Toasts::current(), RwSignal::new(String::new()));
    let models = Remote::<Page<DeviceEntry>>::new(|| "devices".to_owned());
    let before = [gpu.product.clone(), gpu.arch.clone()].map(Option::unwrap_or_default);
    let [product, arch] = before.clone().map(RwSignal::new);
    let field = |fact: &GpuFact| RwSignal::new(fact.value.map(|value| value.to_string()).unwrap_or_default());
    let facts = StoredValue::new(gpu.facts.iter().map(|fact| (fact.clone(), field(fact))).collect::<Vec<_>>());
    let route = StoredValue::new(format!("runs/{run}"));
    let send = move |edit: RunEdit| {
        let route = route.get_value();
        spawn_local(async move {
            match client::patch::<Run>(&route, &edit).await {
                Ok(_) => {
                    is_open.try_set(false);
                    toasts.say("Saved. Metrics, peaks and findings follow.");
                    changes.announce();
                }
                Err(failure) => drop(problem.try_set(failure.message)),
            }
        });
    };
    let save = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let changed =
            |field: RwSignal<String>, index: usize| Some(field.get_untracked()).filter(|now| *now != before[index]);
        let mut edit = RunEdit { device: changed(product, 0), arch: changed(arch, 1), ..RunEdit::default() };
        for (fact, field) in facts.get_value() {
            match typed_number(&fact.title, &field.get_untracked()) {
                Ok(value) => edit.facts.extend((value != fact.value).then_some((fact.name, value))),
                Err(cause) => return problem.set(cause),
            }
        }
        send(edit);
    };
    let undo = move |_| {
        let facts = facts.get_value().into_iter().map(|(fact, _)| (fact.name, None)).collect();
        send(RunEdit { device: Some(String::new()), arch: Some(String::new()), facts, ..RunEdit::default() });
    };
    let names = move || {
        let option = |entry: &DeviceEntry| view! { <option value=entry.model.product.clone()></option> };
        models.value().map(|models| models.items.iter().map(option).collect_view())
    };
    let fields = facts.get_value().into_iter().map(|(fact, field)| {
        view! { <label><span>{fact.title}" "<small class="muted">{fact.origin}</small></span><input inputmode="decimal" placeholder="unknown" bind:value=field /></label> }
    });
    view! {
        <form class="form" on:submit=save>
            <p class="muted">"A model of the "<a href="architectures/devices">"catalogue"</a>" brings its rated peaks. An emptied field goes back to what the files say."</p>
            <div class="fields">
                <label>"Model"<input list="models" placeholder="MI300X, BW1000" bind:value=product /></label>
                <label>"Architecture"<input placeholder="gfx942, sm_90" bind:value=arch /></label>
            </div>
            <datalist id="models">{names}</datalist>
            <div class="field-grid">{fields.collect_view()}</div>
            <p class="problem" role="alert">{problem}</p>
            <div class="actions end">
                {gpu.is_corrected.then(|| view! { <button type="button" on:click=undo>"Go back to the files"</button> })}
                <button class="primary">"Save"</button>
            </div>
        </form>
    }
    .into_any()
}
