//! Ranks any number of attempts at the same work. `docs/campaigns.md` explains it.

mod attempts;
mod next_steps;
mod settings;
#[cfg(test)]
mod tests;

use itertools::Itertools;
pub use next_steps::next_steps;
use profboard_api::format::{self, quoted};
use profboard_api::{
    ALL_WORKLOADS, Attempt, AttemptChange, Campaign, CampaignQuery, Combine, CompareQuery, Diagnostics, EXCLUDED_TAG,
    Measure, Subject, TrendQuery, Verdict, link,
};
use profboard_model::elapsed::Phase;

use self::attempts::Pool;
use crate::compare::table::{MatchedRow, MatchedRows};
use crate::compare::unjudged::MATERIAL;
use crate::compare::{self, Error, measures};
use crate::trends::values::{self, Plotted};
use crate::trends::{NoCounters, about_runs, choice, left_out};
use crate::{Profile, diagnostics};

/// So many of the largest rows are looked at for what differs.
const MAIN_ROWS: usize = 8;

/// `runs` come oldest first.
pub fn campaign(runs: &[&Profile], query: &CampaignQuery) -> Result<Campaign, Error> {
    let asked = query.workload.as_deref().or(query.base.as_deref());
    let chosen = choice::among(runs, attempts::works(runs), asked, asked == Some(ALL_WORKLOADS));
    let mut campaign = ranked(&chosen.runs, query)?;
    campaign.diagnostics.extend(chosen.diagnostic);
    Ok(Campaign { workloads: chosen.choices, ..campaign })
}

fn ranked(all: &[&Profile], query: &CampaignQuery) -> Result<Campaign, Error> {
    let subjects = [
        (Subject::Benchmarks, Profile::has_benchmarks as fn(&Profile) -> bool),
        (Subject::Regions, Profile::has_host_regions),
        (Subject::Kernels, Profile::has_kernels),
    ];
    let having = subjects.map(|(subject, has)| (subject, Vec::from_iter(all.iter().copied().filter(|run| has(run)))));
    let (subject, usable) = having.into_iter().max_by_key(|(_, runs)| runs.len()).unwrap_or_default();
    let mut diagnostics = Diagnostics::from_iter(left_out(all.len() - usable.len(), &format!("{}s", subject.noun())));
    let pools: Vec<Pool> =
        if query.separate { usable.iter().map(|run| vec![*run]).collect() } else { attempts::pooled(&usable) };
    let runs = pools.concat();
    let firsts = Vec::from_iter(pools.iter().scan(0, |next, pool| Some(std::mem::replace(next, *next + pool.len()))));

    let table = MatchedRows::new(&runs, &CompareQuery { by: Some(subject), ..CompareQuery::default() })?;
    let CampaignQuery { row, metric, time, .. } = query.clone();
    let values = Plotted::new(&runs, &table, &TrendQuery { row, metric, time, ..TrendQuery::default() }, &NoCounters);
    let figure = Measure {
        name: query.metric.clone().unwrap_or_default(),
        title: values.title.clone(),
        unit: values.unit.clone(),
        is_higher_better: values.is_higher_better,
        combine: Combine::Mean,
    };
    let rows = values::ranked_rows(&table);
    let main = Vec::from_iter(rows.iter().take(MAIN_ROWS).filter_map(|row| table.find(&row.key)));
    let (settings, columns): (Vec<String>, Vec<_>) =
        settings::columns(&pools, &table, &main, &firsts).into_iter().unzip();
    let placed = Vec::from_iter(firsts.iter().map(|&at| (runs[at], at)));
    let has_other_resources = |row: &&MatchedRow| !settings::resources(row, &placed).iter().all_equal();
    let asked_row = query.row.as_deref().and_then(|key| table.find(key));
    let kernel = asked_row.or(main.iter().copied().find(has_other_resources)).or(main.first().copied());
    let resources = kernel.map(|row| settings::resources(row, &placed)).unwrap_or_default();

    let attempt = |(at, pool): (usize, &Pool)| {
        let own = Vec::from_iter(values.of_runs[firsts[at]..][..pool.len()].iter().flatten().copied());
        // As the comparison of two attempts has it.
        let is_sum = values.is_time && values.elapsed.is_none();
        let value = if is_sum { Combine::Mean.of(own.iter().copied()) } else { measures::typical(own.clone()) };
        Attempt {
            label: attempts::label(pool),
            runs: pool.iter().map(|run| run.listed.clone()).collect(),
            excluded: exclusion(pool, value),
            value,
            range: own.into_iter().minmax().into_option().map(<[f64; 2]>::from).filter(|_| pool.len() > 1),
            settings: columns.iter().map(|column| column[at].clone()).collect(),
            resources: resources.get(at).cloned().unwrap_or_default(),
            ..Attempt::default()
        }
    };
    let mut attempts = Vec::from_iter(pools.iter().enumerate().map(attempt));
    let sign = if figure.is_higher_better == Some(true) { -1.0 } else { 1.0 };
    let place =
        |at: &usize| (attempts[*at].excluded.is_some(), attempts[*at].value.map_or(f64::MAX, |value| sign * value));
    let order = Vec::from_iter((0..pools.len()).sorted_by(|a, b| place(a).partial_cmp(&place(b)).unwrap_or(a.cmp(b))));
    let best =
        order.first().copied().filter(|&at| attempts[at].excluded.is_none() && figure.is_higher_better.is_some());
    let base = baseline(&pools, &attempts, query);

    let judge = Judge { subject, values: &values, query };
    for (rank, &at) in (1..).zip(&order) {
        let against = |other: Option<usize>| {
            let other = other.filter(|other| *other != at);
            other.map(|other| judge.change([other, at].map(|at| (&pools[at], attempts[at].value)))).transpose()
        };
        let (against_baseline, against_best) = (against(base)?, against(best)?);
        let (rank, is_baseline) = (best.and(attempts[at].excluded.is_none().then_some(rank)), base == Some(at));
        attempts[at] =
            Attempt { rank, is_baseline, against_baseline, against_best, ..std::mem::take(&mut attempts[at]) };
    }
    let attempts = Vec::from_iter(order.into_iter().map(|at| std::mem::take(&mut attempts[at])));

    diagnostics.extend(values.diagnostics.clone());
    diagnostics
        .extend(about_runs(&Vec::from_iter(runs.iter().copied().filter(|run| run.listed.invalid().is_none())), false));
    let is_guess = |at: &usize| query.base.is_none() && !attempts::is_named_baseline(pools[*at][0]) && pools.len() > 1;
    diagnostics
        .extend(base.filter(is_guess).map(|at| diagnostics::first_as_baseline(quoted(&attempts::label(&pools[at])))));
    let metrics = values::measure_names(&runs);
    Ok(Campaign {
        headline: headline(&attempts, &figure, &metrics),
        diagnostics,
        figure,
        attempts,
        settings,
        kernel: kernel
            .filter(|_| resources.iter().any(|own| *own != Default::default()))
            .map(|row| table.row_name(row)),
        subject,
        workloads: Vec::new(),
        metrics,
        rows: if subject.adds_up() { rows } else { Vec::new() },
        times: values.times,
    })
}

