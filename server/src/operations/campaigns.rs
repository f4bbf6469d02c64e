//! Campaigns of stored runs.

use profboard_analysis::{Profile, campaign};
use profboard_api as api;
use profboard_store::Store;

use super::{Result, members, sides};

/// Gives `work` the runs that the query chooses, oldest first, and what there is to say of those that are left out.
fn with_runs<T>(
    store: &Store,
    query: &api::CampaignQuery,
    work: impl FnOnce(&[&Profile], Vec<api::Diagnostic>) -> Result<T>,
) -> Result<T> {
    let api::CampaignQuery { project, upload, q, tag, runs, .. } = query.clone();
    let records = sides::history(store, api::RunQuery { runs, project, upload, q, tag, ..api::RunQuery::default() })?;
    let latest_first = Vec::from_iter(records.iter().rev().map(|record| &**record));
    let members = members::load(store, &latest_first, &api::Selection::default(), None)?;
    work(&Vec::from_iter(members.profiles.iter().rev().map(|profile| &**profile)), members.diagnostics)
}

pub fn campaign(store: &Store, query: &api::CampaignQuery) -> Result<api::Campaign> {
    with_runs(store, query, |runs, left_out| {
        let mut campaign = campaign::campaign(runs, query)?;
        campaign.diagnostics.extend(left_out);
        Ok(campaign)
    })
}

pub fn next_steps(store: &Store, query: &api::CampaignQuery) -> Result<api::Page<api::NextStep>> {
    with_runs(store, query, |runs, _| Ok(api::Paging::default().page(campaign::next_steps(runs, query)?)))
}
