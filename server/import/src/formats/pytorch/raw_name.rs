//! PyTorch writes names as they are, so a quote in a marked range or in a Python frame makes a trace invalid JSON.

use std::ops::Range;

use regex::regex;

/// Where the name of the event at the start of `text` lies, and that name as JSON wants it if it differs. The
/// profiler's fixed layout says where it ends.
pub(super) fn escaped_name(text: &str) -> Option<(Range<usize>, String)> {
    let event = regex!(r#"(?s)\A\{\s*"ph": "X", "cat": "[[:word:]]+", "name": "(.*?)", "pid": "#);
    let name = event.captures(text)?.get(1)?;
    let written = Some(name.as_str()).filter(|name| name.contains(['"', '\\']))?;
    // In a damaged file the end that was found can be a later event's, whose times must not pass for this one's.
    if written.contains("\"ph\": ") || written.contains("\"ts\": ") {
        return None;
    }
    Some((name.range(), written.replace('\\', "\\\\").replace('"', "\\\"")))
}
