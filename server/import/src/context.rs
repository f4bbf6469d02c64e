//! What every step of one import shares.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Bounds that keep a hostile or runaway input from using up the machine. They lie above real use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Bytes unpacked from all archives of one import.
    pub unpacked_bytes: u64,
    /// Files in one import, archive members included.
    pub files: usize,
    /// Bytes in a line of text, a CSV record, or one item of a JSON list.
    pub line_bytes: usize,
    /// Depth of folders and of call trees.
    pub nesting: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { unpacked_bytes: 200 << 30, files: 200_000, line_bytes: 16 << 20, nesting: 1000 }
    }
}

/// Lets another thread watch an import, and stop it.
#[derive(Debug, Default)]
pub struct Progress {
    done_bytes: AtomicU64,
    total_bytes: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    /// Bytes read and bytes to read. The total is 0 until the runs have been found.
    pub fn bytes(&self) -> (u64, u64) {
        (self.done_bytes.load(Relaxed), self.total_bytes.load(Relaxed))
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    pub(crate) fn check(&self) -> io::Result<()> {
        if self.is_cancelled() { Err(io::Error::other("the import was cancelled")) } else { Ok(()) }
    }

    pub(crate) fn advance(&self, bytes: u64) {
        self.done_bytes.fetch_add(bytes, Relaxed);
    }

    pub(crate) fn start(&self, total_bytes: u64) {
        self.done_bytes.store(0, Relaxed);
        self.total_bytes.store(total_bytes, Relaxed);
    }
}

#[derive(Debug)]
pub struct Context {
    /// An existing folder for unpacked and spilled files. The caller removes it afterwards.
    pub scratch: PathBuf,
    pub limits: Limits,
    pub progress: Arc<Progress>,
}

impl Context {
    /// Creates an empty file under a generated name: no name from an input ever reaches the file system.
    pub(crate) fn scratch_file(&self) -> io::Result<(std::fs::File, PathBuf)> {
        tempfile::NamedTempFile::new_in(&self.scratch)?.keep().map_err(|failure| failure.error)
    }
}
