//! Folders for the files of imports in progress. A lock on each shows that its importer is alive.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::Store;
use crate::database::create_private_folder;
use crate::error::{Error, Result};

const PARENT: &str = "scratch";
const LOCK: &str = "lock";

/// One import's folder. It is removed on drop, or by [`Store::purge`] if the process dies first.
pub struct Scratch {
    name: String,
    path: PathBuf,
    lock: Option<File>,
}

impl Scratch {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // NFS cannot remove a folder that holds an open file.
        self.lock.take();
        let _ = fs::remove_dir_all(&self.path);
    }
}

fn open_lock(folder: &Path) -> std::io::Result<File> {
    File::options().create(true).write(true).truncate(false).open(folder.join(LOCK))
}

/// Keeps other threads and processes from opening the store, and from making or sweeping scratch folders.
pub(crate) fn lock_data_folder(folder: &Path) -> Result<File> {
    open_lock(folder).and_then(|file| file.lock().map(|()| file)).map_err(Error::file(&folder.join(LOCK)))
}

impl Store {
    pub fn scratch(&self) -> Result<Scratch> {
        let parent = self.folder().join(PARENT);
        create_private_folder(&parent)?;
        let _no_sweeping = lock_data_folder(self.folder())?;
        let folder = tempfile::Builder::new().prefix("import-").rand_bytes(12).tempdir_in(&parent);
        let path = folder.map_err(Error::file(&parent))?.keep();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut scratch = Scratch { name, path, lock: None };
        let lock = open_lock(scratch.path()).and_then(|file| file.lock().map(|()| file));
        scratch.lock = Some(lock.map_err(Error::file(scratch.path()))?);
        Ok(scratch)
    }

    /// Removes the scratch folders whose importer is gone.
    pub(crate) fn sweep_scratch(&self) -> Result<()> {
        let abandoned: Vec<PathBuf> = {
            let _no_new_folders = lock_data_folder(self.folder())?;
            let folders = fs::read_dir(self.folder().join(PARENT)).into_iter().flatten().flatten();
            let names = folders.filter_map(|folder| folder.file_name().into_string().ok());
            let ours = names.filter(|name| name.starts_with("import-") && !self.importer_is_alive(name));
            ours.map(|name| self.folder().join(PARENT).join(name)).collect()
        };
        // Another process may be removing the same folders, and what is left is tried again next time.
        abandoned.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
        Ok(())
    }

    /// When in doubt it is alive, because the data of a dead importer gets deleted.
    pub(crate) fn importer_is_alive(&self, scratch_name: &str) -> bool {
        match File::open(self.folder().join(PARENT).join(scratch_name).join(LOCK)) {
            Ok(lock) => matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock | TryLockError::Error(_))),
            Err(error) => error.kind() != std::io::ErrorKind::NotFound,
        }
    }
}
