//! Signing in. The form stands at the address that was asked for, so a shared link survives it.

use leptos::prelude::*;
use leptos::task::spawn_local;
use profboard_api::{Session, SignIn};
use wasm_bindgen::JsValue;

use crate::account::Account;
use crate::client::{self, Failure};
use crate::components::{Failed, Icon};

/// Takes the token out of a sign-in link, and out of the history.
fn take_token_from_link() -> Option<String> {
    let location = window().location();
    let token = location.hash().ok()?.strip_prefix("#token=")?.to_owned();
    let rest = location.pathname().ok()? + &location.search().ok()?;
    window().history().ok()?.replace_state_with_url(&JsValue::NULL, "", Some(&rest)).ok()?;
    Some(token)
}

type State = RwSignal<Option<Result<Session, Failure>>>;

fn sign_in(state: State, was_refused: RwSignal<bool>, token: String) {
    spawn_local(async move {
        let answer = client::post("session", &SignIn { token: token.trim().to_owned() }).await;
        was_refused.set(answer.is_err());
        state.set(Some(answer));
    });
}

#[component]
pub fn SignedIn(children: ChildrenFn) -> impl IntoView {
    let (state, was_refused): (State, _) = (RwSignal::new(None), RwSignal::new(false));
    let use_link = move || take_token_from_link().map(|token| sign_in(state, was_refused, token));
    if use_link().is_none() {
        spawn_local(async move { state.set(Some(client::get("session").await)) });
    }
    // Pasted into a tab that shows the form, a sign-in link changes only the fragment.
    window_event_listener(leptos::ev::hashchange, move |_| {
        use_link();
    });
    move || {
        Some(match state.get()? {
            Ok(session) => {
                Account::provide(session);
                children().into_any()
            }
            Err(failure) if failure.status == 401 => view! { <SignInForm state was_refused /> }.into_any(),
            Err(failure) => view! { <main><Failed failure /></main> }.into_any(),
        })
    }
}

#[component]
fn SignInForm(state: State, was_refused: RwSignal<bool>) -> impl IntoView {
    let token = RwSignal::new(String::new());
    crate::browser::set_title("Sign in");
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        sign_in(state, was_refused, token.get_untracked());
    };
    view! {
        <main class="sign-in">
            <form class="card form" on:submit=submit>
                <h1>"Sign in to profboard"</h1>
                <label>"Token"<input type="password" autocomplete="current-password" autofocus required bind:value=token /></label>
                <Show when=move || was_refused.get()>
                    <p class="problem" role="alert">"That token is not valid. It may have been revoked."</p>
                </Show>
                <button class="primary">"Sign in"</button>
                <p class="muted">"Whoever runs this server can make you one with "<code>"profboard token create"</code>"."</p>
            </form>
        </main>
    }
}

#[component]
pub fn SignOut() -> impl IntoView {
    let sign_out = |_| {
        spawn_local(async {
            let _ = client::delete("session").await;
            let _ = window().location().reload();
        });
    };
    Account::current().name().map(|name| {
        view! { <button class="quiet" title="Sign out" aria-label=format!("Sign out {name}") on:click=sign_out>{name.clone()}<Icon name="leave" /></button> }
    })
}
