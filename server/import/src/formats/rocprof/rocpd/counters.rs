//! Counter values. A raw counter has a row for each hardware instance, and a dispatch's value is their sum.

use indexmap::IndexMap;
use profboard_model::{Cause, Counter, CounterId};
use rusqlite::Row;
use rustc_hash::FxBuildHasher;

use super::VALUES;
use super::dispatches::Replays;
use crate::error::Result;
use crate::formats::rocprof::id_map::{IdMap, Key};
use crate::formats::rocprof::recorder::Recorder;
use crate::read::database::{Cache, Database};
use crate::read::sqlite::{float, integer, text};

/// The sorted names of the counters of the first event that has any.
pub(super) fn of_first_dispatch(database: &Database) -> Result<Vec<String>> {
    let mut names = Vec::new();
    if database.has_rows(VALUES)? {
        let query = "with head as (select event_id, pmc_id from {rocpd_pmc_event} limit 20000) \
                     select distinct name from head join {rocpd_info_pmc} p on p.id = pmc_id \
                     where event_id = (select event_id from head limit 1) order by name";
        database.each(query, |row| {
            names.extend(text(row, 0));
            Ok(())
        })?;
    }
    Ok(names)
}

pub(super) fn read(database: &Database, replays: &Replays, out: &mut Recorder) -> Result<()> {
    // A row with a sample is a streaming (SPM) reading, though it points at a dispatch.
    let columns = format!("iif({} is null, t.event_id, null)", database.optional(VALUES, "sample_id")?);
    let dispatch_of = |event: i64| Key::new(replays.get(&event).copied().unwrap_or(event));
    let is_grouped = is_grouped(database, &columns, |event| out.knows(dispatch_of(event)))?;

    let mut counters = Cache::new();
    let mut sums = EventSums::default();
    let mut add = |(event, id, value): (Option<i64>, Option<i64>, Option<f64>)| {
        // Power, memory and driver samples share the table, and belong to no dispatch.
        let Some(event) = event else { return Ok(()) };
        if sums.event != Some(event) {
            if !out.knows(dispatch_of(event)) {
                return Ok(());
            }
            sums.hand_over(dispatch_of, out)?;
            sums.event = Some(event);
        }
        match counters.get(id, || counter(database, id, out))? {
            Some(counter) => sums.add(counter, value),
            None => out.bad_row("a value of a counter that the file does not name"),
        }
        Ok(())
    };
    let select = format!("select {columns}, t.pmc_id, t.value from {{{VALUES}}} t");
    let parse = |row: &Row| (integer(row, 0), integer(row, 1), float(row, 2));
    if is_grouped {
        database.scan(VALUES, &select, parse, add)?;
    } else {
        database.each(&format!("{select} order by t.event_id, t.rowid"), |row| add(parse(row)))?;
    }
    sums.hand_over(dispatch_of, out)
}

/// Whether each dispatch's rows lie together, as the profiler writes them. Otherwise SQLite has to sort them.
fn is_grouped(database: &Database, event_column: &str, is_dispatch: impl Fn(i64) -> bool) -> Result<bool> {
    let (mut seen, mut current, mut is_grouped) = (IdMap::<bool>::default(), None, true);
    database.each(&format!("select {event_column} from {{{VALUES}}} t"), |row| {
        if let Some(event) = integer(row, 0).filter(|event| current != Some(*event) && is_dispatch(*event)) {
            is_grouped &= !std::mem::replace(seen.slot(Key::new(event)), true);
            current = Some(event);
        }
        Ok(())
    })?;
    Ok(is_grouped)
}

fn counter(database: &Database, id: Option<i64>, out: &mut Recorder) -> Result<Option<CounterId>> {
    let name = database.text("select name from {rocpd_info_pmc} where id = ?1", [id])?;
    Ok(name.map(|name| out.builder.counter(Counter::named(&name))))
}

/// The rows of one counter for one event.
#[derive(Default)]
struct InstanceSum {
    /// Unbroken runs of its rows.
    blocks: u32,
    first_block: f64,
    all: f64,
}

#[derive(Default)]
struct EventSums {
    event: Option<i64>,
    counters: IndexMap<CounterId, InstanceSum, FxBuildHasher>,
    previous: Option<CounterId>,
}

impl EventSums {
    fn add(&mut self, counter: CounterId, value: Option<f64>) {
        // A sum with an unknown instance is unknown.
        let (sum, value) = (self.counters.entry(counter).or_default(), value.unwrap_or(f64::NAN));
        sum.blocks += u32::from(self.previous.replace(counter) != Some(counter));
        sum.all += value;
        if sum.blocks == 1 {
            sum.first_block = sum.all;
        }
    }

    fn hand_over(&mut self, dispatch_of: impl Fn(i64) -> Key, out: &mut Recorder) -> Result<()> {
        let (Some(event), Some((_, first))) = (self.event, self.counters.first()) else { return Ok(()) };
        // Kernel replay writes a counter's instances again for each group that asks for it. Where all counters
        // come back equally often, the rows are only ordered by instance.
        let is_replayed = self.counters.values().any(|sum| sum.blocks != first.blocks);
        if is_replayed {
            out.report(Cause::RepeatedCounters);
        }
        self.previous = None;
        for (counter, sum) in self.counters.drain(..) {
            out.value(dispatch_of(event), counter, if is_replayed { sum.first_block } else { sum.all })?;
        }
        Ok(())
    }
}
