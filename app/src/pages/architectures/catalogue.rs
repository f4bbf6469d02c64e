//! The catalogue of GPU models, which users can change and add to.

use leptos::prelude::*;
use leptos::task::spawn_local;
use profboard_api::{DeviceEntry, DeviceModel, Page, format};

use crate::client::{self, Changes, Remote};
use crate::components::table::{Cell, Row, TableCard, headings};
use crate::components::{Dialog, Headline, Icon, icon_button, loaded};
use crate::pages::analysis::device::typed_number;
use crate::shell::{Account, Toasts};

const HEADINGS: [&str; 10] =
    ["Model", "Architecture", "CUs", "MHz", "GB/s", "FP64", "FP32", "FP64 matrix", "FP16 matrix", "Origin"];

#[component]
pub fn CataloguePage() -> impl IntoView {
    crate::browser::set_title("Device catalogue");
    let (edited, is_open) = (StoredValue::new(DeviceEntry::default()), RwSignal::new(false));
    let open = Callback::new(move |entry: DeviceEntry| {
        edited.set_value(entry);
        is_open.set(true);
    });
    let edit = Account::current().can_edit().then_some(open);
    let table = loaded(Remote::<Page<DeviceEntry>>::new(|| "devices".to_owned()), move |page| {
        let models = format::counted(page.total, "model");
        let rows = page.items.iter().map(|entry| row(entry, edit)).collect();
        view! {
            <Headline text=format!("Rated peaks of {models}. A run gets them by its GPU's model, never by its architecture alone.") />
            <TableCard id="models" title="Models" headings=headings(&HEADINGS) rows>
                <p class="muted">"Arithmetic peaks are in TFLOP/s, without sparsity. Open a row for its sources."</p>
            </TableCard>
        }
        .into_any()
    });
    view! {
        <div class="page-head">
            <h1>"Device catalogue"</h1>
            <div class="actions">
                {edit.map(|edit| view! { <button class="primary" on:click=move |_| edit.run(DeviceEntry::default())><Icon name="add" />"Add a model"</button> })}
            </div>
        </div>
        {table}
        <Dialog title="GPU model" is_open>{form(edited.get_value(), is_open)}</Dialog>
    }
}

fn row(entry: &DeviceEntry, edit: Option<Callback<DeviceEntry>>) -> Row {
    let (mut model, stored) = (entry.model.clone(), StoredValue::new(entry.clone()));
    let mut cells = vec![Cell::clipped(&model.product), Cell::text(model.arch.as_deref().unwrap_or(format::UNKNOWN))];
    cells.extend(model.figures().map(|figure| Cell::number(*figure, format::figure)));
    cells.push(Cell::text(match (entry.is_built_in, entry.is_edited) {
        (true, false) => "built in",
        (true, true) => "changed here",
        (false, _) => "added here",
    }));
    let label = format!("Edit {}", model.product);
    let lead = edit.map(|edit| ViewFn::from(move || icon_button(&label, "edit", move || edit.run(stored.get_value()))));
    Row { cells, lead, detail: Some((model.product.clone(), ViewFn::from(move || sources(&model)))) }
}

fn sources(model: &DeviceModel) -> AnyView {
    let source = |text: &String| match text.starts_with("https://") || text.starts_with("http://") {
        true => view! { <li><a href=text.clone() rel="external noreferrer" target="_blank">{text.clone()}</a></li> }
            .into_any(),
        false => view! { <li>{text.clone()}</li> }.into_any(),
    };
    let aliases = (!model.aliases.is_empty()).then(|| format!(" Also known as {}.", model.aliases.join(", ")));
    view! {
        <div class="explanation">
            <p>{model.note.clone()}{aliases}{model.sources.is_empty().then_some(" No source is given.")}</p>
            <ul>{model.sources.iter().map(source).collect_view()}</ul>
        </div>
    }
    .into_any()
}

fn form(DeviceEntry { mut model, is_built_in, is_edited }: DeviceEntry, is_open: RwSignal<bool>) -> AnyView {
    let (changes, toasts, problem) = (Changes::current(), Toasts::current(), RwSignal::new(String::new()));
    let figures =
        model.figures().map(|figure| RwSignal::new(figure.map(|value| value.to_string()).unwrap_or_default()));
    let is_new = model.product.is_empty();
    let texts =
        [model.product, model.arch.unwrap_or_default(), model.aliases.join("\n"), model.sources.join("\n"), model.note];
    let [product, arch, aliases, sources, note] = texts.map(RwSignal::new);
    let save = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let lines = |field: RwSignal<String>| {
            field
                .get_untracked()
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty())
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        let mut model = DeviceModel {
            product: product.get_untracked(),
            arch: lines(arch).pop(),
            aliases: lines(aliases),
            sources: lines(sources),
            note: note.get_untracked(),
            ..DeviceModel::default()
        };
        for ((figure, field), title) in model.figures().into_iter().zip(figures).zip(DeviceModel::FIGURES) {
            match typed_number(title, &field.get_untracked()) {
                Ok(value) => *figure = value,
                Err(cause) => return problem.set(cause),
            }
        }
        spawn_local(async move {
            match client::post::<DeviceEntry>("devices", &model).await {
                Ok(_) => {
                    is_open.try_set(false);
                    changes.announce();
                }
                Err(failure) => drop(problem.try_set(failure.message)),
            }
        });
    };
    let remove = move |_| {
        let route = format!("devices/{}", String::from(js_sys::encode_uri_component(&product.get_untracked())));
        is_open.set(false);
        toasts.change(async move { client::delete(&route).await });
    };
    let fields = figures.into_iter().zip(DeviceModel::FIGURES).map(|(field, title)| {
        view! { <label>{title}<input inputmode="decimal" placeholder="unknown" bind:value=field /></label> }
    });
    view! {
        <form class="form" on:submit=save>
            <div class="fields">
                <label>"Model"<input required readonly=!is_new placeholder="Instinct MI300X" bind:value=product /></label>
                <label>"Architecture"<input placeholder="gfx942, sm_90" bind:value=arch /></label>
            </div>
            <div class="field-grid">{fields.collect_view()}</div>
            <div class="fields">
                <label>"Other names, one to a line"<textarea rows="2" bind:value=aliases></textarea></label>
                <label>"Sources, one to a line"<textarea rows="2" bind:value=sources></textarea></label>
            </div>
            <label>"Note"<input bind:value=note /></label>
            <p class="problem" role="alert">{problem}</p>
            <div class="actions end">
                {is_edited.then(|| view! { <button type="button" on:click=remove>{if is_built_in { "Restore the built-in figures" } else { "Remove the model" }}</button> })}
                <button class="primary">"Save"</button>
            </div>
        </form>
    }
    .into_any()
}
