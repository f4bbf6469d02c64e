//! What surrounds every page: routes, navigation, sign-in and messages.

mod palette;
mod sections;
mod session;
mod shortcuts;
mod theme;

use leptos::prelude::*;
use leptos_router::components::{FlatRoutes, Route, Router};
use leptos_router::path;
use profboard_api::{Facets, link};

pub use self::sections::SECTIONS;
use crate::account::Account;
use crate::address::{self, Address};
use crate::client::{Changes, Remote};
use crate::components::{CommentPanel, Empty, Icon, SelectionNotice, ToastList, Toasts, Warnings};
use crate::pages;
use crate::project::Projects;

#[component]
pub fn App() -> impl IntoView {
    theme::apply_stored();
    Changes::provide();
    Toasts::provide();
    view! {
        <Router base=address::prefix()>
            <session::SignedIn>
                <Frame />
            </session::SignedIn>
            <ToastList />
        </Router>
    }
}

#[component]
fn Frame() -> impl IntoView {
    let (address, account) = (Address::provide(), Account::current());
    let (projects, facets) = (Projects::provide(address), Remote::<Facets>::new(|| "facets".to_owned()));
    provide_context(facets);
    pages::import::Importer::provide();
    let is_from_the_future =
        move || address.get("v").and_then(|v| v.parse::<u32>().ok()).is_some_and(|v| v > link::VERSION);
    view! {
        <header class="top">
            <a class="brand" href=move || projects.within("./")><span class="logo" aria-hidden="true"><i></i><i></i><i></i></span>"profboard"</a>
            <sections::ProjectChoice />
            <sections::Navigation facets />
            <div class="actions">
                <shortcuts::Shortcuts />
                {account.can_edit().then(|| view! { <a class="button" href="import"><Icon name="upload" />"Import"</a> })}
                <theme::ThemeButton />
                <session::SignOut />
            </div>
        </header>
        <main>
            <Show when=is_from_the_future>
                <Warnings warnings=vec!["This link was made by a newer profboard, so parts of it may be ignored.".to_owned()] />
            </Show>
            <pages::saved::SavedBanner />
            <pages::saved::MissingRunsNotice />
            <SelectionNotice />
            <FlatRoutes fallback=|| view! { <Empty title="There is no such page"><a href="./">"Go to the runs"</a></Empty> }>
                <Route path=path!("") view=pages::runs::RunsPage />
                <Route path=path!("runs") view=pages::runs::RunsPage />
                <Route path=path!("import") view=pages::import::ImportPage />
                <Route path=path!("runs/:id") view=pages::run::RunPage />
                <Route path=path!("runs/:id/kernels/:key") view=pages::kernel::KernelPage />
                <Route path=path!("regressions/:id") view=pages::home::RegressionPage />
                <Route path=path!("campaigns") view=pages::campaign::CampaignPage />
                <Route path=path!("trends") view=pages::trends::TrendsPage />
                <Route path=path!("ensembles") view=pages::ensembles::EnsemblesPage />
                <Route path=path!("saved") view=pages::saved::SavedPage />
                <Route path=path!("v/:id") view=pages::saved::ShortLinkPage />
                <Route path=path!("compare") view=pages::compare::ComparePage />
                <Route path=path!("architectures") view=pages::architectures::ArchitecturesPage />
                <Route path=path!("architectures/devices") view=pages::architectures::CataloguePage />
                <Route path=path!("benchmarks") view=pages::benchmarks::BenchmarksPage />
                <Route path=path!("sql") view=pages::sql::SqlPage />
            </FlatRoutes>
        </main>
        <CommentPanel />
        <pages::import::DropAnywhere />
    }
}