/// Why an attempt cannot win.
fn exclusion(repeats: &Pool, value: Option<f64>) -> Option<String> {
    let runs = || repeats.iter().map(|run| &run.listed);
    match runs().find_map(|run| run.invalid()) {
        Some("") => Some("invalid".to_owned()),
        Some(reason) => Some(format!("invalid: {reason}")),
        None if runs().any(|run| run.tags.contains_key(EXCLUDED_TAG)) => Some("excluded".to_owned()),
        None if runs().any(|run| run.losses().next().is_some()) => Some("data is missing".to_owned()),
        None => value.is_none().then(|| "not measured".to_owned()),
    }
}

fn baseline(pools: &[Pool], attempts: &[Attempt], query: &CampaignQuery) -> Option<usize> {
    let sound = || (0..pools.len()).filter(|&at| attempts[at].excluded.is_none());
    let asked = pools.iter().position(|pool| pool.iter().any(|run| Some(&run.listed.id) == query.base.as_ref()));
    // Undated files that came together have no order but that of their names.
    let first = || {
        let oldest = &pools[sound().next()?][0].listed;
        let listed = |at: &usize| &pools[*at][0].listed;
        let as_old = sound().filter(|at| (&listed(at).date, &listed(at).upload) == (&oldest.date, &oldest.upload));
        as_old
            .take(if oldest.upload.is_some() { usize::MAX } else { 1 })
            .min_by(|a, b| format::natural_order(&listed(a).name, &listed(b).name))
    };
    asked.or_else(|| sound().find(|&at| attempts::is_named_baseline(pools[at][0]))).or_else(first)
}

/// Takes the verdict on the ranked figure from the comparison of two attempts.
struct Judge<'a> {
    subject: Subject,
    values: &'a Plotted,
    query: &'a CampaignQuery,
}

