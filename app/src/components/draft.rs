//! Editing what someone else may edit at the same time.

use std::collections::{BTreeMap, BTreeSet};

use leptos::prelude::*;

use super::Icon;
use crate::client::Failure;

/// A form's values by their titles. An absent one is not set.
pub type Fields = BTreeMap<String, String>;

/// Leaves out the empty ones.
pub fn fields<'a>(values: impl IntoIterator<Item = (&'a str, String)>) -> Fields {
    values.into_iter().filter(|(_, value)| !value.is_empty()).map(|(title, value)| (title.to_owned(), value)).collect()
}

/// The new values of the fields that differ. `None` unsets one.
type Difference = BTreeMap<String, Option<String>>;

fn difference(before: &Fields, after: &Fields) -> Difference {
    let titles: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let changed = titles.into_iter().filter(|title| before.get(*title) != after.get(*title));
    changed.map(|title| (title.clone(), after.get(title).cloned())).collect()
}

#[derive(Clone, Copy)]
pub struct Draft {
    opened_with: StoredValue<Fields>,
    /// Someone else's values for fields that the user changed too.
    clashes: RwSignal<Difference>,
    /// Whether the user keeps their own value, for each clash that they have decided.
    keeps_mine: RwSignal<BTreeMap<String, bool>>,
}

impl Draft {
    pub fn new(opened_with: Fields) -> Self {
        Self {
            opened_with: StoredValue::new(opened_with),
            clashes: RwSignal::default(),
            keeps_mine: RwSignal::default(),
        }
    }

    /// What to change in `stored`, which is the server's state now: only what the user changed. It fails while someone
    /// else has changed one of those fields too, and the user has not said whose value stays.
    pub fn changes(self, typed: &Fields, stored: &Fields) -> Result<Difference, Failure> {
        let opened_with = self.opened_with.try_get_value();
        let opened_with =
            opened_with.ok_or_else(|| Failure::of_input("The dialog was closed, so nothing was saved."))?;
        let mut mine = difference(&opened_with, typed);
        let mut clashes = difference(&opened_with, stored);
        clashes.retain(|title, theirs| mine.get(title).is_some_and(|own| own != theirs));
        // A choice holds only for the value that the user saw.
        let (seen, mut keeps_mine) = (self.clashes.get_untracked(), self.keeps_mine.get_untracked());
        keeps_mine.retain(|title, _| clashes.contains_key(title) && clashes.get(title) == seen.get(title));
        let is_decided = keeps_mine.len() == clashes.len();
        mine.retain(|title, _| keeps_mine.get(title) != Some(&false));
        self.keeps_mine.set(keeps_mine);
        self.clashes.set(clashes);
        match is_decided {
            true => Ok(mine),
            false => Err(Failure::of_input("Nothing was saved yet. Choose whose change stays, then save again.")),
        }
    }

    /// Shows each clash, and asks whose value stays.
    pub fn clashes(self) -> AnyView {
        let clash = move |(title, theirs): (String, Option<String>)| {
            let choice = |label: &'static str, is_mine: bool| {
                let title = StoredValue::new(title.clone());
                view! {
                    <label class="check">
                        <input type="radio" name=title.get_value()
                            prop:checked=move || self.keeps_mine.read().get(&title.get_value()) == Some(&is_mine)
                            on:change=move |_| { self.keeps_mine.write().insert(title.get_value(), is_mine); } />
                        {label}
                    </label>
                }
            };
            let what = if theirs.is_some() { " to:" } else { ", and removed it." };
            view! {
                <div class="warnings question" role="radiogroup" aria-label=format!("Clash in {title}")>
                    <p><Icon name="warning" /><span>"While you were editing, someone else changed "<strong>{title.clone()}</strong>{what}</span></p>
                    {theirs.map(|text| view! { <blockquote>{text}</blockquote> })}
                    <div class="actions">{choice("Keep theirs", false)}{choice("Replace it with mine", true)}</div>
                </div>
            }
        };
        super::redrawn(move || self.clashes.get().into_iter().map(clash).collect_view())
    }
}
