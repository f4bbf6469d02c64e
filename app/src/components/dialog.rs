//! A modal dialog. The browser keeps the focus inside it, and closes it on Escape.

use leptos::html;
use leptos::prelude::*;
use wasm_bindgen::JsCast;

use super::Icon;

/// Its content is made anew each time that `is_open` turns true.
#[component]
pub fn Dialog(#[prop(into)] title: String, is_open: RwSignal<bool>, children: ChildrenFn) -> impl IntoView {
    let element = NodeRef::<html::Dialog>::new();
    Effect::new(move || element.get().filter(|_| !is_open.get()).iter().for_each(|dialog| dialog.close()));
    // It opens only once its content is there, or the focus would go to Close.
    let content = move || {
        Effect::new(move || _ = element.get().and_then(|dialog| show(&dialog)));
        children()
    };
    view! {
        <dialog node_ref=element aria-label=title.clone() on:close=move |_| { is_open.try_set(false); }>
            {move || is_open.get().then(|| untrack(&content))}
            <header>
                <h2>{title.clone()}</h2>
                <button class="quiet" aria-label="Close" on:click=move |_| is_open.set(false)><Icon name="close" /></button>
            </header>
        </dialog>
    }
}

fn show(dialog: &web_sys::HtmlDialogElement) -> Option<()> {
    dialog.show_modal().ok()?;
    let first = |selector| dialog.query_selector(selector).ok().flatten();
    first("[autofocus]").or_else(|| first("input, textarea"))?.unchecked_into::<web_sys::HtmlElement>().focus().ok()
}
