//! Copies of the whole store.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};
use tempfile::TempPath;

use crate::database::{
    BUSY_TIMEOUT, FILE_NAME, LOG_ENDINGS, beside, create_private_file, create_private_folder, known_version,
};
use crate::error::{Error, Result};
use crate::scratch::{self, Scratch};
use crate::{Journal, Store};

/// Of the folder beside the target that a copy is made in. The next copy to that place removes one that was left.
const UNFINISHED_PREFIX: &str = "profboard-unfinished-copy-";

impl Store {
    /// Writes the store, as it is at one moment, to a new file. Imports may go on meanwhile.
    pub fn back_up(&self, target: &Path) -> Result<()> {
        let path = self.folder().join(FILE_NAME);
        let (copy, _folder) = checked_copy(&Connection::open(path)?, target, self.folder())?;
        put_in_place(copy, target)
    }

    /// Makes a backup the store of a data folder that has none.
    pub fn restore(backup: &Path, folder: &Path) -> Result<Self> {
        backup.metadata().map_err(Error::file(backup))?;
        let source = Connection::open_with_flags(backup, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        known_version(&source, backup)?;
        create_private_folder(folder)?;
        let target = folder.join(FILE_NAME);
        let (copy, _folder) = checked_copy(&source, &target, folder).map_err(|error| match error {
            Error::Damaged(cause) => Error::Damaged(format!("{}: {cause}", backup.display())),
            other => other,
        })?;
        let only_opener = scratch::lock_data_folder(folder)?;
        // SQLite would play the log of an earlier store into the restored one.
        if let Some(log) = LOG_ENDINGS.map(|ending| beside(&target, ending)).into_iter().find(|log| log.exists()) {
            return Err(Error::Exists(log));
        }
        put_in_place(copy, &target)?;
        drop(only_opener);
        Self::open(folder)
    }
}

/// A copy on the target's disk, all of which has been read back, and the folder that holds it.
fn checked_copy(source: &Connection, target: &Path, data_folder: &Path) -> Result<(TempPath, Scratch)> {
    let absolute = std::path::absolute(target).map_err(Error::file(target))?;
    let parent = absolute.parent().unwrap_or(&absolute);
    scratch::sweep(parent, UNFINISHED_PREFIX, data_folder)?;
    if target.exists() {
        return Err(Error::Exists(target.to_owned()));
    }
    source.busy_timeout(BUSY_TIMEOUT)?;
    let verdict: String = source.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Err(Error::Damaged(verdict));
    }
    let unfinished = Scratch::create(parent, UNFINISHED_PREFIX, data_folder)?;
    // Opening a store takes the lock of its folder, and that of `unfinished` is held.
    let folder = unfinished.path().join("store");
    create_private_folder(&folder)?;
    let path = folder.join(FILE_NAME);
    let file = create_private_file(&path)?;
    let text = path.to_str().ok_or_else(|| Error::file(target)(std::io::Error::other("the path is not UTF-8")))?;
    source.execute("VACUUM INTO ?", [text])?;
    Store::open_with(&folder, Journal::Rollback { file_system: "any" })?.verify()?;
    file.sync_all().map_err(Error::file(target))?;
    Ok((TempPath::try_from_path(path).map_err(Error::file(target))?, unfinished))
}

/// The target appears whole or not at all, and never replaces a file.
fn put_in_place(copy: TempPath, target: &Path) -> Result<()> {
    copy.persist_noclobber(target).map_err(|failure| Error::file(target)(failure.error))
}
