//! What the front page has above its runs: open regressions, news, and each project's latest result.

mod regressions;
mod rules;

use leptos::prelude::*;
use profboard_api::{NewRemark, Project, ResultSeries, format, link};
pub use regressions::RegressionPage;
pub use rules::PairingRules;

use crate::address::Address;
use crate::components::{Card, RunLink, redrawn};
use crate::project::Projects;

const PROJECTS_AT_FIRST: usize = 6;
const SHOWN_COMMENTS: usize = 3;

/// Nothing at all for someone with no project, no regression and no news.
#[component]
pub fn Overview() -> impl IntoView {
    let (address, projects) = (Address::current(), Projects::current());
    let (chosen, shows_all) = (address.watch(crate::project::PARAMETER), address.watch("projects"));
    let overview = redrawn(move || {
        let (all, chosen) = (projects.all.value()?, chosen.get());
        let own =
            Vec::from_iter(all.items.iter().filter(|one| chosen.is_empty() || one.name.as_ref() == Some(&chosen)));
        let has_projects = own.iter().any(|one| one.name.is_some());
        let shown = if shows_all.get() == "all" { own.len() } else { PROJECTS_AT_FIRST };
        let more = (own.len() > shown).then(|| {
            view! { <a class="more" href=move || address.with(&[("projects", "all")])>{format!("Show all {}", own.len())}</a> }
        });
        let table = has_projects.then(|| {
            let title = if chosen.is_empty() { "Projects" } else { "Latest result" };
            let rows = own.iter().take(shown).map(|one| row(one)).collect_view();
            view! { <Card title><ul class="projects">{rows}</ul>{more}</Card> }
        });
        let open = Vec::from_iter(own.iter().flat_map(|one| one.regressions.iter().cloned()));
        Some(untrack(|| view! { {news(&own)}{regressions::open(open)}{table} }))
    });
    view! { {overview}<regressions::Closed project=chosen /> }
}

/// Those of these regressions that are still open.
pub fn open_regressions(ids: Vec<i64>) -> AnyView {
    let projects = Projects::current();
    redrawn(move || {
        let all = projects.all.value()?;
        let open = all.items.iter().flat_map(|one| &one.regressions).filter(|one| ids.contains(&one.id));
        untrack(|| regressions::open(open.cloned().collect()))
    })
}

fn news(projects: &[&Project]) -> Option<AnyView> {
    let (visits, runs) = (Projects::current(), projects.iter().map(|one| one.new_runs).sum::<u64>());
    let found =
        projects.iter().flat_map(|one| &one.regressions).filter(|one| visits.is_new(&one.found_at)).count() as u64;
    let remarks = Vec::from_iter(projects.iter().flat_map(|one| &one.new_comments));
    let counts = [(runs, "new run"), (found, "new regression")].into_iter().filter(|(count, _)| *count > 0);
    let mut parts = Vec::from_iter(counts.map(|(count, noun)| format::counted(count, noun)));
    parts.extend((!remarks.is_empty()).then(|| "new comments".to_owned()));
    let remark = |NewRemark { comment, on, link }: NewRemark| {
        view! { <p class="clipped-line"><strong>{comment.author}</strong>" on "<a href=link>{on}</a>": "{comment.text}</p> }
    };
    (!parts.is_empty()).then(|| {
        view! {
            <section class="news" aria-label="Since your last visit">
                <div class="actions">
                    <p class="grow"><strong>"Since your last visit: "</strong>{parts.join(", ")}"."</p>
                    <button class="small" on:click=move |_| visits.mark_as_seen()>"Mark as seen"</button>
                </div>
                {remarks.into_iter().take(SHOWN_COMMENTS).cloned().map(remark).collect_view()}
            </section>
        }
        .into_any()
    })
}

fn row(project: &Project) -> AnyView {
    let name = match &project.name {
        Some(name) => view! { <a href=link::project(name)>{name.clone()}</a> }.into_any(),
        None => view! { <span class="muted">"No project"</span> }.into_any(),
    };
    let series = project.series.as_ref();
    let result = match series.and_then(|series| Some((series, *series.values.last()?))) {
        Some((series, value)) => view! { <strong>{series.format(value)}</strong>" "<span class="muted">{format::uncapitalized(&series.title)}</span> }.into_any(),
        None => project.latest.time_text().into_any(),
    };
    let open = project.regressions.len() as u64;
    view! {
        <li>
            <div class="actions"><strong>{name}</strong>
                {(project.new_runs > 0).then(|| view! { <span class="chip new">{format!("{} new", format::count(project.new_runs))}</span> })}
                {(open > 0).then(|| view! { <span class="verdict slower">{format::counted(open, "regression")}</span> })}
            </div>
            <div>{series.filter(|series| series.values.len() > 1).map(sparkline)}</div>
            <div class="clipped-line">{result}</div>
            <div><RunLink run=project.latest.clone() /></div>
            <div class="number muted">{format::counted(project.runs, "run")}</div>
        </li>
    }
    .into_any()
}

/// It spans at least a fifth of its values, so that noise looks flat.
fn sparkline(series: &ResultSeries) -> AnyView {
    let values = || series.values.iter().copied();
    let (low, high) = (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
    let span = (high - low).max(0.2 * high.abs()).max(f64::MIN_POSITIVE);
    let step = 136.0 / (series.values.len() - 1) as f64;
    let point = |(at, value): (usize, f64)| {
        format!("{:.1},{:.1}", 2.0 + step * at as f64, 13.0 - 22.0 * (value - (low + high) / 2.0) / span)
    };
    let label = format!(
        "{} of the last {} runs, between {} and {}",
        series.title,
        series.values.len(),
        series.format(low),
        series.format(high)
    );
    view! {
        <a class="sparkline" href=series.link.clone() title=label.clone() aria-label=label>
            <svg viewBox="0 0 140 26" aria-hidden="true"><polyline points=Vec::from_iter(values().enumerate().map(point)).join(" ") /></svg>
        </a>
    }
    .into_any()
}
