//! Decides which sources are passes or ranks of one run.

use std::collections::BTreeSet;

use profboard_model::Cause;

use super::location::{Location, is_container};
use super::recorder::Recorder;
use super::source::Source;
use crate::Grouping;
use crate::plan::{ImportPart, Planner, grouped};

/// Ranks that launch little may not overlap, but a profiler cannot end and start again within this time.
const RANK_GAP_NS: i64 = 100_000_000;

/// One process: a source for each of its passes.
type Passes = Vec<Source>;

pub(super) fn plan_runs(planner: &mut Planner, sources: Vec<Source>) {
    let mut bundles = grouped(sources, |source| source.bundle.clone());
    let families = grouped(bundles.remove(&None).unwrap_or_default(), |Source { location, format, .. }| {
        (location.root.clone(), location.family(), location.pass.is_some(), *format)
    });
    for (path, members) in bundles {
        plan_bundle(planner, &path.unwrap_or_default(), members);
    }
    for ((root, _, has_passes, _), mut family) in families {
        family.sort_by_cached_key(|source| (source.location.host_folder.clone(), source.location.numbers()));
        if has_passes { plan_passes(planner, &root, family) } else { plan_processes(planner, &root, family) }
    }
}

fn plan_bundle(planner: &mut Planner, path: &str, members: Vec<Source>) {
    let Some(first) = members.first() else { return };
    let file = path.rsplit('/').next().unwrap_or(path);
    let name = match file.strip_suffix(".rpdb") {
        Some(package) => package.to_owned(),
        None => first.location.name(),
    };
    let mut by_counters: indexmap::IndexMap<Vec<String>, Vec<Source>> = indexmap::IndexMap::new();
    let is_one_program = members.iter().all(|member| {
        let (own, other) = (&member.survey, &first.survey);
        !own.counters.is_empty() && own.command.is_some() && (&own.command, &own.arch) == (&other.command, &other.arch)
    });
    for member in members {
        let key = if is_one_program { member.survey.counters.clone() } else { Vec::new() };
        by_counters.entry(key).or_default().push(member);
    }
    if by_counters.len() > 1 && planner.grouping != Grouping::Separate {
        planner.assume(path, "Its processes ran one command with different counters, so they were taken as passes.");
        add_passes(planner, name, by_counters.into_values().collect());
    } else {
        add_run(planner, name, by_counters.into_values().flatten().map(|source| vec![source]).collect(), None);
    }
}

fn plan_passes(planner: &mut Planner, root: &str, family: Vec<Source>) {
    // Names such as `n512` and `n1024` are experiments, unless they say that they are ranks or hold a pid.
    let prefixes: BTreeSet<&str> = family.iter().map(|source| source.location.prefix.as_str()).collect();
    let in_first_pass = family.iter().filter(|source| source.location.pass == family[0].location.pass).count();

    let is_by_prefix = prefixes.len() <= in_first_pass && !family.iter().all(|source| source.location.names_process());
    for run in grouped(family, |source| is_by_prefix.then(|| source.location.prefix.clone())).into_values() {
        let passes = grouped(run, |source| source.location.pass);
        if passes.values().any(|ranks| ranks.len() > 1) {
            planner.assume(root, "The processes of one pass were taken as ranks, and matched across passes in order.");
        }
        let name = shared_name(passes.values().flatten().map(|source| &source.location));
        add_passes(planner, name, passes.into_values().collect());
    }
}

/// The nth process of every pass is the same rank.
fn add_passes(planner: &mut Planner, name: String, passes: Vec<Vec<Source>>) {
    let working = |ranks: &Vec<Source>| ranks.iter().filter(|source| source.survey.has_kernels).count();
    let doubt = (passes.iter().map(working).collect::<BTreeSet<_>>().len() > 1).then_some(Cause::UnevenProcesses);
    let mut processes: Vec<Passes> = Vec::new();
    for mut ranks in passes {
        ranks.sort_by_key(|source| !source.survey.has_kernels);
        processes.resize_with(processes.len().max(ranks.len()), Vec::new);
        processes.iter_mut().zip(ranks).for_each(|(process, source)| process.push(source));
    }
    add_run(planner, name, processes, doubt);
}

