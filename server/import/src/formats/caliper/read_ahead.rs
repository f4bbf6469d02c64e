//! The lines of a .cali stream. In a large one, another thread finds them and their fields.

use std::sync::mpsc::{channel, sync_channel};
use std::thread;

use super::line::{FieldLists, Fields, Parsed, unindented};
use crate::error::Result;
use crate::input::InputFile;
use crate::read::text::{Block, Line, Lines};

pub(super) const WORTH_A_THREAD_BYTES: u64 = 256 << 10;

/// The fields of a block's lines, each without its leading white space.
type Split = (FieldLists, Vec<Result<Parsed, &'static str>>);

/// A block of lines, with their fields where those have been found already.
pub(super) struct Ahead<'a> {
    pub block: &'a Block,
    split: Option<&'a Split>,
}

impl Ahead<'_> {
    pub fn lines(&self) -> impl Iterator<Item = (Line<'_>, Option<Result<Fields<'_>, &'static str>>)> {
        self.block.lines().enumerate().map(|(at, line)| {
            (
                line,
                self.split.map(|(lists, parsed)| match &parsed[at] {
                    Ok(parsed) => Ok(lists.fields(parsed)),
                    Err(cause) => Err(*cause),
                }),
            )
        })
    }
}

pub(super) fn each_block(
    file: &InputFile,
    needs_most_fields: bool,
    mut visit: impl FnMut(Ahead) -> Result<()>,
) -> Result<()> {
    let mut lines = Lines::open(file)?;
    if !needs_most_fields || file.size() < WORTH_A_THREAD_BYTES {
        while let Some(block) = lines.next_block()? {
            visit(Ahead { block: &block, split: None })?;
        }
        return Ok(());
    }
    thread::scope(|scope| {
        let ((send_filled, filled), (send_used, used)) = (sync_channel(4), channel::<Split>());
        scope.spawn(move || {
            while let Some(block) = lines.next_block().transpose() {
                let split = block.map(|block| {
                    let (mut lists, mut parsed) = used.try_recv().unwrap_or_default();
                    lists.clear();
                    parsed.clear();
                    parsed.extend(block.lines().map(|line| lists.parse(unindented(line.text))));
                    (block, (lists, parsed))
                });
                if send_filled.send(split).is_err() {
                    break;
                }
            }
        });
        for split in filled {
            let (block, split) = split?;
            visit(Ahead { block: &block, split: Some(&split) })?;
            // At the end the reading thread is gone.
            let _ = send_used.send(split);
        }
        Ok(())
    })
}
