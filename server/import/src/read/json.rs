//! Streams JSON through serde, within the import's limits.

use std::io::{self, BufReader, Read};

use serde::de::DeserializeSeed;

use super::text::{self, Lines};
use crate::Limits;
use crate::error::Result;
use crate::input::InputFile;

/// Where the JSON starts in a file's head, below any log lines. Empty if it holds none.
pub(crate) fn head(file: &InputFile) -> &str {
    file.head_below(preamble_lines(file.head())).trim_start()
}

pub(super) fn preamble_lines(head: &str) -> usize {
    // Log lines often start with a bracket too: `[INFO]`, `[12:00:01]`.
    let starts_json = |line: &str| match line.trim_start().split_at_checked(1) {
        Some(("{", rest)) => matches!(rest.trim_start().chars().next(), None | Some('"' | '}')),
        Some(("[", rest)) => matches!(rest.trim_start().chars().next(), None | Some('{' | '[' | ']' | '"')),
        _ => false,
    };
    head.lines().take_while(|line| !starts_json(line)).count()
}

/// Reads the file's one JSON value. To stream a long array, give a seed that handles each element as it arrives;
/// to read a small file whole, give `PhantomData::<T>`.
pub(crate) fn read<'de, S: DeserializeSeed<'de>>(file: &InputFile, seed: S) -> Result<S::Value> {
    let preamble = preamble_lines(file.head());
    let lines = Lines::open_below(file, preamble)?;
    // Blank lines in place of the preamble keep the line numbers in messages right.
    let source = io::repeat(b'\n').take(preamble as u64).chain(lines.into_rest());
    let bounded =
        Bounded { source, limits: file.context().limits, depth: 0, token: 0, in_string: false, escaped: false };
    let mut parser = serde_json::Deserializer::from_reader(BufReader::with_capacity(1 << 16, bounded));
    let value = seed.deserialize(&mut parser).and_then(|value| parser.end().map(|()| value));
    value.map_err(|error| match error.classify() {
        serde_json::error::Category::Eof => file.error(format!("line {}: the JSON is cut off", error.line())),
        serde_json::error::Category::Syntax => file.error(format!("the JSON is malformed: {error}")),
        _ => file.error(error),
    })
}

/// Fails on a string or a depth that the parser would have to hold in memory.
struct Bounded<R> {
    source: R,
    limits: Limits,
    depth: usize,
    token: usize,
    in_string: bool,
    escaped: bool,
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        for byte in &mut buffer[..count] {
            self.token += 1;
            match (self.in_string, *byte) {
                // The end of a Markdown code block.
                (false, b'`') if self.depth == 0 => *byte = b' ',
                (true, _) if self.escaped => self.escaped = false,
                (true, b'\\') => self.escaped = true,
                (_, b'"') => self.in_string = !self.in_string,
                (false, b'[' | b'{') => self.depth += 1,
                (false, b']' | b'}') => self.depth = self.depth.saturating_sub(1),
                (false, b',' | b':' | b' ' | b'\n') => self.token = 0,
                _ => {}
            }
            if self.token > self.limits.line_bytes {
                return Err(io::Error::other(format!("a value is {}", text::too_long(self.limits.line_bytes))));
            }
            if self.depth > self.limits.nesting {
                let limit = self.limits.nesting;
                return Err(io::Error::other(format!(
                    "nested more than {limit} deep, which is the limit (--max-nesting)"
                )));
            }
        }
        Ok(count)
    }
}
