//! What passed, was wrong, failed, was skipped or is missing.

use leptos::prelude::*;
use profboard_api::{
    BenchmarkQuery, BenchmarkResult, BenchmarkStatus, Benchmarks, Coverage, CoverageRow, Measure, format, link,
};

use crate::address::Address;
use crate::client;
use crate::components::table::{Cell, Row, TableCard};
use crate::components::{Dialog, Facts, Saving};

fn badge(status: BenchmarkStatus, text: String, hover: Option<String>) -> AnyView {
    view! { <span class=format!("outcome {}", status.word()) title=hover>{text}</span> }.into_any()
}

/// A number to sort and download by, for a cell that shows something else.
pub fn exported(value: Option<f64>) -> Cell {
    Cell::number(value, format::three_digits)
}

/// What such numbers are in, for a table whose rows have different measures.
pub fn unit_cell(measure: Option<&Measure>) -> Cell {
    let title = measure.map(|measure| measure.title.clone());
    let text = measure.map(|measure| format!("{} ({})", measure.title, measure.base_unit().unwrap_or("no unit")));
    Cell::text(text.unwrap_or_default()).shown_as(move || view! { <span class="muted">{title.clone()}</span> })
}

/// Only a correct result counts as a number.
pub fn result_cell(result: &BenchmarkResult, metric: &Measure) -> Cell {
    let (text, BenchmarkResult { status, message, is_winner, .. }) = (result.text(metric), result.clone());
    exported(result.correct_value().map(|value| metric.in_base_unit(value))).shown_as(move || match status {
        BenchmarkStatus::Ok => view! { <span class:winner=is_winner>{text.clone()}</span> }.into_any(),
        _ => badge(status, text.clone(), message.clone()),
    })
}

fn label(coverage: &Coverage) -> String {
    let word = coverage.status.word();
    coverage.inputs.map_or_else(|| word.to_owned(), |inputs| format!("{inputs} {word}"))
}

fn cell(all: &[Coverage]) -> Cell {
    let all = all.to_vec();
    Cell::text(all.iter().map(label).collect::<Vec<_>>().join(", ")).shown_as(move || {
        let message = all.iter().rev().find_map(|it| it.message.clone());
        view! {
            {all.iter().map(|it| badge(it.status, label(it), it.message.clone())).collect_view()}
            {message.map(|text| view! { <span class="clipped muted under" title=text.clone()>{text.clone()}</span> })}
        }
    })
}

fn row(page: &Benchmarks, row: &CoverageRow) -> Row {
    let implementation = row.implementation.as_deref().unwrap_or("(the whole benchmark)");
    let mut cells =
        vec![Cell::name(&row.benchmark, &row.benchmark, None), Cell::name(implementation, implementation, None)];
    cells.extend(row.runs.iter().map(|all| cell(all)));
    let messages = page.runs.iter().zip(&row.runs).flat_map(|(run, all)| {
        all.iter().filter_map(|it| Some((format!("{}: {}", run.label, label(it)), it.message.clone()?)))
    });
    let facts: Vec<_> = messages.collect();
    let key = (!facts.is_empty()).then(|| format!("{}/{implementation}", row.benchmark));
    Row { cells, lead: None, detail: key.map(|key| (key, (move || view! { <Facts facts=facts.clone() /> }).into())) }
}

pub fn view(page: &Benchmarks) -> AnyView {
    let mut headings = vec!["Benchmark".to_owned(), "Implementation".to_owned()];
    headings.extend(page.runs.iter().map(|run| run.label.clone()));
    let rows = page.coverage.iter().map(|each| row(page, each)).collect();
    let is_editing = RwSignal::new(false);
    let tools = move || view! { <button class="small" on:click=move |_| is_editing.set(true)>"Skip file…"</button> };
    let runs = StoredValue::new(super::ids(page));
    view! {
        <TableCard id="coverage" title="Coverage" headings rows tools>
            <p class="muted footnote">"Counts of inputs. Wrong: timed, but its output differs. Failed: it did not run. Skipped: absent, as a skip file says. Missing: absent, though another run or input has it."</p>
        </TableCard>
        <Dialog title="Skip file" is_open=is_editing>{skip_form(runs.get_value(), is_editing)}</Dialog>
    }
    .into_any()
}

fn skip_form(runs: Vec<String>, is_open: RwSignal<bool>) -> impl IntoView {
    let (address, saving) = (Address::current(), Saving::new(is_open));
    let text = RwSignal::new(address.get("skip").unwrap_or_default());
    let apply = move |_| {
        let skip = text.get_untracked().trim_end().to_owned();
        let query = BenchmarkQuery { run: runs.clone(), skip: Some(skip.clone()), ..BenchmarkQuery::default() };
        saving.send(async move {
            client::get::<Benchmarks>(&link::benchmarks(&query)).await?;
            address.set(&[("skip", &skip)]);
            Ok(())
        });
    };
    view! {
        <div class="form">
            <label>"TritonBench's YAML of what is not expected to run"
                <textarea rows="10" spellcheck="false" placeholder="gemm:\n  - cutlass_matmul\nflash_attention:" bind:value=text></textarea>
            </label>
            {saving.problem()}
            <div class="actions end"><button class="primary" on:click=apply>"Apply"</button></div>
        </div>
    }
}
