//! The events that databases and traces have in common, and how they enter a run.

use profboard_model::{
    Device, Dispatch, Interval, KernelId, Lane, LaneId, Launch, LaunchId, Process, RunBuilder, Shape, Span, SpanKind,
    Timing, direction,
};
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::input::InputFile;

/// Where and when something ran.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Event {
    pub begin_ns: Option<i64>,
    pub end_ns: Option<i64>,
    /// Used where there is no end.
    pub elapsed_ns: Option<i64>,
    pub device: Option<i64>,
    pub queue: Option<i64>,
    pub thread: Option<i64>,
    /// Numbers a host call. All the kernels of one graph launch share it, so it is no key.
    pub index: Option<i64>,
}

impl Event {
    pub fn interval(&self) -> Interval {
        match self.begin_ns.and(self.end_ns) {
            Some(_) => Interval::between(self.begin_ns, self.end_ns),
            None => Interval::lasting(self.begin_ns, self.elapsed_ns),
        }
    }
}

/// Copies are numbered as OpenCL numbers its commands.
pub(super) fn copy_direction(kind: Option<i64>) -> &'static str {
    match kind {
        Some(4595 | 4609) => direction::DEVICE_TO_HOST,
        Some(4596 | 4610) => direction::HOST_TO_DEVICE,
        Some(4597 | 4611) => direction::DEVICE_TO_DEVICE,
        Some(4615) => direction::MEMSET,
        _ => direction::UNKNOWN,
    }
}

/// Keeps the earliest date of a run's processes.
pub(super) fn note_date(builder: &mut RunBuilder, seconds: Option<i64>) {
    let seconds = seconds.filter(|seconds| (1_000_000_000..4_000_000_000).contains(seconds));
    builder.run.date = builder.run.date.into_iter().chain(seconds).min();
}

/// Library GEMMs have the target they were built for in their names, as in `_ISA936_`. It is only a hint: no file
/// records the device.
pub(super) fn note_isa_hint(builder: &mut RunBuilder) {
    let target = |name: &str| {
        let digits = name.split_once("_ISA")?.1.split('_').next()?;
        (digits.len() == 3 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| format!("gfx{digits}"))
    };
    let targets: std::collections::BTreeSet<_> =
        builder.run.kernels.iter().filter_map(|kernel| target(&kernel.name)).collect();
    if !targets.is_empty() {
        builder.run.metadata.insert("kernels_built_for".to_owned(), Vec::from_iter(targets).join(", "));
    }
}

/// Writes the events of one process.
pub(super) struct ProcessRecorder {
    file: InputFile,
    process: Process,
    lanes: FxHashMap<[Option<i64>; 3], LaneId>,
}

impl ProcessRecorder {
    pub fn new(file: &InputFile, process: Process) -> Self {
        Self { file: file.clone(), process, lanes: FxHashMap::default() }
    }

    pub fn lane(&mut self, builder: &mut RunBuilder, event: &Event) -> LaneId {
        let thread = event.thread.filter(|_| event.device.is_none());
        *self.lanes.entry([event.device, event.queue, thread]).or_insert_with(|| {
            let host = self.process.host.clone();
            let device = event.device.map(|number| Device { host, number: Some(number), ..Device::default() });
            let lane = Lane {
                process: Some(builder.process(self.process.clone())),
                device: device.map(|device| builder.device(device)),
                queue: event.queue,
                thread,
                ..Lane::default()
            };
            builder.lane(lane)
        })
    }

    /// `kernel` is asked only for a good row, so that a bad one leaves no kernel behind.
    pub fn kernel(
        &mut self,
        builder: &mut RunBuilder,
        event: &Event,
        launch: LaunchId,
        kernel: impl FnOnce(&mut RunBuilder) -> KernelId,
    ) -> Result<()> {
        if let Some(Timing { start_ns, duration_ns }) = builder.admit_times(self.file.path(), event.interval()) {
            let kernel = kernel(builder);
            let (lane, correlation) = (self.lane(builder, event), event.index);
            let dispatch = Dispatch { kernel, launch, lane, start_ns, duration_ns, source_id: None, correlation };
            builder.dispatch(dispatch)?;
        }
        Ok(())
    }

    pub fn span(
        &mut self,
        builder: &mut RunBuilder,
        event: &Event,
        kind: SpanKind,
        label: &str,
        bytes: Option<i64>,
    ) -> Result<()> {
        // The old layout lists MPI calls without usable times.
        let is_untimed = kind == SpanKind::HostCall && event.begin_ns.is_none();
        let interval = if is_untimed { event.interval().or_untimed() } else { event.interval() };
        if let Some(Timing { start_ns, duration_ns }) = builder.admit_times(self.file.path(), interval) {
            let span = Span {
                kind,
                label: builder.label(label),
                lane: self.lane(builder, event),
                start_ns,
                duration_ns,
                bytes: bytes.filter(|bytes| *bytes >= 0),
                correlation: event.index.filter(|_| kind != SpanKind::Marker),
            };
            builder.span(span)?;
        }

        Ok(())
    }
}

pub(super) fn launch_id(builder: &mut RunBuilder, shape: Option<Shape>) -> LaunchId {
    shape.map_or_else(LaunchId::default, |shape| builder.launch(Launch { shape, ..Launch::default() }))
}
