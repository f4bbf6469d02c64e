//! Attempts at the same work, ranked.

mod leaderboard;

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{Attempt, Campaign, CampaignQuery, format, link};
use profboard_charts::{Axis, BarRow, Bars, Ink, Series, Unit};

use crate::address::Address;
use crate::client::Remote;
use crate::components::{
    ChartCard, Choice, Command, CopyLink, Diagnostics, EditRun, Empty, Headline, PageHead, Scope, SearchBox, Switch,
    after_default, loaded, redrawn, time_options,
};

const CHARTED: usize = 30;

#[component]
pub fn CampaignPage() -> impl IntoView {
    crate::browser::set_title("Campaigns");
    let address = Address::current();
    let remote = Remote::<Campaign>::when(move || {
        (address.path() == "campaigns").then(|| link::campaign(&address.parse::<CampaignQuery>().unwrap_or_default()))
    });
    let project = Signal::derive(move || {
        let own = remote.value().and_then(|campaign| Some(campaign.attempts.first()?.runs[0].project()?.to_owned()));
        own.unwrap_or_default()
    });
    // A copied link stays with this work when another comes to have more attempts.
    let pinned = Signal::derive(move || {
        Vec::from_iter(remote.value().and_then(|campaign| Some(("workload", campaign.workloads.first()?.key.clone()))))
    });
    let (editing, marking) = (RwSignal::new(None), RwSignal::new(None));
    let body = loaded(remote, move |campaign| {
        if campaign.attempts.is_empty() {
            return view! {
                <Empty title="There are no attempts to rank">
                    <p>"A campaign ranks the runs of one program, such as one for each block size. Import each with what you changed:"</p>
                    <Command text="profboard import results --project gemm --tag block=128" />
                </Empty>
            }
            .into_any();
        }
        let runs = || campaign.attempts.iter().flat_map(|attempt| &attempt.runs);
        let scope =
            Scope::of_named_runs(&Vec::from_iter(runs().map(|run| run.name.as_str())), &profboard_api::gpus_of(runs()));
        scope.line("Figure", &campaign.figure.title).around(|| {
            view! {
                <Headline text=campaign.headline.clone() />
                <Diagnostics list=campaign.diagnostics.to_vec() />
                {leaderboard::table(&campaign, editing, marking)}
                {(campaign.attempts.len() > 2).then(|| view! { <ChartCard title="The best attempts" chart=Arc::new(bars(&campaign)) /> })}
            }
            .into_any()
        })
    });
    view! {
        <PageHead title="Campaigns"><super::home::PairingRules project /><CopyLink pinned /></PageHead>
        <div class="actions toolbar">
            <SearchBox param="q" label="Search runs" resets="workload" />
            {redrawn(move || remote.value().map(|campaign| menus(&campaign)))}
        </div>
        {body}
        <EditRun run=editing />
        <leaderboard::MarkInvalid runs=marking />
    }
}

fn menus(campaign: &Campaign) -> AnyView {
    let workloads = campaign
        .workloads
        .iter()
        .map(|work| (work.key.clone(), format!("{} ({})", work.label, format::count(work.runs))));
    let metrics = campaign.metrics.iter().map(|name| (name.clone(), name.clone()));
    let rows = campaign
        .rows
        .iter()
        .map(|row| (row.key.clone(), row.short_name.clone()))
        .filter(|_| campaign.figure.name.is_empty());
    let menu = |param: &'static str, label: &'static str, resets: &'static str, options: Vec<(String, String)>| {
        (options.len() > 1).then(|| view! { <span class="actions"><span class="muted">{label}</span><Choice param label options resets /></span> })
    };
    let has_repeats = campaign.attempts.iter().any(|attempt| attempt.runs.len() > 1);
    let is_separate = untrack(|| Address::current().get("separate").is_some());
    view! {
        {menu("workload", "Workload", "base row metric time", workloads.collect())}
        {menu("metric", "Rank by", "row time", after_default("Time", metrics))}
        {menu("time", "Time", "row", time_options(campaign.subject, &campaign.times))}
        {menu("row", "Part", "time", after_default("Everything", rows))}
        {(has_repeats || is_separate).then(|| view! { <Switch param="separate" label="List repeats apart" /> })}
    }
    .into_any()
}

fn bars(campaign: &Campaign) -> Bars {
    let Campaign { figure, attempts, .. } = campaign;
    let axis = match figure.unit.as_deref() {
        Some("ns") => Axis::linear(&figure.title, Unit::Nanoseconds),
        Some(unit) => Axis::linear(format!("{} ({unit})", figure.title), Unit::Quantity),
        None => Axis::linear(&figure.title, Unit::Quantity),
    };
    let row = |attempt: &Attempt| BarRow {
        remark: attempt.is_baseline.then(|| "baseline".to_owned()),
        ..BarRow::single(&attempt.label, attempt.value, Some(link::run(&attempt.runs[0].id)))
    };
    let ranked = attempts.iter().filter(|attempt| attempt.excluded.is_none()).enumerate();
    let rows = ranked.filter(|(at, attempt)| *at < CHARTED || attempt.is_baseline).map(|(_, attempt)| row(attempt));
    Bars::single(axis, Series::new(&figure.title, Ink::Series(0)), rows)
}
