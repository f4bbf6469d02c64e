//! Whether a candidate still runs, and still gets right, the benchmarks that its baseline does.

use indexmap::IndexMap;
use profboard_api::format::quoted;
use profboard_api::{BenchmarkStatus, CheckItem, CheckKind};
use profboard_model::SkipList;

use crate::Profile;
use crate::benchmarks::places;
use crate::lineup::{Lined, Own, line_up, status};

/// A finding for each implementation of the baseline, or one for a mode that is gone whole. None for other runs.
pub fn coverage(base: &[&Profile], candidate: &[&Profile], skipped: &SkipList) -> Vec<CheckItem> {
    let runs = [base, candidate].concat();
    let lined = line_up(runs.iter().map(|profile| &profile.run));
    lined.iter().flat_map(|benchmark| of_benchmark(benchmark, base.len(), skipped)).collect()
}

fn of_benchmark(lined: &Lined, base_runs: usize, skipped: &SkipList) -> Vec<CheckItem> {
    let (base, candidate) = lined.runs.split_at(base_runs);
    let base: Vec<&Own> = base.iter().flatten().collect();
    let finding = |implementation: Option<&str>, trouble: Option<String>| {
        let name = implementation.map_or(lined.name.clone(), |name| format!("{} / {name}", lined.name));
        let is_excused = skipped.skips(lined.operator, lined.mode, implementation);
        let message = match &trouble {
            None => format!("{} runs wherever it did in the baseline.", quoted(&name)),
            Some(trouble) if is_excused => format!("{} {trouble}, which the skip file excuses.", quoted(&name)),
            Some(trouble) => format!("{} {trouble}.", quoted(&name)),
        };
        CheckItem { kind: CheckKind::Coverage, name, passed: trouble.is_none() || is_excused, message }
    };
    let cells = || base.iter().flat_map(|own| &own.benchmark.cells).filter(|cell| cell.failure.is_none());
    let implementations: indexmap::IndexSet<&str> = cells().map(|cell| cell.implementation.as_str()).collect();
    let is_expected = |name: &&str| !skipped.skips(lined.operator, lined.mode, Some(name));
    let gone = candidate.iter().find_map(|own| match own.as_ref().map(|own| own.benchmark) {
        None => Some("is missing".to_owned()),
        Some(own) => {
            own.crash.as_deref().filter(|_| own.cells.is_empty()).map(|crash| format!("failed: {}", first_line(crash)))
        }
    });
    if gone.is_some() && implementations.iter().any(is_expected) {
        return vec![finding(None, gone)];
    }
    implementations.iter().map(|name| finding(Some(name), trouble(lined, &base, candidate, name))).collect()
}

fn first_line(message: &str) -> &str {
    message.lines().next().unwrap_or_default().trim_end_matches('.')
}

/// What the baseline got no further with at an input is not held against the candidate there.
fn trouble(lined: &Lined, base: &[&Own], candidate: &[Option<Own>], implementation: &str) -> Option<String> {
    let mut troubles: IndexMap<BenchmarkStatus, (Vec<&str>, Option<&str>)> = IndexMap::new();
    for input in &lined.inputs {
        let before = base.iter().filter_map(|own| own.cell(input, implementation)).map(status).min();
        let cells = candidate.iter().map(|own| own.as_ref()?.cell(input, implementation));
        let (now, cell) = cells
            .map(|cell| (cell.map_or(BenchmarkStatus::Missing, status), cell))
            .filter(|(now, _)| before.is_some() || *now != BenchmarkStatus::Missing)
            .max_by_key(|(now, _)| *now)
            .unwrap_or((BenchmarkStatus::Ok, None));
        let is_no_worse =
            before == Some(now) || before == Some(BenchmarkStatus::Failed) && now == BenchmarkStatus::Missing;
        if now != BenchmarkStatus::Ok && !is_no_worse {
            let (inputs, message) = troubles.entry(now).or_default();
            inputs.push(input);
            *message = message.or(cell.and_then(|cell| cell.failure.as_deref()));
        }
    }
    let clause = |(status, (inputs, message)): (BenchmarkStatus, (Vec<&str>, Option<&str>))| {
        let verb = if status == BenchmarkStatus::Failed { "" } else { "is " };
        let place = (inputs.len() < lined.inputs.len()).then(|| format!(" at {}", places(inputs.into_iter())));
        let message = message.map(|text| format!(": {}", first_line(text)));
        format!("{verb}{}{}{}", status.word(), place.unwrap_or_default(), message.unwrap_or_default())
    };
    Some(troubles.into_iter().map(clause).collect::<Vec<_>>().join("; it ")).filter(|text| !text.is_empty())
}
