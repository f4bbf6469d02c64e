//! Walks a JSON file of any size. serde_json parses one value at a time from a buffer, which is several times as fast
//! as parsing from a reader, and lets a value be repaired where a profiler wrote it wrongly.

use std::ops::Range;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::text::{self, Lines};
use crate::Error;
use crate::error::Result;
use crate::input::InputFile;

const READ_BYTES: usize = 256 << 10;
/// Not JSON, but what C++ and Python write for a rate over no time. They are read as null.
const NOT_FINITE: [&str; 6] = ["inf", "-inf", "infinity", "-infinity", "nan", "-nan"];

/// Why a row that [`JsonReader::rows`] could not take is left out.
pub(crate) const WRONG_TYPE: &str = "a value of the wrong type";

/// Where the JSON starts in a file's head, below any log lines. Empty if it holds none.
pub(crate) fn head(file: &InputFile) -> &str {
    file.head_below(preamble_lines(file.head())).trim_start()
}

fn preamble_lines(head: &str) -> usize {
    // Log lines often start with a bracket too: `[INFO]`, `[12:00:01]`.
    let starts_json = |line: &str| match line.trim_start().split_at_checked(1) {
        Some(("{", rest)) => matches!(rest.trim_start().chars().next(), None | Some('"' | '}')),
        Some(("[", rest)) => matches!(rest.trim_start().chars().next(), None | Some('{' | '[' | ']' | '"')),
        _ => false,
    };
    head.lines().take_while(|line| !starts_json(line)).count()
}

/// Lets `walk` take the file's one value. Nothing may follow it but the end of a Markdown code block, or padding.
pub(crate) fn read<T>(file: &InputFile, walk: impl FnOnce(&mut JsonReader) -> Result<T>) -> Result<T> {
    let passed_lines = preamble_lines(file.head());
    let source = Some(Lines::open_below(file, passed_lines)?);
    let mut json = JsonReader { file, source, buffer: String::new(), position: 0, passed_lines };
    let value = walk(&mut json)?;
    while let Some(byte) = json.peek()? {
        if !b"`\0\x1a".contains(&byte) {
            return Err(json.error(0, "the JSON is malformed: text follows its end"));
        }
        json.position += 1;
    }
    Ok(value)
}

/// The value at the start of `text`, and its length.
pub(crate) fn first_value<'a, T: Deserialize<'a>>(text: &'a str) -> serde_json::Result<(T, usize)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next().unwrap_or_else(|| serde_json::from_str(text))?;
    Ok((value, values.byte_offset()))
}

/// The letters and minus signs around the place of an error.
fn word_at(text: &str, error: &serde_json::Error) -> Range<usize> {
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let (before, after) = text.as_bytes().split_at((line_start + error.column()).min(text.len()));
    let is_letter = |byte: &&u8| byte.is_ascii_alphabetic() || **byte == b'-';
    let start = before.len() - before.iter().rev().take_while(is_letter).count();
    start..before.len() + after.iter().take_while(is_letter).count()
}

pub(crate) struct JsonReader<'f> {
    file: &'f InputFile,
    /// `None` once all of it is in the buffer.
    source: Option<Lines>,
    buffer: String,
    position: usize,
    /// The lines that ended before the buffer's start.
    passed_lines: usize,
}

impl<'f> JsonReader<'f> {
    /// Reads only the file's head, and finds the JSON cut off where that ends.
    pub fn of_head(file: &'f InputFile) -> Self {
        Self { file, source: None, buffer: head(file).to_owned(), position: 0, passed_lines: 0 }
    }

    pub fn is_at_array(&mut self) -> Result<bool> {
        Ok(self.peek()? == Some(b'['))
    }

    pub fn is_at_object(&mut self) -> Result<bool> {
        Ok(self.peek()? == Some(b'{'))
    }

