//! A project's rules for pairing kernels that were tuned differently.

use leptos::prelude::*;
use profboard_api::{Page, PairingRule, link};

use crate::account::Account;
use crate::client::{self, Remote};
use crate::components::{Dialog, Form, Saving, Toasts, icon_button, loaded};

/// A button, and the dialog that it opens. An empty `project` stands for the runs that are in none.
#[component]
pub fn PairingRules(#[prop(into)] project: Signal<String>) -> impl IntoView {
    let is_open = RwSignal::new(false);
    Account::current().can_edit().then(|| {
        view! {
            <button title="Pair kernels whose names hold tuned parameters" on:click=move |_| is_open.set(true)>"Pairing rules"</button>
            <Dialog title="Pairing rules" is_open>{form(Some(project.get_untracked()).filter(|name| !name.is_empty()), is_open)}</Dialog>
        }
    })
}

fn form(project: Option<String>, is_open: RwSignal<bool>) -> AnyView {
    let (toasts, saving, pattern) = (Toasts::current(), Saving::new(is_open), RwSignal::new(String::new()));
    let whose =
        project.as_ref().map_or_else(|| "the runs without a project".to_owned(), |name| format!("the project {name}"));
    let project = StoredValue::new(project);
    let item = move |rule: &PairingRule| {
        let route = format!("pairing-rules?{}", link::query(rule));
        let remove = move || {
            let route = route.clone();
            toasts.change(async move { client::delete(&route).await });
        };
        view! { <div class="actions"><code class="grow">{rule.pattern.clone()}</code>{icon_button(&format!("Remove {}", rule.pattern), "delete", remove)}</div> }
    };
    let rules = loaded(Remote::<Page<PairingRule>>::new(|| "pairing-rules".to_owned()), move |page| {
        page.items.iter().filter(|rule| rule.project == project.get_value()).map(item).collect_view()
    });
    let save = move || {
        let rule = PairingRule { project: project.get_value(), pattern: pattern.get_untracked() };
        saving.send(async move { client::post::<PairingRule>("pairing-rules", &rule).await.map(drop) });
    };
    view! {
        <Form saving save label="Add the rule">
            <p class="muted">{format!("In {whose}, two kernels pair if their names agree but for the parts that a rule matches. rocFFT's kernels need no rule.")}</p>
            {rules}
            <label>"The tuned part of a name, as a regular expression"<input required spellcheck="false" placeholder=r"BLOCK_\d+|warps_\d+" bind:value=pattern /></label>
        </Form>
    }
    .into_any()
}
