//! The rocprofv3 options that change what its numbers mean.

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

    pub fn warn(self, recorder: &mut Recorder) {
        let doubts = [
            (self.traces_threads, "Thread trace was on. It slows kernels, so times do not compare with a plain trace."),
            (self.filters_kernels, "A kernel filter was set, so call counts and counters may be partial."),
            (self.has_periods, "Only some periods of the program were recorded, so call counts are partial."),
        ];
        doubts.into_iter().filter(|(applies, _)| *applies).for_each(|(_, doubt)| recorder.builder.warn(doubt));
    }
}