    /// Calls `member` with each key of an object. It must take the key's value.
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        self.sequence(*b"{}", |json| {
            let key: String = json.value()?;
            json.expect(b':')?;
            member(json, &key)
        })
    }

    /// Calls `item` for each item of an array. It must take that item.
    pub fn array(&mut self, item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.sequence(*b"[]", item)
    }

    pub fn each<T: DeserializeOwned>(&mut self, mut visit: impl FnMut(T) -> Result<()>) -> Result<()> {
        self.array(|json| visit(json.value()?))
    }

    /// Like [`Self::each`], but an item that is sound JSON of the wrong shape is given as `None`.
    pub fn rows<T: DeserializeOwned>(&mut self, mut visit: impl FnMut(Option<T>) -> Result<()>) -> Result<()> {
        self.array(|json| match json.value() {
            Ok(row) => visit(Some(row)),
            Err(_) => json.skip().and_then(|()| visit(None)),
        })
    }

    /// An array that may be longer than one value is allowed to be.
    pub fn list<T: DeserializeOwned>(&mut self) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.array(|json| json.value().map(|item| items.push(item)))?;
        Ok(items)
    }

    /// Passes over a value. An array may be of any length.
    pub fn skip(&mut self) -> Result<()> {
        if self.is_at_array()? { self.each(|IgnoredAny| Ok(())) } else { self.value().map(|IgnoredAny| ()) }
    }

    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T> {
        loop {
            let (value, length) = self.peek_value(|text| first_value(text))?;
            // A number that ends with the buffer may go on.
            if length < self.rest().len() || !self.read_more()? {
                self.position += length;
                return Ok(value);
            }
        }
    }

    /// Takes an object with `parse`, which may borrow from the text and returns the object's length. It is tried again
    /// with more text if it fails, so it must have no effect until the object is parsed whole.
    pub fn borrowed(&mut self, mut parse: impl FnMut(&str) -> serde_json::Result<usize>) -> Result<()> {
        let ((), length) = self.peek_value(|text| Ok(((), parse(text)?)))?;
        self.position += length;
        Ok(())
    }

    /// Offers `mend` the text from the next value on, and replaces the part that it names. False if it names none.
    pub fn repair(&mut self, mend: impl Fn(&str) -> Option<(Range<usize>, String)>) -> Result<bool> {
        if self.rest().len() < READ_BYTES {
            self.read_more()?;
        }
        Ok(mend(self.rest()).map(|(part, text)| self.replace(part, &text)).is_some())
    }

    fn rest(&self) -> &str {
        &self.buffer[self.position..]
    }

    fn replace(&mut self, part: Range<usize>, text: &str) {
        self.buffer.replace_range(self.position + part.start..self.position + part.end, text);
    }

    fn peek_value<T>(&mut self, mut parse: impl FnMut(&str) -> serde_json::Result<(T, usize)>) -> Result<(T, usize)> {
        self.peek()?;
        loop {
            let rest = self.rest();
            let error = match parse(rest) {
                Ok(parsed) => return Ok(parsed),
                Err(error) => error,
            };
            // A number that is cut short reads as malformed, so go by the place and not by the kind of error.
            let word = word_at(rest, &error);
            let line = error.line().saturating_sub(1);
            let is_word = |known: &&str| rest.get(word.clone()).is_some_and(|word| word.eq_ignore_ascii_case(known));
            if error.is_syntax() && word.end < rest.len() && NOT_FINITE.iter().any(is_word) {
                self.replace(word, "null");
            } else if !error.is_eof() && (word.end < rest.len() || rest.ends_with(['}', ']'])) {
                let text = error.to_string();
                let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
                return Err(self.error(line, &format!("the JSON is malformed: {cause}")));
            } else if !self.read_more()? {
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
            self.position = self.buffer.len() - self.rest().trim_ascii_start().len();
            if !self.rest().is_empty() || !self.read_more()? {
                return Ok(self.rest().bytes().next());
            }
        }
    }

    /// False at the end of the file. A long value doubles the buffer, so it is parsed only a few times over.
    fn read_more(&mut self) -> Result<bool> {
        let held = self.rest().len();
        let limit = self.file.context().limits.line_bytes;
        if held > limit && self.source.is_some() {
            return Err(self.error(0, &format!("a value is {}", text::too_long(limit))));
        }
        self.passed_lines += self.lines_before_position();
        self.buffer.drain(..std::mem::take(&mut self.position));
        if let Some(source) = &mut self.source {
            self.buffer.push_str(source.next_chunk(READ_BYTES.max(held).min((limit - held).saturating_add(1)))?);
        }
        self.source.take_if(|_| self.buffer.len() == held);
        Ok(self.source.is_some())
    }

    fn lines_before_position(&self) -> usize {
        text::count_lines(&self.buffer.as_bytes()[..self.position])
    }

    fn error(&self, lines_ahead: usize, cause: &str) -> Error {
        let line = self.passed_lines + self.lines_before_position() + lines_ahead + 1;
        self.file.error(format!("line {line}: {cause}"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::Folder;

    #[test]
    fn a_fault_in_the_last_byte_is_not_taken_for_a_cut() {
        let folder = Folder::new();
        let error = read(&folder.input(r#"{"a": 1,}"#), |json| json.value::<Value>()).unwrap_err();
        assert_eq!(error.to_string(), "input: line 1: the JSON is malformed: trailing comma");
    }

    #[test]
    fn values_read_the_same_wherever_the_buffer_ends() {
        let text = format!("log\n[{}]", [r#"{"größe": -Infinity, "n": 123456}"#, "1234567", "\"内核\""].join(",\n"));
        for limit in 40..80 {
            let mut folder = Folder::new();
            folder.limits.line_bytes = limit;
            let padded = text.replacen('[', &format!("[{}", " ".repeat(limit * 3 % 41)), 1);
            let items: Vec<Value> = read(&folder.input(&padded), |json| json.list()).unwrap();
            assert_eq!(items, [json!({"größe": null, "n": 123456}), json!(1234567), json!("内核")], "{limit}");
        }
    }
}
