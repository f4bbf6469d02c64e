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
    line: &'a [u8],
}

impl<'a> Fields<'a> {
    pub fn text(&self, datum: &Datum) -> Cow<'a, str> {
        unescape(String::from_utf8_lossy(&self.line[datum.start as usize..datum.end as usize]))
    }
}

/// Small, since millions go from one core to another.
pub(super) struct Datum {
    start: u32,
    end: u32,
    pub number: Option<Simple>,
}

/// A line's ids, and the place of its lists.
pub(super) struct Parsed {
    id: Option<u64>,
    parent: Option<u64>,
    refs: Range<usize>,
    attributes: Range<usize>,
    first_datum: usize,
}

/// The lists of many lines, end to end, so that a line allocates nothing.
#[derive(Default)]
pub(super) struct FieldLists {
    refs: Vec<u64>,
    attributes: Vec<u64>,
    data: Vec<Datum>,
}

impl FieldLists {
    #[inline(always)]
    pub fn fields<'a>(&'a self, parsed: &Parsed, line: &'a [u8]) -> Fields<'a> {
        let Parsed { id, parent, refs, attributes, .. } = parsed;
        let (refs, attributes) = (&self.refs[refs.clone()], &self.attributes[attributes.clone()]);
        let data = &self.data[parsed.first_datum..][..attributes.len()];
        Fields { id: *id, parent: *parent, refs, attributes, data, line }
    }

    pub fn clear(&mut self) {
        self.refs.clear();
        self.attributes.clear();
        self.data.clear();
    }

    #[inline(always)]
    fn add_data(&mut self, line: &[u8], start: usize) -> Result<usize, &'static str> {
        u32::try_from(line.len()).map_err(|_| "the line is longer than 4 GB")?;
        each_value(line, start, |text, number| {
            self.data.push(Datum { start: text.start as u32, end: text.end as u32, number });
            Ok(())
        })
    }

    #[inline(always)]
    pub fn parse(&mut self, bytes: &[u8]) -> Result<Parsed, &'static str> {
        let (first_ref, first_attribute, first_datum) = (self.refs.len(), self.attributes.len(), self.data.len());
        let (mut id, mut parent, mut start) = (None, None, 0);
        while start <= bytes.len() {
            let rest = &bytes[start..];
            let end = if rest.starts_with(b"ref=") {
                each_id(bytes, start + 4, |id| self.refs.push(id))?
            } else if rest.starts_with(b"attr=") {
                each_id(bytes, start + 5, |id| self.attributes.push(id))?
            } else if rest.starts_with(b"data=") {
                self.add_data(bytes, start + 5)?
            } else if rest.starts_with(b"__rec=ctx,") {
                start + 9
            } else if rest.starts_with(b"id=") {
                each_id(bytes, start + 3, |found| id = Some(found))?
            } else if rest.starts_with(b"parent=") {
                each_id(bytes, start + 7, |found| parent = Some(found))?
            } else {
                let key_end = Some(token_end(bytes, start)?).filter(|end| bytes.get(*end) == Some(&b'='));
                each_value(bytes, key_end.ok_or("a field has no value")? + 1, |_, _| Ok(()))?
            };
            start = end + 1;
        }
        let (refs, attributes) = (first_ref..self.refs.len(), first_attribute..self.attributes.len());
        if attributes.len() != self.data.len() - first_datum {
            return Err("attributes and values differ in number");
        }
        Ok(Parsed { id, parent, refs, attributes, first_datum })
    }
}

/// Goes through the values of a field, and gives its end.
#[inline(always)]
fn each_value(
    bytes: &[u8],
    mut start: usize,
    mut take: impl FnMut(Range<usize>, Option<Simple>) -> Result<(), &'static str>,
) -> Result<usize, &'static str> {
    loop {
        let (number, end) = match number::leading(&bytes[start..]) {
            Some((number, length)) if matches!(bytes.get(start + length), None | Some(b',' | b'=')) => {
                (Some(number), start + length)
            }
            _ => (None, token_end(bytes, start)?),
        };
        take(start..end, number)?;
        if bytes.get(end) != Some(&b'=') {
            return Ok(end);
        }
        start = end + 1;
    }
}

#[inline(always)]
fn each_id(bytes: &[u8], start: usize, mut take: impl FnMut(u64)) -> Result<usize, &'static str> {
    each_value(bytes, start, |text, number| {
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

fn unescape(text: Cow<'_, str>) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text;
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
