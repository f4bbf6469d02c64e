//! Strong and weak scaling, measured from the first point of each line.

use profboard_api::{Diagnostic, EnsembleLine, EnsemblePoint, Scaling, format};

use crate::diagnostics;

pub(super) fn measure(line: &mut EnsembleLine, scaling: Scaling) {
    let Some(&EnsemblePoint { x: first_x, value: first_time, .. }) = line.points.first() else { return };
    for point in &mut line.points {
        let growth = point.x / first_x;
        let ideal = if scaling == Scaling::Strong { first_time / growth } else { first_time };
        point.ideal = Some(ideal);
        point.efficiency = Some(ideal / point.value).filter(|efficiency| efficiency.is_normal());
        point.speedup = point.efficiency.map(|efficiency| efficiency * growth);
    }
}

/// The first and the last point of a line that has several.
fn ends(line: &EnsembleLine) -> Option<[&EnsemblePoint; 2]> {
    if let [first, .., last] = &line.points[..] { Some([first, last]) } else { None }
}

/// Speaks of the line that ends least efficient.
pub(super) fn headline(lines: &[EnsembleLine], scaling: Scaling, x: &str) -> Option<String> {
    let ends = lines.iter().filter_map(|line| Some((line, ends(line)?, line.points.last()?.efficiency?)));
    let (line, [first, last], efficiency) = ends.min_by(|a, b| a.2.total_cmp(&b.2))?;
    Some(format!(
        "{}-scaling efficiency is {} at {} {}{}: {}, against {} at {}.",
        if scaling == Scaling::Strong { "Strong" } else { "Weak" },
        format::percent(efficiency),
        format::quoted(x),
        last.label,
        if lines.len() > 1 { format!(" on the worst line, {}", format::quoted(&line.label)) } else { String::new() },
        format::duration(last.value),
        format::duration(first.value),
        first.label,
    ))
}

/// Files do not say which kind a study is, but the times can hint that the wrong one was chosen.
pub(super) fn doubt(lines: &[EnsembleLine], scaling: Scaling) -> Option<Diagnostic> {
    let ratios = Vec::from_iter(lines.iter().filter_map(ends).map(|[first, last]| last.value / first.value));
    let typical = crate::statistics::median(ratios)?;
    match scaling {
        Scaling::Strong => (typical > 0.9).then(diagnostics::looks_like_weak_scaling),
        Scaling::Weak => (typical < 0.6).then(diagnostics::looks_like_strong_scaling),
    }
}
