//! Copies of the whole store.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use crate::database::{FILE_NAME, create_private_folder, known_version};
use crate::error::{Error, Result};
use crate::{Store, scratch};

impl Store {
    /// Writes the store, as it is at one moment, to a new file. Imports may go on meanwhile.
    pub fn back_up(&self, target: &Path) -> Result<()> {
        let path = self.folder().join(FILE_NAME);
        copy_database(&Connection::open(path)?, target)
    }

    /// Makes a backup the store of a data folder that has none.
    pub fn restore(backup: &Path, folder: &Path) -> Result<Self> {
        backup.metadata().map_err(Error::file(backup))?;
        let source = Connection::open_with_flags(backup, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        if known_version(&source, backup)? == 0 {
            return Err(Error::Foreign(backup.to_owned()));
        }
        let verdict: String = source.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Err(Error::Damaged(format!("{}: {verdict}", backup.display())));
        }
        create_private_folder(folder)?;
        let only_opener = scratch::lock_data_folder(folder)?;
        // SQLite would play the log of an earlier store into the restored one.
        let logs = ["-wal", "-journal"].map(|ending| folder.join(format!("{FILE_NAME}{ending}")));
        if let Some(log) = logs.into_iter().find(|log| log.exists()) {
            let store = folder.join(FILE_NAME);
            return Err(Error::Exists(if store.exists() { store } else { log }));
        }
        copy_database(&source, &folder.join(FILE_NAME))?;
        drop(only_opener);
        Self::open(folder)
    }
}

/// The target appears whole or not at all, and never replaces a file.
fn copy_database(source: &Connection, target: &Path) -> Result<()> {
    if target.exists() {
        return Err(Error::Exists(target.to_owned()));
    }
    let absolute = std::path::absolute(target).map_err(Error::file(target))?;
    let folder = absolute.parent().unwrap_or(&absolute);
    let copy = tempfile::Builder::new().prefix(".profboard-").tempfile_in(folder).map_err(Error::file(folder))?;
    let path =
        copy.path().to_str().ok_or_else(|| Error::file(target)(std::io::Error::other("the path is not UTF-8")))?;
    source.busy_timeout(crate::database::BUSY_TIMEOUT)?;
    source.execute("VACUUM INTO ?", [path])?;
    copy.as_file().sync_all().map_err(Error::file(target))?;
    copy.persist_noclobber(target).map_err(|failure| Error::file(target)(failure.error))?;
    Ok(())
}
