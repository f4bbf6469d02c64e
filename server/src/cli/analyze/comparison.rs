//! Two or more folders side by side, their kernels matched by name.

use std::path::Path;

use anyhow::{Result, bail};
use profboard_analysis::{Profile, compare, views};
use profboard_api::{self as api, format};

use super::load::Workload;
use super::report::Layout;
use crate::cli::output::{clean, table};

/// The one run of a `--path`.
pub fn side(path: &Path, mut workloads: Vec<Workload>) -> Result<Profile> {
    let (Some(Workload { name, format, run, summary, .. }), 0) = (workloads.pop(), workloads.len()) else {
        bail!("it holds {} runs, and a comparison needs one; name its folder, or give --one-run", workloads.len() + 1);
    };
    let listed = api::Run {
        id: path.display().to_string(),
        name,
        format: format.to_owned(),
        arch: views::architectures(&run.devices),
        products: views::products(&run.devices),
        dispatches: summary.dispatches,
        kernels: summary.kernel_count,
        kernel_time_ns: summary.kernel_time_ns,
        warnings: run.warnings(),
        diagnostics: run.diagnostics.iter().map(crate::operations::diagnostics::describe).collect(),
        ..api::Run::default()
    };
    Ok(Profile { listed, run, summary }.unaveraged())
}

/// The first profile is the baseline.
pub fn report(profiles: &[Profile], layout: Layout) -> Result<String> {
    let sides: Vec<Vec<&Profile>> = profiles.iter().map(|profile| vec![profile]).collect();
    let comparison = compare::compare(&sides, &compare::across_vendors(&sides, &api::CompareQuery::default()))?;
    let mut sections: Vec<String> = (1..sides.len()).map(|side| candidate(&comparison, side, layout)).collect();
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
            format::or_unknown(change.ratio, format::ratio),
            format::or_unknown(change.verdict, |verdict| verdict.word().to_owned()),
        ]
    };
    let [subject, ..] = crate::report::RowTable::new(comparison, side - 1).headings;
    let headings = [subject, ">Base", ">Candidate", ">Change", ">Per call", "Verdict"];
    format!(
        "{}\n{}\n\n{}{}",
        clean(&format!("Candidate {} against base {}", comparison.sides[side].label, comparison.sides[0].label)),
        clean(&comparison.outcomes[side - 1].headline),
        table(&headings, rows.iter().take(layout.kernels).map(cells)),
        layout.rest(rows.len())
    )
}
