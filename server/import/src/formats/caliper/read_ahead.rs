//! The lines of a .cali stream. In a large one, another thread finds them and their fields.

use std::sync::mpsc::{channel, sync_channel};
use std::thread;

use super::line::{FieldLists, Fields, Parsed, unindented};
use crate::error::Result;
use crate::input::InputFile;
use crate::read::text::{Line, Lines};

const WORTH_A_THREAD_BYTES: u64 = 256 << 10;

/// The fields of a block's lines, each without its leading white space.
type Split = (FieldLists, Vec<Result<Parsed, &'static str>>);

/// `visit` gets a line's fields where they have been found already.
pub(super) fn each_line(
    file: &InputFile,
    needs_most_fields: bool,
    mut visit: impl FnMut(Line, Option<Result<Fields, &'static str>>) -> Result<()>,
) -> Result<()> {
    let mut lines = Lines::open(file)?;
    if !needs_most_fields || file.size() < WORTH_A_THREAD_BYTES {
        while let Some(block) = lines.next_block()? {
            block.lines().try_for_each(|line| visit(line, None))?;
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
            let (block, (lists, parsed)) = split?;
            for (line, parsed) in block.lines().zip(&parsed) {
                visit(line, Some(parsed.as_ref().map(|parsed| lists.fields(parsed)).map_err(|cause| *cause)))?;
            }
            // At the end the reading thread is gone.
            let _ = send_used.send((lists, parsed));
        }
        Ok(())
    })
}
