//! How a run is named wherever it appears.

use leptos::prelude::*;
use profboard_api::{PROJECT_TAG, Run, SYNTHETIC_TAG, TrendQuery, link};
use profboard_charts::Ink;

use super::{Icon, follow_selection};

/// A run's colour, its name as a link, and what a reader must know before trusting it.
#[component]
pub fn RunLink(run: Run) -> impl IntoView {
    let cautions = Vec::from_iter(run.cautions().map(|caution| caution.text.clone()));
    let has_losses = run.losses().next().is_some();
    let label = if has_losses { "Has lost data" } else { "Has warnings" };
    let page = link::run(&run.id);
    view! {
        <span class="run-link">
            <i class=format!("swatch {}", Ink::of(&run.id).name())></i>
            <a href=move || follow_selection(page.clone()) title=run.name.clone()>{run.name.clone()}</a>
            {synthetic_chip(run.is_synthetic())}
            {run.invalid().map(|reason| view! { <span class="chip invalid" title=reason.to_owned()>"invalid"</span> })}
            {(!cautions.is_empty()).then(|| view! { <span class="caution" class:loss=has_losses role="img" aria-label=label title=cautions.join("\n")><Icon name="warning" /></span> })}
        </span>
    }
}

#[component]
pub fn DeviceChips(run: Run) -> impl IntoView {
    let products = run
        .products
        .iter()
        .map(|product| product.trim_start_matches("AMD ").trim_start_matches("Instinct ").trim_start_matches("NVIDIA "))
        .collect::<Vec<_>>()
        .join(", ");
    view! {
        {run.arch.iter().map(|arch| view! { <span class="chip"><i class=format!("swatch round {}", Ink::of(arch).name())></i>{arch.clone()}</span> }).collect_view()}
        {(!products.is_empty()).then(|| view! { <span class="product">{products}</span> })}
    }
}

/// Each tag leads to the runs that share it.
#[component]
pub fn TagChips(run: Run) -> impl IntoView {
    let projects = crate::project::Projects::current();
    let chips = run.tags.into_iter().filter(|(key, _)| key != SYNTHETIC_TAG).map(|(key, value)| {
        let (hover, is_project, name) = (format!("{key}={value}"), key == PROJECT_TAG, value.clone());
        let link = if is_project { link::project(&value) } else { format!("./?{}", link::encode(&[("tag".to_owned(), hover.clone())])) };
        // Within a project, every run would have its chip.
        let is_known = move || is_project && projects.current.get() == name;
        view! { <a class="chip" href=link title=hover hidden=is_known><span class="muted">{key}</span><span>{value}</span></a> }
    });
    chips.collect_view()
}

/// Each leads to its trend.
#[component]
pub fn MeasureChips(run: Run) -> impl IntoView {
    let chips = run.measures.iter().map(|measure| {
        let (project, metric) = (run.project().map(str::to_owned), Some(measure.name.clone()));
        let link = link::trends(&TrendQuery { project, workload: Some(run.id.clone()), metric, ..TrendQuery::default() });
        let hover = format!("{} is better", if measure.is_higher_better { "Higher" } else { "Lower" });
        view! { <a class="chip" href=link title=hover><span class="muted">{measure.name.clone()}</span><strong>{measure.text()}</strong></a> }
    });
    (!run.measures.is_empty())
        .then(|| view! { <div class="actions" role="group" aria-label="Measures">{chips.collect_view()}</div> })
}

pub fn synthetic_chip(is_synthetic: bool) -> Option<AnyView> {
    is_synthetic
        .then(|| view! { <span class="chip synthetic" title="Generated, not measured">"synthetic"</span> }.into_any())
}
