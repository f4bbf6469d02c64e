//! A modal dialog. The browser keeps the focus inside it, and closes it on Escape.

use leptos::html;
use leptos::prelude::*;

use super::Icon;

/// Its content is made anew each time that `is_open` turns true.
#[component]
pub fn Dialog(#[prop(into)] title: String, is_open: RwSignal<bool>, children: ChildrenFn) -> impl IntoView {
    let element = NodeRef::<html::Dialog>::new();
    Effect::new(move || match element.get() {
        Some(dialog) if is_open.get() => drop(dialog.show_modal()),
        Some(dialog) => dialog.close(),
        None => {}
    });
    view! {
        <dialog node_ref=element aria-label=title.clone() on:close=move |_| { is_open.try_set(false); }>
            {move || is_open.get().then(|| untrack(|| children()))}
            <header>
                <h2>{title.clone()}</h2>
                <button class="quiet" aria-label="Close" on:click=move |_| is_open.set(false)><Icon name="close" /></button>
            </header>
        </dialog>
    }
}
