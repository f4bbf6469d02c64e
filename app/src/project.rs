//! The project that the user is in, which stays while they move between pages, and what is new since their last visit.

use leptos::prelude::*;
use profboard_api::{self as api, ProjectQuery, link};

use crate::address::Address;
use crate::browser::Kept;
use crate::client::Remote;

pub const PARAMETER: &str = "project";
/// These show the runs of the project in their address, and all runs where it names none.
const PAGES_OF_A_PROJECT: [&str; 5] = ["", "runs", "campaigns", "trends", "ensembles"];
/// A tab goes on marking what was new when it opened, so each tab has its own `SINCE`.
const SINCE: &str = "since";
const LAST_VISIT: &str = "last-visit";

#[derive(Clone, Copy)]
pub struct Projects {
    pub all: Remote<api::Projects>,
    /// Empty for all runs.
    pub current: RwSignal<String>,
    since: RwSignal<Option<String>>,
}

impl Projects {
    /// Call once, inside the router.
    pub fn provide(address: Address) -> Self {
        let since = RwSignal::new(Kept::InTab.get(SINCE).or_else(|| Kept::InBrowser.get(LAST_VISIT)));
        let all = Remote::new(move || {
            link::with_query("projects".into(), &link::query(&ProjectQuery { since: since.get() }))
        });
        let projects = Self { all, current: RwSignal::new(Kept::InTab.get(PARAMETER).unwrap_or_default()), since };
        Effect::new(move || {
            let Some(now) = all.value().map(|all| all.now.clone()) else { return };
            Kept::InBrowser.set(LAST_VISIT, &now);
            match since.get_untracked() {
                Some(since) => Kept::InTab.set(SINCE, &since),
                None => since.set(Some(now)),
            }
        });
        Effect::new(move || {
            // A page of chosen runs says nothing of the project.
            let is_of_chosen_runs = ["runs", "upload", "workload"].iter().any(|name| address.get(name).is_some());
            let named = address.get(PARAMETER);
            if Self::filters(&address.path()) && (named.is_some() || !is_of_chosen_runs) {
                projects.enter(named.unwrap_or_default());
            }
        });
        provide_context(projects);
        projects
    }

    pub fn current() -> Self {
        expect_context()
    }

    pub fn filters(path: &str) -> bool {
        PAGES_OF_A_PROJECT.contains(&path)
    }

    pub fn enter(self, name: String) {
        if self.current.get_untracked() != name {
            Kept::InTab.set(PARAMETER, &name);
            self.current.set(name);
        }
    }

    pub fn names(self) -> Vec<String> {
        let mut names =
            Vec::from_iter(self.all.value().iter().flat_map(|all| &all.items).filter_map(|one| one.name.clone()));
        names.sort_by(|a, b| api::format::natural_order(a, b));
        names
    }

    /// The link to a page without parameters, within the current project.
    pub fn within(self, page: &str) -> String {
        let (name, all) = (self.current.get(), self.all.value());
        if name.is_empty() || !Self::filters(page.trim_start_matches("./")) {
            return page.to_owned();
        }
        // Its trend opens on the work that ran last.
        let own = all.iter().flat_map(|all| &all.items).find(|one| one.name.as_ref() == Some(&name));
        let trend =
            own.and_then(|own| own.series.as_ref()).filter(|_| page == "trends").map(|series| series.link.clone());
        trend.unwrap_or_else(|| link::with_query(page.to_owned(), &link::encode(&[(PARAMETER.to_owned(), name)])))
    }

    /// `time` is in RFC 3339, which sorts as text.
    pub fn is_new(self, time: &str) -> bool {
        self.since.read().as_deref().is_some_and(|since| time > since)
    }

    pub fn mark_as_seen(self) {
        self.since.set(untrack(|| self.all.value()).map(|all| all.now.clone()));
    }
}
