//! What is worth opening for some runs, such as those of an import.

use std::collections::BTreeSet;

use itertools::Itertools;
use profboard_api::{ArchitectureQuery, CampaignQuery, CompareQuery, MAX_SIDES, NextStep, TrendQuery, format, link};

use super::attempts::{self, Pool};
use crate::Profile;
use crate::compare::{self, Error};
use crate::ensemble::{self, Fields};
use crate::trends::{self, NoCounters};
use crate::workloads::{self, Likeness};

const TREND_FROM_DAYS: usize = 6;
const MAX_STEPS: usize = 12;

/// `runs` come oldest first, and `chosen_by` is the query that chooses them.
pub fn next_steps(runs: &[&Profile], chosen_by: &CampaignQuery) -> Result<Vec<NextStep>, Error> {
    let mut steps = Vec::new();
    let programs = Likeness::new(runs, &[]).with_renames().groups(runs);
    for (program, runs) in workloads::describe(&programs).into_iter().zip(&programs) {
        steps.extend(across_gpus(runs, &program.label).or_else(|| over_sizes(runs, &program.label)));
    }
    let works = attempts::works(runs);
    for (work, runs) in workloads::describe(&works).into_iter().zip(&works).take(MAX_STEPS) {
        let step = |action: &str, headline, link| NextStep {
            action: action.to_owned(),
            about: work.label.clone(),
            headline,
            link,
        };
        let workload = Some(work.key.clone());
        if trends::choice::days(runs) >= TREND_FROM_DAYS {
            let query =
                TrendQuery { workload, project: runs[0].listed.project().map(str::to_owned), ..TrendQuery::default() };
            steps.push(step("See the trend", trends::trend(runs, &query, &NoCounters)?.headline, link::trends(&query)));
            continue;
        }
        match &attempts::pooled(runs)[..] {
            [] | [_] => {}
            [first, second] => {
                steps.extend(pair(first, second).map(|(headline, link)| step("Compare", headline, link)))
            }
            several => {
                let query = CampaignQuery { workload: workload.filter(|_| works.len() > 1), ..chosen_by.clone() };
                let action = format!("Rank the {} attempts", several.len());
                steps.push(step(&action, super::ranked(runs, &query)?.headline, link::campaign(&query)));
            }
        }
    }
    // Two runs that were brought together are most likely meant to be compared, however unlike they look.
    if let ([], [first, second]) = (&steps[..], runs) {
        let about = format!("{} and {}", first.listed.name, second.listed.name);
        let step = |(headline, link)| NextStep { action: "Compare".to_owned(), about, headline, link };
        steps.extend(pair(&vec![*first], &vec![*second]).map(step));
    }
    steps.truncate(MAX_STEPS);
    Ok(steps)
}

/// The headline and the link of their comparison, if they have one.
fn pair(first: &Pool, second: &Pool) -> Option<(String, String)> {
    let is_reversed = attempts::is_named_baseline(second[0]) && !attempts::is_named_baseline(first[0]);
    let sides = if is_reversed { [second, first] } else { [first, second] }.map(Vec::clone);
    let [base, candidate] = sides.each_ref().map(|runs| runs.iter().map(|run| &run.listed.id).join(","));
    let query = CompareQuery { base, candidate: vec![candidate], ..CompareQuery::default() };
    let headline = compare::compare(&sides, &compare::across_vendors(&sides, &query)).ok()?.outcomes.pop()?.headline;
    let [base, candidate] = sides.map(|runs| format::quoted(&attempts::label(&runs)));
    Some((format!("{base} → {candidate}: {headline}"), link::compare(&query)))
}

/// Three or more runs, each on another GPU.
fn across_gpus(runs: &[&Profile], about: &str) -> Option<NextStep> {
    let listed = || runs.iter().map(|run| &run.listed);
    let gpus = BTreeSet::from_iter(listed().filter(|run| !run.arch.is_empty()).map(|run| (&run.arch, &run.products)));
    let query = ArchitectureQuery { run: listed().map(|run| run.id.clone()).collect(), ..ArchitectureQuery::default() };
    (gpus.len() == runs.len() && (3..=MAX_SIDES).contains(&runs.len())).then(|| NextStep {
        action: "Compare the GPUs".to_owned(),
        about: about.to_owned(),
        headline: format!("It ran on {} GPUs.", runs.len()),
        link: link::architectures(&query),
    })
}

fn over_sizes(runs: &[&Profile], about: &str) -> Option<NextStep> {
    let fields = |run: &&Profile| ensemble::fields(&run.listed, run.run.devices.len(), &run.run.metadata);
    let (field, sizes) = ensemble::swept_size(&runs.iter().map(fields).collect::<Vec<Fields>>())?;
    Some(NextStep {
        action: "See how it scales".to_owned(),
        about: about.to_owned(),
        headline: format!("It ran at {sizes} values of {}.", format::quoted(field)),
        link: link::ensemble(&Vec::from_iter(runs.iter().map(|run| run.listed.id.clone()))),
    })
}
