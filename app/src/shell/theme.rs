//! Light or dark: the system's choice until the user makes one.

use leptos::prelude::*;

use crate::browser;
use crate::components::Icon;

const SETTING: &str = "profboard.theme";

fn apply(theme: &str) {
    if let Some(root) = document().document_element() {
        let _ = root.set_attribute("data-theme", theme);
    }
}

pub fn apply_stored() {
    if let Some(theme) = browser::Kept::InBrowser.get(SETTING) {
        apply(&theme);
    }
}

fn switch() {
    let chosen = document().document_element().and_then(|root| root.get_attribute("data-theme"));
    let system_is_dark =
        || window().match_media("(prefers-color-scheme: dark)").ok().flatten().is_some_and(|query| query.matches());
    let theme = if chosen.map_or_else(system_is_dark, |theme| theme == "dark") { "light" } else { "dark" };
    browser::Kept::InBrowser.set(SETTING, theme);
    apply(theme);
}

#[component]
pub fn ThemeButton() -> impl IntoView {
    view! {
        <button class="quiet" aria-label="Switch between light and dark" title="Switch between light and dark" on:click=|_| switch()>
            <Icon name="theme" />
        </button>
    }
}
