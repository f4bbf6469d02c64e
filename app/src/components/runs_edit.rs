//! Changing several runs at once.

use leptos::prelude::*;
use profboard_api::{DeviceEntry, PROJECT_TAG, Page, Run, RunEdit, format, gpus_of};

use super::{Dialog, Form, Icon, ProjectField, Saving, Toasts, parse_measures, parse_tags, redrawn};
use crate::client::{self, Failure, Remote};

#[component]
pub fn EditRuns(title: &'static str, #[prop(into)] runs: Signal<Vec<Run>>, is_open: RwSignal<bool>) -> impl IntoView {
    view! { <Dialog title is_open><BulkForm runs=runs.get_untracked() is_open /></Dialog> }
}

/// The model and architecture that the user typed. Either may be empty.
struct Gpu {
    model: String,
    arch: String,
    catalogue: Vec<DeviceEntry>,
}

/// Tools put the maker and series before a model's name, or leave them out.
fn is_same_name(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| format!(" {}", name.to_lowercase()));
    a.ends_with(&b) || b.ends_with(&a)
}

impl Gpu {
    fn is_given(&self) -> bool {
        !self.model.is_empty() || !self.arch.is_empty()
    }

    fn arch_of(&self, model: &str) -> Option<&str> {
        let mut models = self.catalogue.iter().map(|entry| &entry.model);
        let found = models.find(|own| own.aliases.iter().chain([&own.product]).any(|name| is_same_name(name, model)));
        found?.arch.as_deref()
    }

    /// A run that knows only its architecture is still not a model of another one, and the other way round.
    fn contradicts(&self, run: &Run) -> bool {
        let base = |arch: &str| arch.split(':').next().unwrap_or_default().to_lowercase();
        let typed_arch = if self.arch.is_empty() { self.arch_of(&self.model) } else { Some(self.arch.as_str()) };
        let implied = run.products.iter().filter_map(|model| self.arch_of(model));
        let mut own_archs = run.arch.iter().map(String::as_str).chain(implied);
        let is_other_arch = typed_arch.is_some_and(|typed| own_archs.any(|own| base(own) != base(typed)));
        is_other_arch || !self.model.is_empty() && run.products.iter().any(|own| !is_same_name(own, &self.model))
    }

    /// `None` where the run has another GPU, and the user has not asked to relabel it.
    fn edit_for(&self, run: &Run, may_relabel: bool) -> Option<RunEdit> {
        let is_other = self.contradicts(run);
        let value =
            |typed: &String, own: &[String]| (!typed.is_empty() && (is_other || own.is_empty())).then(|| typed.clone());
        // A run that is relabelled gets the architecture of its new model.
        let implied = self.arch_of(&self.model).filter(|_| is_other && !run.arch.is_empty()).map(str::to_owned);
        let (device, arch) = (value(&self.model, &run.products), value(&self.arch, &run.arch).or(implied));
        (may_relabel || !is_other).then(|| RunEdit { device, arch, ..RunEdit::default() })
    }
}

/// Gives the names of the runs that keep another GPU. Only the runs in `relabelled` lose theirs.
async fn edit_all(runs: Vec<Run>, shared: RunEdit, gpu: Gpu, relabelled: Vec<Run>) -> Result<Vec<String>, Failure> {
    let mut kept = Vec::new();
    for (saved, run) in runs.iter().enumerate() {
        let route = format!("runs/{}", run.id);
        let edit_one = async {
            // Someone may have named its GPU since the page was loaded.
            let stored = if gpu.is_given() { client::get(&route).await? } else { run.clone() };
            let is_as_seen = |seen: &Run| seen.id == stored.id && gpus_of([seen]) == gpus_of([&stored]);
            let labels = gpu.edit_for(&stored, relabelled.iter().any(is_as_seen));
            kept.extend(labels.is_none().then(|| stored.name.clone()));
            let RunEdit { device, arch, .. } = labels.unwrap_or_default();
            client::patch::<Run>(&route, &RunEdit { device, arch, ..shared.clone() }).await
        };
        edit_one.await.map_err(|failure| match saved {
            0 => failure,
            _ => {
                let message = format!("Saved {saved} of {}, but not '{}': {}", runs.len(), run.name, failure.message);
                Failure { message, ..failure }
            }
        })?;
    }
    Ok(kept)
}

