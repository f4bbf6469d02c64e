//! The comparison's table, and the ways to pair and hide its rows.

use std::collections::BTreeSet;
use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{Change, ComparedRow, Comparison, MatchedBy, PairingRule, Verdict, format, link};
use profboard_charts::comparison::Basis;

use super::{Compared, detail};
use crate::account::Account;
use crate::address::Address;
use crate::client;
use crate::components::table::{Cell, Row, Served, ServedPage, TableCard};
use crate::components::{Icon, Scope, Toasts, code_name, toggle_in};

/// For each ticked row: its key, and the entry of `pair` that made it, or else the keys of its kernels.
type Ticked = RwSignal<Vec<(String, String)>>;

pub fn table(compared: &Compared, address: Address) -> AnyView {
    let (comparison, ticked) = (&compared.comparison, Ticked::default());
    let letters = || ('A'..).take(comparison.sides.len());
    let noun = comparison.subject.noun();
    let title = format::capitalized(noun);
    let mut headings = vec![title.clone()];
    let is_pair = comparison.sides.len() == 2;
    let has_calls = comparison.subject.has_calls();
    let calls = if comparison.subject.has_dispatches() { "Dispatches" } else { "Calls" };
    headings.extend(letters().filter(|_| is_pair && has_calls).map(|letter| format!("{calls} {letter}")));
    let time = if compared.basis.get_untracked() == Basis::Total { "Total" } else { "Mean" };
    headings.extend(letters().map(|letter| format!("{time} {letter}")));
    let interval = if has_calls { "Per call, 95%" } else { "95% interval" };
    match is_pair {
        true => headings.extend(["Time change", "B against A", interval, "Verdict"].map(str::to_owned)),
        false => headings.extend(letters().skip(1).map(|letter| format!("{letter} against A"))),
    }
    let shared = compared.clone();
    let page = move |page: &Comparison| ServedPage {
        rows: page.rows.iter().map(|row| table_row(&shared, &Arc::new(row.clone()), ticked)).collect(),
        total: page.total,
        offset: page.offset,
    };
    let (rows, route) = (page(comparison).rows, format!("compare?{}", link::query(&compared.query)));
    let mut served = Served::new(comparison.total, route, move |answer| page(&answer));
    served.renamed = (compared.basis.get_untracked() == Basis::PerCall).then_some(["ratio", "per-call-ratio"]);
    let hide = move |_| {
        let keys =
            untrack(|| address.all("hide")).into_iter().chain(ticked.get_untracked().into_iter().map(|(key, _)| key));
        address.set_all("hide", &keys.collect::<Vec<_>>());
    };
    let pair = move |_| {
        let members: Vec<String> = ticked.get_untracked().into_iter().map(|(_, members)| members).collect();
        let kept = untrack(|| address.all("pair")).into_iter().filter(|pair| !members.contains(pair));
        address.set_all("pair", &kept.chain([members.join(".")]).collect::<Vec<_>>());
    };
    let tools = move || {
        view! {
            <span class="muted" hidden=move || !ticked.read().is_empty()>"Tick rows to"</span>
            <button class="small" disabled={move || ticked.read().len() < 2} title="Treat the ticked rows as one" on:click=pair>"Pair"</button>
            <button class="small" disabled=move || ticked.read().is_empty() on:click=hide>"Hide"</button>
        }
    };
    let title = format!("{title}s, by time gained or lost");
    view! { <div class="compared leading" class:pair=is_pair><TableCard id="rows" title headings rows served tools /></div> }.into_any()
}

fn table_row(compared: &Compared, row: &Arc<ComparedRow>, ticked: Ticked) -> Row {
    let (basis, is_pair) = (compared.basis.get_untracked(), row.cells.len() == 2);
    let own = Arc::clone(row);
    let named = Cell::name(&row.name.short_name, &row.name.kernel, None);
    let mut cells = vec![named.shown_as(move || name(&own))];
    let sides = || row.cells.iter().map(Option::as_ref);
    if is_pair && compared.comparison.subject.has_calls() {
        cells.extend(sides().map(|cell| Cell::number(cell.and_then(|cell| cell.calls), format::mean_count)));
    }
    cells.extend(sides().map(|cell| match basis {
        Basis::Total => Cell::duration(cell.and_then(|cell| cell.total_ns)),
        Basis::PerCall => Cell::number(cell.and_then(|cell| cell.per_call_ns), format::duration),
    }));
    let ratio = |change: &Change| if basis == Basis::Total { change.total_ratio } else { change.ratio };
    if is_pair {
        let change = row.change.clone();
        cells.extend([
            Cell::number(change.change_ns.map(|ns| ns as f64), format::change),
            Cell::number(ratio(&change), format::time_ratio),
            Cell::interval(change.interval),
            verdict_cell(change),
        ]);
    } else {
        cells.extend(row.changes.iter().cloned().map(|change| {
            let shown = ratio(&change).map(format::time_ratio);
            Cell::number(ratio(&change), format::time_ratio)
                .shown_as(move || view! { {verdict(&change)}" "{shown.clone()} })
        }));
    }
    let keys: BTreeSet<&str> = sides().flatten().map(|cell| cell.key.as_str()).collect();
    let entry = (row.name.key.clone(), row.pair.clone().unwrap_or_else(|| Vec::from_iter(keys).join(".")));
    let (label, shared) = (format!("Tick {}", row.name.short_name), compared.clone());
    let lead = move || {
        let entry = StoredValue::new(entry.clone());
        let tick = move |event| toggle_in(&mut ticked.write(), entry.get_value(), &event);
        view! { <input type="checkbox" aria-label=label.clone() prop:checked=move || ticked.read().contains(&entry.get_value()) on:change=tick /> }
    };
    let own = Arc::clone(row);
    let detail =
        move || Scope::current().line("Row", &own.name.short_name).around(|| detail::view(&shared, Arc::clone(&own)));
    Row { cells, lead: Some(lead.into()), detail: Some((row.name.key.clone(), detail.into())) }
}

