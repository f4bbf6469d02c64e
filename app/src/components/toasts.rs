//! Short messages about what an action did.

use std::future::Future;
use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;

use super::Icon;
use crate::client::{Changes, Failure};

#[derive(Clone)]
struct Toast {
    text: String,
    is_error: bool,
    undo: Option<std::sync::Arc<dyn Fn() + Send + Sync>>,
}

#[derive(Clone, Copy)]
pub struct Toasts {
    shown: RwSignal<Option<Toast>>,
    count: StoredValue<u32>,
    changes: Changes,
}

impl Toasts {
    pub fn provide() {
        provide_context(Self { shown: RwSignal::new(None), count: StoredValue::new(0), changes: Changes::current() });
    }

    pub fn current() -> Self {
        expect_context()
    }

    pub fn say(self, text: impl Into<String>) {
        self.show(Toast { text: text.into(), is_error: false, undo: None }, 3);
    }

    pub fn complain(self, text: impl Into<String>) {
        self.show(Toast { text: text.into(), is_error: true, undo: None }, 15);
    }

    pub fn offer_undo(self, text: impl Into<String>, undo: impl Fn() + Send + Sync + 'static) {
        self.show(Toast { text: text.into(), is_error: false, undo: Some(std::sync::Arc::new(undo)) }, 20);
    }

    /// Runs something that changes the store, shows its failure if it has one, and has every view load again.
    pub fn change(self, action: impl Future<Output = Result<(), Failure>> + 'static) {
        spawn_local(async move {
            if let Err(failure) = action.await {
                self.complain(failure.message);
            }
            self.changes.announce();
        });
    }

    fn show(self, toast: Toast, seconds: u64) {
        let number = self.count.get_value() + 1;
        self.count.set_value(number);
        self.shown.set(Some(toast));
        let expire =
            move || self.shown.update(|shown| *shown = shown.take().filter(|_| self.count.get_value() != number));
        set_timeout(expire, Duration::from_secs(seconds));
    }
}

#[component]
pub fn ToastList() -> impl IntoView {
    let toasts = Toasts::current();
    let toast = move || {
        let Toast { text, is_error, undo } = toasts.shown.get()?;
        let undo = undo.map(|undo| {
            view! { <button on:click=move |_| { toasts.shown.set(None); undo() }>"Undo"</button> }
        });
        Some(view! {
            <div class="toast" class:error=is_error>
                <span>{text}</span>
                {undo}
                <button class="quiet" aria-label="Dismiss" on:click=move |_| toasts.shown.set(None)><Icon name="close" /></button>
            </div>
        })
    };
    view! { <div class="toasts" role="status">{toast}</div> }
}