fn other_gpus(runs: Vec<Run>, relabels: RwSignal<bool>) -> impl IntoView {
    let (count, are_several) = (format::counted(runs.len() as u64, "run"), runs.len() > 1);
    let has = if are_several { "have another GPU, and keep it" } else { "has another GPU, and keeps it" };
    let items =
        runs.iter().map(|run| view! { <li><strong>{run.name.clone()}</strong>" · "{gpus_of([run]).concat()}</li> });
    view! {
        <div class="warnings question" role="group" aria-label="Runs with another GPU">
            <p><Icon name="warning" /><span>{format!("{count} already {has} unless you tick the box.")}</span></p>
            <ul tabindex="0">{items.collect_view()}</ul>
            <label class="check">
                <input type="checkbox" bind:checked=relabels />
                {if are_several { "Relabel these runs too" } else { "Relabel this run too" }}
            </label>
        </div>
    }
}

#[component]
fn BulkForm(runs: Vec<Run>, is_open: RwSignal<bool>) -> impl IntoView {
    let (toasts, saving) = (Toasts::current(), Saving::new(is_open));
    let (count, runs) = (format::counted(runs.len() as u64, "run"), StoredValue::new(runs));
    let [project, device, arch, date, tags, measures] = std::array::from_fn(|_| RwSignal::new(String::new()));
    let catalogue = Remote::<Page<DeviceEntry>>::new(|| "devices".to_owned());
    let gpu = move || Gpu {
        model: device.read().trim().to_owned(),
        arch: arch.read().trim().to_owned(),
        catalogue: catalogue.value().map(|page| page.items.clone()).unwrap_or_default(),
    };
    let others = Memo::new(move |_| {
        let gpu = gpu();
        Vec::from_iter(runs.read_value().iter().filter(|run| gpu.contradicts(run)).cloned())
    });
    let relabels = RwSignal::new(false);
    // The tick is for the runs that were listed beside it.
    Effect::new(move || others.with(|_| relabels.set(false)));
    let save = move || {
        let given = |field: RwSignal<String>| Some(field.get_untracked()).filter(|text| !text.is_empty());
        let set_or_removed = |(key, value): (String, String)| (key, Some(value).filter(|value| !value.is_empty()));
        let shared = parse_tags(&tags.get_untracked()).and_then(|tags| {
            let tags = tags.into_iter().chain(given(project).map(|project| (PROJECT_TAG.to_owned(), project)));
            let measures = parse_measures(&measures.get_untracked())?.into_iter().map(set_or_removed).collect();
            Ok(RunEdit { tags: tags.map(set_or_removed).collect(), measures, date: given(date), ..RunEdit::default() })
        });
        let relabelled = if relabels.get_untracked() { others.get_untracked() } else { Vec::new() };
        let (runs, mut gpu) = (runs.get_value(), untrack(gpu));
        saving.send(async move {
            if gpu.is_given() && gpu.catalogue.is_empty() {
                gpu.catalogue = client::get::<Page<DeviceEntry>>("devices").await?.items;
            }
            let kept = edit_all(runs, shared.map_err(Failure::of_input)?, gpu, relabelled).await?;
            match &kept[..] {
                [] => {}
                [only] => toasts.say(format!("Saved. '{only}' keeps its own GPU.")),
                several => toasts.say(format!("Saved. {} runs keep their own GPU.", several.len())),
            }
            Ok(())
        });
    };
    view! {
        <Form saving save>
            <p class="muted">{format!("For {count}. What you leave empty stays as it is, and so does a GPU that a run already names.")}</p>
            <div class="fields">
                <label>"Model"<input placeholder="MI300X, BW1000" bind:value=device /></label>
                <label>"Architecture"<input placeholder="gfx942, sm_90" bind:value=arch /></label>
            </div>
            {redrawn(move || (!others.read().is_empty()).then(|| other_gpus(others.get(), relabels)))}
            <div class="fields">
                <ProjectField name=project />
                <label>"Date"<input type="date" bind:value=date /></label>
            </div>
            <div class="fields">
                <label>"Tags, one to a line; key= removes one"<textarea rows="3" placeholder="branch=main" bind:value=tags></textarea></label>
                <label>"Measures, one to a line"<textarea rows="3" placeholder="fom=@figure_of_merit:higher" bind:value=measures></textarea></label>
            </div>
        </Form>
    }
}
