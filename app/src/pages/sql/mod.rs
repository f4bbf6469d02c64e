//! Read-only SQL over the runs. The address holds the query that was last run.

mod reference;
mod result;

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use profboard_api::{SqlQuery, SqlResult, format, link};

use crate::address::Address;
use crate::client::{Changes, Failure, Remote};
use crate::components::{Choice, CopyLink, Empty, PageHead, Sentence, loaded, redrawn};

const MIN_LINES: usize = 5;
const MAX_LINES: usize = 20;

#[component]
pub fn SqlPage() -> impl IntoView {
    crate::browser::set_title("SQL");
    let address = Address::current();
    let query = Memo::new(move |_| address.parse::<SqlQuery>());
    let has_query = Memo::new(move |_| query.get().map(|query| !query.q.trim().is_empty()));
    let hint = "Write a SELECT over the views, down to single dispatches and counter values, or start from an example. \
                `profboard sql` runs the same queries in a terminal.";
    let answer = move || match has_query.get() {
        Ok(true) => answer(Memo::new(move |_| query.get().unwrap_or_default())),
        Ok(false) => view! { <Empty title="Ask the runs anything"><p><Sentence text=hint /></p></Empty> }.into_any(),
        Err(cause) => view! { <Empty title="This link is damaged"><p>{cause}</p></Empty> }.into_any(),
    };
    // A link is of what the editor shows, whether or not it has been run.
    let draft = RwSignal::new(String::new());
    view! {
        <PageHead title="SQL"><CopyLink pinned=Signal::derive(move || vec![("q", draft.get())]) /></PageHead>
        <div class="sql-page">
            <div class="stack"><Editor draft />{redrawn(answer)}</div>
            <aside class="stack" aria-label="Reference">{reference::view()}</aside>
        </div>
    }
}

/// The link that runs a query under the present limits, with the table in its natural state.
fn link_to(address: Address, sql: &str) -> String {
    address.with(&[("q", sql), ("result.q", ""), ("result.sort", ""), ("result.page", "")])
}

#[component]
fn Editor(draft: RwSignal<String>) -> impl IntoView {
    let (address, changes) = (Address::current(), Changes::current());
    let (last_run, is_held) = (address.watch("q"), RwSignal::new(false));
    // A query that was typed and never run is in no history, so a link must not take its place.
    Effect::new(move |before: Option<String>| {
        let (now, typed) = (last_run.get(), draft.get_untracked());
        is_held.set(!typed.trim().is_empty() && typed != now && Some(&typed) != before.as_ref());
        if !is_held.get_untracked() {
            draft.set(now.clone());
        }
        now
    });
    let take = move |_| {
        draft.set(last_run.get_untracked());
        is_held.set(false);
    };
    let run = move || match draft.get_untracked() {
        sql if sql == last_run.get_untracked() => changes.announce(),
        sql => address.go(&untrack(|| link_to(address, &sql))),
    };
    let run_on_shortcut = move |event: KeyboardEvent| {
        if event.key() == "Enter" && (event.ctrl_key() || event.meta_key()) {
            event.prevent_default();
            run();
        }
    };
    let options = |all: [(&str, &str); 3]| all.map(|(value, title)| (value.to_owned(), title.to_owned())).to_vec();
    let rows = |limit: &str| format!("Up to {}", format::or_unknown(limit.parse().ok(), |n| format::counted(n, "row")));
    let seconds = |timeout: &str| format!("Up to {timeout} s");
    let lines = move || (draft.read().split('\n').count() + 1).clamp(MIN_LINES, MAX_LINES);
    view! {
        <div class="card sql-editor">
            <textarea aria-label="Query" placeholder="SELECT name, kernel_time_ns FROM runs" spellcheck="false" autocapitalize="off"
                rows=lines prop:value=move || draft.get() on:input=move |event| draft.set(event_target_value(&event)) on:keydown=run_on_shortcut></textarea>
            <div class="actions">
                <button class="primary" aria-keyshortcuts="Control+Enter" on:click=move |_| run()>"Run"</button>
                <span class="muted grow">"Ctrl-Enter"</span>
                <Choice param="limit" label="Row limit" unlisted=rows options=options([("", "Up to 1,000 rows"), ("10000", "Up to 10,000 rows"), ("100000", "Up to 100,000 rows")]) />
                <Choice param="timeout" label="Time limit" unlisted=seconds options=options([("", "Up to 10 s"), ("30", "Up to 30 s"), ("60", "Up to 60 s")]) />
            </div>
            <p class="actions" hidden=move || !is_held.get()>
                <span class="muted">"Your query is kept above. The result is of"</span><code class="clipped-line">{last_run}</code>
                <button class="small" on:click=take>"Edit that one"</button>
            </p>
        </div>
    }
}

fn answer(query: Memo<SqlQuery>) -> AnyView {
    let remote = Remote::<SqlResult>::when(move || {
        query.with(|query| (!query.q.trim().is_empty()).then(|| format!("sql?{}", link::query(query))))
    });
    // A mistake in the query is the usual answer here, and needs no way back to the runs.
    let mistake = Memo::new(move |_| match remote.answer.get() {
        Some(Err(Failure { status: 400, message, .. })) => Some(message),
        _ => None,
    });
    redrawn(move || match mistake.get() {
        Some(message) => view! {
            <div class="card sql-mistake" role="alert" aria-busy=move || remote.is_loading.get().to_string()>
                <h2>"The query failed"</h2><p>{message}</p>
            </div>
        }
        .into_any(),
        None => loaded(remote, move |result| result::view(&result, &query.get())),
    })
}
