//! A campaign's table, and marking an attempt invalid.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{Attempt, AttemptChange, BulkEdit, Campaign, INVALID_TAG, Page, Run, Verdict, format, link};

use crate::account::Account;
use crate::address::Address;
use crate::client::{self, Failure};
use crate::components::table::{Cell, Columns, TableCard};
use crate::components::{Dialog, Editing, Form, Saving, Toasts, icon_button, synthetic_chip};

/// The ids of an attempt's runs, while the user says why it is invalid.
type Marking = RwSignal<Option<Vec<String>>>;

pub fn table(campaign: &Arc<Campaign>, editing: RwSignal<Option<Editing>>, marking: Marking) -> AnyView {
    let mut table = Columns::new(&campaign.attempts);
    table.add("Rank", &|attempt| Cell::count(attempt.rank));
    table.add("Attempt", &name);
    if campaign.attempts.iter().any(|attempt| attempt.runs.len() > 1) {
        table.add("Runs", &|attempt| Cell::count(Some(attempt.runs.len() as u64)));
    }
    table.add(&campaign.figure.title, &|attempt| {
        let text = format::or_unknown(attempt.value, |value| campaign.format(value));
        let range =
            attempt.range.map(|[low, high]| format!("From {} to {}", campaign.format(low), campaign.format(high)));
        Cell::number(attempt.value, format::figure)
            .shown_as(move || view! { <strong title=range.clone()>{text.clone()}</strong> })
    });
    table.add("Against the baseline", &|attempt| change(campaign, attempt, &attempt.against_baseline, "baseline"));
    table.add("Against the best", &|attempt| change(campaign, attempt, &attempt.against_best, "best"));
    for (at, setting) in campaign.settings.iter().enumerate() {
        table.add(setting, &|attempt| Cell::clipped(attempt.settings[at].as_deref().unwrap_or(format::UNKNOWN)));
    }
    let bytes = |bytes: Option<u32>| Cell::number(bytes.map(f64::from), format::bytes);
    table.add("VGPRs", &|attempt| Cell::count(attempt.resources.vgprs));
    table.add("SGPRs", &|attempt| Cell::count(attempt.resources.sgprs));
    table.add("LDS", &|attempt| bytes(attempt.resources.lds_bytes));
    table.add("Scratch", &|attempt| bytes(attempt.resources.scratch_bytes));
    table.add("Notes", &|attempt| {
        let notes = attempt.runs.iter().map(|run| run.notes.as_str()).filter(|notes| !notes.is_empty());
        Cell::clipped(&Vec::from_iter(notes).join("; "))
    });
    let Columns { headings, mut rows, .. } = table;
    for (row, attempt) in rows.iter_mut().zip(&campaign.attempts) {
        let attempt = attempt.clone();
        row.lead = Some((move || actions(&attempt, editing, marking)).into());
    }
    let kernel = campaign.kernel.as_ref().map(|kernel| kernel.short_name.clone());
    view! {
        <div class="leaderboard">
            <TableCard id="attempts" title="Leaderboard" headings rows>
                {kernel.map(|name| view! { <p class="remarks">"Registers, LDS and scratch are those of "<code>{name}</code>"."</p> })}
            </TableCard>
        </div>
    }
    .into_any()
}

fn name(attempt: &Attempt) -> Cell {
    let (label, excluded, first) = (attempt.label.clone(), attempt.excluded.clone(), &attempt.runs[0]);
    let ids = Vec::from_iter(attempt.runs.iter().map(|run| run.id.as_str())).join(",");
    let (page, is_synthetic) =
        (if attempt.runs.len() > 1 { format!("./?runs={ids}") } else { link::run(&first.id) }, first.is_synthetic());
    Cell::text(&label).shown_as(move || {
        view! {
            <span class="run-link">
                <a href=page.clone() title=label.clone()>{label.clone()}</a>{synthetic_chip(is_synthetic)}
                {excluded.clone().map(|why| view! { <span class="chip invalid" title=why.clone()><span>{why.clone()}</span></span> })}
            </span>
        }
    })
}

/// `itself` stands where the attempt is the one that the others are held against.
fn change(campaign: &Campaign, attempt: &Attempt, change: &Option<AttemptChange>, itself: &'static str) -> Cell {
    let Some(change) = change.clone() else {
        let is_itself = attempt.excluded.is_none() || attempt.is_baseline;
        return Cell::number(is_itself.then_some(1.0), format::ratio)
            .shown_as(move || is_itself.then(|| view! { <span class="chip">{itself}</span> }));
    };
    let doubt = if attempt.excluded.is_some() { "does not count" } else { change.doubt() };
    let class = format!("verdict {}", change.verdict.filter(|_| doubt.is_empty()).map_or("", Verdict::word));
    let text = campaign.change_text(&change);
    Cell::number(change.ratio, format::ratio).shown_as(move || {
        view! { <a class=class.clone() href=change.link.clone() title="Open their comparison">{text.clone()}<small>{doubt}</small></a> }
    })
}

async fn set_invalid(runs: Vec<String>, reason: Option<String>) -> Result<(), Failure> {
    let edit = BulkEdit { runs, tags: [(INVALID_TAG.to_owned(), reason)].into(), ..BulkEdit::default() };
    client::patch::<Page<Run>>("runs", &edit).await.map(drop)
}

fn actions(attempt: &Attempt, editing: RwSignal<Option<Editing>>, marking: Marking) -> AnyView {
    let (address, toasts, label, runs) =
        (Address::current(), Toasts::current(), &attempt.label, StoredValue::new(attempt.runs.clone()));
    let ids = move || Vec::from_iter(runs.get_value().into_iter().map(|run| run.id));
    let edits = Account::current().can_edit().then(|| {
        let validity = match attempt.runs.iter().any(|run| run.invalid().is_some()) {
            true => {
                icon_button(&format!("Mark {label} valid"), "restore", move || toasts.change(set_invalid(ids(), None)))
            }
            false => icon_button(&format!("Mark {label} invalid"), "ban", move || marking.set(Some(ids()))),
        };
        let edit = move || editing.set(Some(Editing { run: runs.read_value()[0].clone(), is_for_device: false }));
        view! { {icon_button(&format!("Edit the notes and tags of {label}"), "edit", edit)}{validity} }
    });
    view! { {icon_button(&format!("Make {label} the baseline"), "flag", move || address.set(&[("base", &ids()[0])]))}{edits} }.into_any()
}

#[component]
pub fn MarkInvalid(runs: Marking) -> impl IntoView {
    let is_open = RwSignal::new(false);
    Effect::new(move || is_open.set(runs.read().is_some()));
    let form = move || {
        let (saving, reason) = (Saving::new(is_open), RwSignal::new(String::new()));
        let save = move || {
            let reason = Some(reason.get_untracked()).filter(|reason| !reason.trim().is_empty());
            saving.send(set_invalid(runs.get_untracked().unwrap_or_default(), reason.or(Some("true".to_owned()))));
        };
        view! {
            <Form saving save label="Mark invalid">
                <p class="muted">"An invalid attempt cannot win, and says so wherever it is compared."</p>
                <label>"Why?"<input placeholder="wrong results" bind:value=reason /></label>
            </Form>
        }
    };
    view! { <Dialog title="Mark the attempt invalid" is_open>{form()}</Dialog> }
}
