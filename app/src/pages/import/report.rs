//! What an import did.

use std::collections::BTreeMap;

use leptos::prelude::*;
use profboard_api::{Grouping, ImportReport, NextStep, Page, Run, RunQuery, format, link};

use super::Importer;
use crate::client::Remote;
use crate::components::table::{Cell, Row, TableCard, headings};
use crate::components::{Card, DeviceChips, Headline, Icon, RunLink, Sentence, Warnings, loaded, redrawn, tick_box};
use crate::pages::runs::selection::SelectionBar;
use crate::project::Projects;

/// `known` of its runs were no news.
pub fn summary(report: &ImportReport, known: usize) -> String {
    let count = |items: usize, noun| format::counted(items as u64, noun);
    let runs = report.outcome(known);
    let failed = (!report.failed.is_empty()).then(|| count(report.failed.len(), "failure"));
    let skipped = (!report.skipped.is_empty()).then(|| format!("{} skipped", count(report.skipped.len(), "file")));
    [Some(runs), failed, skipped].into_iter().flatten().collect::<Vec<_>>().join("; ") + "."
}

fn run_row(run: &Run) -> Row {
    let (named, placed) = (run.clone(), run.clone());
    let steps = format::or_unknown(run.step.as_ref(), ToString::to_string);
    let cells = vec![
        Cell::text(&run.name).shown_as(move || view! { <RunLink run=named.clone() /> }),
        Cell::text(run.arch.join(" ")).shown_as(move || view! { <DeviceChips run=placed.clone() /> }),
        Cell::text(&run.format),
        Cell::duration(run.elapsed_ns),
        Cell::duration(run.step.as_ref().map(|step| step.median_ns)).shown_as(move || steps.clone()),
        Cell::duration(run.kernel_time_ns),
        Cell::count(run.kernels),
        Cell::count(run.dispatches),
    ];
    Row { cells, lead: Some(tick_box(format!("Tick {}", run.name), run.id.clone())), detail: None }
}

/// The query that chooses its runs. Too many for a link are chosen by their upload.
fn chosen_by(report: &ImportReport) -> String {
    let ids = Vec::from_iter(report.runs.iter().map(|run| run.id.as_str()));
    let newest = report.runs.iter().max_by_key(|run| &run.imported_at).and_then(|run| run.upload.clone());
    let upload = newest.filter(|_| ids.len() > link::MAX_RUNS);
    link::query(&RunQuery { runs: upload.is_none().then(|| ids.join(",")), upload, ..RunQuery::default() })
}

fn next_steps(steps: &[NextStep]) -> Option<AnyView> {
    let step = |step: &NextStep| {
        view! {
            <li>
                <div class="stack"><strong>{step.about.clone()}</strong><p><Sentence text=step.headline.clone() /></p></div>
                <a class="button primary" href=step.link.clone()>{step.action.clone()}<Icon name="open" /></a>
            </li>
        }
    };
    let items = Vec::from_iter(steps.iter().map(step));
    (!items.is_empty())
        .then(|| view! { <Card title="What to look at"><ul class="changes">{items}</ul></Card> }.into_any())
}

fn notes<'a>(notes: impl Iterator<Item = (&'a String, &'a String)>) -> Option<AnyView> {
    let item = |(path, text): (&String, &String)| view! { <li><code>{path.clone()}</code><span><Sentence text=text.clone() /></span></li> };
    let items = Vec::from_iter(notes.map(item));
    (!items.is_empty()).then(|| view! { <ul class="notes" tabindex="0">{items}</ul> }.into_any())
}

/// Each warning once, beside the runs that have it. Those of few runs come first, so that a common one cannot bury them.
fn warnings(runs: &[Run]) -> Option<AnyView> {
    const NAMED_RUNS: usize = 3;
    let mut by_text: BTreeMap<&String, Vec<&str>> = BTreeMap::new();
    for run in runs {
        run.cautions().for_each(|caution| by_text.entry(&caution.text).or_default().push(&run.name));
    }
    let mut warnings = Vec::from_iter(by_text);
    warnings.sort_by_key(|(_, names)| (names.len(), names[0]));
    let named = |names: &[&str]| match names.len().saturating_sub(NAMED_RUNS) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names[..NAMED_RUNS].join(", ")),
    };
    let lines: Vec<(String, &String)> = warnings.iter().map(|(text, names)| (named(names), *text)).collect();
    notes(lines.iter().map(|(names, text)| (names, *text)))
}