pub fn matching(matched_by: MatchedBy) -> &'static str {
    match matched_by {
        MatchedBy::Name => "matched by name",
        MatchedBy::NameWithoutParameters => "matched without parameters",
        MatchedBy::Rule => "tuned differently",
        MatchedBy::BaseName => "matched by base name",
        MatchedBy::Hand => "paired by hand",
    }
}

fn name(row: &ComparedRow) -> impl IntoView + use<> {
    let address = Address::current();
    let names = row.cells.iter().flatten().map(|cell| cell.short_name.clone());
    let others: BTreeSet<String> = names.filter(|name| *name != row.name.short_name).collect();
    let mut matches = row.changes.iter().filter_map(|change| change.matched_by);
    let how = matches.find(|matched_by| *matched_by != MatchedBy::Name).map(matching);
    // A key alone in `pair` is matched by its exact name only, which undoes a looser match.
    let entry = row.pair.clone().unwrap_or_else(|| row.name.key.clone());
    let undo = how.map(|how| view! { <button class="chip" title="Take these apart" on:click=move |_| address.toggle("pair", &entry)>{how}<Icon name="close" /></button> });
    view! {
        {code_name(row.name.short_name.clone(), &row.name.kernel, None)}
        {others.into_iter().map(|other| view! { <span class="name muted" title=other.clone()>"→ "{other.clone()}</span> }).collect_view()}
        {undo}
    }
}

pub fn verdict_cell(change: Change) -> Cell {
    Cell::text(change.verdict.map_or("", Verdict::word)).shown_as(move || verdict(&change))
}

pub fn verdict(change: &Change) -> AnyView {
    let hover = change.notes.join("; ");
    let word = change.verdict.map(|verdict| view! { <span class=format!("verdict {}", verdict.word()) title=hover.clone()>{verdict.word()}</span> });
    let mark = (!change.notes.is_empty()).then(|| view! { <span class="remark-mark" role="img" aria-label=hover.clone() title=hover.clone()><Icon name="info" /></span> });
    view! { {word}{mark} }.into_any()
}

pub fn hidden(compared: &Compared) -> Option<AnyView> {
    let (address, hidden) = (Address::current(), &compared.comparison.hidden);
    const SHOWN: usize = 50;
    let more = (hidden.len() > SHOWN).then(|| format!("and {} more", format::count((hidden.len() - SHOWN) as u64)));
    let chips = hidden.iter().take(SHOWN).map(|row| {
        let (key, name) = (row.key.clone(), row.short_name.clone());
        match compared.query.selection.hide.contains(&key) {
            true => view! { <button class="chip" title="Show it again" on:click=move |_| address.toggle("hide", &key)><code>{name}</code><Icon name="close" /></button> }.into_any(),
            false => view! { <span class="chip" title="Hidden as set-up"><code>{name}</code></span> }.into_any(),
        }
    });
    (!hidden.is_empty()).then(|| view! { <div class="actions" role="group" aria-label="Hidden"><span class="muted">"Hidden"</span>{chips.collect_view()}{more}</div> }.into_any())
}

pub fn suggestions(compared: &Compared) -> Option<AnyView> {
    const SHOWN: usize = 5;
    let (address, suggestions) = (Address::current(), &compared.comparison.suggestions);
    let pairs: Vec<String> = suggestions.iter().take(SHOWN).map(|suggestion| suggestion.pair.clone()).collect();
    let accept_all = move |_| address.set_all("pair", &[untrack(|| address.all("pair")), pairs.clone()].concat());
    let (toasts, can_edit) = (Toasts::current(), Account::current().can_edit());
    let project = compared.comparison.sides[0].runs[0].project().map(str::to_owned);
    let items = suggestions.iter().take(SHOWN).cloned().map(|suggestion| {
        let keep = suggestion.rule.filter(|_| can_edit).map(|pattern| {
            let hover = format!("Keep the rule {pattern} for this project");
            let rule = StoredValue::new(PairingRule { project: project.clone(), pattern });
            let add = move |_| {
                let rule = rule.get_value();
                toasts.change(async move { client::post::<PairingRule>("pairing-rules", &rule).await.map(drop) });
            };
            view! { <button class="small" title=hover on:click=add>"Always pair such names"</button> }
        });
        view! {
            <li class="actions">
                <code title=suggestion.base.kernel>{suggestion.base.short_name}</code>"→"<code title=suggestion.candidate.kernel>{suggestion.candidate.short_name}</code>
                <button class="small" on:click=move |_| address.toggle("pair", &suggestion.pair)>"Pair"</button>
                {keep}
            </li>
        }
    });
    (!suggestions.is_empty()).then(|| {
        view! {
            <section class="suggestions" aria-label="Suggested pairs">
                <div class="actions">
                    <strong class="grow">"These look like the same kernel under a new name"</strong>
                    {(suggestions.len() > 1).then(|| view! { <button class="small primary" on:click=accept_all>"Pair all"</button> })}
                </div>
                <ul>{items.collect_view()}</ul>
            </section>
        }
        .into_any()
    })
}
