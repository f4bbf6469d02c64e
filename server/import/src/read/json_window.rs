//! Walks a large JSON file value by value. Each value is parsed in place in a buffer, so it can borrow its text, which
//! is several times faster than [`super::json::read`].

use std::io::Read;
use std::ops::Range;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::json;
use super::text::{self, Lines};
use crate::Error;
use crate::error::Result;
use crate::input::InputFile;

const READ_BYTES: usize = 256 << 10;
/// Not JSON, but what C++ and Python write for a rate over no time. They are read as null.
const NOT_FINITE: [&str; 6] = ["inf", "-inf", "infinity", "-infinity", "nan", "-nan"];
/// Enough to be worth sharing among threads.
const STRETCH_BYTES: usize = 2 << 20;

pub(crate) struct Window<'f> {
    file: &'f InputFile,
    source: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    position: usize,
    /// Those that ended before the buffer's start.
    passed_lines: usize,
    has_ended: bool,
}

/// The value at the start of `bytes`, and its length.
pub(crate) fn first_value<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> serde_json::Result<(T, usize)> {
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter();
    let value = values.next().unwrap_or_else(|| serde_json::from_slice(bytes))?;
    Ok((value, values.byte_offset()))
}

/// The letters and minus signs around a place.
fn word_at(bytes: &[u8], place: usize) -> Range<usize> {
    let (before, after) = bytes.split_at(place.min(bytes.len()));
    let is_letter = |byte: &&u8| byte.is_ascii_alphabetic() || **byte == b'-';
    before.len() - before.iter().rev().take_while(is_letter).count()
        ..before.len() + after.iter().take_while(is_letter).count()
}

impl<'f> Window<'f> {
    pub fn open(file: &'f InputFile) -> Result<Self> {
        let passed_lines = json::preamble_lines(file.head());
        let source = Box::new(Lines::open_below(file, passed_lines)?.into_rest());
        Ok(Self { file, source, buffer: Vec::new(), position: 0, passed_lines, has_ended: false })
    }

