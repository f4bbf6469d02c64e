//! Text as UTF-8 with LF or CRLF line ends, however it was saved.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::Regex;

use crate::error::Result;
use crate::input::InputFile;

const BUFFER_BYTES: usize = 128 << 10;

/// The encoding, and the length of its byte order mark.
fn encoding(head: &[u8]) -> (&'static Encoding, usize) {
    Encoding::for_bom(head).unwrap_or(match head {
        [a, 0, b, 0, ..] if a.is_ascii() && *a != 0 && *b != 0 => (UTF_16LE, 0),
        [0, a, 0, b, ..] if a.is_ascii() && *a != 0 && *b != 0 => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    })
}

/// Old Macs, and some spreadsheets still, end lines with CR alone.
fn has_bare_returns(head: &str) -> bool {
    head.contains('\r') && !head.contains('\n')
}

/// The text of a file's first bytes, or `None` if they are not text.
pub(crate) fn decode_head(head: &[u8]) -> Option<String> {
    let (encoding, mark) = encoding(head);
    let text = encoding.decode_without_bom_handling(&head[mark..]).0;
    let controls = text.chars().take(256).filter(|c| c.is_control() && !c.is_whitespace() && *c != '\x1b').count();
    (controls <= 2).then(|| if has_bare_returns(&text) { text.replace('\r', "\n") } else { text.into_owned() })
}

/// The file's text, with no limit on the length of a line. Bytes that are not UTF-8 pass through.
pub(crate) fn open(file: &InputFile) -> Result<Box<dyn Read + Send>> {
    let open = || -> io::Result<Box<dyn Read + Send>> {
        let mut source = File::open(file.location())?;
        let mut head = Vec::new();
        source.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut head)?;
        let (encoding, mark) = encoding(&head);
        source.seek(io::SeekFrom::Start(mark as u64))?;
        let source = Reporting { source, file: file.clone(), position: 0 };
        let decoded: Box<dyn Read + Send> = match encoding == UTF_8 {
            true => Box::new(source),
            false => Box::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(source)),
        };
        let bare_returns = head.contains(&b'\r') && !head.contains(&b'\n');
        Ok(if bare_returns { Box::new(ReturnsToNewlines(decoded)) } else { decoded })
    };
    open().map_err(|error| file.error(format!("cannot be read: {error}")))
}

struct Reporting {
    source: File,
    file: InputFile,
    position: u64,
}

impl Read for Reporting {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.position += count as u64;
        self.file.report_progress(self.position)?;
        Ok(count)
    }
}

struct ReturnsToNewlines<R>(R);

impl<R: Read> Read for ReturnsToNewlines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        buffer[..count].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        Ok(count)
    }
}

/// Undoes what copying through a terminal or a document adds: colour codes, NUL padding and no-break spaces.
pub(crate) fn tidy(text: &str) -> Cow<'_, str> {
    static RESIDUE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*m|\\x00").expect("the pattern is valid"));
    // 0xc2 starts a no-break space.
    if memchr::memchr3(0x1b, 0, 0xc2, text.as_bytes()).is_none() {
        return text.into();
    }
    RESIDUE.replace_all(text, "").replace('\u{a0}', " ").into()
}

pub(crate) fn too_long(limit: usize) -> String {
    format!("longer than {limit} bytes, which is the limit (--max-line)")
}

fn repaired(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Reads a file line by line, in bounded memory.
pub(crate) struct Lines {
    reader: BufReader<Box<dyn Read + Send>>,
    file: InputFile,
    bytes: Vec<u8>,
    repaired: String,
    number: u64,
}

pub(crate) struct Line<'a> {
    /// Without the line end.
    pub text: &'a str,
    /// From 1.
    pub number: u64,
    /// False for a last line with no line end, which may have been cut short.
    pub is_terminated: bool,
}

impl<'a> Line<'a> {
    #[inline]
    fn new(with_end: &'a str, number: u64) -> Self {
        let mut text = with_end;
        while let Some(b'\r' | b'\n') = text.as_bytes().last() {
            text = &text[..text.len() - 1];
        }
        Self { text, number, is_terminated: with_end.as_bytes().last() == Some(&b'\n') }
    }
}

