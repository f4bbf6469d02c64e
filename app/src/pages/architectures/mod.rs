//! One workload across GPUs.

mod catalogue;
mod charts;
mod tables;

use std::sync::Arc;

pub use catalogue::CataloguePage;
use leptos::prelude::*;
use profboard_api::{
    ArchitectureGpu, ArchitectureQuery, Architectures, CompareQuery, MAX_SIDES, Page, RunSet, format, link,
};
use profboard_charts::Ink;

use super::analysis::roofline;
use crate::address::Address;
use crate::client::Remote;
use crate::components::{
    Card, Command, CopyLink, Diagnostics, Empty, Headline, Icon, PageHead, RunPicker, Scope, Switch, icon_button,
    loaded, narrowed, redrawn, second_headline, selection_scope, synthetic_chip,
};

#[component]
pub fn ArchitecturesPage() -> impl IntoView {
    crate::browser::set_title("Architectures");
    let (address, is_picking) = (Address::current(), RwSignal::new(false));
    let query = Memo::new(move |_| address.parse::<ArchitectureQuery>().unwrap_or_default());
    let has_runs = Memo::new(move |_| !query.read().run.is_empty());
    let add = Callback::new(move |ids: Vec<String>| {
        let mut runs = query.get_untracked().run;
        let added: Vec<String> = ids.into_iter().filter(|id| !runs.contains(id)).collect();
        runs.extend(added);
        address.set_all("run", &runs);
    });
    let max = Memo::new(move |_| MAX_SIDES.saturating_sub(query.read().run.len()));
    let as_comparison = move || {
        let ArchitectureQuery { run, selection, pair } = query.get();
        let (base, candidate) = run.split_first().filter(|(_, others)| !others.is_empty())?;
        let (base, candidate) = (base.clone(), candidate.to_vec());
        let query = CompareQuery { base, candidate, selection, pair, ..CompareQuery::default() };
        Some(view! { <a class="button" href=link::compare(&query)><Icon name="compare" />"Open in Compare"</a> })
    };
    view! {
        <PageHead title="Architectures">
            <button class:primary=move || !has_runs.get() on:click=move |_| is_picking.set(true)>
                <Icon name="add" />{move || if has_runs.get() { "Add runs" } else { "Choose runs" }}
            </button>
            {as_comparison}
            <a class="button" href="architectures/devices">"Device catalogue"</a>
            <Show when=move || has_runs.get()><CopyLink /></Show>
        </PageHead>
        {redrawn(move || if has_runs.get() { untrack(|| across_gpus(query)) } else { untrack(suggestions) })}
        <RunPicker title="Runs of one workload" is_open=is_picking on_pick=add max hint="One run for each GPU. The first is the baseline." />
    }
}

fn suggestions() -> AnyView {
    loaded(Remote::<Page<RunSet>>::new(|| "architectures/sets".to_owned()), |sets| {
        if sets.items.is_empty() {
            return view! {
                <Empty title="How much faster is it on another GPU?">
                    <p>"Record the same workload on each GPU, import the results, and choose those runs. With counters, the page also tells what the hardware predicts."</p>
                    <Command label="AMD" text="rocprof-compute profile -n results -- ./app" />
                    <Command label="Hygon" text="hipprof --hip-trace ./app" />
                </Empty>
            }
            .into_any();
        }
        let entry = |set: &RunSet| {
            let query = ArchitectureQuery { run: set.runs.clone(), ..ArchitectureQuery::default() };
            let chips = set.gpus.iter().map(|gpu| view! { <span class="chip">{gpu.clone()}</span> }).collect_view();
            view! { <li><a href=link::architectures(&query)><strong>{set.name.clone()}</strong><span class="actions">{chips}</span></a></li> }
        };
        let entries = sets.items.iter().map(entry).collect_view();
        view! {
            <Headline text="How much faster is it on another GPU? Open a workload that ran on several, or choose the runs yourself.".to_owned() />
            <Card title="Workloads on several GPUs"><ul class="run-sets">{entries}</ul></Card>
        }
        .into_any()
    })
}

