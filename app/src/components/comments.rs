//! Discussion of a run, a saved view or a regression.

use leptos::prelude::*;
use leptos::task::spawn_local;
use profboard_api::{Comment, CommentQuery, NewComment, Page, SAVED_PARAMETER, format, link};

use super::{Icon, icon_button, loaded, redrawn};
use crate::account::Account;
use crate::address::Address;
use crate::client::{self, Changes, Remote};
use crate::project::Projects;

/// Its value says whose comments the panel shows: `run` or `view`.
const PARAMETER: &str = "comments";

/// `about` is as the API takes it. What is typed stays until the server has it.
#[component]
pub fn Comments(about: String) -> impl IntoView {
    let (route, about) =
        (format!("comments?{}", link::query(&CommentQuery { about: about.clone() })), StoredValue::new(about));
    let (changes, projects) = (Changes::current(), Projects::current());
    let (text, problem, is_sending) =
        (RwSignal::new(String::new()), RwSignal::new(String::new()), RwSignal::new(false));
    let send = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let comment = NewComment { about: about.get_value(), text: text.get_untracked() };
        is_sending.set(true);
        spawn_local(async move {
            let failure = client::post::<Comment>("comments", &comment).await.err();
            if failure.is_none() {
                text.try_set(String::new());
                changes.announce();
            }
            problem.try_set(failure.map(|failure| failure.message).unwrap_or_default());
            is_sending.try_set(false);
        });
    };
    let entry = move |comment: &Comment| {
        view! {
            <li>
                <div class="actions">
                    <strong>{comment.author.clone()}</strong>
                    <span class="muted">{format::date(&comment.created_at)}" UTC"</span>
                    {projects.is_new(&comment.created_at).then(|| view! { <span class="chip new">"new"</span> })}
                </div>
                <p>{comment.text.clone()}</p>
            </li>
        }
    };
    let thread = loaded(Remote::<Page<Comment>>::new(move || route.clone()), move |page| match page.items.is_empty() {
        true => view! { <p class="muted">"There are no comments yet."</p> }.into_any(),
        false => view! { <ul class="comments">{page.items.iter().map(entry).collect_view()}</ul> }.into_any(),
    });
    let form = Account::current().can_edit().then(|| {
        view! {
            <form class="form" on:submit=send>
                <textarea rows="3" required aria-label="Your comment" placeholder="Add a comment" readonly=is_sending bind:value=text></textarea>
                <p class="problem" role="alert">{problem}</p>
                <div class="actions end"><button class="primary" disabled=is_sending>"Comment"</button></div>
            </form>
        }
    });
    view! { <div class="stack">{thread}{form}</div> }
}

/// Opens the panel. `on` is `run` or `view`.
#[component]
pub fn CommentButton(on: &'static str, count: u64) -> impl IntoView {
    let address = Address::current();
    let label = if count == 0 { "Comment".to_owned() } else { format::counted(count, "comment") };
    (count > 0 || Account::current().can_edit()).then(
        || view! { <button on:click=move |_| address.set(&[(PARAMETER, on)])><Icon name="comment" />{label}</button> },
    )
}

/// It stands beside the page and not in it, since a page is drawn anew with every change.
#[component]
pub fn CommentPanel() -> impl IntoView {
    let address = Address::current();
    let about = Memo::new(move |_| match address.get(PARAMETER)?.as_str() {
        "view" => Some(format!("view:{}", address.get(SAVED_PARAMETER)?)),
        _ => Some(format!("run:{}", address.link().own_run()?)),
    });
    redrawn(move || {
        let about = about.get()?;
        Some(untrack(|| {
            view! {
                <aside class="card comment-panel" aria-label="Comments">
                    <header><h2>"Comments"</h2>{icon_button("Close the comments", "close", move || address.set(&[(PARAMETER, "")]))}</header>
                    <Comments about />
                </aside>
            }
        }))
    })
}
