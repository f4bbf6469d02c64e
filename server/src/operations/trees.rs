//! Call trees of stored runs, and how their time is spread over ranks.

use profboard_analysis::tree::{self, Nesting};
use profboard_analysis::{Profile, compare, ranks};
use profboard_api::{self as api, Narrowing, Subject};
use profboard_store::{RunReader, Store};

use super::{Error, Result, narrow, profiles, runs, sides};

/// Gives a run without regions the tree of its marked ranges, if it has any. Returns the notes on that tree.
fn add_ranges(store: &Store, profile: &mut Profile) -> Result<Vec<String>> {
    if !tree::has_ranges(&profile.run, &profile.summary) {
        return Ok(Vec::new());
    }
    let nest = |reader: &RunReader| {
        let run = reader.run()?;
        let mut nesting = Nesting::new(&run);
        reader.scan_spans(None, |batch| nesting.spans(batch))?;
        let mut placing = nesting.nest();
        reader.scan_dispatches(None, |batch| placing.dispatches(batch))?;
        narrow::scan_counters(reader, &run, |column| placing.counter(column))?;
        Ok(placing.finish())
    };
    Ok(narrow::derived(store, &profile.listed.id, "ranges", nest)?.give_to(&mut profile.run))
}

/// Ranges take a scan, so they are nested only where regions are asked for, or a run has no kernels.
pub fn add_ranges_if_wanted<'a>(
    store: &Store,
    profiles: impl IntoIterator<Item = &'a mut Profile>,
    by: Option<Subject>,
) -> Result<()> {
    let profiles: Vec<&mut Profile> = profiles.into_iter().collect();
    let lacks_kernels = || profiles.iter().any(|profile| profile.summary.kernels.is_empty());
    if by.map_or_else(lacks_kernels, |by| by == Subject::Regions) {
        profiles.into_iter().try_for_each(|profile| add_ranges(store, profile).map(drop))?;
    }
    Ok(())
}

fn profile(store: &Store, run: &str) -> Result<Profile> {
    profiles::owned(&runs::open(store, run)?)
}

pub fn call_tree(store: &Store, run: &str, query: &api::TreeQuery, narrowing: &Narrowing) -> Result<api::CallTree> {
    let mut profile = profile(store, run)?;
    let notes = add_ranges(store, &mut profile)?;
    narrow::part(&profile.run, narrowing)?.apply(&mut profile.run);
    let mut tree = tree::call_tree(&profile.run, query).map_err(|error| Error::NotFound(error.to_string()))?;
    tree.notes.extend(notes);
    Ok(tree)
}

pub fn series(store: &Store, run: &str, narrowing: &Narrowing) -> Result<Vec<api::LoopSeries>> {
    let mut run = runs::open(store, run)?.run()?;
    narrow::part(&run, narrowing)?.apply(&mut run);
    Ok(tree::series(&run))
}

pub fn balance(store: &Store, run: &str, query: &api::RankQuery) -> Result<api::Balance> {
    let mut profile = profile(store, run)?;
    let has_regions = !profile.run.regions.is_empty() || tree::has_ranges(&profile.run, &profile.summary);
    let balance = ranks::balance(&profile.run, &profile.summary, has_regions, query);
    // Ranges take a scan, so they are nested only once it is known that they are wanted.
    if balance.subject == Subject::Regions && profile.run.regions.is_empty() {
        add_ranges(store, &mut profile)?;
        return Ok(ranks::balance(&profile.run, &profile.summary, has_regions, query));
    }
    Ok(balance)
}

pub fn difference(store: &Store, query: &api::CompareQuery) -> Result<api::TreeDifference> {
    let mut notes = Vec::new();
    let mut load = |side: &str| {
        let mut profiles = sides::whole(store, &sides::resolve(store, side)?)?;
        for profile in &mut profiles {
            let own = add_ranges(store, profile)?;
            narrow::part(&profile.run, &query.part())?.apply(&mut profile.run);
            notes.extend(own.into_iter().map(|note| format!("{}: {note}", api::format::quoted(&profile.listed.name))));
        }
        Ok::<_, Error>(profiles)
    };
    let sides = [load(&query.base)?, load(query.candidate.first().ok_or(compare::Error::Sides)?)?];
    let mut difference = compare::tree_difference(&sides.each_ref().map(|side| side.iter().collect()), query)?;
    difference.notes.extend(notes);
    Ok(difference)
}
