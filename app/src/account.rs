//! Who is signed in, and what they may do.

use leptos::prelude::*;
use profboard_api::Session;

#[derive(Clone, Copy)]
pub struct Account(StoredValue<Session>);

impl Account {
    pub fn provide(session: Session) {
        provide_context(Self(StoredValue::new(session)));
    }

    pub fn name(self) -> Option<String> {
        self.0.with_value(|session| session.name.clone())
    }

    pub fn current() -> Self {
        expect_context()
    }

    pub fn can_edit(self) -> bool {
        self.0.with_value(|session| session.can_edit)
    }

    /// What a link that teammates can open starts with.
    pub fn public_root(self) -> String {
        let own = || format!("{}{}/", window().location().origin().unwrap_or_default(), crate::address::prefix());
        self.0.with_value(|session| session.public_url.clone()).unwrap_or_else(own)
    }
}
