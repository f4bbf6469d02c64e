//! Many runs, filtered by their metadata and charted against it.

mod charts;
mod facets;
mod parts;
mod points;

use leptos::prelude::*;
use profboard_api::{Ensemble, EnsembleQuery, format, link};
use wasm_bindgen::JsCast;

use crate::address::Address;
use crate::client::Remote;
use crate::components::{
    Choice, Command, CopyLink, Diagnostics, Empty, Headline, Scope, SearchBox, Segments, Switch, by_subject, loaded,
    second_headline, selection_scope, time_options,
};

#[component]
pub fn EnsemblesPage() -> impl IntoView {
    crate::browser::set_title("Ensembles");
    let address = Address::current();
    let query = Memo::new(move |_| address.parse::<EnsembleQuery>());
    let remote = Remote::<Ensemble>::when(move || Some(format!("ensembles?{}", link::query(&query.get().ok()?))));
    let (chosen_runs, last_changed) = (address.watch("runs"), StoredValue::new(None::<String>));
    let remember =
        move |event| last_changed.set_value(event_target::<web_sys::Element>(&event).get_attribute("aria-label"));
    let body = loaded(remote, move |ensemble| {
        let label = last_changed.try_update_value(Option::take).flatten();
        Effect::new(move || _ = label.as_deref().and_then(refocus));
        scope(&ensemble).around(|| body(&ensemble, &query.get().unwrap_or_default()))
    });
    view! {
        <div class="page-head">
            <h1>"Ensembles"<span class="muted">{move || remote.value().map(|ensemble| format!("{} of {}", format::count(ensemble.kept), format::counted(ensemble.runs, "run")))}</span></h1>
            <div class="actions"><CopyLink /></div>
        </div>
        <div class="actions">
            <SearchBox param="q" label="Search runs" />
            <div hidden=move || address.get("scaling").is_none() && remote.value().is_none_or(|ensemble| !ensemble.can_scale)>
                <Segments param="scaling" label="View" options=&[("", "Values"), ("strong", "Strong scaling"), ("weak", "Weak scaling")] />
            </div>
            <button hidden=move || chosen_runs.read().is_empty() on:click=move |_| address.set(&[("runs", "")])>"Use all runs"</button>
        </div>
        {move || query.get().err().map(|cause| view! { <Empty title="This link is damaged"><p>{cause}</p></Empty> })}
        <div on:change=remember hidden=move || query.read().is_err()>{body}</div>
    }
}

/// Every answer redraws the controls, which must not cost someone at the keyboard their place.
fn refocus(label: &str) -> Option<()> {
    let selector = format!(".ensemble [aria-label={}]", serde_json::to_string(label).ok()?);
    document().query_selector(&selector).ok()??.unchecked_into::<web_sys::HtmlElement>().focus().ok()
}

fn scope(ensemble: &Ensemble) -> Scope {
    let names = Vec::from_iter(ensemble.members.iter().map(|member| member.name.as_str()));
    let scope = Scope::of_named_runs(&names, &ensemble.gpus).line("Figure", &ensemble.title);
    selection_scope(scope, "").parameter("Search", "q").parameter("Filter", "filter").parameter("Scaling", "scaling")
}

fn body(ensemble: &Ensemble, query: &EnsembleQuery) -> AnyView {
    if ensemble.runs == 0 {
        let title = if query.q.is_some() || query.runs.is_some() { "No run matches" } else { "There are no runs yet" };
        return view! {
            <Empty title>
                <p>"An ensemble charts many runs against their metadata or tags, such as the number of ranks or the problem size."</p>
                <Command label="Caliper" text="CALI_CONFIG=spot mpirun -n 8 ./app" />
                <Command label="Any profiler" text="profboard import out/ --tag ranks=8" />
            </Empty>
        }
        .into_any();
    }
    view! {
        <div class="ensemble">
            {facets::view(&ensemble.facets, &query.filter)}
            <div class="stack">
                <Headline text=ensemble.headline.clone() />
                {second_headline(ensemble.breakdown.as_ref().map(|parts| parts.headline.clone()))}
                <Diagnostics list=ensemble.diagnostics.to_vec() />
                {controls(ensemble, query)}
                {(!ensemble.lines.is_empty()).then(|| view! { {charts::view(ensemble)}{ensemble.breakdown.as_ref().map(|own| parts::table(ensemble, own))}{points::table(ensemble)} })}
            </div>
        </div>
    }
    .into_any()
}

/// `first` shows when the address asks for nothing. What it asks for is listed even if these runs lack it.
fn choice(param: &'static str, label: &'static str, first: (&str, &str), rest: Vec<(String, String)>) -> AnyView {
    let mut options = vec![(first.0.to_owned(), first.1.to_owned())];
    options.extend(rest.into_iter().filter(|option| option.0 != first.0));
    let unlisted = |_: &str| "(not in these runs)".to_owned();
    view! { <Choice param label options unlisted /> }.into_any()
}

fn controls(ensemble: &Ensemble, query: &EnsembleQuery) -> AnyView {
    let plain = |names: &[String]| names.iter().map(|name| (name.clone(), name.clone())).collect::<Vec<_>>();
    let rows = ensemble.rows.iter().map(|row| (row.key.clone(), row.short_name.clone())).collect();
    let subjects = by_subject(ensemble.subject, &ensemble.subjects);
    let group = ensemble.group.as_deref().map_or(("none", "nothing"), |group| (group, group));
    let groups = [vec![("none".to_owned(), "nothing".to_owned())], plain(&ensemble.fields)].concat();
    let times = time_options(ensemble.subject, &ensemble.times);
    let has_calls = query.row.is_some() && query.metric.is_none() || query.per_call;
    view! {
        <div class="actions phrase">
            <span>{choice("metric", "Figure", ("", "Time"), plain(&ensemble.metrics))}</span>
            {(times.len() > 1).then(|| view! { <Choice param="time" label="Which time" options=times /> })}
            <span>"of"{choice("row", "Kernel or region", ("", &format!("all {}s", ensemble.subject.noun())), rows)}</span>
            <span>"against"{choice("x", "Axis", (&ensemble.x, &ensemble.x), plain(&ensemble.fields))}</span>
            <span>"grouped by"{choice("group", "Group", group, groups)}</span>
            {(subjects.len() > 1).then(|| view! { <Choice param="by" label="Rows" options=subjects resets="row" /> })}
            {has_calls.then(|| view! { <Switch param="per_call" label="Per call" /> })}
        </div>
    }
    .into_any()
}
