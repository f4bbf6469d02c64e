//! Passing a view on.

use leptos::prelude::*;
use profboard_api::{NewView, SavedView, link};

use super::controls::copy;
use super::{Dialog, Form, Icon, Saving, Toasts};
use crate::account::Account;
use crate::address::Address;
use crate::client;

/// Copies the address of exactly this view, as teammates reach it, or saves it under a short link. `pinned`
/// parameters replace the address's own.
#[component]
pub fn CopyLink(#[prop(optional, into)] pinned: Signal<Vec<(&'static str, String)>>) -> impl IntoView {
    let (address, account, toasts, is_saving) =
        (Address::current(), Account::current(), Toasts::current(), RwSignal::new(false));
    let view_link = move || {
        let changes = [pinned.get_untracked(), vec![("v", link::VERSION.to_string())]].concat();
        untrack(|| address.with(&changes.iter().map(|(name, value)| (*name, value.as_str())).collect::<Vec<_>>()))
    };
    view! {
        <span class="actions">
            {account.can_edit().then(|| view! { <button on:click=move |_| is_saving.set(true)><Icon name="save" />"Save view"</button> })}
            <button on:click=move |_| copy(toasts, account.public_root() + &view_link(), "link")><Icon name="link" />"Copy link"</button>
            <Dialog title="Save this view" is_open=is_saving><SaveForm link=view_link() is_open=is_saving /></Dialog>
        </span>
    }
}

#[component]
fn SaveForm(link: String, is_open: RwSignal<bool>) -> impl IntoView {
    let (account, toasts) = (Account::current(), Toasts::current());
    let (saving, [title, note]) = (Saving::new(is_open), std::array::from_fn(|_| RwSignal::new(String::new())));
    let save = move || {
        let view = NewView { title: title.get_untracked(), note: note.get_untracked(), link: link.clone() };
        saving.send(async move {
            let saved = client::post::<SavedView>("views", &view).await?;
            copy(toasts, account.public_root() + &link::saved_view(&saved.id), "saved view's short link");
            Ok(())
        });
    };
    view! {
        <Form saving save label="Save and copy the link">
            <label>"Title"<input required bind:value=title /></label>
            <label>"Note"<textarea rows="3" placeholder="What should a reader look at?" bind:value=note></textarea></label>
        </Form>
    }
}
