//! What a view shows when it has no data to show.

use std::sync::Arc;

use leptos::either::Either;
use leptos::prelude::*;
use profboard_api::{Diagnostic, Selection, Severity};

use super::{Command, Icon, Sentence};
use crate::address::Address;
use crate::client::{Changes, Failure, Remote};

/// A placeholder, then the data or the failure. While newer data loads, the old stays, dimmed.
pub fn loaded<T: Send + Sync + 'static, V: IntoAny>(
    remote: Remote<T>,
    show: impl Fn(Arc<T>) -> V + Send + 'static,
) -> AnyView {
    let content = move || match remote.answer.get() {
        None => placeholder(),
        Some(Ok(value)) => untrack(|| show(value).into_any()),
        Some(Err(failure)) => Failed(FailedProps { failure }).into_any(),
    };
    dimmed_while(remote.is_loading, redrawn(content))
}

fn dimmed_while(is_loading: RwSignal<bool>, content: AnyView) -> AnyView {
    view! { <div class="stack loaded" aria-busy=move || is_loading.get().to_string()>{content}</div> }.into_any()
}

/// Builds the view anew whenever something that it reads changes. A plain closure would patch the old elements in
/// place, and components inside would keep the old ones' state.
pub fn redrawn<V: IntoAny>(content: impl Fn() -> V + Send + 'static) -> AnyView {
    alternating(Box::new(move || content().into_any()))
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

/// The address without its selection, if it has one.
fn without_selection(address: Address) -> Option<String> {
    let names = || Selection::ALL.iter().copied().chain(["pair"]);
    names()
        .any(|name| address.get(name).is_some())
        .then(|| address.with(&Vec::from_iter(names().map(|name| (name, "")))))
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
    let address = use_context::<Address>().filter(|_| matches!(failure.status, 400 | 404));
    let cleared = untrack(|| address.and_then(without_selection));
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
                {cleared.map(|link| view! { <a class="button" href=link>"Clear the selection"</a> })}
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

/// As [`Empty`], with labelled commands that record what is missing.
pub fn not_recorded(title: &'static str, commands: &[(&'static str, &'static str)]) -> AnyView {
    let commands = commands.iter().map(|&(label, text)| view! { <Command label text /> }).collect_view();
    view! { <Empty title>{commands}</Empty> }.into_any()
}

/// Lost data stands out, what may mislead is amber, and ordinary facts are quiet.
#[component]
pub fn Diagnostics(list: Vec<Diagnostic>) -> impl IntoView {
    [Severity::DataLoss, Severity::Warning, Severity::Note].map(|severity| {
        let own = list.iter().filter(|diagnostic| diagnostic.severity == severity);
        remarks(severity, own.map(|diagnostic| diagnostic.text.clone()).collect())
    })
}

/// What a page itself has to warn of.
#[component]
pub fn Warnings(warnings: Vec<String>) -> impl IntoView {
    remarks(Severity::Warning, warnings)
}

/// The first few at once, and the rest on request.
fn remarks(severity: Severity, mut texts: Vec<String>) -> Option<AnyView> {
    let (class, label, icon, at_once) = match severity {
        Severity::DataLoss => ("warnings losses", "Lost data", "warning", 4),
        Severity::Warning => ("warnings", "Warnings", "warning", 4),
        Severity::Note => ("quiet-notes", "Notes", "info", 2),
    };
    let line = move |text: String| {
        let lead = (severity == Severity::DataLoss).then(|| view! { <strong>"Lost data. "</strong> });
        view! { <p><Icon name=icon /><span>{lead}<Sentence text /></span></p> }
    };
    let rest = if texts.len() > at_once + 1 { texts.split_off(at_once) } else { Vec::new() };
    let rest = (!rest.is_empty()).then(|| {
        view! { <details><summary>{format!("{} more", rest.len())}</summary>{rest.into_iter().map(line).collect_view()}</details> }
    });
    (!texts.is_empty()).then(|| {
        view! { <div class=class role="note" aria-label=label>{texts.into_iter().map(line).collect_view()}{rest}</div> }.into_any()
    })
}
