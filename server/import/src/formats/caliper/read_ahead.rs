//! The lines of a .cali stream. In a large one, another thread finds them and their fields.

use std::sync::mpsc::{channel, sync_channel};
use std::thread;

use profboard_model::WORTH_A_THREAD_BYTES;

use super::line::{FieldLists, Fields, Parsed, unindented};
use crate::error::Result;
use crate::input::InputFile;
use crate::read::text::{Block, Lines};

/// The fields of a block's lines, each without its leading white space.
#[derive(Default)]
pub(super) struct Split {
    lists: FieldLists,
    lines: Vec<Result<Parsed, &'static str>>,
}

impl Split {
    fn fill(&mut self, block: &Block) {
        self.lists.clear();
        self.lines.clear();
        self.lists.parse_all(block.lines().map(|line| unindented(line.text).as_bytes()), &mut self.lines);
    }

    #[inline(always)]
    pub fn fields<'a>(&'a self, at: usize, line: &'a [u8]) -> Result<Fields<'a>, &'static str> {
        Ok(self.lists.fields(self.lines[at]?, line))
    }
}

pub(super) struct Ahead {
    pub block: Block,
    /// How many lines it has, if they all are measurements.
    pub measurements: Option<u64>,
    pub split: Option<Split>,
}

impl Ahead {
    fn new(block: Block, mut split: Option<Split>) -> Self {
        split.iter_mut().for_each(|split| split.fill(&block));
        Self { measurements: block.count_if_all_start_with(b"__rec=ctx,"), block, split }
    }
}

pub(super) fn each_block(
    file: &InputFile,
    needs_most_fields: bool,
    mut visit: impl FnMut(&Ahead) -> Result<()>,
) -> Result<()> {
    let mut lines = Lines::open(file)?;
    if !needs_most_fields || file.size() < WORTH_A_THREAD_BYTES {
        while let Some(block) = lines.next_block()? {
            visit(&Ahead::new(block, None))?;
        }
        return Ok(());
    }
    thread::scope(|scope| {
        let ((send_filled, filled), (send_used, used)) = (sync_channel(4), channel::<Split>());
        scope.spawn(move || {
            while let Some(block) = lines.next_block().transpose() {
                let ahead = block.map(|block| Ahead::new(block, Some(used.try_recv().unwrap_or_default())));
                if send_filled.send(ahead).is_err() {
                    break;
                }
            }
        });
        for ahead in filled {
            let ahead = ahead?;
            visit(&ahead)?;
            // At the end the reading thread is gone.
            let _ = ahead.split.map(|split| send_used.send(split));
        }
        Ok(())
    })
}
