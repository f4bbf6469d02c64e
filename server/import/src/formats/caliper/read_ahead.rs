//! The lines of a .cali stream. In a large one, another thread finds them and their fields.

use std::sync::mpsc::{channel, sync_channel};
use std::thread;

use super::line::Fields;
use crate::error::Result;
use crate::input::InputFile;
use crate::read::text::{Line, Lines};

const WORTH_A_THREAD_BYTES: u64 = 256 << 10;
const LINES_PER_BLOCK: usize = 512;
const BYTES_PER_BLOCK: usize = 1 << 20;

/// How parsing a line's fields went, if that has been done. It was done without the line's leading white space.
pub(super) type Parsed = Option<Result<(), &'static str>>;

/// Blocks of these go back to the reading thread, so that it need not allocate.
#[derive(Default)]
struct Slot {
    text: String,
    number: u64,
    is_terminated: bool,
    fields: Fields,
    parsed: Parsed,
}

/// Leaves the block empty at the end of the file.
fn fill(block: &mut Vec<Slot>, lines: &mut Lines) -> Result<()> {
    let (mut count, mut bytes) = (0, 0);
    while count < LINES_PER_BLOCK
        && bytes < BYTES_PER_BLOCK
        && let Some(line) = lines.next_line()?
    {
        block.resize_with(block.len().max(count + 1), Slot::default);
        let slot = &mut block[count];
        line.text.clone_into(&mut slot.text);
        (slot.number, slot.is_terminated) = (line.number, line.is_terminated);
        slot.parsed = Some(slot.fields.parse(line.text.trim_start()));
        (count, bytes) = (count + 1, bytes + line.text.len());
    }
    block.truncate(count);
    Ok(())
}

pub(super) fn each_line(
    file: &InputFile,
    needs_most_fields: bool,
    mut visit: impl FnMut(Line, &mut Fields, Parsed) -> Result<()>,
) -> Result<()> {
    let mut lines = Lines::open(file)?;
    if !needs_most_fields || file.size() < WORTH_A_THREAD_BYTES {
        let mut fields = Fields::default();
        while let Some(line) = lines.next_line()? {
            visit(line, &mut fields, None)?;
        }
        return Ok(());
    }
    thread::scope(|scope| {
        let ((send_filled, filled), (send_used, used)) = (sync_channel(8), channel::<Vec<Slot>>());
        scope.spawn(move || {
            loop {
                let mut block = used.try_recv().unwrap_or_default();
                let outcome = fill(&mut block, &mut lines);
                let is_last = outcome.is_err() || block.is_empty();
                if send_filled.send(outcome.map(|()| block)).is_err() || is_last {
                    break;
                }
            }
        });
        for block in filled {
            let mut block = block?;
            for Slot { text, number, is_terminated, fields, parsed } in &mut block {
                visit(Line { text: text.as_str(), number: *number, is_terminated: *is_terminated }, fields, *parsed)?;
            }
            // A slot keeps its room, so long lines would add up. At the end the reading thread is gone.
            if block.iter().all(|slot| slot.text.len() < BYTES_PER_BLOCK / LINES_PER_BLOCK) {
                let _ = send_used.send(block);
            }
        }
        Ok(())
    })
}