fn across_gpus(query: Memo<ArchitectureQuery>) -> AnyView {
    let remote = Remote::<Architectures>::when(move || {
        query.with(|query| (!query.run.is_empty()).then(|| link::architectures(query)))
    });
    loaded(remote, move |answer: Arc<Architectures>| {
        if answer.subject == profboard_api::Subject::Benchmarks {
            return super::benchmarks::of_address();
        }
        let (runs, scope) = (query.get().run, scope(&answer, &query.get()));
        let inks = Ink::distinct(answer.gpus.iter().map(|gpu| gpu.run.id.as_str()));
        let cards = answer.gpus.iter().zip(inks).enumerate().map(|(side, (gpu, ink))| gpu_card(gpu, ink, side, &runs));
        view! {
            <div class="headlines"><Headline text=answer.headline.clone() />{second_headline(answer.rows_headline.clone())}</div>
            <div class="gpu-cards">{cards.collect_view()}</div>
            {scope.clone().around(|| super::gaps::view(&answer.outcomes))}
            <Diagnostics list=answer.diagnostics.to_vec() />
            <div class="actions"><Switch param="hide_setup" label="Hide set-up kernels" /></div>
            {scope.clone().around(|| charts::view(&answer))}
            {roofline::beside(runs.clone(), None)}
            {Scope::of_runs(runs.clone()).around(|| tables::peaks(&answer))}
            {scope.around(|| tables::kernels(&answer))}
        }
        .into_any()
    })
}

fn scope(answer: &Architectures, query: &ArchitectureQuery) -> Scope {
    let row_name = |pair: &String| {
        let is_member = |key: &str| pair.split('.').any(|member| member == key);
        let row = answer.rows.iter().find(|row| row.cells.iter().flatten().any(|cell| is_member(&cell.key)))?;
        Some(format!("{} ({pair})", row.name.short_name))
    };
    let pairs = Vec::from_iter(query.pair.iter().filter_map(row_name));
    let hidden = if query.selection.hide_setup { "set-up kernels" } else { "" };
    selection_scope(Scope::of_runs(query.run.clone()), "").line("Hidden", hidden).line("Paired", pairs.join(", "))
}

fn gpu_card(gpu: &ArchitectureGpu, ink: Ink, side: usize, runs: &[String]) -> AnyView {
    let (address, id) = (Address::current(), gpu.run.id.clone());
    let others: Vec<String> = runs.iter().filter(|run| **run != id).cloned().collect();
    let button =
        |label: String, icon, runs: Vec<String>| icon_button(&label, icon, move || address.set_all("run", &runs));
    let remark = match gpu.predicted {
        _ if side == 0 => "the baseline".to_owned(),
        Some(predicted) => format!("in kernel time; peaks predict {}", format::speedup(predicted)),
        None => "in kernel time".to_owned(),
    };
    let speedup = format::or_unknown(gpu.speedup, format::speedup);
    let speeds = match gpu.elapsed_speedup.filter(|_| side > 0) {
        Some(elapsed) => view! {
            <p><b>{format::speedup(elapsed)}</b>" "<span class="muted">"in elapsed time"</span></p>
            <p class="muted">{speedup}" "{remark}</p>
        }
        .into_any(),
        None => view! { <p><b>{speedup}</b>" "<span class="muted">{remark}</span></p> }.into_any(),
    };
    view! {
        <section class=format!("card gpu-card {}", ink.name()) aria-label=gpu.label.clone()>
            <div class="actions">
                <strong class="grow" title=gpu.label.clone()>{gpu.label.clone()}</strong>
                {(runs.first() != Some(&id)).then(|| button(format!("Make {} the baseline", gpu.label), "compare", [vec![id.clone()], others.clone()].concat()))}
                {(others.len() > 1).then(|| button(format!("Remove {}", gpu.label), "close", others.clone()))}
            </div>
            {speeds}
            <div class="actions">
                {gpu.arch.clone().map(|arch| view! { <span class="chip">{arch}</span> })}
                {synthetic_chip(gpu.run.is_synthetic())}
                <a href=narrowed(link::run(&id)) title=gpu.run.name.clone()>{gpu.run.name.clone()}</a>
            </div>
        </section>
    }
    .into_any()
}
