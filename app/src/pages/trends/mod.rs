//! Runs over time, and the changes in them.

mod runs;

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{ALL_WORKLOADS, Trend, TrendChange, TrendQuery, format, link};

use crate::address::Address;
use crate::client::Remote;
use crate::components::{
    Card, ChartCard, Choice, Command, CopyLink, Diagnostics, Empty, Headline, Icon, PageHead, Scope, SearchBox,
    Sentence, Switch, after_default, follow_selection, loaded, redrawn, selection_scope,
};

const SHOWN_CAUSES: usize = 4;
/// The parameters that name something of one workload, which another may lack.
const OF_A_WORKLOAD: &str = "row per_call metric time x split by";

#[component]
pub fn TrendsPage() -> impl IntoView {
    crate::browser::set_title("Trends");
    let address = Address::current();
    let trend = Remote::<Trend>::when(move || {
        (address.path() == "trends")
            .then(|| follow_selection(link::trends(&address.parse::<TrendQuery>().unwrap_or_default())))
    });
    // What the server picked goes into the address, so that other choices, edits and copied links stay with it.
    Effect::new(move || {
        let Some(trend) = trend.value().filter(|_| untrack(|| address.path() == "trends" && !trend.is_loading.get()))
        else {
            return;
        };
        let workload =
            trend.choices.workloads.first().map(|workload| workload.key.as_str()).filter(|key| *key != ALL_WORKLOADS);
        let split = trend.choices.split.first().map(String::as_str).filter(|split| *split != "arch");
        let picked = [("workload", workload), ("split", split)]
            .into_iter()
            .filter(|(name, _)| untrack(|| address.get(name)).is_none());
        let picked = Vec::from_iter(picked.filter_map(|(name, value)| Some((name, value?))));
        if !picked.is_empty() {
            address.replace(&picked);
        }
    });
    view! {
        <PageHead title="Trends"><CopyLink /></PageHead>
        <div class="actions toolbar">
            <SearchBox param="q" label="Search runs" resets=format!("workload {OF_A_WORKLOAD}") />
            {redrawn(move || trend.value().map(|trend| menus(&trend)))}
        </div>
        {loaded(trend, |trend| scope(&trend).around(|| body(trend)))}
    }
}

/// A list whose first entry is the default.
fn with_default(values: &[String]) -> Vec<(String, String)> {
    let keys = [String::new()].into_iter().chain(values.iter().skip(1).cloned());
    keys.zip(values.iter().cloned()).collect()
}

fn menus(trend: &Trend) -> impl IntoView + use<> {
    let choices = &trend.choices;
    let is_timed = trend.subject.adds_up();
    let rows = choices.rows.iter().map(|row| (row.key.clone(), row.short_name.clone()));
    let metrics = choices.metrics.iter().map(|metric| (metric.clone(), metric.clone()));
    let workloads = choices.workloads.iter();
    let workloads =
        workloads.map(|work| (work.key.clone(), format!("{} ({})", work.label, format::count(work.runs)))).collect();
    let menu = |param: &'static str, label: &'static str, options: Vec<(String, String)>| {
        (options.len() > 1).then(
            || view! { <span class="actions"><span class="muted">{label}</span><Choice param label options resets=match param { "workload" => OF_A_WORKLOAD, "by" => "row per_call", _ => "" } /></span> },
        )
    };
    let has_row = is_timed && untrack(|| Address::current().get("row").is_some());
    view! {
        {menu("workload", "Workload", workloads)}
        {menu("by", "By", crate::components::subject_options(trend.subject, &choices.subjects))}
        {menu("metric", "Plot", after_default(if is_timed { "Time" } else { "Automatic" }, metrics))}
        {menu("time", "Time", crate::components::time_options(trend.subject, &choices.times))}
        {menu("row", "Part", after_default(if is_timed { "Everything" } else { "All" }, rows))}
        {menu("x", "Over", with_default(&choices.x))}
        {menu("split", "A line per", choices.split.iter().map(|field| (field.clone(), field.clone())).collect())}
        {has_row.then(|| view! { <Switch param="per_call" label="Per call" /> })}
    }
}

fn scope(trend: &Trend) -> Scope {
    let names = Vec::from_iter(trend.lines.iter().flat_map(|line| &line.points).map(|point| point.name.as_str()));
    let workload = trend.choices.workloads.first().map(|workload| workload.label.clone()).unwrap_or_default();
    let scope = Scope::of_named_runs(&names, &trend.gpus).line("Figure", &trend.title).line("Workload", workload);
    selection_scope(scope, "")
        .parameter("Search", "q")
        .parameter("Project", "project")
        .parameter("Tags", "tag")
        .parameter("Architecture", "arch")
}

fn body(trend: Arc<Trend>) -> AnyView {
    let warnings = view! { <Diagnostics list=trend.diagnostics.to_vec() /> };
    if trend.lines.iter().all(|line| line.points.iter().all(|point| point.value.is_none())) {
        let address = Address::current();
        let asked =
            Vec::from_iter(["metric", "row", "x"].into_iter().filter_map(|name| Some((name, address.get(name)?))));
        let advice = match asked.first() {
            Some((name, value)) => view! {
                <p>{if *name == "row" { "These runs do not have the chosen kernel or region.".to_owned() } else { format!("These runs have no {value}.") }}</p>
                <a class="button" href=address.with(&[("metric", ""), ("row", ""), ("x", "")])>"Plot their time"</a>
            }
            .into_any(),
            None => view! {
                <p>"No run with kernels, regions or benchmarks matches. Import each night's result like this:"</p>
                <Command text="profboard import results --project solver --tag commit=$(git rev-parse --short HEAD)" />
            }
            .into_any(),
        };
        return view! {
            {warnings}
            <Empty title="There is nothing to plot">
                {advice}
            </Empty>
        }
        .into_any();
    }
    let changes = trend.changes.iter().map(change).collect_view();
    view! {
        <Headline text=trend.headline.clone() />
        {warnings}
        <ChartCard title=trend.title.clone() chart=Arc::new(profboard_charts::trend::plot(&trend)) />
        {(!trend.changes.is_empty()).then(|| view! { <Card title="Changes"><ul class="changes">{changes}</ul></Card> })}
        {runs::table(&trend)}
    }
    .into_any()
}

fn change(change: &TrendChange) -> AnyView {
    let address = Address::current();
    let causes = change.causes.iter().take(SHOWN_CAUSES).cloned().map(|cause| {
        let key = cause.name.key;
        view! {
            <a class="chip" href=move || address.with(&[("row", &key)]) title=cause.name.kernel>
                <code>{cause.name.short_name}</code>{format::change(cause.change_ns as f64)}
            </a>
        }
    });
    view! {
        <li>
            <div class="stack"><p><Sentence text=change.headline.clone() /></p><div class="actions">{causes.collect_view()}</div></div>
            <a class="button" href=change.link.clone()><Icon name="compare" />"Compare before and after"</a>
        </li>
    }
    .into_any()
}
