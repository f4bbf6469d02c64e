//! What a view shows when it has no data to show.

use std::sync::Arc;

use leptos::either::Either;
use leptos::prelude::*;

use super::{Icon, Sentence};
use crate::client::{Changes, Failure, Remote};

/// A placeholder, then the data or the failure. While newer data loads, the old stays, dimmed.
pub fn loaded<T: Send + Sync + 'static>(
    remote: Remote<T>,
    show: impl Fn(Arc<T>) -> AnyView + Send + 'static,
) -> AnyView {
    let content = move || match remote.answer.get() {
        None => placeholder(),
        Some(Ok(value)) => untrack(|| show(value)),
        Some(Err(failure)) => Failed(FailedProps { failure }).into_any(),
    };
    dimmed_while(remote.is_loading, redrawn(content))
}

fn dimmed_while(is_loading: RwSignal<bool>, content: AnyView) -> AnyView {
    view! { <div class="stack loaded" aria-busy=move || is_loading.get().to_string()>{content}</div> }.into_any()
}

/// Builds the view anew whenever something that it reads changes. A plain closure would patch the old elements in
/// place, and components inside would keep the old ones' state.
pub fn redrawn(content: impl Fn() -> AnyView + Send + 'static) -> AnyView {
    alternating(Box::new(content))
}

fn alternating(content: Box<dyn Fn() -> AnyView + Send>) -> AnyView {
    let mut flipped = false;
    let fresh = move || {
        flipped = !flipped;
        if flipped { Either::Left(content()) } else { Either::Right(content()) }
    };
    fresh.into_any()
}

fn placeholder() -> AnyView {
    view! { <div class="placeholder" role="status" aria-label="Loading"><i></i><i></i><i></i></div> }.into_any()
}

#[component]
pub fn Failed(failure: Failure) -> impl IntoView {
    let changes = Changes::current();
    let title = match failure.status {
        401 => "You are signed out",
        404 => "Not found on this server",
        410 => "This run was deleted",
        _ => "This could not be loaded",
    };
    let retry = move |_| match failure.status {
        0 | 401 => drop(window().location().reload()),
        _ => changes.announce(),
    };
    view! {
        <div class="empty" role="alert">
            <h2>{title}</h2>
            <p>{failure.message}</p>
            <div class="actions">
                <button on:click=retry>{if failure.status == 401 { "Sign in" } else { "Try again" }}</button>
                <a class="button" href="./">"All runs"</a>
            </div>
        </div>
    }
}

/// Says why there is nothing here, and what would fill it.
#[component]
pub fn Empty(#[prop(into)] title: String, #[prop(optional)] children: Option<Children>) -> impl IntoView {
    view! { <div class="empty"><h2>{title}</h2>{children.map(|children| children())}</div> }
}

/// The first few at once, and the rest on request.
#[component]
pub fn Warnings(mut warnings: Vec<String>) -> impl IntoView {
    const AT_ONCE: usize = 4;
    let list = |warnings: Vec<String>| {
        warnings
            .into_iter()
            .map(|text| view! { <p><Icon name="warning" /><span><Sentence text /></span></p> })
            .collect_view()
    };
    let rest = if warnings.len() > AT_ONCE + 1 { warnings.split_off(AT_ONCE) } else { Vec::new() };
    (!warnings.is_empty()).then(|| {
        view! {
            <div class="warnings" role="note" aria-label="Warnings">
                {list(warnings)}
                {(!rest.is_empty()).then(|| view! { <details><summary>{format!("{} more", rest.len())}</summary>{list(rest.clone())}</details> })}
            </div>
        }
    })
}
