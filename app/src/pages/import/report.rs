//! What an import did.

use leptos::prelude::*;
use profboard_api::{CompareQuery, Grouping, ImportReport, Run, format, link};

use super::Importer;
use crate::components::table::{Cell, Row, TableCard, headings};
use crate::components::{Card, DeviceChips, Headline, Icon, RunLink};

fn summary(report: &ImportReport) -> String {
    let count = |items: usize, noun| format::counted(items as u64, noun);
    let runs = if report.runs.is_empty() {
        "Nothing was imported".to_owned()
    } else {
        format!("Imported {}", count(report.runs.len(), "run"))
    };
    let failed = (!report.failed.is_empty()).then(|| count(report.failed.len(), "failure"));
    let skipped = (!report.skipped.is_empty()).then(|| format!("{} skipped", count(report.skipped.len(), "file")));
    [Some(runs), failed, skipped].into_iter().flatten().collect::<Vec<_>>().join("; ") + "."
}

fn run_row(run: &Run) -> Row {
    let (named, placed) = (run.clone(), run.clone());
    Row::from(vec![
        Cell::text(&run.name).shown_as(move || view! { <RunLink run=named.clone() /> }),
        Cell::text(run.arch.join(" ")).shown_as(move || view! { <DeviceChips run=placed.clone() /> }),
        Cell::text(&run.format),
        Cell::count(run.kernels),
        Cell::count(run.dispatches),
        Cell::duration(run.kernel_time_ns),
    ])
}

fn notes<'a>(notes: impl Iterator<Item = (&'a String, &'a String)>) -> AnyView {
    let items = notes.map(|(path, text)| view! { <li><code>{path.clone()}</code><span>{text.clone()}</span></li> });
    view! { <ul class="notes" tabindex="0">{items.collect_view()}</ul> }.into_any()
}

#[component]
pub fn Report(report: ImportReport) -> impl IntoView {
    let importer = Importer::current();
    let ids: Vec<String> = report.runs.iter().map(|run| run.id.clone()).collect();
    let next = match ids.as_slice() {
        [] => None,
        [only] => Some(("Open the run", link::run(only))),
        [base, rest @ ..] if rest.len() < 8 => Some((
            "Compare them",
            link::compare(&CompareQuery { base: base.clone(), candidate: rest.to_vec(), ..CompareQuery::default() }),
        )),
        _ => Some(("See all runs", "./".to_owned())),
    };
    let failed = (!report.failed.is_empty()).then(|| notes(report.failed.iter().map(|note| (&note.path, &note.error))));
    let skipped =
        (!report.skipped.is_empty()).then(|| notes(report.skipped.iter().map(|note| (&note.path, &note.reason))));
    let assumed = (!report.assumptions.is_empty())
        .then(|| notes(report.assumptions.iter().map(|note| (&note.path, &note.assumption))));
    let rows: Vec<Row> = report.runs.iter().map(run_row).collect();
    view! {
        <div class="page-head">
            <Headline text=summary(&report) />
            {next.map(|(title, link)| view! { <a class="button primary" href=link>{title}<Icon name="open" /></a> })}
        </div>
        {failed.map(|notes| view! { <div class="failures"><Card title="Failed">{notes}</Card></div> })}
        {assumed.map(|notes| view! {
            <Card title="Assumed">
                {notes}
                <div class="actions">
                    <span class="muted">"Not right? Import the same files again:"</span>
                    <button on:click=move |_| importer.regroup(Grouping::OneRun)>"As one run"</button>
                    <button on:click=move |_| importer.regroup(Grouping::Separate)>"As separate runs"</button>
                </div>
            </Card>
        })}
        {(!rows.is_empty()).then(|| view! {
            <TableCard id="made" title="Runs" headings=headings(&["Run", "GPU", "Format", "Kernels", "Dispatches", "Kernel time"]) rows />
        })}
        {skipped.map(|notes| view! { <Card title="Skipped">{notes}</Card> })}
    }
}
