//! The team's models of FLOPs and bytes.

use leptos::prelude::*;
use profboard_api::{Page, UnmodelledWork, WorkModel, WorkModelQuery, WorkTarget, link};

use crate::account::Account;
use crate::client::{self, Remote};
use crate::components::table::{Cell, Row, TableCard, headings};
use crate::components::{Dialog, Form, Saving, Toasts, icon_button, redrawn};

const ROUTE: &str = "work-models";

/// Opens the form for a model.
#[derive(Clone, Copy)]
pub struct ModelEditor {
    draft: StoredValue<WorkModel>,
    is_open: RwSignal<bool>,
}

fn choice(label: &'static str, options: &'static [&'static str], chosen: RwSignal<String>) -> AnyView {
    let options =
        options.iter().map(|option| view! { <option selected=*option == chosen.get_untracked()>{*option}</option> });
    view! { <label>{label}<select on:change=move |event| chosen.set(event_target_value(&event))>{options.collect_view()}</select></label> }.into_any()
}

impl ModelEditor {
    /// None for a viewer.
    pub fn for_editor() -> Option<Self> {
        let new = || Self { draft: StoredValue::new(WorkModel::default()), is_open: RwSignal::new(false) };
        Account::current().can_edit().then(new)
    }

    fn open(self, of: WorkTarget, pattern: String) {
        self.draft.set_value(WorkModel { of, pattern, ..WorkModel::default() });
        self.is_open.set(true);
    }

    /// Leads a row. A kernel's instances do different work, so the pattern starts as its whole name.
    pub fn button(self, work: &UnmodelledWork) -> ViewFn {
        const MAX_CHARS: usize = 250;
        let (label, of) = (format!("Give {} its FLOPs and bytes", work.short_name), work.of);
        let pattern: String = work.name.chars().take(MAX_CHARS).collect();
        ViewFn::from(move || {
            let pattern = pattern.clone();
            icon_button(&label, "add", move || self.open(of, pattern.clone()))
        })
    }

    pub fn start_button(self) -> AnyView {
        view! { <button class="small" on:click=move |_| self.open(WorkTarget::Kernel, String::new())>"Give FLOPs and bytes…"</button> }.into_any()
    }

    pub fn dialog(self) -> AnyView {
        view! { <Dialog title="The work of one call" is_open=self.is_open>{self.form()}</Dialog> }.into_any()
    }

    fn form(self) -> AnyView {
        let (saving, draft) = (Saving::new(self.is_open), self.draft.get_value());
        let [of, pattern, arguments, flops, bytes, precision, kind] =
            [draft.of.word(), &draft.pattern, "", "", "", "FP32", "other"].map(|text| RwSignal::new(text.to_owned()));
        let is_operator = move || *of.read() == WorkTarget::Operator.word();
        let save = move || {
            let is_operator = untrack(is_operator);
            let model = WorkModel {
                of: WorkTarget::ALL.into_iter().find(|target| target.word() == of.get_untracked()).unwrap_or_default(),
                pattern: pattern.get_untracked(),
                kind: Some(kind.get_untracked()),
                arguments: if is_operator { arguments.get_untracked() } else { String::new() },
                definitions: Vec::new(),
                flops: flops.get_untracked(),
                bytes: bytes.get_untracked(),
                precision: (!is_operator || arguments.read_untracked().trim().is_empty())
                    .then(|| precision.get_untracked()),
            };
            saving.send(async move { client::post::<WorkModel>(ROUTE, &model).await.map(drop) });
        };
        let hint = move || match of.get().as_str() {
            "operator" => {
                "A formula can use the axes that you name, and a tensor's name for its bytes: 2*M*N*K, or a + b."
            }
            "kernel" => "A formula can use the launch's work_items, workgroups and workgroup_size: 12*work_items.",
            _ => "A range's time is that of the kernels launched within it.",
        };
        view! {
            <Form saving save>
                <div class="fields">
                    {choice("Of each", &["operator", "kernel", "range"], of)}
                    <label>"Whose name has"<input required spellcheck="false" placeholder="text, or a /regular expression/" bind:value=pattern /></label>
                </div>
                <label hidden=move || !is_operator()>"Its arguments"<input spellcheck="false" placeholder="a[M,K] b[K,N]" bind:value=arguments /></label>
                <div class="fields">
                    <label>"FLOPs"<input spellcheck="false" placeholder="2e9, or a formula" bind:value=flops /></label>
                    <label>"Least bytes"<input spellcheck="false" placeholder="read and written" bind:value=bytes /></label>
                </div>
                <div class="fields">
                    {choice("Kind", &WorkModel::KINDS, kind)}
                    <div hidden=move || is_operator() && !arguments.read().trim().is_empty()>{choice("Precision", &WorkModel::PRECISIONS, precision)}</div>
                </div>
                <p class="muted">{hint}" It applies for everyone, to all stored and future runs."</p>
            </Form>
        }
        .into_any()
    }
}

/// Nothing where the team has no models.
pub fn table() -> AnyView {
    let (toasts, can_edit) = (Toasts::current(), Account::current().can_edit());
    let models = Remote::<Page<WorkModel>>::new(|| ROUTE.to_owned());
    let row = move |model: &WorkModel| {
        let mut cells = vec![Cell::name(&model.pattern, &model.pattern, None), Cell::text(model.of.word())];
        cells.extend([&model.arguments, &model.flops, &model.bytes].map(|text| Cell::clipped(text)));
        cells.push(Cell::text(model.precision.clone().unwrap_or_default()));
        let (label, model) = (format!("Remove the model of {}", model.pattern), StoredValue::new(model.clone()));
        let button = move || icon_button(&label, "delete", move || remove(toasts, model.get_value()));
        Row { cells, lead: can_edit.then(|| button.into()), detail: None }
    };
    redrawn(move || {
        let rows: Vec<Row> = models.value().filter(|page| page.total > 0)?.items.iter().map(row).collect();
        let headings = headings(&["Name has", "Of", "Arguments", "FLOPs", "Bytes", "Precision"]);
        Some(view! { <TableCard id="models" title="The team's models" headings rows page_rows=10 /> })
    })
}

fn remove(toasts: Toasts, model: WorkModel) {
    toasts.change(async move {
        let query = WorkModelQuery {
            pattern: model.pattern.clone(),
            of: Some(model.of),
            arguments: Some(model.arguments.clone()),
        };
        client::delete(&format!("{ROUTE}?{}", link::query(&query))).await?;
        toasts.offer_undo(format!("Removed the model of {}.", query.pattern), move || {
            let model = model.clone();
            toasts.change(async move { client::post::<WorkModel>(ROUTE, &model).await.map(drop) });
        });
        Ok(())
    });
}