#[component]
pub fn Report(report: ImportReport) -> impl IntoView {
    let importer = Importer::current();
    let (query, has_runs) = (StoredValue::new(chosen_by(&report)), !report.runs.is_empty());
    // They are asked for again after every edit.
    let stored = Remote::<Page<Run>>::when(move || has_runs.then(|| format!("runs?{}", query.get_value())));
    let steps = Remote::<Page<NextStep>>::when(move || has_runs.then(|| format!("next-steps?{}", query.get_value())));
    let first = report.runs.clone();
    let runs = Memo::new(move |_| {
        let mut runs = stored.value().map_or_else(|| first.clone(), |page| page.items.clone());
        runs.sort_by(|a, b| format::natural_order(&a.name, &b.name));
        runs
    });
    let links = move || match &Vec::from_iter(runs.read().iter().map(|run| run.id.clone()))[..] {
        [] => ().into_any(),
        [only] => {
            view! { <a class="button primary" href=link::run(only)>"Open the run"<Icon name="open" /></a> }.into_any()
        }
        ids => view! {
            {(ids.len() > 2).then(|| view! { <a class="button" href=link::ensemble(ids)>"Open as an ensemble"</a> })}
            <a class="button" href=Projects::current().within("./")>"See all runs"</a>
        }
        .into_any(),
    };
    let failed = notes(report.failed.iter().map(|note| (&note.path, &note.error)));
    let skipped = notes(report.skipped.iter().map(|note| (&note.path, &note.reason)));
    let unread = Vec::from_iter(report.unread.iter().map(|own| (&own.path, own.kinds.join("; "))));
    let unread = notes(unread.iter().map(|(path, kinds)| (*path, kinds)));
    let assumed = notes(report.assumptions.iter().map(|note| (&note.path, &note.assumption)));
    let regrouping = importer.regrouping.get_value();
    let known = Vec::from_iter(report.known.iter().filter(|run| !regrouping.has_made(&run.id)));
    let headline = summary(&report, known.len());
    let known = notes(known.iter().map(|run| (&run.name, &run.note)));
    let replaced = regrouping.outcome.map(|outcome| match outcome {
        Ok(text) => {
            view! { <p class="muted">{text}" "<a href="./?deleted=true">"See the deleted runs"</a></p> }.into_any()
        }
        Err(text) => view! { <Warnings warnings=vec![text] /> }.into_any(),
    });
    let grouping_title = if assumed.is_some() { "Assumed" } else { "Grouping" };
    let shown_rows = RwSignal::new(Vec::<usize>::new());
    let in_view = Signal::derive(move || {
        Vec::from_iter(shown_rows.get().into_iter().filter_map(|row| runs.read().get(row).cloned()))
    });
    let table = move || {
        let rows = Vec::from_iter(runs.read().iter().map(run_row));
        let headings = headings(&["Run", "GPU", "Format", "Elapsed", "Steps", "Kernel time", "Kernels", "Dispatches"]);
        (!rows.is_empty()).then(|| untrack(|| view! { <TableCard id="made" title="Runs" headings rows shown_rows /> }))
    };
    let warned = move || {
        warnings(&runs.read()).map(|notes| view! { <div class="cautions"><Card title="Warnings">{notes}</Card></div> })
    };
    view! {
        <div class="page-head"><Headline text=headline /><div class="actions">{links}</div></div>
        {replaced}
        {failed.map(|notes| view! { <div class="failures"><Card title="Failed">{notes}</Card></div> })}
        {crate::pages::home::open_regressions(report.regressions.iter().map(|one| one.id).collect())}
        {has_runs.then(|| loaded(steps, |page| next_steps(&page.items)))}
        {redrawn(warned)}
        {known.map(|notes| view! { <Card title="Already stored">{notes}</Card> })}
        {(assumed.is_some() || regrouping.is_repeat).then(|| view! {
            <Card title=grouping_title>
                {assumed}
                <div class="actions" hidden=!importer.can_regroup()>
                    <span class="muted">"Not right? Import the same files again:"</span>
                    <button on:click=move |_| importer.regroup(Grouping::OneRun)>"As one run"</button>
                    <button on:click=move |_| importer.regroup(Grouping::Separate)>"As separate runs"</button>
                </div>
            </Card>
        })}
        {redrawn(table)}
        {unread.map(|notes| view! { <Card title="In the files, but not read">{notes}</Card> })}
        {skipped.map(|notes| view! { <Card title="Skipped">{notes}</Card> })}
        <SelectionBar in_view />
    }
}