/// Some whole lines.
pub(crate) struct Block {
    text: String,
    /// Where each starts, and then the end of the last.
    edges: Vec<usize>,
    first_number: u64,
}

impl Block {
    /// The number of lines, if each has this start, and a line end.
    pub fn count_if_all_start_with<const N: usize>(&self, start: &[u8; N]) -> Option<u64> {
        let (bytes, starts) = (self.text.as_bytes(), &self.edges[..self.edges.len() - 1]);
        let all_do = bytes.ends_with(b"\n") && starts.iter().all(|&at| bytes[at..].first_chunk() == Some(start));
        all_do.then_some(starts.len() as u64)
    }

    /// With their line ends. Unlike [`Self::lines`], it does not look at the text.
    pub fn raw_lines(&self) -> impl Iterator<Item = &[u8]> {
        self.edges.windows(2).map(|edges| &self.text.as_bytes()[edges[0]..edges[1]])
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let lines = self.edges.windows(2).map(|edges| &self.text[edges[0]..edges[1]]);
        lines.zip(self.first_number..).map(|(line, number)| Line::new(line, number))
    }
}

impl Lines {
    pub fn open(file: &InputFile) -> Result<Self> {
        let reader = BufReader::with_capacity(BUFFER_BYTES, open(file)?);
        Ok(Self { reader, file: file.clone(), bytes: Vec::new(), repaired: String::new(), number: 0 })
    }

    pub fn open_below(file: &InputFile, lines_above: usize) -> Result<Self> {
        let mut lines = Self::open(file)?;
        for _ in 0..lines_above {
            lines.next_line()?;
        }
        Ok(lines)
    }

    /// Leaves `bytes` empty at the end of the file.
    fn read_line(&mut self) -> Result<()> {
        self.bytes.clear();
        self.number += 1;
        let (number, limit) = (self.number, self.file.context().limits.line_bytes);
        while self.bytes.last() != Some(&b'\n') {
            let ahead = self.reader.fill_buf().map_err(|error| self.file.error(format!("line {number}: {error}")))?;
            let length = memchr::memchr(b'\n', ahead).map_or(ahead.len(), |end| end + 1);
            if length == 0 {
                break;
            } else if self.bytes.len() + length > limit {
                return Err(self.file.error(format!("line {number}: {}", too_long(limit))));
            }
            self.bytes.extend_from_slice(&ahead[..length]);
            self.reader.consume(length);
        }
        Ok(())
    }

    /// The next line and as many more as are at hand, which is quicker where they are short.
    pub fn next_block(&mut self) -> Result<Option<Block>> {
        self.read_line()?;
        let ahead = self.reader.buffer();
        let ahead = &ahead[..ahead.len().min(self.file.context().limits.line_bytes)];
        let more = &ahead[..memchr::memrchr(b'\n', ahead).map_or(0, |end| end + 1)];
        let (text, taken) = ([repaired(&self.bytes), repaired(more)].concat(), more.len());
        self.reader.consume(taken);
        if text.is_empty() {
            return Ok(None);
        }
        let mut edges = vec![0];
        edges.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1));
        edges.extend((!text.ends_with('\n')).then_some(text.len()));
        let first_number = self.number;
        self.number += edges.len() as u64 - 2;
        Ok(Some(Block { text, edges, first_number }))
    }

    pub fn next_line(&mut self) -> Result<Option<Line<'_>>> {
        self.read_line()?;
        if self.bytes.is_empty() {
            return Ok(None);
        }
        let text = match repaired(&self.bytes) {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => {
                self.repaired = text;
                &self.repaired
            }
        };
        Ok(Some(Line::new(text, self.number)))
    }

    /// The rest of the file, after the lines read so far.
    pub fn into_rest(self) -> BufReader<Box<dyn Read + Send>> {
        self.reader
    }
}
