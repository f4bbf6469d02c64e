//! Regressions in a list, and the page of one.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{Page, Regression, RegressionEdit, RegressionQuery, RegressionState, Trend, format, link};

use crate::account::Account;
use crate::client::{self, Remote};
use crate::components::{Card, ChartCard, Comments, CopyButton, Headline, Icon, Sentence, Toasts, loaded, redrawn};
use crate::project::Projects;

const AT_FIRST: usize = 3;

fn list(regressions: &[Regression]) -> AnyView {
    let item = |regression: &Regression| {
        let comments =
            (regression.comments > 0).then(|| format!(" · {}", format::counted(regression.comments, "comment")));
        view! {
            <li>
                <div class="stack">
                    <a class="sentence" href=link::regression(regression.id)><Sentence text=regression.finding.headline.clone() /></a>
                    <p class="muted">{place(regression)}{comments}</p>
                </div>
                {actions(regression)}
            </li>
        }
    };
    view! { <ul class="changes">{regressions.iter().map(item).collect_view()}</ul> }.into_any()
}

/// Where it is, and what became of it.
fn place(regression: &Regression) -> String {
    let Regression { project, finding, found_at, closed_at, accepted_by, .. } = regression;
    let by = accepted_by.as_ref().map(|name| format!(" by {name}")).unwrap_or_default();
    let fate = match regression.state {
        RegressionState::Open => "found".to_owned(),
        RegressionState::Accepted => format!("accepted{by}"),
        RegressionState::Gone => "went away".to_owned(),
    };
    let project =
        project.as_ref().filter(|name| **name != finding.workload).map(|name| format!("{name} · ")).unwrap_or_default();
    format!("{project}{} · {fate} {} UTC", finding.workload, format::date(closed_at.as_ref().unwrap_or(found_at)))
}

fn actions(regression: &Regression) -> AnyView {
    let (toasts, id, accepted) = (Toasts::current(), regression.id, regression.state == RegressionState::Open);
    let edit = move |_| {
        toasts.change(async move {
            client::patch::<Regression>(&link::regression(id), &RegressionEdit { accepted }).await.map(drop)
        })
    };
    let can_edit = Account::current().can_edit() && regression.state != RegressionState::Gone;
    view! {
        <div class="actions">
            {Projects::current().is_new(&regression.found_at).then(|| view! { <span class="chip new">"new"</span> })}
            <a class="button" href=regression.finding.compare_link.clone()><Icon name="compare" />"Compare before and after"</a>
            {can_edit.then(|| view! { <button title=accepted.then_some("This change is known and intended") on:click=edit>{if accepted { "Accept" } else { "Reopen" }}</button> })}
        </div>
    }
    .into_any()
}

pub fn open(regressions: Vec<Regression>) -> Option<AnyView> {
    let (first, rest) =
        regressions.split_at(if regressions.len() > AT_FIRST + 1 { AT_FIRST } else { regressions.len() });
    let (first, count) = (list(first), rest.len());
    let rest =
        (count > 0).then(|| view! { <details><summary>{format!("{count} more")}</summary>{list(rest)}</details> });
    (!regressions.is_empty()).then(|| {
        view! { <div class="regressions"><Card title="Open regressions">{first}{rest}</Card></div> }.into_any()
    })
}

/// Those that were accepted or went away, folded up.
#[component]
pub fn Closed(project: Memo<String>) -> impl IntoView {
    const SHOWN: usize = 50;
    let all = Remote::<Page<Regression>>::new(move || {
        format!("regressions?{}", link::query(&RegressionQuery { project: Some(project.get()), state: None }))
    });
    redrawn(move || {
        let all = all.value()?;
        let closed =
            Vec::from_iter(all.items.iter().filter(|one| one.state != RegressionState::Open).take(SHOWN).cloned());
        let title = format::counted(closed.len() as u64, "closed regression");
        (!closed.is_empty()).then(|| {
            untrack(
                || view! { <details class="closed"><summary class="muted">{title}</summary>{list(&closed)}</details> },
            )
        })
    })
}

#[component]
pub fn RegressionPage() -> impl IntoView {
    crate::browser::set_title("Regression");
    let id = crate::pages::path_part("id");
    let remote = Remote::<Regression>::new(move || format!("regressions/{}", id.get()));
    let trend = Remote::<Trend>::when(move || Some(remote.value()?.finding.trend_link.clone()));
    let head = loaded(remote, move |regression| {
        let class = if regression.state == RegressionState::Open { "verdict slower" } else { "chip" };
        let chart = move || {
            let (trend, page) = (trend.value()?, remote.value()?.finding.trend_link.clone());
            let tools = move || view! { <a class="button small" href=page.clone()>"Open in Trends"</a> };
            Some(untrack(
                || view! { <ChartCard title=trend.title.clone() chart=Arc::new(profboard_charts::trend::plot(&trend)) tools /> },
            ))
        };
        view! {
            <div class="page-head">
                <h1>{format!("Regression {}", regression.id)}<span class=class>{regression.state.word()}</span></h1>
                <div class="actions">{actions(&regression)}<CopyButton text=Account::current().public_root() + &link::regression(regression.id) what="link" /></div>
            </div>
            <Headline text=regression.finding.headline.clone() />
            <p class="muted">{place(&regression)}</p>
            {redrawn(chart)}
        }
    });
    let is_found = Memo::new(move |before| remote.value().is_some() || before == Some(&true));
    let thread = move || is_found.get().then(|| format!("regression:{}", id.get()));
    view! { {head}{redrawn(move || thread().map(|about| untrack(|| view! { <Card title="Comments"><Comments about /></Card> })))} }
}