    /// Calls `member` with each key of an object. It must take the key's value.
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        self.sequence(*b"{}", |window| {
            let key: String = window.owned()?;
            window.expect(b':')?;
            member(window, &key)
        })
    }

    /// Walks an array. `several` is offered a stretch that starts at an element, and returns how much of it it took,
    /// up to a comma. `one` takes the next element where it took none.
    pub fn array<S>(
        &mut self,
        state: &mut S,
        several: impl Fn(&mut S, &[u8]) -> usize,
        one: impl Fn(&mut S, &mut Self) -> Result<()>,
    ) -> Result<()> {
        let limit = STRETCH_BYTES.min(self.file.context().limits.line_bytes);
        // After a stretch that was mostly wasted, this many elements are taken singly.
        let mut singly = 0;
        self.sequence(*b"[]", |window| {
            while singly == 0 {
                window.read(limit.saturating_sub(window.buffer.len() - window.position))?;
                let rest = &window.buffer[window.position..];
                let taken = several(state, &rest[..limit.min(rest.len())]);
                window.position += taken;
                singly = if 2 * taken > limit { 0 } else { 1000 };
            }
            singly -= 1;
            if window.peek()? == Some(b']') { Ok(()) } else { one(state, window) }
        })
    }

    pub fn owned<T: DeserializeOwned>(&mut self) -> Result<T> {
        loop {
            let (value, length) = self.peek_value(|bytes| first_value(bytes))?;
            // A number that ends with the buffer may go on.
            if self.position + length < self.buffer.len() || !self.read_more()? {
                self.position += length;
                return Ok(value);
            }
        }
    }

    /// Takes an object or an array with `parse`, which returns its length. It is tried again with more bytes if it
    /// fails, so it must have no effect until the value is parsed whole.
    pub fn value<T>(&mut self, parse: impl FnMut(&[u8]) -> serde_json::Result<(T, usize)>) -> Result<T> {
        let (value, length) = self.peek_value(parse)?;
        self.position += length;
        Ok(value)
    }

    /// Offers `mend` the text from the next value on, and replaces the part that it names. False if it names none.
    pub fn rewrite(&mut self, mend: impl Fn(&[u8]) -> Option<(Range<usize>, Vec<u8>)>) -> Result<bool> {
        if self.buffer.len() - self.position < READ_BYTES {
            self.read(READ_BYTES)?;
        }
        let Some((part, text)) = mend(&self.buffer[self.position..]) else { return Ok(false) };
        self.buffer.splice(self.position + part.start..self.position + part.end, text);
        Ok(true)
    }

    /// Nothing may follow but the end of a Markdown code block, or padding.
    pub fn end(&mut self) -> Result<()> {
        while let Some(byte) = self.peek()? {
            if !b"`\0\x1a".contains(&byte) {
                return Err(self.error(0, "the JSON is malformed: text follows its end"));
            }
            self.position += 1;
        }
        Ok(())
    }

    fn peek_value<T>(&mut self, mut parse: impl FnMut(&[u8]) -> serde_json::Result<(T, usize)>) -> Result<(T, usize)> {
        self.peek()?;
        loop {
            let rest = &self.buffer[self.position..];
            let error = match parse(rest) {
                Ok(parsed) => return Ok(parsed),
                Err(error) => error,
            };
            // A number that is cut short reads as malformed, so go by the place and not by the kind of error.
            let line = error.line().saturating_sub(1);
            let line_start = line.checked_sub(1).and_then(|ends| memchr::memchr_iter(b'\n', rest).nth(ends));
            let word = word_at(rest, line_start.map_or(0, |end| end + 1) + error.column());
            if !error.is_eof()
                && NOT_FINITE.iter().any(|known| rest[word.clone()].eq_ignore_ascii_case(known.as_bytes()))
            {
                self.buffer.splice(self.position + word.start..self.position + word.end, *b"null");
                continue;
            }
            if !error.is_eof() && word.end < rest.len() {
                let text = error.to_string();
                let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
                return Err(self.error(line, &format!("the JSON is malformed: {cause}")));
            }
            if !self.read_more()? {
                return Err(self.error(line, "the JSON is cut off"));
            }
        }
    }

    fn sequence(&mut self, [open, close]: [u8; 2], mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.expect(open)?;
        // Writers of traces leave a comma after the last item.
        while self.peek()? != Some(close) {
            item(self)?;
            if self.peek()? != Some(close) {
                self.expect(b',')?;
            }
        }
        self.expect(close)
    }

    fn expect(&mut self, wanted: u8) -> Result<()> {
        match self.peek()? {
            Some(byte) if byte == wanted => self.position += 1,
            Some(_) => return Err(self.error(0, &format!("the JSON is malformed: expected `{}`", wanted as char))),
            None => return Err(self.error(0, "the JSON is cut off")),
        }
        Ok(())
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let rest = self.buffer[self.position..].trim_ascii_start();
            self.position = self.buffer.len() - rest.len();
            if let Some(&byte) = rest.first() {
                return Ok(Some(byte));
            }
            if !self.read_more()? {
                return Ok(None);
            }
        }
    }

    /// False at the end of the file. A long value doubles the buffer, so it is parsed only a few times over.
    fn read_more(&mut self) -> Result<bool> {
        if self.has_ended {
            return Ok(false);
        }
        let (held, limit) = (self.buffer.len() - self.position, self.file.context().limits.line_bytes);
        if held > limit {
            return Err(self.error(0, &format!("a value is {}", text::too_long(limit))));
        }
        self.has_ended = self.read(READ_BYTES.max(held).min((limit - held).saturating_add(1)))? == 0;
        Ok(!self.has_ended)
    }

    fn read(&mut self, wanted: usize) -> Result<usize> {
        self.passed_lines += self.lines_before_position();
        self.buffer.drain(..std::mem::take(&mut self.position));
        self.buffer.reserve(wanted);
        self.source.by_ref().take(wanted as u64).read_to_end(&mut self.buffer).map_err(|error| self.file.error(error))
    }

    fn lines_before_position(&self) -> usize {
        memchr::memchr_iter(b'\n', &self.buffer[..self.position]).count()
    }

    fn error(&self, lines_ahead: usize, cause: &str) -> Error {
        let line = self.passed_lines + self.lines_before_position() + lines_ahead + 1;
        self.file.error(format!("line {line}: {cause}"))
    }
}
