//! What limits kernels, in sentences.

use std::sync::Arc;

use leptos::prelude::*;
use profboard_api::{Finding, FindingKind, Findings, Fix, KernelFindings, RunDetail, format, link};

use super::{Target, needs_counters};
use crate::client::Remote;
use crate::components::{Card, Diagnostics, Headline, Pager, Sentence, loaded, narrowed, redrawn};

const PAGE_KERNELS: u64 = 20;

/// For the tab of a run.
pub fn of_run(run: Arc<RunDetail>) -> AnyView {
    let (id, page) = (StoredValue::new(run.run.id.clone()), crate::address::Address::current().watch("findings.page"));
    let total = RwSignal::new(u64::MAX);
    let route = move || {
        let page = page.get().parse::<u64>().unwrap_or(1).clamp(1, total.get().div_ceil(PAGE_KERNELS).max(1));
        narrowed(format!("runs/{}/findings?limit={PAGE_KERNELS}&offset={}", id.get_value(), (page - 1) * PAGE_KERNELS))
    };
    loaded(Remote::<Findings>::new(route), move |found| {
        total.set(found.total);
        let warnings = view! { <Diagnostics list=found.diagnostics.to_vec() /> };
        if found.total == 0 && found.fixes.is_empty() {
            return view! { <Headline text=found.headline.clone() />{warnings}{nothing()} }.into_any();
        }
        let (total, text) = (found.total, found.headline.clone());
        let fixes = (!found.fixes.is_empty()).then(|| fixes(&id.get_value(), &found));
        let shown = found.items.iter().map(|item| kernel_card(&id.get_value(), item)).collect_view();
        view! {
            <Headline text />
            {warnings}
            {fixes}
            {shown}
            <Pager param="findings.page" total size=PAGE_KERNELS />
        }
        .into_any()
    })
}

fn fixes(run: &str, found: &Findings) -> AnyView {
    let largest = found.fixes.iter().map(|fix| fix.share).fold(0.0, f64::max);
    let entry = |fix: &Fix| {
        let page = |query: &str| link::with_query(link::run(run), query);
        let (evidence, label) = match (&fix.kernel, &fix.row) {
            (Some(kernel), _) => (link::kernel(run, kernel), "Open the kernel"),
            (_, Some(row)) => (page(&format!("tab=efficiency&open={row}")), "See its efficiency"),
            _ => (page("tab=timeline"), "Open the timeline"),
        };
        view! {
            <li>
                <div>
                    <strong><Sentence text=fix.finding.title.clone() /></strong>
                    <p><Sentence text=fix.finding.evidence.clone() />" "<a href=narrowed(evidence)>{label}</a></p>
                    <p class="muted">"Next: "<Sentence text=fix.finding.next_step.clone() /></p>
                </div>
                <div class="saving" class:rough=fix.is_rough>
                    <b>{fix.saving()}</b>
                    <span class="meter"><i style:width=format!("{}%", 100.0 * fix.share / largest)></i></span>
                </div>
            </li>
        }
    };
    let (entries, of) = (found.fixes.iter().map(entry).collect_view(), found.saved_of.clone());
    let tools = move || view! { <span class="muted">"The most that each could save of "{of.clone()}</span> };
    view! { <Card title="What to fix first" tools><ol class="fixes">{entries}</ol></Card> }.into_any()
}

/// For a kernel's page. Where it `is_expected` that there are findings, it says so if there are none.
pub fn of_kernel(target: &Target, is_expected: bool) -> AnyView {
    let route = format!("runs/{}/findings?kernel={}", target.run.run.id, target.kernel.as_deref().unwrap_or_default());
    let remote = Remote::<Findings>::new(move || narrowed(route.clone()));
    let show = move |found: Arc<Findings>| {
        let cards = found.items.iter().map(|item| {
            let title = item.gpu.as_ref().map_or("Findings".to_owned(), |gpu| format!("Findings on {gpu}"));
            view! { <section class="card" aria-label=title.clone()><header><h2>{title.clone()}</h2></header>{list(&item.findings)}</section> }
        });
        view! {
            <Diagnostics list=found.diagnostics.to_vec() />
            {cards.collect_view()}
            {(is_expected && found.items.is_empty()).then(|| view! { <p class="muted">{SILENCE}</p> })}
        }
    };
    if is_expected { loaded(remote, show) } else { redrawn(move || remote.value().map(show)) }
}

const SILENCE: &str = "No finding: the calls are too short to judge, or the counters too few or too doubtful.";

fn nothing() -> AnyView {
    let hint = "Launch data shows problems with grid size, occupancy and scratch memory. To find what limits a kernel, \
                give its FLOPs and bytes on the Efficiency tab, or record counters on long calls.";
    needs_counters("There is too little evidence for a fix", hint)
}

fn kernel_card(run: &str, item: &KernelFindings) -> AnyView {
    let facts =
        [item.gpu.clone(), item.total_ns.map(|ns| format::duration(ns as f64)), item.share.map(format::percent)];
    view! {
        <section class="card" aria-label=item.short_name.clone()>
            <header>
                <h2 class="kernel"><a class="name" href=narrowed(link::kernel(run, &item.key))>{item.short_name.clone()}</a></h2>
                <span class="muted number">{facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")}</span>
            </header>
            {list(&item.findings)}
        </section>
    }
    .into_any()
}

fn list(findings: &[Finding]) -> AnyView {
    let entry = |finding: &Finding| {
        let tone = match finding.kind {
            FindingKind::MemoryBound | FindingKind::CacheBound | FindingKind::ComputeBound => "bound",
            FindingKind::Unsaturated => "neutral",
            _ => "fault",
        };
        view! {
            <li class=tone>
                <strong>{finding.title.clone()}</strong>
                <p><Sentence text=finding.evidence.clone() /></p>
                <p class="muted">"Next: "{finding.next_step.clone()}</p>
            </li>
        }
    };
    view! { <ul class="findings">{findings.iter().map(entry).collect_view()}</ul> }.into_any()
}
