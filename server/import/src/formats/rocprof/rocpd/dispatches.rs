//! Kernel launches.

use profboard_model::{KernelId, Launch, Resources, Shape};
use rusqlite::Row;
use rustc_hash::FxHashMap;

use super::{DISPATCHES, RealIds};
use crate::error::Result;
use crate::formats::rocprof::database::{Cache, Database, axes};
use crate::formats::rocprof::event::{Interval, Launched, Place};
use crate::formats::rocprof::id_map::{IdMap, Key};
use crate::formats::rocprof::recorder::Recorder;
use crate::read::sqlite::{integer, text};

/// For each event of a replayed kernel's later passes, the event of its first.
pub(super) type Replays = FxHashMap<i64, i64>;

pub(super) fn read(database: &Database, pids: &RealIds, has_values: bool, out: &mut Recorder) -> Result<Replays> {
    let optional = database.optional(
        DISPATCHES,
        "pid queue_id stream_id dispatch_id group_segment_size private_segment_size \
         grid_size_x grid_size_y grid_size_z workgroup_size_x workgroup_size_y workgroup_size_z",
    )?;
    // Events are written in the order of their dispatches, so this join walks the table and never searches it.
    let select = format!(
        "select t.kernel_id, t.event_id, e.stack_id, t.start, t.end, t.agent_id, {optional} \
         from {{{DISPATCHES}}} t left join {{rocpd_event}} e on e.id = t.event_id"
    );
    let parse = |row: &Row| {
        let place = Place {
            gpu: integer(row, 5),
            pid: pids.get(integer(row, 6)),
            queue: integer(row, 7),
            stream: integer(row, 8),
            thread: None,
        };
        let resources =
            Resources { lds_bytes: integer(row, 10), scratch_bytes: integer(row, 11), ..Resources::default() };
        let launched = Launched {
            kernel: KernelId::default(),
            launch: Launch { shape: Shape { grid: axes(row, 12), workgroup: axes(row, 15) }, resources },
            place,
            time: Interval::new(integer(row, 3), integer(row, 4)),
            source_id: integer(row, 9),
            correlation: integer(row, 2).filter(|id| *id != 0),
            key: has_values.then(|| integer(row, 1)).flatten().map(Key::new),
        };
        (integer::<i64>(row, 0), launched)
    };
    let mut symbols = Cache::new();
    let mut first_events: IdMap<Option<(KernelId, u32)>> = IdMap::default();
    let mut replays = Replays::default();
    database.scan(DISPATCHES, &select, parse, |(symbol, mut launched)| {
        let (kernel, fixed) = symbols.get(symbol, || kernel(database, symbol, out))?;
        if let (Some(event), Some(id @ 1..)) = (launched.key, launched.source_id) {
            match first_events.slot(Key { scope: launched.place.pid.unwrap_or_default(), id }) {
                Some((first_kernel, first)) if *first_kernel == kernel => {
                    replays.insert(event.id, (*first).into());
                    return Ok(());
                }
                slot => *slot = u32::try_from(event.id).ok().map(|event| (kernel, event)),
            }
        }
        let own = launched.launch.resources;
        launched.kernel = kernel;
        launched.launch.resources = Resources {
            lds_bytes: own.lds_bytes.or(fixed.lds_bytes),
            scratch_bytes: own.scratch_bytes.or(fixed.scratch_bytes),
            ..fixed
        };
        out.launch(launched)
    })?;
    Ok(replays)
}

/// Symbols are looked up as they are met: the table lists every loaded kernel, run or not.
fn kernel(database: &Database, id: Option<i64>, out: &mut Recorder) -> Result<(KernelId, Resources)> {
    let columns = database.optional(
        "rocpd_info_kernel_symbol",
        "display_name kernel_name group_segment_size private_segment_size arch_vgpr_count accum_vgpr_count sgpr_count",
    )?;
    let found = database.first(
        &format!("select {columns} from {{rocpd_info_kernel_symbol}} t where id = ?1"),
        [id],
        |row| {
            let [lds_bytes, scratch_bytes, vgprs, accum_vgprs, sgprs] =
                [2, 3, 4, 5, 6].map(|column| integer(row, column));
            (text(row, 0), text(row, 1), Resources { lds_bytes, scratch_bytes, vgprs, accum_vgprs, sgprs })
        },
    )?;
    let (display, symbol, resources) = found.unwrap_or_default();
    let kernel = match display.as_ref().or(symbol.as_ref()) {
        Some(name) => out.builder.kernel(name),
        None => out.unnamed_kernel(id),
    };
    if let Some(symbol) = symbol {
        out.builder.add_spelling(kernel, &symbol);
    }
    Ok((kernel, resources))
}
