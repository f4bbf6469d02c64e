//! Which runs are compared.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{Comparison, MAX_SIDES, Per, Side, format, link};
use profboard_charts::{Series, comparison};

use crate::account::Account;
use crate::address::Address;
use crate::components::{DeviceChips, EditRuns, Icon, RunPicker, icon_button, narrowed, synthetic_chip};

pub const REPEATS_HINT: &str = "Several runs count as repeats of one experiment.";

fn written(address: Address) -> Vec<String> {
    untrack(|| address.all("base").into_iter().take(1).chain(address.all("candidate")).collect())
}

fn parameters(sides: &[String]) -> Vec<(&'static str, String)> {
    ["base"].into_iter().chain(std::iter::repeat("candidate")).zip(sides.iter().cloned()).collect()
}

/// The parameters that name each side's runs by id, where the address names them by tag.
pub fn by_ids(address: Address, comparison: &Comparison) -> Vec<(&'static str, String)> {
    let sides =
        written(address).into_iter().zip(&comparison.sides).map(|(written, side)| match written.contains('=') {
            true => side.runs.iter().map(|run| run.id.as_str()).collect::<Vec<_>>().join(","),
            false => written,
        });
    parameters(&sides.collect::<Vec<_>>())
}

/// `shown` is the number of sides on the page, which trails the address while a comparison loads.
fn change(address: Address, shown: usize, edit: impl FnOnce(&mut Vec<String>)) {
    let mut sides = written(address);
    if sides.len() != shown {
        return;
    }
    edit(&mut sides);
    address.set(&parameters(&sides).iter().map(|(name, side)| (*name, side.as_str())).collect::<Vec<_>>());
}

#[component]
pub fn Sides(comparison: Arc<Comparison>) -> impl IntoView {
    let (address, count) = (Address::current(), comparison.sides.len());
    // The side whose runs are being chosen; past the last, a new one.
    let (target, is_picking) = (StoredValue::new(0), RwSignal::new(false));
    let choose = Callback::new(move |index: usize| {
        target.set_value(index);
        is_picking.set(true);
    });
    let pick = Callback::new(move |ids: Vec<String>| {
        change(address, count, |sides| match sides.get_mut(target.get_value()) {
            Some(side) => *side = ids.join(","),
            None => sides.push(ids.join(",")),
        });
    });
    let runs = comparison.sides.iter().flat_map(|side| &side.runs);
    let unplaced = runs.filter(|run| run.kernels.is_some() && run.arch.is_empty() && run.products.is_empty());
    let (unplaced, is_placing) = (unplaced.cloned().collect::<Vec<_>>(), RwSignal::new(false));
    let can_place = !unplaced.is_empty() && Account::current().can_edit();
    let all = Arc::clone(&comparison);
    let chosen = Signal::derive(move || all.sides.get(target.get_value()).map(|side| side.runs.clone()));
    let sides = comparison.sides.iter().cloned().zip(comparison::sides(&comparison));
    let cards = sides.enumerate().map(
        |(index, (side, series))| view! { <SideCard side series time=time(&comparison, index) index count choose /> },
    );
    view! {
        <div class="sides">
            {cards.collect_view()}
            {(count < MAX_SIDES).then(|| view! { <button class="add-side" on:click=move |_| choose.run(count)><Icon name="add" />"Add"</button> })}
            {can_place.then(|| view! { <button class="add-side" on:click=move |_| is_placing.set(true)><Icon name="edit" />"Set device"</button> })}
        </div>
        <EditRuns title="Set the GPU of runs that have none" runs=unplaced is_open=is_placing />
        <RunPicker title="Choose runs" is_open=is_picking on_pick=pick hint=REPEATS_HINT chosen />
    }
}

/// The time that the headline is about, and what it is of.
fn time(comparison: &Comparison, side: usize) -> Option<(i64, String)> {
    match &comparison.outcomes.get(side.saturating_sub(1))?.elapsed {
        Some(change) => {
            let what = if change.per == Per::Run { "elapsed".to_owned() } else { format!("a {}", change.noun()) };
            Some((if side == 0 { change.base_ns } else { change.candidate_ns }, what))
        }
        None => Some((comparison.sides[side].total_ns?, comparison.subject.total_name().to_owned())),
    }
}

#[component]
fn SideCard(
    side: Side,
    series: Series,
    time: Option<(i64, String)>,
    index: usize,
    count: usize,
    choose: Callback<usize>,
) -> impl IntoView {
    let (address, letter) = (Address::current(), series.letter.unwrap_or_default());
    let first = side.runs.first().cloned().unwrap_or_default();
    let page =
        narrowed(first.range.map_or_else(|| link::run(&first.id), |range| link::timeline_range(&first.id, range)));
    let names = side.runs.iter().map(|run| run.name.as_str()).collect::<Vec<_>>().join("\n");
    let role = if index == 0 { "Baseline" } else { "Candidate" };
    let repeats = (side.runs.len() > 1).then(|| format!(" · {} repeats", side.runs.len()));
    let notes =
        Vec::from_iter(side.runs.iter().map(|run| run.notes.trim()).filter(|notes| !notes.is_empty())).join("\n");
    let discussed = side
        .runs
        .iter()
        .find(|run| run.comments > 0)
        .map(|run| (link::run_comments(&run.id), format::counted(run.comments, "comment")));
    let is_invalid = side.runs.iter().any(|run| run.invalid().is_some());
    let swap = move |sides: &mut Vec<String>| sides.swap(0, index);
    let remove = move |sides: &mut Vec<String>| drop(sides.remove(index));
    view! {
        <div class=format!("side card {}", series.ink.name())>
            <div class="actions">
                <b class="letter">{letter.to_string()}</b>
                <span class="muted grow">{role}{repeats}</span>
                {(index > 0).then(|| icon_button(&format!("Make {letter} the baseline"), "compare", move || change(address, count, swap)))}
                {icon_button(&format!("Choose the runs of {letter}"), "edit", move || choose.run(index))}
                {(count > 2).then(|| icon_button(&format!("Remove {letter}"), "close", move || change(address, count, remove)))}
            </div>
            <a href=page title=names>{side.label}</a>
            <div class="actions">
                <DeviceChips run=first />
                {synthetic_chip(side.runs.iter().any(|run| run.is_synthetic()))}
                {is_invalid.then(|| view! { <span class="chip invalid">"invalid"</span> })}
                {discussed.map(|(link, count)| view! { <a class="chip" href=link><Icon name="comment" />{count}</a> })}
                {time.map(|(ns, what)| view! { <span class="grow number"><strong>{format::duration(ns as f64)}</strong>" "<span class="muted">{what}</span></span> })}
            </div>
            {(!notes.is_empty()).then(|| view! { <p class="run-notes" tabindex="0">{notes}</p> })}
        </div>
    }
}
