//! Turns a row into a dispatch, in either layout.

use profboard_model::{Cause, Device, Dispatch, Lane, LaneId, Launch, ProcessId, Resources, RunBuilder, Shape};
use rustc_hash::FxHashMap;

use super::columns::Columns;
use crate::error::Result;
use crate::read::number::Timestamp;
use crate::read::table::Row;

pub(super) const ENDS_BEFORE_START: &str = "the dispatch ends before it starts";

#[derive(Clone, Copy, Default)]
pub(super) struct Timing {
    pub start_ns: Option<i64>,
    /// Negative where the row ends before it starts.
    pub duration_ns: Option<i64>,
}

impl Timing {
    pub fn of(row: &Row, columns: &Columns, builder: &mut RunBuilder) -> Result<Self> {
        let (start, end) = (row.timestamp(columns.start)?, row.timestamp(columns.end)?);
        if start == Timestamp::Ruined || end == Timestamp::Ruined {
            builder.report_in(row.file().name(), Cause::RoundedTimes);
            return Ok(Self::default());
        }
        // No kernel takes no time: equal ends were rounded, or never recorded.
        let duration_ns = start.until(end).filter(|duration| *duration != 0 && start.whole_ns() != Some(0));
        if duration_ns.is_none() {
            builder.report_in(row.file().name(), Cause::MissingTimes);
        }
        Ok(Self { start_ns: duration_ns.and(start.whole_ns()), duration_ns })
    }

    pub fn is_reversed(self) -> bool {
        self.duration_ns.is_some_and(i64::is_negative)
    }
}

/// Knows the process and the model of GPU that a folder's dispatches ran on.
pub(super) struct Describer {
    device: Device,
    process: ProcessId,
    lanes: FxHashMap<Option<i64>, LaneId>,
}

impl Describer {
    pub fn new(device: Device, process: ProcessId) -> Self {
        Self { device, process, lanes: FxHashMap::default() }
    }

    pub fn dispatch(&mut self, row: &Row, at: &Columns, timing: Timing, builder: &mut RunBuilder) -> Result<Dispatch> {
        let name = row.text(at.kernel);
        if name.is_empty() {
            return Err(row.error("the dispatch has no kernel name"));
        }
        let launch = Launch {
            shape: Shape::flat(row.integer(at.grid)?, row.integer(at.workgroup)?),
            resources: Resources {
                lds_bytes: row.integer(at.lds)?,
                scratch_bytes: row.integer(at.scratch)?,
                vgprs: row.integer(at.vgprs)?,
                accum_vgprs: row.integer(at.accum_vgprs)?,
                sgprs: row.integer(at.sgprs)?,
            },
        };
        let number = row.integer(at.gpu)?;
        let lane = *self.lanes.entry(number).or_insert_with(|| {
            let device = builder.device(Device { number, ..self.device.clone() });
            builder.lane(Lane { process: Some(self.process), device: Some(device), ..Lane::default() })
        });
        Ok(Dispatch {
            kernel: builder.kernel(name),
            launch: builder.launch(launch),
            lane,
            start_ns: timing.start_ns,
            duration_ns: timing.duration_ns,
            source_id: row.integer(at.id)?,
            correlation: None,
        })
    }
}
