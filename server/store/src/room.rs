//! Keeps a full disk from trapping the store, for deleting takes room too.

use std::fs::{self, File};
use std::path::Path;

use rusqlite::Connection;
use rustix::fs::{FallocateFlags, fallocate};
use rustix::io::Errno;

use crate::error::{Error, Result};

const RESERVE: &str = "reserve";
/// Enough for the log of a few small transactions.
const RESERVE_BYTES: u64 = 256 << 10;

/// Holds some of the disk in a file, where there is room for it.
pub(crate) fn keep_reserve(folder: &Path) {
    let path = folder.join(RESERVE);
    let is_whole = path.metadata().is_ok_and(|file| file.len() == RESERVE_BYTES);
    if !is_whole && fs::write(&path, vec![0; RESERVE_BYTES as usize]).is_err() {
        release_reserve(folder);
    }
}

/// Says whether there was one.
pub(crate) fn release_reserve(folder: &Path) -> bool {
    fs::remove_file(folder.join(RESERVE)).is_ok()
}

/// Takes the room that the file will need for the open transaction. Without it, the log could fill the disk with
/// commits that can never be moved into the file, and nothing could be deleted again.
pub(crate) fn claim_pages(file: &File, transaction: &Connection) -> Result<()> {
    let length = file.metadata().map_or(0, |file| file.len());
    let more = size(transaction)?.saturating_sub(length);
    match (more > 0).then(|| fallocate(file, FallocateFlags::KEEP_SIZE, length, more)) {
        Some(Err(cause @ (Errno::NOSPC | Errno::DQUOT | Errno::FBIG))) => Err(Error::Full(cause.to_string())),
        // Not every file system can set room aside.
        _ => Ok(()),
    }
}

/// Rewriting the store takes room for a temporary copy and for the log.
pub(crate) fn fits_twice_more(folder: &Path, connection: &Connection) -> Result<bool> {
    let free = rustix::fs::statvfs(folder).map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize));
    Ok(free / 2 > size(connection)?)
}

/// In bytes.
fn size(connection: &Connection) -> Result<u64> {
    let number = |pragma| connection.prepare_cached(pragma)?.query_row([], |row| row.get::<_, u64>(0));
    Ok(number("PRAGMA page_count")? * number("PRAGMA page_size")?)
}
