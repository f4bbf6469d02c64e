//! Two or more folders side by side, their kernels matched by name.

use anyhow::{Result, bail};
use profboard_api::{self as api, Selection, format};

use super::load::Folder;
use super::report::Layout;
use crate::cli::output::{clean, table};
use crate::operations::compare;
use crate::operations::sides::{self, Sides};
use crate::operations::view::RunView;

/// The one run of a `--path`.
pub fn side(folder: &Folder) -> Result<Vec<RunView>> {
    let [only] = &folder.workloads[..] else {
        bail!(
            "it holds {} runs, and a comparison needs one; name its folder, or give --one-run",
            folder.workloads.len()
        );
    };
    Ok(vec![sides::select(&only.view, only.view.selection())?])
}

/// The first side is the baseline.
pub fn report(sides: Vec<Vec<RunView>>, selection: Selection, layout: Layout) -> Result<String> {
    let query = api::CompareQuery { selection, ..api::CompareQuery::default() };
    let comparison = compare::of_sides(&Sides::new(sides, query.by)?, &query)?;
    let mut sections: Vec<String> =
        (1..comparison.sides.len()).map(|side| candidate(&comparison, side, layout)).collect();
    sections.push(clean(&crate::report::scope(&comparison.scope)));
    let warnings = crate::cli::output::diagnostics(&comparison.diagnostics);
    sections.extend((!warnings.is_empty()).then(|| warnings.join("\n")));
    Ok(sections.join("\n\n"))
}

fn candidate(comparison: &api::Comparison, side: usize, layout: Layout) -> String {
    let rows: Vec<_> =
        comparison.rows.iter().filter(|row| row.cells[0].is_some() || row.cells[side].is_some()).collect();
    let cells = |row: &&api::ComparedRow| {
        let change = &row.changes[side - 1];
        let total = |side: usize| layout.time(row.cells[side].as_ref().and_then(|cell| cell.total_ns));
        let sign = if change.change_ns.is_some_and(|ns| ns > 0) { "+" } else { "" };
        vec![
            row.name.short_name.clone(),
            total(0),
            total(side),
            format!("{sign}{}", layout.time(change.change_ns)),
            format::or_unknown(change.ratio, format::time_ratio),
            format::or_unknown(change.verdict, |verdict| verdict.word().to_owned()),
        ]
    };
    let [subject, ..] = crate::report::RowTable::new(comparison, side - 1).headings;
    let headings = [subject, ">Base", ">Candidate", ">Change", ">Per call", "Verdict"];
    let outcome = &comparison.outcomes[side - 1];
    format!(
        "{}\n{}\n\n{}{}",
        clean(&format!("Candidate {} against base {}", comparison.sides[side].label, comparison.sides[0].label)),
        clean(&Vec::from_iter([&outcome.headline].into_iter().chain(&outcome.rows_headline).cloned()).join(" ")),
        table(&headings, rows.iter().take(layout.kernels).map(cells)),
        layout.rest(rows.len())
    )
}
