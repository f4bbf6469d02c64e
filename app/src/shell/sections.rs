//! The main navigation, and the choice of a project.

use leptos::prelude::*;
use profboard_api::{BENCHMARK_FORMAT, Facets, link};

use crate::address::Address;
use crate::client::Remote;
use crate::project::{self, Projects};

pub struct Section {
    pub title: &'static str,
    pub link: &'static str,
    /// The question that it answers.
    pub purpose: &'static str,
    /// One with nothing to show stays out of the navigation. The finder still leads to it.
    has_content: fn(&Facets) -> bool,
}

#[rustfmt::skip]
pub const SECTIONS: &[Section] = &[
    Section { title: "Runs", link: "./", purpose: "Projects, regressions and every run", has_content: |_| true },
    Section { title: "Compare", link: "compare", purpose: "Did it get faster, and why?", has_content: |all| all.runs > 1 },
    Section { title: "Campaigns", link: "campaigns", purpose: "Which attempt is the best?", has_content: |all| all.runs > 2 },
    Section { title: "Trends", link: "trends", purpose: "When did it change?", has_content: |all| all.runs > 3 },
    Section { title: "Ensembles", link: "ensembles", purpose: "How does it scale with ranks or size?", has_content: |all| all.runs > 2 },
    Section { title: "Architectures", link: "architectures", purpose: "How does it run on other GPUs?", has_content: |all| all.gpus > 1 },
    Section { title: "Benchmarks", link: "benchmarks", purpose: "Which implementation wins in TritonBench?", has_content: |all| all.format.iter().any(|format| format.value == BENCHMARK_FORMAT) },
    Section { title: "SQL", link: "sql", purpose: "Any other question about the data", has_content: |all| all.runs > 0 },
    Section { title: "Saved", link: "saved", purpose: "Views that the team has saved", has_content: |all| all.views > 0 },
];

#[component]
pub fn Navigation(facets: Remote<Facets>) -> impl IntoView {
    let (address, projects) = (Address::current(), Projects::current());
    let links = SECTIONS.iter().map(|section| {
        let is_current = move || match (section.link, address.path()) {
            ("./", path) => path.is_empty() || path.starts_with("runs") || path.starts_with("regressions"),
            (link, path) => path.starts_with(link),
        };
        let is_shown = move || is_current() || (section.has_content)(&facets.value().unwrap_or_default());
        view! {
            <a href=move || projects.within(section.link) title=section.purpose hidden=move || !is_shown() aria-current=move || is_current().then_some("page")>{section.title}</a>
        }
    });
    view! { <nav aria-label="Main">{links.collect_view()}</nav> }
}

/// There is none until some run has a project.
#[component]
pub fn ProjectChoice() -> impl IntoView {
    let (address, projects) = (Address::current(), Projects::current());
    let choose = move |event| {
        let (name, path) = (event_target_value(&event), untrack(|| address.path()));
        projects.enter(name.clone());
        let page = if Projects::filters(&path) && !path.is_empty() { path } else { "./".to_owned() };
        let query =
            if name.is_empty() { String::new() } else { link::encode(&[(project::PARAMETER.to_owned(), name)]) };
        address.go(&link::with_query(page, &query));
    };
    let names = Memo::new(move |_| {
        let (mut names, current) = (projects.names(), projects.current.get());
        names.extend((!current.is_empty() && !names.contains(&current)).then_some(current));
        names
    });
    crate::components::redrawn(move || {
        let option = |name: String| {
            view! { <option value=name.clone() prop:selected={let name = name.clone(); move || projects.current.get() == name}>{if name.is_empty() { "All projects".to_owned() } else { name.clone() }}</option> }
        };
        let options = [String::new()].into_iter().chain(names.get()).map(option).collect_view();
        (!names.read().is_empty()).then(|| view! { <select class="project-choice" aria-label="Current project" on:change=choose>{options}</select> })
    })
}
