//! What the downloads of a comparison's charts and tables say about it.

use profboard_api::Comparison;

use crate::components::Scope;

/// The lines that narrow the table's rows, and not the trees.
pub const ROW_LINES: [&str; 2] = ["Filter", "Hidden"];

pub fn of(comparison: &Comparison) -> Scope {
    let mut scope = Scope::default();
    for (side, letter) in comparison.sides.iter().zip('A'..) {
        let runs = Vec::from_iter(side.runs.iter().map(Scope::run_name));
        scope = scope.line(&format!("Runs of {letter}"), runs.join(", "));
    }
    comparison.scope.iter().fold(scope, |scope, line| scope.line(&line.name, &line.value))
}
