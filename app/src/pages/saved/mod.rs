//! Saved views, and their short links.

mod missing;

use leptos::prelude::*;
pub use missing::MissingRunsNotice;
use profboard_api::{Page, PageLink, SAVED_PARAMETER, SavedView, format, link};

use crate::account::Account;
use crate::address::Address;
use crate::client::{self, Remote};
use crate::components::table::{Cell, Row, table_if_any};
use crate::components::{CommentButton, CopyButton, Empty, Icon, Toasts, loaded};

#[component]
pub fn SavedPage() -> impl IntoView {
    crate::browser::set_title("Saved views");
    let hint = "Save view, at the top of a run, a kernel, a comparison or a trend, keeps it here under a short link.";
    let views = loaded(all(), move |page| {
        let empty = || view! { <Empty title="No saved views yet"><p>{hint}</p></Empty> }.into_any();
        table("Views", page.items.iter()).unwrap_or_else(empty)
    });
    view! { <h1>"Saved views"</h1>{views} }
}

/// The saved comparisons, if there are any.
pub fn comparisons() -> impl IntoView {
    loaded(all(), |page| {
        table("Saved comparisons", page.items.iter().filter(|saved| saved.link.starts_with("compare?"))).into_any()
    })
}

fn all() -> Remote<Page<SavedView>> {
    Remote::new(|| "views".to_owned())
}

fn table<'a>(title: &'static str, views: impl Iterator<Item = &'a SavedView>) -> Option<AnyView> {
    table_if_any("views", title, &["Title", "Note", "Comments", "Saved (UTC)", "Short link"], views.map(row), 50)
}

fn row(saved: &SavedView) -> Row {
    let (account, toasts, saved) = (Account::current(), Toasts::current(), StoredValue::new(saved.clone()));
    let SavedView { id, title, note, created_at, comments, .. } = saved.get_value();
    let short_link = move || link::saved_view(&saved.read_value().id);
    let delete = move |_| {
        if window()
            .confirm_with_message(
                "Delete this saved view? Its short link will stop working, and its comments go with it.",
            )
            .unwrap_or(false)
        {
            let route = format!("views/{}", saved.read_value().id);
            toasts.change(async move { client::delete(&route).await });
        }
    };
    Row::from(vec![
        Cell::text(title).shown_as(move || view! { <a class="wrapped" href=short_link()>{saved.get_value().title}</a> }),
        Cell::text(note).shown_as(move || view! { <div class="wrapped">{saved.get_value().note}</div> }),
        Cell::count(Some(comments)),
        Cell::text(format::date(&created_at)),
        Cell::text(account.public_root() + &link::saved_view(&id)).shown_as(move || {
            view! {
                <code>{short_link()}</code>
                <CopyButton text=account.public_root() + &short_link() what="link" />
                {account.can_edit().then(|| view! { <button class="quiet" aria-label="Delete the view" title="Delete the view" on:click=delete><Icon name="delete" /></button> })}
            }
        }),
    ])
}

/// Goes on to the saved address, which then names the view so that its title and note stay above it.
#[component]
pub fn ShortLinkPage() -> impl IntoView {
    let (address, id) = (Address::current(), super::path_part("id"));
    let saved = Remote::<SavedView>::new(move || format!("views/{}", id.get()));
    Effect::new(move || {
        if let Some(saved) = saved.value() {
            let mut page = PageLink::parse(&saved.link);
            page.set(SAVED_PARAMETER, [saved.id.clone()]);
            address.forward(&page.to_string());
        }
    });
    loaded(saved, |_| ().into_any())
}

/// The title and note of the saved view that the page was opened from, for as long as it is that view.
#[component]
pub fn SavedBanner() -> impl IntoView {
    let address = Address::current();
    let id = address.watch(SAVED_PARAMETER);
    let is_id = move || id.with(|id| !id.is_empty() && id.chars().all(char::is_alphanumeric));
    let remote = Remote::<SavedView>::when(move || is_id().then(|| format!("views/{}", id.get())));
    let saved = move || remote.value().filter(|saved| saved.id == id.get());
    let is_changed =
        Memo::new(move |_| saved().is_some_and(|saved| !PageLink::parse(&saved.link).is_same_view(&address.link())));
    // A link that is copied from now on must not carry the title either.
    Effect::new(move || {
        if is_changed.get() {
            address.replace(&[(SAVED_PARAMETER, "")]);
        }
    });
    move || {
        let saved = saved().filter(|_| !is_changed.get())?;
        Some(
            view! { <aside class="saved-banner" aria-label="Saved view"><Icon name="save" /><strong>{saved.title.clone()}</strong><span class="grow">{saved.note.clone()}</span><CommentButton on="view" count=saved.comments /></aside> },
        )
    }
}
