//! Sending a dialog's form. The dialog closes only once the server has agreed.

use std::future::Future;

use leptos::prelude::*;
use leptos::task::spawn_local;

use super::Toasts;
use crate::client::{Changes, Failure};

#[derive(Clone, Copy)]
pub struct Saving {
    is_open: RwSignal<bool>,
    is_busy: RwSignal<bool>,
    problem: RwSignal<String>,
    changes: Changes,
    toasts: Toasts,
}

impl Saving {
    /// Call inside the dialog's content.
    pub fn new(is_open: RwSignal<bool>) -> Self {
        let (changes, toasts) = (Changes::current(), Toasts::current());
        let problem = ArcRwSignal::new(String::new());
        let last_problem = problem.clone();
        // Part of a refused change may have been saved, so the page loads again once the dialog is gone.
        on_cleanup(move || {
            if !last_problem.read_untracked().is_empty() {
                changes.announce();
            }
        });
        Self { is_open, is_busy: RwSignal::new(false), problem: problem.into(), changes, toasts }
    }

    pub fn send(self, action: impl Future<Output = Result<(), Failure>> + 'static) {
        if self.is_busy.get_untracked() {
            return;
        }
        self.is_busy.set(true);
        self.problem.set(String::new());
        spawn_local(async move {
            let outcome = action.await;
            let was_closed = self.is_busy.try_set(false).is_some();
            match outcome {
                Ok(()) if was_closed => {}
                Ok(()) => self.is_open.set(false),
                Err(failure) if was_closed => self.toasts.complain(failure.message),
                // The page must not load again yet, since that would take the dialog and its text away.
                Err(failure) => return self.problem.set(failure.message),
            }
            self.changes.announce();
        });
    }

    /// Why the form was not saved.
    pub fn problem(self) -> AnyView {
        view! { <p class="problem" role="alert">{move || self.problem.get()}</p> }.into_any()
    }
}

/// A dialog's form. `others` are buttons that stand before the one that saves.
#[component]
pub fn Form(
    saving: Saving,
    save: impl Fn() + 'static,
    #[prop(default = "Save")] label: &'static str,
    #[prop(optional, into)] others: ViewFn,
    children: Children,
) -> impl IntoView {
    view! {
        <form class="form" on:submit=move |event| { event.prevent_default(); save() }>
            {children()}
            {saving.problem()}
            <div class="actions end">{others.run()}<button class="primary">{label}</button></div>
        </form>
    }
}
