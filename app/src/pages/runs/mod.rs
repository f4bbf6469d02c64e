//! The list of runs.

mod columns;
mod list;
pub mod selection;

use leptos::prelude::*;
use profboard_api::{Facet, Facets, Page, Run, RunQuery, format, link};

use super::home::{Overview, PairingRules};
use super::import::Welcome;
use crate::address::Address;
use crate::client::Remote;
use crate::components::{
    Choice, EditRun, Empty, Icon, Pager, SearchBox, after_default, loaded, redrawn, stay_on_a_page,
};

const PAGE_RUNS: u64 = 50;

#[component]
pub fn RunsPage() -> impl IntoView {
    crate::browser::set_title("Runs");
    let facets = expect_context::<Remote<Facets>>();
    let is_empty = Memo::new(move |_| facets.value().is_some_and(|facets| facets.runs == 0));
    let deleted = Address::current().watch("deleted");
    redrawn(move || match deleted.get() == "true" {
        false if is_empty.get() => {
            untrack(|| view! { <div class="actions end"><DeletedLink /></div><Welcome /> }.into_any())
        }
        are_deleted => untrack(|| view! { <Runs facets are_deleted /> }.into_any()),
    })
}

/// Leads to the deleted runs, while there are any.
#[component]
fn DeletedLink() -> impl IntoView {
    let deleted = Remote::<Page<Run>>::new(|| "runs?deleted=true&limit=0".to_owned());
    move || {
        let total = deleted.value().map(|page| page.total).filter(|total| *total > 0)?;
        let label = format!("Deleted ({})", format::count(total));
        Some(view! { <a class="button" href="./?deleted=true"><Icon name="delete" />{label}</a> })
    }
}

fn is_filtered(query: &RunQuery) -> bool {
    [&query.q, &query.arch, &query.format, &query.upload, &query.runs].iter().any(|filter| filter.is_some())
        || !query.tag.is_empty()
}

fn nothing(query: &RunQuery) -> AnyView {
    let is_filtered = is_filtered(query) || query.project.is_some();
    if query.deleted && !is_filtered && query.offset == Some(0) {
        return view! { <Empty title="There are no deleted runs" /> }.into_any();
    }
    let all = if query.deleted { "./?deleted=true" } else { "./" };
    view! { <Empty title="No run matches"><a class="button" href=all>"Clear the search and filters"</a></Empty> }
        .into_any()
}

#[component]
fn Runs(facets: Remote<Facets>, are_deleted: bool) -> impl IntoView {
    let address = Address::current();
    let query = Memo::new(move |_| RunQuery {
        limit: Some(PAGE_RUNS),
        offset: Some(address.offset(PAGE_RUNS)),
        meta: address
            .all(columns::PARAMETER)
            .iter()
            .filter_map(|id| id.strip_prefix("meta:"))
            .map(str::to_owned)
            .collect(),
        ..address.parse().unwrap_or_default()
    });
    let runs = Remote::<Page<Run>>::new(move || format!("runs?{}", link::query(&query.get())));
    let editing = RwSignal::new(None);
    stay_on_a_page("page", PAGE_RUNS, move || runs.value().map(|page| page.total));
    let in_view = Signal::derive(move || runs.value().map(|page| page.items.clone()).unwrap_or_default());
    let shown = Memo::new(move |_| columns::chosen(address.all(columns::PARAMETER), &in_view.read()));
    let list = loaded(runs, move |page| match page.items.is_empty() {
        true => nothing(&query.get()),
        false => {
            let total = page.total;
            let table = move || {
                let columns = shown.get();
                untrack(|| view! { <list::RunList runs=page.items.clone() columns editing are_deleted /> })
            };
            view! { <div class="card">{redrawn(table)}<Pager param="page" total size=PAGE_RUNS /></div> }.into_any()
        }
    });
    let project = address.watch(crate::project::PARAMETER);
    let groupings =
        [("", "Not grouped"), ("project", "By project"), ("workload", "By workload"), ("upload", "By upload")];
    let groupings = groupings.map(|(value, title)| (value.to_owned(), title.to_owned())).to_vec();
    let tools = match are_deleted {
        true => view! { <a class="button" href="./"><Icon name="back" />"Back to the runs"</a> }.into_any(),
        false => view! { {move || facets.value().map(|facets| view! { <Filters facets=(*facets).clone() /> })}
        <Choice param="group" label="Group" options=groupings resets="page" />
        <columns::ColumnChooser shown=shown.into() query />
        <DeletedLink /> }
        .into_any(),
    };
    view! {
        <div class="page-head" hidden=move || project.read().is_empty()><h1>{project}</h1><div class="actions"><PairingRules project /></div></div>
        {(!are_deleted).then(|| view! { <div class="overview stack" hidden=move || is_filtered(&query.read())><Overview /></div> })}
        <div class="page-head">
            <h1>{if are_deleted { "Deleted runs" } else { "Runs" }}<span class="muted">{move || runs.value().map(|page| format::count(page.total))}</span></h1>
            <div class="actions">
                <SearchBox param="q" label="Search names, tags and metadata" resets="page" />
                {tools}
            </div>
        </div>
        {are_deleted.then(|| view! { <p class="muted">"A deleted run can be restored for seven days. After that it is removed for good."</p> })}
        <ActiveTags />
        {list}
        <selection::SelectionBar in_view are_deleted />
        <EditRun run=editing />
    }
}

/// `all` titles the first option, which filters nothing.
pub fn facet_options(all: &str, facets: &[Facet]) -> Vec<(String, String)> {
    let option = |facet: &Facet| (facet.value.clone(), format!("{} ({})", facet.value, format::count(facet.runs)));
    after_default(all, facets.iter().map(option))
}

#[component]
fn Filters(facets: Facets) -> impl IntoView {
    let address = Address::current();
    let add_tag = move |event: leptos::ev::Event| {
        let select: web_sys::HtmlSelectElement = event_target(&event);
        let (mut tags, chosen) = (untrack(|| address.all("tag")), select.value());
        select.set_value("");
        tags.retain(|tag| *tag != chosen);
        tags.push(chosen);
        address.set(&Vec::from_iter(tags.iter().map(|tag| ("tag", tag.as_str())).chain([("page", "")])));
    };
    let tags = facet_options("Filter by tag", &facets.tag)
        .into_iter()
        .map(|(value, title)| view! { <option value=value>{title}</option> });
    view! {
        <Choice param="arch" label="Architecture" options=facet_options("All architectures", &facets.arch) resets="page" />
        <Choice param="format" label="Format" options=facet_options("All formats", &facets.format) resets="page" />
        <select aria-label="Filter by tag" on:change=add_tag>{tags.collect_view()}</select>
    }
}

#[component]
fn ActiveTags() -> impl IntoView {
    let address = Address::current();
    let tags = Memo::new(move |_| address.all("tag"));
    let chip = move |tag: String| {
        view! { <button class="chip" title="Remove this filter" on:click={let tag = tag.clone(); move |_| address.toggle("tag", &tag)}>{tag.clone()}<Icon name="close" /></button> }
    };
    move || {
        (!tags.read().is_empty()).then(|| view! { <div class="actions"><span class="muted">"Tagged"</span>{tags.get().into_iter().map(chip).collect_view()}</div> })
    }
}
