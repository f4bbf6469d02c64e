//! Users' own formulas. They are part of the address, so a link or a saved view carries them.

use leptos::prelude::*;
use leptos::task::spawn_local;
use profboard_api::{Metric, MetricQuery, Metrics, format};

use super::panels::Choices;
use super::{Target, by_gpu, explanation};
use crate::address::Address;
use crate::client::{self, Failure, Remote};
use crate::components::{Icon, Tile, loaded, redrawn};

const PARAMETER: &str = "formula";

pub fn view(target: Target, choices: Choices) -> AnyView {
    let (address, target) = (Address::current(), StoredValue::new(target));
    let formulas = Memo::new(move |_| address.all(PARAMETER));
    let (typed, fault) = (RwSignal::new(String::new()), RwSignal::new(None::<(String, Failure)>));
    let add = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let text = typed.get_untracked().trim().to_owned();
        let route =
            target.read_value().route("metrics", MetricQuery { formula: Some(text.clone()), ..MetricQuery::default() });
        spawn_local(async move {
            let failure = client::get::<Metrics>(&route).await.err();
            // The page may have been left meanwhile.
            let Some(known) = formulas.try_get_untracked() else { return };
            if failure.is_none() {
                typed.set(String::new());
                if !known.contains(&text) {
                    address.toggle(PARAMETER, &text);
                }
            }
            fault.set(failure.map(|failure| (text, failure)));
        });
    };
    view! {
        <form class="formula-form" on:submit=add>
            <input aria-label="Your own formula" required pattern=".*\\S.*" spellcheck="false" bind:value=typed
                placeholder="Your own formula, such as SQ_INSTS_VALU / SQ_WAVES or flops / memory_bytes" />
            <button><Icon name="add" />"Add formula"</button>
        </form>
        {redrawn(move || fault.get().map(|(text, failure)| pointed(&text, failure)))}
        <For each=move || formulas.get() key=|text| text.clone() let:text>{card(target.get_value(), choices, text)}</For>
    }
    .into_any()
}

/// The formula with the place of its fault marked, and the cause.
fn pointed(text: &str, failure: Failure) -> AnyView {
    let marked = failure.formula.as_ref().map(|fault| {
        let (before, rest) =
            text.split_at(text.char_indices().nth(fault.character.saturating_sub(1)).map_or(text.len(), |at| at.0));
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        let end = rest.char_indices().skip(1).find(|(_, c)| !is_in_word(*c) || !rest.starts_with(is_in_word));
        let (word, after) = rest.split_at(end.map_or(rest.len(), |at| at.0));
        let word = if word.is_empty() { " " } else { word };
        view! { <code class="formula">{before.to_owned()}<mark>{word.to_owned()}</mark>{after.to_owned()}</code> }
    });
    let cause =
        failure.formula.map_or(failure.message, |fault| format!("At character {}: {}", fault.character, fault.cause));
    view! { <div class="explanation" role="alert">{marked}<p class="problem">{cause}</p></div> }.into_any()
}

fn card(target: Target, choices: Choices, text: String) -> AnyView {
    let (address, target, text) = (Address::current(), StoredValue::new(target), StoredValue::new(text));
    let route = move |route: &str| {
        let query = MetricQuery { formula: Some(text.get_value()), norm: choices.norm(), ..MetricQuery::default() };
        target.read_value().route(route, query)
    };
    let remote = Remote::<Metrics>::new(move || route("metrics"));
    let figures = loaded(remote, move |metrics| {
        by_gpu(&metrics, &|gpu, metrics| {
            let Some(metric) = metrics.first() else { return ().into_any() };
            let Metric { weighted_mean, mean, min, max, .. } = *metric;
            let figures = [("Time-weighted", weighted_mean), ("Mean", mean), ("Min", min), ("Max", max)];
            let tiles =
                figures.map(|(label, value)| view! { <Tile label value=format::or_unknown(value, format::figure) /> });
            view! { <dl class="tiles">{tiles}</dl>{explanation::view(metric, gpu, route("metrics/series"))} }.into_any()
        })
    });
    view! {
        <section class="card own-formula" aria-label=text.get_value()>
            <header>
                <h2><code>{text.get_value()}</code></h2>
                <button class="quiet small" on:click=move |_| address.toggle(PARAMETER, &text.get_value())><Icon name="close" />"Remove"</button>
            </header>
            {figures}
        </section>
    }
    .into_any()
}
