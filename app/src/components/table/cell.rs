//! The values of a table, each with what it is sorted and exported by.

use std::cmp::Ordering;

use leptos::prelude::*;
use profboard_api::format;
use profboard_api::sheet::SheetCell;

use crate::components::code_name;

#[derive(Clone)]
enum Value {
    Text(String),
    Number(Option<f64>),
}

#[derive(Clone)]
enum Look {
    Plain,
    Clipped,
    Name {
        link: Option<String>,
    },
    Share,
    Exact(i64),
    Real,
    Time,
    /// With its ends in full.
    Interval(String),
    Custom(ViewFn),
}

#[derive(Clone)]
pub struct Cell {
    shown: String,
    value: Value,
    look: Look,
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        let shown = text.into();
        Self { value: Value::Text(shown.clone()), shown, look: Look::Plain }
    }

    /// Text that may be long. What does not fit is shown on hover.
    pub fn clipped(text: &str) -> Self {
        Self { look: Look::Clipped, ..Self::text(text) }
    }

    /// A name from the user's code. The full one is searched, exported and shown on hover.
    pub fn name(short: &str, full: &str, link: Option<String>) -> Self {
        Self { shown: short.to_owned(), value: Value::Text(full.to_owned()), look: Look::Name { link } }
    }

    pub fn number(value: Option<f64>, format: fn(f64) -> String) -> Self {
        Self { shown: format::or_unknown(value, format), value: Value::Number(value), look: Look::Plain }
    }

    pub fn duration(ns: Option<i64>) -> Self {
        Self { look: Look::Time, ..Self::number(ns.map(|ns| ns as f64), format::duration) }
    }

    pub fn count(count: Option<impl Into<u64>>) -> Self {
        Self::number(count.map(|count| count.into() as f64), |count| format::count(count as u64))
    }

    /// Shown and exported with every digit, even past what a float holds.
    pub fn exact(integer: i64) -> Self {
        let shown = format!("{}{}", if integer < 0 { "−" } else { "" }, format::count(integer.unsigned_abs()));
        Self { shown, value: Value::Number(Some(integer as f64)), look: Look::Exact(integer) }
    }

    /// A number that names something, and so has no thousands.
    pub fn id(integer: i64) -> Self {
        Self { shown: integer.to_string(), ..Self::exact(integer) }
    }

    /// Shown to three digits, and searched by all.
    pub fn real(real: f64) -> Self {
        Self { look: Look::Real, ..Self::number(Some(real), format::three_digits) }
    }

    /// Of a ratio. It sorts by its lower end.
    pub fn interval(ends: Option<[f64; 2]>) -> Self {
        let Some([low, high]) = ends else { return Self::number(None, format::ratio) };
        let shown = format::time_interval([low, high]);
        Self { shown, value: Value::Number(Some(low)), look: Look::Interval(format!("{low} to {high}")) }
    }

    /// From 0 to 1, with a small bar.
    pub fn share(share: Option<f64>) -> Self {
        Self { look: Look::Share, ..Self::number(share, format::percent) }
    }

    /// Keeps the value, and shows this in its place.
    pub fn shown_as(self, view: impl Into<ViewFn>) -> Self {
        Self { look: Look::Custom(view.into()), ..self }
    }

    /// Shows a word after the value.
    pub fn marked(self, word: &'static str) -> Self {
        let plain = self.clone();
        self.shown_as(move || view! { <div class="marked">{plain.view()}<span class="chip">{word}</span></div> })
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self.value, Value::Number(_))
    }

    /// `word` is in lower case.
    pub(super) fn mentions(&self, word: &str) -> bool {
        match (&self.look, &self.value) {
            (_, Value::Text(text)) => text.to_lowercase().contains(word),
            // Other numbers are rounded, and a digit in a search is then most likely part of a name.
            (Look::Exact(integer), _) => integer.to_string().contains(word) || self.shown.contains(word),
            (Look::Real, Value::Number(Some(real))) => real.to_string().contains(word) || self.shown.contains(word),
            _ => false,
        }
    }

    /// Unknown numbers come last in either direction.
    pub(super) fn order(&self, other: &Self, descending: bool) -> Ordering {
        let order = match (&self.value, &other.value) {
            (Value::Number(Some(a)), Value::Number(Some(b))) => a.total_cmp(b),
            (Value::Number(a), Value::Number(b)) => return a.is_none().cmp(&b.is_none()),
            _ => format::natural_order(&self.shown, &other.shown),
        };
        if descending { order.reverse() } else { order }
    }

    pub(super) fn exported(&self) -> SheetCell<'_> {
        match (&self.look, &self.value) {
            (Look::Exact(integer), _) => SheetCell::Integer(*integer),
            (Look::Interval(text), _) | (_, Value::Text(text)) => SheetCell::Text(text),
            (_, Value::Number(number)) => SheetCell::Number(*number),
        }
    }

    pub(super) fn view(&self) -> AnyView {
        let shown = self.shown.clone();
        match (&self.look, &self.value) {
            (Look::Custom(view), _) => view.run(),
            (Look::Name { link }, Value::Text(full)) => code_name(shown, full, link.clone()),
            (Look::Clipped, _) => view! { <span class="clipped" title=shown.clone()>{shown.clone()}</span> }.into_any(),
            (Look::Interval(_), _) => view! { <span class="muted interval">{shown}</span> }.into_any(),
            (Look::Share, Value::Number(Some(share))) => {
                view! { {shown}<span class="meter"><i style:width=format!("{}%", share.clamp(0.0, 1.0) * 100.0)></i></span> }.into_any()
            }
            (Look::Real, Value::Number(Some(real))) => view! { <span title=real.to_string()>{shown}</span> }.into_any(),
            (Look::Time, Value::Number(Some(ns))) => view! { <span title=format!("{ns} ns")>{shown}</span> }.into_any(),
            _ => shown.into_any(),
        }
    }
}
