//! Tells the first dispatches of each kernel from the rest.

use indexmap::IndexMap;
use profboard_model::{DeviceId, Dispatch, KernelId, LaneId, ProcessId, Run};
use rustc_hash::FxBuildHasher;

/// Every process warms up on each of its GPUs.
type Place = (KernelId, Option<ProcessId>, Option<DeviceId>);

pub struct WarmupSkipper<'a> {
    run: &'a Run,
    skip: u32,
    /// How many were skipped, and the last of them until one is kept.
    skipped: IndexMap<Place, (u32, Option<Dispatch>), FxBuildHasher>,
    /// For each kernel, the latest lane on which it was past its warm-up. That settles most dispatches at once.
    warm_lanes: Vec<Option<LaneId>>,
}

impl<'a> WarmupSkipper<'a> {
    pub fn new(run: &'a Run, skip: u32) -> Self {
        Self { run, skip, skipped: IndexMap::default(), warm_lanes: vec![None; run.kernels.len()] }
    }

    /// Whether this dispatch, the next in the run's order, comes after the warm-up.
    #[inline]
    pub fn keeps(&mut self, dispatch: &Dispatch) -> bool {
        self.warm_lanes.get(dispatch.kernel.index()) == Some(&Some(dispatch.lane)) || self.count(dispatch)
    }

    fn count(&mut self, dispatch: &Dispatch) -> bool {
        let lane = self.run.lanes.get(dispatch.lane.index()).copied().unwrap_or_default();
        let (count, last) = self.skipped.entry((dispatch.kernel, lane.process, lane.device)).or_default();
        let keeps = *count >= self.skip;
        *count += u32::from(!keeps);
        *last = (!keeps).then_some(*dispatch);
        if let Some(warm_lane) = self.warm_lanes.get_mut(dispatch.kernel.index()).filter(|_| keeps) {
            *warm_lane = Some(dispatch.lane);
        }
        keeps
    }

    /// The last dispatch of each kernel that never got past the warm-up. Without it the kernel would seem to be gone.
    pub fn leftovers(self) -> Vec<Dispatch> {
        self.skipped.into_values().filter_map(|(_, last)| last).collect()
    }
}
