//! The rocprofv3 options that change what its numbers mean.

use profboard_model::Cause;
use serde_json::Value;

use super::recorder::Recorder;

#[derive(Clone, Copy, Default)]
pub(super) struct Settings {
    pub traces_threads: bool,
    filters_kernels: bool,
    has_periods: bool,
}

impl Settings {
    /// From the tool's own record of its configuration.
    pub fn new(config: &Value) -> Self {
        let is_set = |value: &Value| match value {
            Value::Bool(on) => *on,
            Value::String(text) => !["", ".*"].contains(&text.as_str()),
            Value::Array(items) => !items.is_empty(),
            _ => false,
        };
        let has = |word: &str| config.as_object().into_iter().flatten().any(|(key, v)| key.contains(word) && is_set(v));
        Self {
            traces_threads: has("advanced_thread_trace"),
            filters_kernels: has("kernel_filter"),
            has_periods: has("collection_periods"),
        }
    }

    pub fn report(self, recorder: &mut Recorder) {
        let doubts = [
            (self.traces_threads, Cause::ThreadTrace),
            (self.filters_kernels, Cause::KernelFilter),
            (self.has_periods, Cause::CollectionPeriods),
        ];
        doubts.into_iter().filter(|(applies, _)| *applies).for_each(|(_, doubt)| recorder.builder.report(doubt));
    }
}
