//! The gate: choosing the runs, and holding the candidate to its baseline and budget.

use std::collections::BTreeSet;
use std::sync::Arc;

use profboard_analysis::Profile;
use profboard_analysis::gate::{self, Baseline, Budget, Rules};
use profboard_analysis::profile::{gpu_label, same_gpus};
use profboard_api::{self as api, CheckQuery, NEW_BASELINE_TAG, PROJECT_TAG, format};
use profboard_model::{Arch, Run};
use profboard_store::{RunRecord, Store};

use super::sides::Sides;
use super::{Error, Result, runs, sides};

const DEFAULT_RECENT: u32 = 10;

type Records = Vec<Arc<RunRecord>>;

pub fn check(store: &Store, query: &CheckQuery) -> Result<api::Check> {
    let budget = Budget::parse(query.budget.as_deref().unwrap_or_default())
        .map_err(|error| Error::Invalid(format!("the budget is not valid: {error}")))?;
    let skipped = super::benchmarks::skip_list(query.skip.as_deref())?;
    let mut choice =
        Choice { store, query, required: required_architectures(query)?, notes: Vec::new(), has_passed_over: false };
    let (candidate, candidate_range) = sides::split_range(store, &query.candidate)?;
    let candidate = choice.on_required_architectures(sides::resolve(store, candidate)?);
    if candidate.is_empty() {
        let headline = "Skipped: the candidate is not on a required architecture.".to_owned();
        return Ok(api::Check { headline, notes: choice.notes, ..api::Check::default() });
    }
    let base = choice.baseline(&candidate)?;
    if !query.allow_mixed_arch {
        refuse_mixed_gpus(&base, &candidate)?;
    }

    sides::claim(store, base.iter().chain(&candidate))?;
    let CheckQuery { pair, selection, by, .. } = query.clone();
    let view = api::CompareQuery { pair, selection, by, ..Default::default() };
    let base_range =
        query.base.as_ref().map(|base| sides::split_range(store, base)).transpose()?.and_then(|(_, range)| range);
    let candidate_views = sides::views(store, &candidate, candidate_range, &query.selection)?;
    let base_views = sides::views(store, &base, base_range, &query.selection)?;
    // Without a baseline, the candidate is still held to its budget.
    let base_views = if base.is_empty() { candidate_views.clone() } else { base_views };
    let loaded = Sides::new(vec![base_views, candidate_views], by)?;
    let comparison = super::compare::of_sides(&loaded, &view)?;
    let profiles = loaded.profiles();
    let sides = [profiles[0].clone(), profiles[1].clone()];
    let coverage = gate::coverage(if base.is_empty() { &[] } else { &sides[0] }, &sides[1], &skipped);
    if comparison.rows.is_empty() && coverage.is_empty() {
        return Err(Error::Invalid(format!("no {} is left to check", comparison.subject.noun())));
    }
    let link = (!base.is_empty()).then(|| super::compare::link(&view, &comparison));
    let baseline = match (base.is_empty(), choice.has_passed_over) {
        (false, _) => Baseline::Found,
        (true, false) => Baseline::NotDue,
        (true, true) => Baseline::Unfit,
    };
    let rules = Rules { budget, per_step: query.per_step };
    let check = gate::check(comparison, (&sides, &view), baseline, &rules, coverage)?;
    Ok(api::Check { notes: choice.notes, link, ..check })
}

fn required_architectures(query: &CheckQuery) -> Result<Vec<Arch>> {
    let ids = query.require_arch.iter().flat_map(|list| list.split(','));
    ids.map(|id| id.parse::<Arch>().map_err(|error| Error::Invalid(error.to_string()))).collect()
}

/// Enough of a run to tell its GPUs.
fn outline(record: &Arc<RunRecord>) -> Profile {
    Profile {
        listed: runs::describe(record),
        run: Run { devices: record.devices.clone(), ..Run::default() },
        ..Profile::default()
    }
}

fn refuse_mixed_gpus(base: &Records, candidate: &Records) -> Result<()> {
    let all: Vec<Profile> = candidate.iter().chain(base).map(outline).collect();
    let refuse = |cause: String| {
        Err(Error::Invalid(format!("{cause}; give --require-arch to skip runs, or --allow-mixed-arch")))
    };
    let named = |profile: &Profile| {
        let (label, arch) = (gpu_label(&[profile]), profile.listed.arch.join(", "));
        let arch = if label.contains(&arch) { String::new() } else { format!(" ({arch})") };
        format!("'{}' ran on {label}{arch}", profile.listed.name)
    };
    for (index, profile) in all.iter().enumerate() {
        if profile.listed.arch.len() > 1 {
            return refuse(format!("'{}' mixes {}", profile.listed.name, profile.listed.arch.join(" and ")));
        }
        if let Some(other) = all[..index].iter().find(|other| !same_gpus(&[other], &[profile])) {
            return refuse(format!("{}, and {}", named(profile), named(other)));
        }
    }
    Ok(())
}

struct Choice<'a> {
    store: &'a Store,
    query: &'a CheckQuery,
    required: Vec<Arch>,
    notes: Vec<String>,
    /// Whether the candidate's project has earlier runs that do not fit as its baseline.
    has_passed_over: bool,
}