impl Judge<'_> {
    fn change(&self, [(other, other_value), (own, value)]: [(&Pool, Option<f64>); 2]) -> Result<AttemptChange, Error> {
        let [base, candidate] = [other, own].map(|runs| runs.iter().map(|run| &run.listed.id).join(","));
        let by = (self.subject == Subject::Regions).then_some(self.subject);
        let mut query = CompareQuery { base, candidate: vec![candidate], by, ..CompareQuery::default() };
        let link = link::compare(&query);
        query.by = Some(self.subject);
        let comparison = compare::compare(&[other.clone(), own.clone()], &query)?;
        let (outcome, rows) = (&comparison.outcomes[0], &comparison.rows);
        let unjudged = rows.iter().filter(|row| row.change.work_may_differ).filter_map(|row| row.change.unjudged);
        let is_other_work = unjudged.map(|unjudged| unjudged.share).sum::<f64>() >= MATERIAL;
        let (verdict, work_may_differ) = match (&self.query.metric, &self.values.keys, self.values.elapsed) {
            (Some(name), ..) => (
                outcome.measures.iter().find(|change| change.measure.name == *name).and_then(|change| change.verdict),
                false,
            ),
            (_, Some(keys), _) => match &Vec::from_iter(rows.iter().filter(|row| keys.contains(&row.name.key)))[..] {
                [row] => (row.change.verdict, row.change.work_may_differ),
                // A region with others below it has no verdict of its own.
                _ => (None, false),
            },
            (.., Some(phase)) => {
                let change = outcome.all_elapsed().find(|change| change.name == phase.map_or("run", Phase::name));
                change.map_or((None, is_other_work), |change| (change.verdict, change.work_may_differ))
            }
            _ => (outcome.verdict, is_other_work),
        };
        let positive = value.zip(other_value).filter(|(own, other)| own.min(*other) > 0.0);
        let ratio = positive.map(|(own, other)| own / other).filter(|ratio| ratio.is_normal());
        Ok(AttemptChange { ratio, verdict, work_may_differ, link })
    }
}

fn headline(attempts: &[Attempt], figure: &Measure, measures: &[String]) -> String {
    let ranked = Vec::from_iter(attempts.iter().filter(|attempt| attempt.rank.is_some()));
    let Some((best, others)) = ranked.split_first() else {
        return match measures {
            _ if attempts.is_empty() => "There is no attempt to rank.".to_owned(),
            _ if figure.name.is_empty() || measures.contains(&figure.name) => "No attempt can be ranked.".to_owned(),
            [] => format!("No attempt has the measure {}, or any other.", quoted(&figure.name)),
            _ => format!(
                "No attempt has the measure {}. They have {}.",
                quoted(&figure.name),
                measures.iter().map(|name| quoted(name)).join(", ")
            ),
        };
    };
    let value = format::measure(best.value.unwrap_or_default(), figure.unit.as_deref().unwrap_or_default());
    let (name, is_time) = (quoted(&best.label), figure.name.is_empty() && figure.is_higher_better == Some(false));
    let what = if figure.name.is_empty() { format::uncapitalized(&figure.title) } else { quoted(&figure.title) };
    if others.is_empty() {
        return format!("{name} is the only attempt that can be ranked ({what}: {value}).");
    }
    let (superlative, better) = if is_time { ("fastest", "faster") } else { ("best", "better") };
    let mut text = format!("{name} is the {superlative} of {} attempts ({what}: {value})", ranked.len());
    text += &match &best.against_baseline {
        Some(AttemptChange { ratio: Some(ratio), verdict, work_may_differ, .. }) => {
            let is_gain = (*ratio > 1.0) == (figure.is_higher_better == Some(true));
            let way = if is_gain {
                better
            } else if is_time {
                "slower"
            } else {
                "worse"
            };
            let doubt = match verdict {
                _ if *work_may_differ => ", but the work may differ",
                None | Some(Verdict::Faster | Verdict::Slower) if best.runs.len() == 1 => ", measured once",
                None | Some(Verdict::Faster | Verdict::Slower) => "",
                Some(Verdict::Unchanged) => ", which is too small to matter",
                _ => ", which needs repeats to confirm",
            };
            format!(". It is {} {way} than the baseline{doubt}.", format::ratio(ratio.max(1.0 / ratio)))
        }
        None if best.is_baseline => ". It is the baseline: no attempt improves on it.".to_owned(),
        _ => ".".to_owned(),
    };
    let is_close = |change: &AttemptChange| {
        !change.work_may_differ && change.verdict.is_some_and(|verdict| verdict != Verdict::Slower)
    };
    match others.iter().filter(|other| !other.is_baseline && other.against_best.as_ref().is_some_and(is_close)).count()
    {
        0 => text,
        1 => format!("{text} One other attempt may be as good."),
        close => format!("{text} {close} other attempts may be as good."),
    }
}