fn plan_processes(planner: &mut Planner, root: &str, mut family: Vec<Source>) {
    let count = family.len();
    if count > 1 {
        family.iter_mut().for_each(Source::complete_survey);
    }
    let runs = join_hosts(concurrent(family));
    let is_named_by_pid = runs.iter().flatten().all(|source| source.location.pid().is_some());
    let has_unknown_times = runs.iter().flatten().any(|source| source.survey.window.is_none());
    let is_split = runs.len() > 1;
    if is_split && (is_named_by_pid || has_unknown_times) {
        let text =
            format!("Nothing shows that its {count} processes all ran together, so they make {} runs.", runs.len());
        planner.assume(root, text);
    }
    for run in runs {
        let mut name = shared_name(run.iter().map(|source| &source.location));
        if is_split && is_named_by_pid {
            name = format!("{name} ({})", process_label(&run[0]));
        }
        if run.len() > 1 {
            let hosts = run.iter().map(host).collect::<BTreeSet<_>>().len();
            let evidence =
                if hosts > 1 { format!("one command on {hosts} hosts") } else { "at the same time".to_owned() };
            planner.assume(
                root,
                format!("{} processes ran {evidence}, so they were taken as ranks of {name}.", run.len()),
            );
        }
        add_run(planner, name, run.into_iter().map(|source| vec![source]).collect(), None);
    }
}

fn host(source: &Source) -> Option<&str> {
    source.survey.host.as_deref().or(source.location.host_folder.as_deref())
}

/// Sets of different processes that ran on one host at one time.
fn concurrent(mut sources: Vec<Source>) -> Vec<Vec<Source>> {
    sources.sort_by(|a, b| (host(a), a.survey.window).cmp(&(host(b), b.survey.window)));
    let mut sets: Vec<Vec<Source>> = Vec::new();
    for source in sources {
        let overlaps = |other: &Source| match (other.survey.window, source.survey.window) {
            (Some((_, end)), Some((start, _))) => {
                host(other) == host(&source) && start <= end.saturating_add(RANK_GAP_NS)
            }
            _ => false,
        };
        let is_other_process = |other: &Source| other.survey.pid != source.survey.pid;
        match sets.last_mut().filter(|set| set.iter().any(overlaps) && set.iter().all(is_other_process)) {
            Some(set) => set.push(source),
            None => sets.push(vec![source]),
        }
    }
    sets
}

/// Clocks of different hosts say nothing, so a job is known by one command, run once on each of like machines.
fn join_hosts(sets: Vec<Vec<Source>>) -> Vec<Vec<Source>> {
    let leaders: Vec<&Source> =
        sets.iter().filter_map(|set| set.iter().min_by_key(|source| !source.survey.has_kernels)).collect();
    let hosts: BTreeSet<&str> = leaders.iter().filter_map(|source| host(source)).filter(|h| !is_container(h)).collect();
    let is_same_job = |source: &&Source| {
        let (own, first) = (&source.survey, &leaders[0].survey);
        source.location.names_process()
            && own.command.is_some()
            && (&own.command, &own.arch) == (&first.command, &first.arch)
    };
    if hosts.len() == sets.len() && leaders.iter().all(is_same_job) {
        vec![sets.into_iter().flatten().collect()]
    } else {
        sets
    }
}

/// The name of a run of several processes: what their prefixes have in common.
fn shared_name<'a>(locations: impl Iterator<Item = &'a Location>) -> String {
    let locations: Vec<&Location> = locations.collect();
    let Some(first) = locations.first() else { return String::new() };
    if first.pid().is_some() || locations.iter().all(|other| other.prefix == first.prefix) {
        return first.name();
    }
    let mut shared = first.prefix.clone();
    while !locations.iter().all(|other| other.prefix.starts_with(&shared)) {
        shared.pop();
    }
    let separators = ['_', '-', '.'];
    let shared = shared.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches(separators);
    first.name_for(shared.trim_end_matches("rank").trim_end_matches(separators))
}

fn process_label(source: &Source) -> String {
    source.survey.pid.map_or_else(|| source.location.prefix.clone(), |pid| format!("pid {pid}"))
}

fn add_run(planner: &mut Planner, name: String, processes: Vec<Passes>, doubt: Option<Cause>) {
    let Some(format) = processes.iter().flatten().next().map(|source| source.format) else { return };

    let part = |passes: Passes| {
        let files = passes.iter().flat_map(|source| source.files.clone()).collect();
        let doubt = doubt.clone();
        let selection = passes.iter().filter_map(|source| source.survey.selection.as_deref()).collect::<String>();
        let part = ImportPart::new(format!("{name} ({})", process_label(&passes[0])), files, move |builder| {
            doubt.iter().for_each(|doubt| builder.report(doubt.clone()));
            builder.expect_kernels("The program launched none, or they were not traced.");
            Recorder::record(builder, &passes)
        });
        if selection.is_empty() { part } else { part.selecting(selection) }
    };
    let parts = processes.into_iter().map(part).collect();
    planner.add_run(name, format, parts);
}
