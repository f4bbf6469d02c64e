//! Turns a row into a dispatch, in either layout.

use profboard_model::{
    Device, Dispatch, Interval, Lane, LaneId, Launch, ProcessId, Resources, RunBuilder, Shape, Timing,
};
use rustc_hash::FxHashMap;

use super::columns::Columns;
use crate::error::Result;

use crate::read::table::Row;

/// `None` for a bad row. Its counters are worth keeping without times.
pub(super) fn timing(row: &Row, columns: &Columns, builder: &mut RunBuilder) -> Result<Option<Timing>> {
    let interval = match row.timestamp(columns.start)?.to(row.timestamp(columns.end)?) {
        // No kernel takes no time: equal ends were rounded, or never recorded.
        Interval::Known { duration: 0, .. } | Interval::Known { start: Some(0), .. } => Interval::Untimed,
        interval => interval.or_untimed(),
    };
    Ok(builder.admit_times(row.file().path(), interval))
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

    /// `None` for a bad row.
    pub fn dispatch(
        &mut self,
        row: &Row,
        at: &Columns,
        timing: Option<Timing>,
        builder: &mut RunBuilder,
    ) -> Result<Option<Dispatch>> {
        let name = row.text(at.kernel);
        let Some(timing) = timing.filter(|_| builder.admit_name(row.file().path(), name)) else { return Ok(None) };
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
        Ok(Some(Dispatch {
            kernel: builder.kernel(name),
            launch: builder.launch(launch),
            lane,
            start_ns: timing.start_ns,
            duration_ns: timing.duration_ns,
            source_id: row.integer(at.id)?,
            correlation: None,
        }))
    }
}
