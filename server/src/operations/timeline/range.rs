//! What happened in a range of a timeline.

use profboard_analysis::timeline::{self as analysis, RangeDurations, RangeFilter};
use profboard_analysis::{Profile, views};
use profboard_api::timeline::{self as api, TimeRange};
use profboard_model::Run;
use profboard_model::timeline::Timeline;
use profboard_store::{RunReader, Store};

use super::{open, timeline_of};
use crate::operations::runs::Purpose;
use crate::operations::{Error, Result, profiles, runs};

fn checked(run: &Run, timeline: &Timeline, range: TimeRange) -> Result<TimeRange> {
    match range.process {
        Some(process) if process as usize >= run.processes.len() => {
            Err(Error::Invalid(format!("there is no process {process}; the run has {}", run.processes.len())))
        }
        _ if range.from_ns > timeline.end_ns => {
            Err(Error::Invalid(format!("the range {range} starts after the run's end at {} ns", timeline.end_ns)))
        }
        _ => Ok(range),
    }
}

fn asked(run: &Run, timeline: &Timeline, text: Option<&str>) -> Result<Option<TimeRange>> {
    text.map(|text| checked(run, timeline, text.parse().map_err(Error::Invalid)?)).transpose()
}

pub fn split(store: &Store, run: &str, query: &api::RangeQuery) -> Result<api::TimeSplit> {
    let (reader, timeline) = open(store, run)?;
    let run = reader.run()?;
    let range = asked(&run, &timeline, query.range.as_deref())?;
    let within = range.map(|range| analysis::usage_within(&reader, &timeline, range)).transpose()?;
    let usage = within.as_ref().unwrap_or(&timeline.usage);
    analysis::time_split(&run, &timeline, usage, range.is_some(), |id| Ok(reader.event_name(id)?.short))
}

pub fn kernels(store: &Store, run: &str, query: &api::RangeQuery) -> Result<api::RangeKernels> {
    let (reader, timeline) = open(store, run)?;
    let run = reader.run()?;
    let whole = TimeRange { from_ns: 0, to_ns: timeline.end_ns + 1, process: None };
    let range = asked(&run, &timeline, query.range.as_deref())?.unwrap_or(whole);
    let (filter, mut durations) = (RangeFilter::new(&run, &timeline, range), RangeDurations::new(&run));
    reader.scan_timings(Some(filter.extent()), |dispatch| {
        if filter.keeps(dispatch) {
            durations.add(dispatch);
        }
    })?;
    Ok(durations.table(&run, range))
}

/// The run and the range of a side that is written `RUN@FROM-TO`. A run's own name comes first.
pub fn range_side(store: &Store, side: &str) -> Result<Option<(RunReader, TimeRange)>> {
    match side.rsplit_once('@') {
        Some((run, range))
            if runs::resolve(store, side, Purpose::Read).is_err()
                && runs::resolve(store, run, Purpose::Read).is_ok() =>
        {
            Ok(Some((runs::open(store, run)?, range.parse().map_err(Error::Invalid)?)))
        }
        _ => Ok(None),
    }
}

/// A run that is marked as a range of it. `sides::prepare` then cuts its dispatches to that.
pub fn profile(reader: &RunReader, range: TimeRange) -> Result<Profile> {
    let Profile { mut listed, mut run, mut summary } = profiles::owned(reader)?;
    checked(&run, &timeline_of(reader)?, range)?;
    // Regions and totals have no start times, and so lie in no range.
    (run.regions, run.kernel_totals, run.counter_totals, run.span_totals, summary.spans) = Default::default();
    let process = range.process.and_then(|process| run.processes.get(process as usize));
    let whose = process.filter(|_| run.processes.len() > 1).map(|one| format!(", {}", views::process_label(one)));
    listed.name = format!("{} ({}{})", listed.name, range.describe(), whose.unwrap_or_default());
    listed.range = Some(range.to_string());
    Ok(Profile { listed, run, summary })
}

/// What tells the dispatches of a profile from the run's others, if it is of a range.
pub fn filter_of(reader: &RunReader, profile: &Profile) -> Result<Option<RangeFilter>> {
    let Some(range) = &profile.listed.range else { return Ok(None) };
    Ok(Some(RangeFilter::new(&profile.run, &timeline_of(reader)?, range.parse().map_err(Error::Invalid)?)))
}
