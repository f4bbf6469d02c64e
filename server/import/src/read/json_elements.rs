//! Parses a stretch of a long JSON array on several threads.
//!
//! Where an element starts can only be known by reading all before it, so the threads start at guesses. A guess is
//! right if the thread before it ends exactly there, and what was parsed after a wrong one is dropped.

use std::thread;

use profboard_model::joined;
use serde::Deserialize;

/// A place after a comma that looks like the start of an element.
fn guess(bytes: &[u8], from: usize) -> Option<usize> {
    let is_between_objects = |&comma: &usize| {
        bytes[..comma].trim_ascii_end().ends_with(b"}") && bytes[comma + 1..].trim_ascii_start().starts_with(b"{")
    };
    memchr::memchr_iter(b',', &bytes[from..]).map(|at| from + at).find(is_between_objects).map(|comma| comma + 1)
}

/// The leading elements that are followed by a comma, and the length up to and with the last such comma.
fn piece<'a, T: Deserialize<'a>, U>(bytes: &'a [u8], convert: impl Fn(T, &'a [u8]) -> Option<U>) -> (Vec<U>, usize) {
    // Text that is known to be UTF-8 is parsed more quickly.
    let text = str::from_utf8(bytes).or_else(|error| str::from_utf8(&bytes[..error.valid_up_to()])).unwrap_or_default();
    let (mut converted, mut length) = (Vec::new(), 0);
    loop {
        let mut values = serde_json::Deserializer::from_str(&text[length..]).into_iter();
        let Some(Ok(value)) = values.next() else { return (converted, length) };
        let end = length + values.byte_offset();
        let Some(rest) = text[end..].trim_ascii_start().strip_prefix(',') else { return (converted, length) };
        converted.extend(convert(value, &bytes[length..end]));
        length = text.len() - rest.len();
    }
}

/// `bytes` start at an element. Gives what `convert` keeps of the leading ones, and their length with the comma after
/// each. It stops before anything unusual, and never fails: that is left to the reader of single elements.
pub(crate) fn leading<'a, T: Deserialize<'a>, U: Send>(
    bytes: &'a [u8],
    convert: impl Fn(T, &'a [u8]) -> Option<U> + Sync,
) -> (Vec<Vec<U>>, usize) {
    let threads = profboard_model::worker_threads();
    let guesses = (1..threads).filter_map(|share| guess(bytes, bytes.len() * share / threads));
    let edges: Vec<usize> = [0].into_iter().chain(guesses).chain([bytes.len()]).collect();
    let parse = |edges: &[usize]| piece(&bytes[edges[0]..edges[1]], &convert);
    thread::scope(|scope| {
        let others: Vec<_> =
            edges.windows(2).skip(1).map(|edges| (edges[0], scope.spawn(move || parse(edges)))).collect();
        let (first, mut length) = parse(&edges);
        let mut pieces = vec![first];
        for (start, other) in others {
            let (converted, own_length) = joined(other);
            if start == length {
                pieces.push(converted);
                length += own_length;
            }
        }
        (pieces, length)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn what_only_looks_like_a_start_misleads_no_thread() {
        let plain = json!({"a": 1});
        for decoy in [json!({"a": "}, {\"a\": 2}, {}, {},"}), json!({"a": [{"a": 2}, {"a": 3}, {}, {}]}), plain.clone()]
        {
            for count in 1..12 {
                let elements: Vec<&Value> = [&plain, &decoy].into_iter().cycle().take(count).collect();
                let text = elements.iter().map(|element| format!("{element},\n")).collect::<String>() + "{\"a\": [";
                let (pieces, length) = leading(text.as_bytes(), |value: Value, _| Some(value));
                let found = pieces.concat();
                assert!(!found.is_empty() && found.iter().eq(elements[..found.len()].iter().copied()), "{text}");
                assert_eq!(length + 1, found.iter().map(|element| element.to_string().len() + 2).sum::<usize>());
                assert!(decoy != plain || found.len() == count);
            }
        }
    }
}
