//! PyTorch writes names as they are, so a quote in a marked range or in a Python frame makes a trace invalid JSON.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// Where the name of the event at the start of `bytes` lies, and that name as JSON wants it if it differs. The
/// profiler's fixed layout says where it ends.
pub(super) fn escaped_name(bytes: &[u8]) -> Option<(Range<usize>, Vec<u8>)> {
    static EVENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s-u)\A\{\s*"ph": "X", "cat": "\w+", "name": "(.*?)", "pid": "#).expect("the pattern is valid")
    });
    let name = EVENT.captures(bytes)?.get(1)?;
    memchr::memchr2(b'"', b'\\', name.as_bytes())?;
    // In a damaged file the end that was found can be a later event's, whose times must not pass for this one's.
    if [&b"\"ph\": "[..], b"\"ts\": "].iter().any(|key| memchr::memmem::find(name.as_bytes(), key).is_some()) {
        return None;
    }
    let escaped =
        name.as_bytes().iter().flat_map(|&byte| b"\"\\".contains(&byte).then_some(b'\\').into_iter().chain([byte]));
    Some((name.range(), escaped.collect()))
}
