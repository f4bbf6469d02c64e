//! The fields in which the runs differ, with a count and a tick box for each value.

use leptos::prelude::*;
use profboard_api::{FacetValue, FieldFacet, format};

use crate::address::Address;

/// So many of the first facets start open, if they have no more values than this.
const OPEN_FACETS: usize = 3;
const OPEN_VALUES: usize = 10;

pub fn view(facets: &[FieldFacet], filters: &[String]) -> AnyView {
    let address = Address::current();
    let facet = |(place, facet): (usize, &FieldFacet)| {
        let is_used = facet.values.iter().any(|value| value.is_chosen);
        let is_open = is_used || place < OPEN_FACETS && facet.values.len() <= OPEN_VALUES;
        let values = facet.values.iter().map(|value| tick_box(address, &facet.field, value));
        view! {
            <details open=is_open>
                <summary><span title=facet.field.clone()>{facet.field.clone()}</span><span class="muted">{format::count(facet.values.len() as u64 + facet.more)}</span></summary>
                {values.collect_view()}
                {(facet.more > 0).then(|| view! { <p class="muted">{format!("{} more; search for them", format::count(facet.more))}</p> })}
            </details>
        }
    };
    view! {
        <aside class="card facets" aria-label="Filters">
            <header>
                <h2>"Filters"</h2>
                <button class="small" hidden=filters.is_empty() on:click=move |_| address.set_all("filter", &[])>"Clear"</button>
            </header>
            {facets.iter().enumerate().map(facet).collect_view()}
            {facets.is_empty().then(|| view! { <p class="muted">"The runs differ in no field."</p> })}
        </aside>
    }
    .into_any()
}

fn tick_box(address: Address, field: &str, value: &FacetValue) -> AnyView {
    let term = format!("{field}={}", value.value);
    let label = term.clone();
    view! {
        <label class="choice">
            <input type="checkbox" aria-label=label prop:checked=value.is_chosen on:change=move |_| address.toggle("filter", &term) />
            <span class="title" title=value.value.clone()>{value.value.clone()}</span>
            <span class="muted">{format::count(value.runs)}</span>
        </label>
    }
    .into_any()
}
