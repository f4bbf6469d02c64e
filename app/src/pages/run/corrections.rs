//! The team's corrections of kernels' kinds.

use leptos::prelude::*;
use profboard_api::{CorrectedRuns, KindCorrection, Page, PatternQuery, link};

use crate::account::Account;
use crate::client::{self, Remote};
use crate::components::table::{Cell, Row, TableCard, headings};
use crate::components::{Dialog, Form, Saving, Toasts, icon_button, redrawn};

const ROUTE: &str = "kind-corrections";

/// Opens the form for a correction.
#[derive(Clone, Copy)]
pub struct Corrector {
    draft: StoredValue<KindCorrection>,
    is_open: RwSignal<bool>,
}

impl Corrector {
    /// None for a viewer.
    pub fn for_editor() -> Option<Self> {
        let new = || Self { draft: StoredValue::new(KindCorrection::default()), is_open: RwSignal::new(false) };
        Account::current().can_edit().then(new)
    }

    /// Leads a kernel's row. The form starts with the function's name, which its other instances share.
    pub fn button(self, short_name: &str, kind: &str) -> ViewFn {
        let pattern = short_name.split(['<', '(', '…']).find(|part| !part.is_empty()).unwrap_or_default().to_owned();
        let (label, kind) = (format!("Correct the kind of {short_name}"), kind.to_owned());
        let draft = KindCorrection { pattern, kind };
        ViewFn::from(move || {
            let draft = draft.clone();
            icon_button(&label, "edit", move || self.open(draft.clone()))
        })
    }

    fn open(self, draft: KindCorrection) {
        self.draft.set_value(draft);
        self.is_open.set(true);
    }

    /// The button that starts an empty form, and the form.
    pub fn view(self) -> AnyView {
        let start = move |_| self.open(KindCorrection { pattern: String::new(), kind: "other".to_owned() });
        view! {
            <button class="small" on:click=start>"Correct a kind…"</button>
            <Dialog title="Correct a kind" is_open=self.is_open>{self.form()}</Dialog>
        }
        .into_any()
    }

    fn form(self) -> AnyView {
        let (toasts, saving) = (Toasts::current(), Saving::new(self.is_open));
        let draft = self.draft.get_value();
        let options = KindCorrection::KINDS.map(|kind| view! { <option selected=kind == draft.kind>{kind}</option> });
        let [pattern, kind] = [draft.pattern, draft.kind].map(RwSignal::new);
        let save = move || {
            let correction = KindCorrection { pattern: pattern.get_untracked(), kind: kind.get_untracked() };
            saving.send(async move {
                client::post::<CorrectedRuns>(ROUTE, &correction).await.map(|changed| toasts.say(changed.sentence()))
            });
        };
        view! {
            <Form saving save>
                <div class="fields">
                    <label>"Kernels whose name has"<input required spellcheck="false" placeholder="text, or a /regular expression/" bind:value=pattern /></label>
                    <label>"Kind"<select on:change=move |event| kind.set(event_target_value(&event))>{options}</select></label>
                </div>
                <p class="muted">"It applies for everyone, to all stored and future runs. Of several corrections that match, the latest counts."</p>
            </Form>
        }
        .into_any()
    }
}

/// Nothing where there are no corrections.
pub fn table() -> AnyView {
    let (toasts, can_edit) = (Toasts::current(), Account::current().can_edit());
    let corrections = Remote::<Page<KindCorrection>>::new(|| ROUTE.to_owned());
    let row = move |correction: &KindCorrection| {
        let cells = vec![Cell::name(&correction.pattern, &correction.pattern, None), Cell::text(&correction.kind)];
        let (label, correction) = (format!("Remove the correction of {}", correction.pattern), correction.clone());
        let button = move || {
            let correction = correction.clone();
            icon_button(&label, "delete", move || remove(toasts, correction.clone()))
        };
        Row { cells, lead: can_edit.then(|| button.into()), detail: None }
    };
    redrawn(move || {
        let rows: Vec<Row> = corrections.value().filter(|page| page.total > 0)?.items.iter().map(row).collect();
        Some(
            view! { <TableCard id="corrections" title="Corrected kinds" headings=headings(&["Name has", "Kind"]) rows page_rows=10 /> },
        )
    })
}

fn remove(toasts: Toasts, correction: KindCorrection) {
    toasts.change(async move {
        let query = PatternQuery { pattern: correction.pattern.clone() };
        client::delete(&format!("{ROUTE}?{}", link::query(&query))).await?;
        toasts.offer_undo(format!("Removed the correction of {}.", query.pattern), move || {
            let correction = correction.clone();
            toasts.change(async move { client::post::<CorrectedRuns>(ROUTE, &correction).await.map(drop) });
        });
        Ok(())
    });
}
