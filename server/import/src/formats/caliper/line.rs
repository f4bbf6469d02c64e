//! The grammar of one line of a .cali stream.

use std::borrow::Cow;
use std::ops::Range;

pub(super) const RECORD_START: &str = "__rec=";

/// The fields of a line. Reused, so that reading allocates nothing.
#[derive(Default)]
pub(super) struct Fields {
    pub id: Option<u64>,
    pub parent: Option<u64>,
    pub refs: Vec<u64>,
    pub attributes: Vec<u64>,
    /// Places in the line, still escaped.
    pub data: Vec<Range<usize>>,
}

impl Fields {
    pub fn parse(&mut self, line: &str) -> Result<(), &'static str> {
        (self.id, self.parent) = (None, None);
        self.refs.clear();
        self.attributes.clear();
        self.data.clear();
        let bytes = line.as_bytes();
        let mut key: Option<&[u8]> = None;
        let mut start = 0;
        while start <= bytes.len() {
            let end = token_end(bytes, start)?;
            let (token, ends_field) = (&bytes[start..end], bytes.get(end) != Some(&b'='));
            match key {
                None if ends_field => return Err("a field has no value"),
                None => key = Some(token),
                Some(b"id") => self.id = Some(node_id(token)?),
                Some(b"parent") => self.parent = Some(node_id(token)?),
                Some(b"ref") => self.refs.push(node_id(token)?),
                Some(b"attr") => self.attributes.push(node_id(token)?),
                Some(b"data") => self.data.push(start..end),
                Some(_) => {}
            }
            if ends_field {
                key = None;
            }
            start = end + 1;
        }
        if self.attributes.len() == self.data.len() { Ok(()) } else { Err("attributes and values differ in number") }
    }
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
