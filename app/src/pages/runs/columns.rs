//! The columns of the list of runs, which the parameter `column` chooses.

use leptos::prelude::*;
use profboard_api::{Facet, Page, Run, RunQuery, format, link};

use crate::address::Address;
use crate::client::Remote;
use crate::components::{Dialog, loaded};

pub const PARAMETER: &str = "column";
/// Stands for no column at all, since an absent parameter means the usual ones.
const NONE: &str = "none";
pub const GPU: &str = "arch";
const USUAL_MEASURES: usize = 2;

struct BuiltIn {
    /// Also the name of its order.
    id: &'static str,
    title: &'static str,
    is_usual: bool,
    text: fn(&Run) -> Option<String>,
}

#[rustfmt::skip]
const BUILT_IN: [BuiltIn; 10] = [
    BuiltIn { id: GPU, title: "GPU", is_usual: true, text: |run| run.kernels.map(|_| String::new()).or(run.arch.first().or(run.products.first()).cloned()) },
    BuiltIn { id: "format", title: "Format", is_usual: true, text: |run| Some(run.format.clone()) },
    BuiltIn { id: "elapsed", title: "Elapsed", is_usual: true, text: |run| Some(format::duration(run.elapsed_ns? as f64)) },
    BuiltIn { id: "step", title: "Steps", is_usual: true, text: |run| run.step.as_ref().map(|step| format!("{} × {}", format::count(step.steps), format::duration(step.median_ns as f64))) },
    BuiltIn { id: "kernel_time", title: "Kernel time", is_usual: true, text: |run| Some(format::duration(run.kernel_time_ns? as f64)) },
    BuiltIn { id: "kernels", title: "Kernels", is_usual: false, text: |run| run.kernels.map(format::count) },
    BuiltIn { id: "dispatches", title: "Dispatches", is_usual: false, text: |run| run.dispatches.map(format::count) },
    BuiltIn { id: "date", title: "Date (UTC)", is_usual: true, text: |run| run.date.as_deref().map(format::date) },
    BuiltIn { id: "imported", title: "Imported", is_usual: true, text: |run| Some(format::date(&run.imported_at)) },
    BuiltIn { id: "imported_by", title: "By", is_usual: true, text: |run| run.imported_by.clone() },
];

/// A built-in one, or `measure:NAME`, `tag:KEY` or `meta:KEY`.
#[derive(Clone, PartialEq)]
pub struct Column(pub String);

impl Column {
    fn built_in(&self) -> Option<&'static BuiltIn> {
        BUILT_IN.iter().find(|column| column.id == self.0)
    }

    pub fn title(&self) -> &str {
        self.built_in().map_or_else(|| self.0.split_once(':').map_or(&*self.0, |(_, name)| name), |column| column.title)
    }

    /// Numbers stand to the right, and sort largest first.
    pub fn is_number(&self) -> bool {
        !matches!(self.0.split(':').next(), Some("name" | GPU | "format" | "imported_by" | "tag" | "meta"))
    }

    pub fn text(&self, run: &Run) -> Option<String> {
        match self.0.split_once(':') {
            Some(("measure", name)) => run.measures.iter().find(|own| own.name == name).map(|own| own.text()),
            Some(("tag", key)) => run.tags.get(key).cloned(),
            Some((_, key)) => run.meta.get(key).cloned(),
            None => (self.built_in()?.text)(run),
        }
    }
}

/// Those of the address, or else the usual ones that have something to show.
pub fn chosen(asked: Vec<String>, runs: &[Run]) -> Vec<Column> {
    if !asked.is_empty() {
        return asked.into_iter().filter(|id| id != NONE).map(Column).collect();
    }
    let mut usual =
        Vec::from_iter(BUILT_IN.iter().filter(|column| column.is_usual).map(|column| Column(column.id.to_owned())));
    let measures = runs.iter().map(|run| &run.measures).find(|own| !own.is_empty()).into_iter().flatten();
    let place = usual.iter().position(|column| column.0 == "date").unwrap_or_default();
    usual.splice(place..place, measures.take(USUAL_MEASURES).map(|own| Column(format!("measure:{}", own.name))));
    usual.retain(|column| runs.iter().any(|run| column.text(run).is_some()));
    usual
}

#[component]
pub fn ColumnChooser(shown: Signal<Vec<Column>>, query: Memo<RunQuery>) -> impl IntoView {
    let (address, is_open) = (Address::current(), RwSignal::new(false));
    let choice = move |column: Column| {
        let (title, column) = (column.title().to_owned(), StoredValue::new(column));
        let toggle = move |event| {
            let mut columns = shown.get_untracked();
            crate::components::toggle_in(&mut columns, column.get_value(), &event);
            let ids = Vec::from_iter(columns.into_iter().map(|column| column.0));
            address.set_all(PARAMETER, &if ids.is_empty() { vec![NONE.to_owned()] } else { ids });
        };
        view! { <label class="check"><input type="checkbox" prop:checked=move || shown.read().contains(&column.read_value()) on:change=toggle />{title}</label> }
    };
    let content = move || {
        let RunQuery { project, q, tag, .. } = query.get_untracked();
        let route = format!("fields?{}", link::query(&RunQuery { project, q, tag, ..RunQuery::default() }));
        let fields = loaded(Remote::<Page<Facet>>::new(move || route.clone()), move |page| {
            [("measure:", "Measures"), ("tag:", "Tags"), ("meta:", "Metadata")].map(|(kind, title)| {
                let own = page.items.iter().filter(|field| field.value.starts_with(kind));
                let own = Vec::from_iter(own.map(|field| choice(Column(field.value.clone()))));
                (!own.is_empty()).then(|| view! { <fieldset><legend>{title}</legend>{own}</fieldset> })
            })
        });
        view! {
            <div class="form column-choices">
                <fieldset><legend>"Run"</legend>{BUILT_IN.iter().map(|column| choice(Column(column.id.to_owned()))).collect_view()}</fieldset>
                {fields}
                <div class="actions end">
                    <button on:click=move |_| address.set_all(PARAMETER, &[])>"Use the usual ones"</button>
                    <button class="primary" on:click=move |_| is_open.set(false)>"Done"</button>
                </div>
            </div>
        }
    };
    view! { <button on:click=move |_| is_open.set(true)>"Columns"</button><Dialog title="Columns" is_open>{content()}</Dialog> }
}
