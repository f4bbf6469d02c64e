//! Several views of one thing, chosen by the parameter `tab`.

use leptos::prelude::*;

use super::redrawn;
use crate::address::Address;

pub struct Tab<T> {
    /// Its name in links.
    pub id: &'static str,
    pub title: &'static str,
    /// The question that it answers.
    pub purpose: &'static str,
    pub applies: fn(&T) -> bool,
    pub view: fn(T) -> AnyView,
}

/// Shows the tabs that apply to `subject`, and opens on the first.
pub fn tabbed<T: Clone + Send + Sync + 'static>(tabs: &'static [Tab<T>], subject: T) -> AnyView {
    let address = Address::current();
    let tabs: Vec<&Tab<T>> = tabs.iter().filter(|tab| (tab.applies)(&subject)).collect();
    let (asked, ids) = (address.watch("tab"), tabs.iter().map(|tab| tab.id).collect::<Vec<_>>());
    let chosen = Memo::new(move |_| ids.iter().position(|id| *id == asked.get()).unwrap_or(0));
    let links = tabs.iter().enumerate().map(|(index, &&Tab { id, title, purpose, .. })| {
        view! { <a href=move || address.with(&[("tab", id)]) data-noscroll title=purpose aria-current=move || (chosen.get() == index).then_some("page")>{title}</a> }
    });
    let (links, purposes) = (links.collect_view(), Vec::from_iter(tabs.iter().map(|tab| tab.purpose)));
    view! {
        <nav class="tabs" aria-label="Views">{links}<span class="muted purpose">{move || purposes.get(chosen.get()).copied()}</span></nav>
        {redrawn(move || tabs.get(chosen.get()).map(|tab| untrack(|| (tab.view)(subject.clone()))))}
    }
    .into_any()
}
