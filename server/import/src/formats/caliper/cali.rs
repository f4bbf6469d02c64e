//! Reads a .cali stream, and notices where it was cut off or written over.

use profboard_model::Cause;
use profboard_pipeline::in_order;

use super::globals::VERSION;
use super::line::{FieldLists, Fields, Parsed, RECORD_START, unindented};
use super::nodes::Nodes;

use super::record::{Consumer, Contents, Record};
use crate::error::Result;
use crate::input::InputFile;

use crate::read::text::{Block, Lines};

/// With `output=stdout` the program's own output comes first.
pub(super) fn recognise(file: &InputFile) -> bool {
    file.head().lines().any(|line| kind(line.trim_start()).is_some())
}

#[derive(Clone, Copy)]
enum LineKind {
    Node,
    Measurement,
    Globals,
}

#[inline]
fn kind(line: &str) -> Option<LineKind> {
    match line.strip_prefix(RECORD_START)?.as_bytes() {
        [b'c', b't', b'x'] | [b'c', b't', b'x', b',', ..] => Some(LineKind::Measurement),
        other => match other.split(|byte| *byte == b',').next()? {
            b"node" => Some(LineKind::Node),
            b"globals" => Some(LineKind::Globals),
            _ => None,
        },
    }
}

/// Some lines, with what another thread found in them.
struct ParsedBlock {
    block: Block,
    /// How many lines it has, if they all are measurements.
    measurements: Option<u64>,
    /// The fields of each line, if they all are measurements and are wanted.
    parsed: Vec<Result<Parsed, &'static str>>,
    lists: FieldLists,
}

impl ParsedBlock {
    fn new(block: Block, wants_fields: bool) -> Self {
        let measurements = block.count_if_all_start_with(b"__rec=ctx,");
        let (mut parsed, mut lists) = (Vec::new(), FieldLists::default());
        if wants_fields && measurements.is_some() {
            parsed.extend(block.lines().map(|line| lists.parse(line.text.as_bytes())));
        }
        Self { block, measurements, parsed, lists }
    }
}

pub(super) fn read(file: &InputFile, consumer: &mut dyn Consumer) -> Result<Contents> {
    let mut nodes = Nodes::new(file.context().limits.nesting);
    let (mut record, mut lists) = (Record::default(), FieldLists::default());
    let mut globals: Option<Vec<(String, String)>> = None;
    let (mut records, mut has_started, mut is_cut, mut is_padded) = (0, false, false, false);
    let mut stray_lines: Option<(u64, u64)> = None;
    let wants_records = consumer.wants(&nodes.names.attributes);
    let mut lines = Lines::open(file)?;
    let blocks = |give: &mut dyn FnMut(Block) -> Result<()>| {
        std::iter::from_fn(|| lines.next_block().transpose()).try_for_each(|block| give(block?))
    };
    let take_stretch = |stretch: ParsedBlock| {
        // Nearly all of a large file goes one of these two ways.
        if let Some(count) = stretch.measurements.filter(|_| has_started) {
            if !consumer.wants(&nodes.names.attributes) {
                records += count;
                return Ok(());
            } else if !stretch.parsed.is_empty() && !is_padded {
                records += count;
                for (parsed, line) in stretch.parsed.iter().zip(stretch.block.raw_lines()) {
                    let fields =
                        parsed.as_ref().map(|parsed| stretch.lists.fields(parsed, line)).map_err(|cause| *cause);
                    measure(fields, &mut nodes, &mut record, consumer)?;
                }
                return Ok(());
            }
        }
        for line in stretch.block.lines() {
            // A value can end in a space, but the first record never does unless every line was padded.
            if !has_started {
                is_padded = line.text.ends_with([' ', '\t']);
            }
            let text = if is_padded { line.text.trim() } else { unindented(line.text) };
            let refuse = |cause: &str| file.error(format!("line {}: {cause}", line.number));
            let lists = &mut lists;
            let parse = move || {
                let (lists, line) = (lists, text.as_bytes());

                lists.clear();
                lists.parse(line).map(|parsed| lists.fields(&parsed, line))
            };
            match kind(text) {
                // With no globals after it, an unfinished record may have lost the end of its last number.
                Some(LineKind::Node | LineKind::Measurement)
                    if !line.is_terminated && globals.is_none() && !predates_globals(&nodes) =>
                {
                    is_cut = true
                }
                Some(LineKind::Node) => match parse().map_err(String::from).and_then(|fields| nodes.define(&fields)) {
                    Ok(()) => {}
                    Err(_) if !line.is_terminated => is_cut = true,
                    Err(cause) => return Err(refuse(&cause)),
                },
                Some(LineKind::Measurement) => {
                    records += 1;
                    if consumer.wants(&nodes.names.attributes) {
                        measure(parse(), &mut nodes, &mut record, consumer)?;
                    }
                }
                Some(LineKind::Globals) if globals.is_some() => {
                    return Err(refuse(
                        "a second globals record: two jobs wrote to this file, or two files were joined",
                    ));
                }
                Some(LineKind::Globals) => {
                    match parse().map_err(String::from).and_then(|fields| nodes.globals(&fields)) {
                        Ok(found) if line.is_terminated || found.iter().any(|(name, _)| name == VERSION) => {
                            globals = Some(found)
                        }
                        Err(cause) if line.is_terminated => return Err(refuse(&cause)),
                        _ => is_cut = true,
                    }
                }
                _ if text.is_empty() || !has_started => continue,
                _ if !line.is_terminated && globals.is_none() => is_cut = true,
                _ => stray_lines.get_or_insert((line.number, 0)).1 += 1,
            }
            has_started = true;
        }
        Ok(())
    };
    in_order(blocks, |block| ParsedBlock::new(block, wants_records), take_stretch)?;
    let lacks_globals = globals.is_none() && !predates_globals(&nodes);
    if records == 0 && (is_cut || lacks_globals) {
        return Err(file.error("the file is cut off before its first measurement"));
    }
    let mut doubts = Vec::new();
    if is_cut || lacks_globals {
        doubts.push(if is_cut { Cause::CutOff } else { Cause::NoGlobals });
    }
    doubts.extend(stray_lines.map(|(line, count)| Cause::StrayLines { count, line }));
    doubts.extend((nodes.repeats > 0).then_some(Cause::RepeatedNodes));
    let version = nodes.first_value(VERSION).map(|version| (VERSION.to_owned(), version.to_owned()));
    let globals = globals.unwrap_or_else(|| version.into_iter().collect());
    Ok(Contents { names: nodes.names, globals, records, doubts })
}

#[inline(always)]
fn measure(
    fields: Result<Fields, &str>,
    nodes: &mut Nodes,
    record: &mut Record,
    consumer: &mut dyn Consumer,
) -> Result<()> {
    let expanded = fields.map_err(String::from).and_then(|fields| nodes.expand(&fields, record));
    consumer.record(&nodes.names, expanded.map(|()| record))
}

fn predates_globals(nodes: &Nodes) -> bool {
    nodes.first_value(VERSION).is_some_and(|version| version.starts_with("1."))
}
