//! Keys that work on every page.

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::palette::Palette;
use crate::components::{Dialog, Icon};

const KEYS: &[(&str, &str)] = &[
    ("Ctrl K", "Find a run, a kernel or a view"),
    ("/", "Search this page"),
    ("?", "List these shortcuts"),
    ("Esc", "Close a dialog"),
    ("← → ↑ ↓", "In a chart: step through its values; Enter opens one"),
    ("W S", "In a timeline: zoom in and out"),
    ("A D", "In a timeline: move left and right"),
    ("Ctrl Enter", "On the SQL page: run the query"),
];

fn is_typing(event: &ev::KeyboardEvent) -> bool {
    let target = event.target().and_then(|target| target.dyn_into::<web_sys::Element>().ok());
    target.is_some_and(|target| {
        target.matches("textarea, select, input:not([type=checkbox], [type=radio]), dialog *").unwrap_or(false)
    })
}

#[component]
pub fn Shortcuts() -> impl IntoView {
    let (is_finding, is_helping) = (RwSignal::new(false), RwSignal::new(false));
    let listener = window_event_listener(ev::keydown, move |event| {
        // The browser's autofill sends key events that have no key.
        let key = js_sys::Reflect::get(&event, &"key".into()).ok().and_then(|key| key.as_string()).unwrap_or_default();
        match key.as_str() {
            "k" if event.ctrl_key() || event.meta_key() => is_finding.update(|is_open| *is_open = !*is_open),
            "?" if !is_typing(&event) => is_helping.set(true),
            "/" if !is_typing(&event) => match document().query_selector("main input[type=search]") {
                Ok(Some(search)) => drop(search.unchecked_into::<HtmlElement>().focus()),
                _ => is_finding.set(true),
            },
            _ => return,
        }
        event.prevent_default();
    });
    on_cleanup(move || listener.remove());
    let keys = || {
        KEYS.iter().map(|(keys, action)| view! { <dt>{keys.split(' ').map(|key| view! { <kbd>{key}</kbd> }).collect_view()}</dt><dd>{*action}</dd> })
    };
    view! {
        <button class="finder" aria-label="Find" title="Find a run, a kernel or a view; ? lists all shortcuts" on:click=move |_| is_finding.set(true)>
            <Icon name="search" /><span>"Find"</span><kbd>"Ctrl K"</kbd>
        </button>
        <Dialog title="Find" is_open=is_finding><Palette is_open=is_finding /></Dialog>
        <Dialog title="Keyboard shortcuts" is_open=is_helping><dl class="facts keys">{keys().collect_view()}</dl></Dialog>
    }
}
