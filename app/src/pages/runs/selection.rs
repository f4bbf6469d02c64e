//! What can be done with the ticked runs.

use leptos::prelude::*;
use profboard_api::{ArchitectureQuery, CampaignQuery, MAX_SIDES, Run, format, link};

use crate::account::Account;
use crate::address::{Address, compare_link};
use crate::components::{EditRuns, Icon, Toasts, delete_runs, restore_runs};

/// Ticks outlast a search, so that runs from two searches can be compared. Only those `in_view` are ever changed.
#[component]
pub fn SelectionBar(in_view: Signal<Vec<Run>>, #[prop(optional)] are_deleted: bool) -> impl IntoView {
    let (address, toasts, can_edit) = (Address::current(), Toasts::current(), Account::current().can_edit());
    let (picked, is_editing) = (Memo::new(move |_| address.all("pick")), RwSignal::new(false));
    let targets = Memo::new(move |_| {
        let picked = picked.read();
        Vec::from_iter(in_view.get().into_iter().filter(|run| picked.contains(&run.id)))
    });
    let out_of_view = Memo::new(move |_| picked.read().len().saturating_sub(targets.read().len()));
    let target_ids = move || Vec::from_iter(targets.get_untracked().into_iter().map(|run| run.id));
    let untick_targets = move || {
        let ids = target_ids();
        move || {
            let others = untrack(|| address.all("pick")).into_iter().filter(|id| !ids.contains(id));
            address.set_all("pick", &Vec::from_iter(others));
        }
    };
    let label = move |action: &'static str| match (out_of_view.get(), targets.read().len()) {
        (0, _) | (_, 0) => action.to_owned(),
        (_, count) => format!("{action} the {count} in view"),
    };
    let has_no_target = move || targets.read().is_empty();
    let actions = match are_deleted {
        true => view! {
            <button class="primary" disabled=has_no_target on:click=move |_| restore_runs(toasts, target_ids(), untick_targets())><Icon name="restore" />{move || label("Restore")}</button>
        }
        .into_any(),
        false => view! {
            <button disabled=has_no_target on:click=move |_| is_editing.set(true)><Icon name="edit" />{move || label("Edit")}</button>
            <button disabled=has_no_target on:click=move |_| delete_runs(toasts, target_ids(), untick_targets())><Icon name="delete" />{move || label("Delete")}</button>
        }
        .into_any(),
    };
    view! {
        <div class="selection actions" role="region" aria-label="Ticked runs" hidden=move || picked.read().is_empty()>
            <strong>{move || format::counted(picked.read().len() as u64, "run")}</strong>
            {move || (out_of_view.get() > 0).then(|| view! { <span class="muted">{format!("({} not in view)", out_of_view.get())}</span> })}
            {(!are_deleted).then_some(move || links(&picked.read(), &targets.read()))}
            {can_edit.then_some(actions)}
            <button class="quiet" aria-label="Untick all" title="Untick all" on:click=move |_| address.set_all("pick", &[])><Icon name="close" /></button>
        </div>
        <EditRuns title="Edit the ticked runs" runs=targets is_open=is_editing />
    }
}

/// The tag that divides the runs into the fewest sides of several runs each, and those sides, as they were ticked.
fn sides_by_tag<'a>(picked: &[String], runs: &'a [Run]) -> Option<(&'a str, Vec<String>)> {
    let runs: Vec<&Run> = picked.iter().map(|id| runs.iter().find(|run| run.id == *id)).collect::<Option<_>>()?;
    let sides = |key: &'a String| {
        let mut sides: Vec<(&String, Vec<&str>)> = Vec::new();
        for run in &runs {
            let value = run.tags.get(key)?;
            match sides.iter_mut().find(|(own, _)| *own == value) {
                Some((_, ids)) => ids.push(&run.id),
                None => sides.push((value, vec![&run.id])),
            }
        }
        let are_repeats = (2..=MAX_SIDES).contains(&sides.len()) && sides.iter().all(|(_, ids)| ids.len() > 1);
        are_repeats.then(|| (key.as_str(), Vec::from_iter(sides.iter().map(|(_, ids)| ids.join(",")))))
    };
    runs.first()?.tags.keys().filter(|key| *key != "repeat").filter_map(sides).min_by_key(|(_, sides)| sides.len())
}

fn links(picked: &[String], in_view: &[Run]) -> AnyView {
    let pooled = sides_by_tag(picked, in_view).map(|(key, sides)| {
        view! { <a class="button primary" href=compare_link(&sides[0], &sides[1..]) title="Runs with the same value are repeats, on one side"><Icon name="compare" />{format!("Compare by {key}")}</a> }
    });
    let is_plain = pooled.is_none();
    let compare = match picked {
        [base, rest @ ..] if (1..MAX_SIDES).contains(&rest.len()) => {
            let gpus = ArchitectureQuery { run: picked.to_vec(), ..ArchitectureQuery::default() };
            view! {
                <a class="button" class:primary=is_plain href=compare_link(base, rest) title="The first one ticked is the baseline"><Icon name="compare" />"Compare"</a>
                <a class="button" href=link::architectures(&gpus) title="For one workload on several GPUs">"Across GPUs"</a>
            }
            .into_any()
        }
        [_] => view! { <span class="muted">"Tick another to compare"</span> }.into_any(),
        _ => ().into_any(),
    };
    let ensemble = (picked.len() > 1).then(|| view! { <a class="button" href=link::ensemble(picked)>"Ensemble"</a> });
    let attempts = CampaignQuery { runs: Some(picked.join(",")), ..CampaignQuery::default() };
    let rank = (picked.len() > 2).then(|| {
        view! { <a class="button" class:primary={is_plain && picked.len() > MAX_SIDES} href=link::campaign(&attempts) title="As attempts at the same work">"Rank"</a> }
    });
    view! { {pooled}{compare}{rank}{ensemble} }.into_any()
}
