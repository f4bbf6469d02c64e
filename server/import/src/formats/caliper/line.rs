//! The grammar of one line of a .cali stream.

use std::borrow::Cow;
use std::ops::Range;

use crate::read::number::{self, Simple};

pub(super) const RECORD_START: &str = "__rec=";

#[inline]
pub(super) fn unindented(line: &str) -> &str {
    if line.starts_with('_') { line } else { line.trim_start() }
}

pub(super) struct Fields<'a> {
    pub id: Option<u64>,
    pub parent: Option<u64>,
    pub refs: &'a [u64],
    pub attributes: &'a [u64],
    /// One for each attribute.
    pub data: &'a [Datum],
}

pub(super) struct Datum {
    /// A place in the line, still escaped.
    pub text: Range<usize>,
    pub number: Option<Simple>,
}

/// The lists of many lines, end to end, so that a line allocates nothing.
#[derive(Default)]
pub(super) struct FieldLists {
    refs: Vec<u64>,
    attributes: Vec<u64>,
    data: Vec<Datum>,
}

/// A line's share of the lists.
pub(super) struct Parsed {
    id: Option<u64>,
    parent: Option<u64>,
    refs: Range<usize>,
    values: Range<usize>,
}

impl FieldLists {
    pub fn fields(&self, parsed: &Parsed) -> Fields<'_> {
        let Parsed { id, parent, refs, values } = parsed;
        let (attributes, data) = (&self.attributes[values.clone()], &self.data[values.clone()]);
        Fields { id: *id, parent: *parent, refs: &self.refs[refs.clone()], attributes, data }
    }

    pub fn clear(&mut self) {
        self.refs.clear();
        self.attributes.clear();
        self.data.clear();
    }

    #[inline(always)]
    pub fn parse(&mut self, line: &str) -> Result<Parsed, &'static str> {
        // A bad line may have left them uneven.
        self.data.truncate(self.attributes.len());
        self.attributes.truncate(self.data.len());
        let (bytes, first_ref, first_value) = (line.as_bytes(), self.refs.len(), self.data.len());
        let (mut id, mut parent, mut start) = (None, None, 0);
        while start <= bytes.len() {
            let rest = &bytes[start..];
            let end = if rest.starts_with(b"ref=") {
                each_id(bytes, start + 4, |id| self.refs.push(id))?
            } else if rest.starts_with(b"attr=") {
                each_id(bytes, start + 5, |id| self.attributes.push(id))?
            } else if rest.starts_with(b"data=") {
                each_value(bytes, start + 5, |datum| {
                    self.data.push(datum);
                    Ok(())
                })?
            } else if rest.starts_with(b"__rec=ctx,") {
                start + 9
            } else if rest.starts_with(b"id=") {
                each_id(bytes, start + 3, |found| id = Some(found))?
            } else if rest.starts_with(b"parent=") {
                each_id(bytes, start + 7, |found| parent = Some(found))?
            } else {
                let key_end = Some(token_end(bytes, start)?).filter(|end| bytes.get(*end) == Some(&b'='));
                each_value(bytes, key_end.ok_or("a field has no value")? + 1, |_| Ok(()))?
            };
            start = end + 1;
        }
        if self.attributes.len() != self.data.len() {
            return Err("attributes and values differ in number");
        }
        Ok(Parsed { id, parent, refs: first_ref..self.refs.len(), values: first_value..self.data.len() })
    }
}

/// Goes through the values of a field, and gives its end.
#[inline(always)]
fn each_value(
    bytes: &[u8],
    mut start: usize,
    mut take: impl FnMut(Datum) -> Result<(), &'static str>,
) -> Result<usize, &'static str> {
    loop {
        let (number, end) = match number::leading(&bytes[start..]) {
            Some((number, length)) if matches!(bytes.get(start + length), None | Some(b',' | b'=')) => {
                (Some(number), start + length)
            }
            _ => (None, token_end(bytes, start)?),
        };
        take(Datum { text: start..end, number })?;
        if bytes.get(end) != Some(&b'=') {
            return Ok(end);
        }
        start = end + 1;
    }
}

#[inline(always)]
fn each_id(bytes: &[u8], start: usize, mut take: impl FnMut(u64)) -> Result<usize, &'static str> {
    each_value(bytes, start, |Datum { text, number }| {
        take(if let Some(Simple::Whole(id)) = number { id as u64 } else { node_id(&bytes[text])? });
        Ok(())
    })
}

/// Where the next unescaped separator is, or the end of the line.
fn token_end(bytes: &[u8], mut position: usize) -> Result<usize, &'static str> {
    while let Some(byte) = bytes.get(position) {
        match byte {
            b',' | b'=' => return Ok(position),
            b'\\' => position += 2,
            _ => position += 1,
        }
    }
    if position == bytes.len() { Ok(position) } else { Err("the line ends inside an escape") }
}

fn node_id(digits: &[u8]) -> Result<u64, &'static str> {
    let append = |id: u64, digit: &u8| id.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?.into());
    digits.iter().try_fold(0, append).filter(|_| !digits.is_empty()).ok_or("a node id is not a number")
}

pub(super) fn unescape(text: &str) -> Cow<'_, str> {
    if !text.bytes().any(|byte| byte == b'\\') {
        return Cow::Borrowed(text);
    }
    let mut plain = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => plain.extend(characters.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped })),
            _ => plain.push(character),
        }
    }
    Cow::Owned(plain)
}
