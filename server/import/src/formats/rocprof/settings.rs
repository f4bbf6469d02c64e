//! The rocprofv3 options that change what its numbers mean.

use profboard_model::{Cause, RunBuilder};
use serde_json::Value;

/// `config` is the tool's own record of its configuration.
pub(super) fn report(config: &Value, has_thread_trace: bool, builder: &mut RunBuilder) {
    let is_set = |value: &Value| match value {
        Value::Bool(on) => *on,
        Value::String(text) => !["", ".*"].contains(&text.as_str()),
        Value::Array(items) => !items.is_empty(),
        _ => false,
    };
    let has = |word: &str| config.as_object().into_iter().flatten().any(|(key, v)| key.contains(word) && is_set(v));
    let doubts = [
        (has_thread_trace || has("advanced_thread_trace"), Cause::ThreadTrace),
        (has("kernel_filter"), Cause::KernelFilter),
        (has("collection_periods"), Cause::CollectionPeriods),
    ];
    doubts.into_iter().filter(|(applies, _)| *applies).for_each(|(_, doubt)| builder.report(doubt));
}