impl Choice<'_> {
    /// Files seldom tell `sm_90a` from `sm_90`, so base ids are compared.
    fn on_required_architectures(&mut self, mut records: Records) -> Records {
        let required = self.required.iter().map(Arch::as_str).collect::<Vec<_>>().join(" or ");
        records.retain(|record| {
            let own = runs::describe(record).arch;
            let is_required = |arch: &String| self.required.iter().any(|required| required.base() == arch);
            let keeps = self.required.is_empty() || !own.is_empty() && own.iter().all(is_required);
            if !keeps {
                let own = if own.is_empty() { "an unknown architecture".to_owned() } else { own.join(" and ") };
                self.notes.push(format!("Skipped '{}': it ran on {own}, and {required} is required.", record.name));
            }
            keeps
        });
        records
    }

    fn baseline(&mut self, candidate: &Records) -> Result<Records> {
        let is_other = |record: &Arc<RunRecord>| candidate.iter().all(|own| own.id != record.id);
        let (mut records, origin) = match &self.query.base {
            Some(base) => {
                let (base, _) = sides::split_range(self.store, base)?;
                let records = self.on_required_architectures(sides::resolve(self.store, base)?);
                if !sides::is_tag_query(self.store, base) {
                    return Ok(records);
                }
                let counts = |record: &Arc<RunRecord>| is_other(record) && !api::is_left_out(&record.tags);
                (records.into_iter().filter(counts).collect(), format!("tagged {base}"))
            }
            None => self.earlier_runs(candidate)?,
        };
        let restart = records.iter().rposition(|record| record.tags.contains_key(NEW_BASELINE_TAG)).unwrap_or(0);
        let recent = self.query.recent.unwrap_or(DEFAULT_RECENT).max(1) as usize;
        records.drain(..restart.max(records.len().saturating_sub(recent)));
        if candidate.iter().any(|record| record.tags.contains_key(NEW_BASELINE_TAG)) {
            self.notes.push("The candidate starts a new baseline, so earlier runs do not count.".to_owned());
            self.has_passed_over = false;
            return Ok(Vec::new());
        }
        self.notes.push(match records.len() {
            0 => format!("There is no baseline: no run {origin}."),
            1 => format!("The baseline is the latest run {origin}."),
            count => format!("The baseline is the latest {} runs {origin}.", format::count(count as u64)),
        });
        Ok(records)
    }

    /// Oldest first, and a description of them.
    fn earlier_runs(&mut self, candidate: &Records) -> Result<(Records, String)> {
        let (first, own) = (&candidate[0], outline(&candidate[0]));
        let project = first.tags.get(PROJECT_TAG);
        let all = sides::history(self.store, api::RunQuery::default())?;
        let earlier = all.into_iter().take_while(|record| candidate.iter().all(|own| own.id != record.id));
        let among = sides::history(self.store, api::RunQuery { tag: self.query.among.clone(), ..Default::default() })?;
        let among: BTreeSet<&str> = among.iter().map(|record| record.id.as_str()).collect();
        let is_alike = |record: &Arc<RunRecord>| {
            let other = outline(record);
            other.listed.arch == own.listed.arch
                && same_gpus(&[&other], &[&own])
                && record.devices.len() == first.devices.len()
                // Where the files name no GPU, the cluster is the best sign of the same one.
                && (!own.listed.arch.is_empty() || record.metadata.get("cluster") == first.metadata.get("cluster"))
                && record.kernels.is_some() == first.kernels.is_some()
                && (record.format == api::BENCHMARK_FORMAT) == (first.format == api::BENCHMARK_FORMAT)
        };
        let of_project: Records = earlier
            .filter(|record| record.tags.get(PROJECT_TAG) == project && !api::is_left_out(&record.tags))
            .collect();
        self.has_passed_over = !of_project.is_empty();
        let mut records = Vec::new();
        let own_traits = self.traits(first)?;
        for record in of_project.into_iter().rev().filter(|record| among.contains(record.id.as_str())).filter(is_alike)
        {
            let (has_counters, names) = self.traits(&record)?;
            // Without a project to go by, only its kernels tell that a run is of the same program.
            let shared = names.intersection(&own_traits.1).count();
            if has_counters == own_traits.0 && (project.is_some() || 2 * shared >= names.len().max(own_traits.1.len()))
            {
                records.push(record);
            }
            if records.len() >= self.query.recent.unwrap_or(DEFAULT_RECENT).max(1) as usize {
                break;
            }
        }
        records.reverse();
        let whose = project.map_or_else(|| "the same program".to_owned(), |project| format!("the project '{project}'"));
        let tags = if self.query.among.is_empty() {
            String::new()
        } else {
            format!(", tagged {}", self.query.among.join(","))
        };
        Ok((records, format!("of {whose} on {} before the candidate{tags}", gpu_label(&[&own]))))
    }

    /// Whether a run's kernels were slowed by collecting counters, and the names of its kernels and regions.
    fn traits(&self, record: &RunRecord) -> Result<(bool, BTreeSet<String>)> {
        let run = runs::open(self.store, &record.id)?.run_with_regions()?;
        let has_counters = !run.kernels.is_empty() && !run.counters.is_empty();
        let kernels = run.kernels.iter().map(|kernel| kernel.name.as_str());
        let regions = run.regions.sites().filter_map(|region| region.path.last());
        let operators = run.benchmarks.into_iter().map(|benchmark| benchmark.operator);
        Ok((has_counters, kernels.chain(regions).map(str::to_owned).chain(operators).collect()))
    }
}
