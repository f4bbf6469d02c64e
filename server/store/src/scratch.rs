//! Folders for the files of imports and backups in progress. A lock on each shows that its process is alive.

use std::fs::{self, File, Permissions, TryLockError};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::Store;
use crate::database::create_private_folder;
use crate::error::{Error, Result};

const PARENT: &str = "scratch";
const IMPORT_PREFIX: &str = "import-";
pub(crate) const LOCK: &str = "lock";

/// It is removed on drop, or by a later [`sweep`] if the process dies first.
pub struct Scratch {
    name: String,
    path: PathBuf,
    lock: Option<File>,
}

impl Scratch {
    /// The data folder's lock keeps a [`sweep`] from seeing it before its own lock is taken.
    pub(crate) fn create(parent: &Path, prefix: &str, data_folder: &Path) -> Result<Self> {
        let _no_sweeping = lock_data_folder(data_folder)?;
        let mut folder = tempfile::Builder::new();
        let folder = folder.prefix(prefix).rand_bytes(12).permissions(Permissions::from_mode(0o700)).tempdir_in(parent);
        let path = folder.map_err(Error::file(parent))?.keep();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut scratch = Self { name, path, lock: None };
        let lock = open_lock(scratch.path()).and_then(|file| file.lock().map(|()| file));
        scratch.lock = Some(lock.map_err(Error::file(scratch.path()))?);
        Ok(scratch)
    }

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
    File::options().create(true).write(true).truncate(false).mode(0o600).open(folder.join(LOCK))
}

/// Keeps other threads and processes from opening the store, and from making or sweeping scratch folders.
pub(crate) fn lock_data_folder(folder: &Path) -> Result<File> {
    open_lock(folder).and_then(|file| file.lock().map(|()| file)).map_err(Error::file(&folder.join(LOCK)))
}

/// Removes the folders with this prefix whose process is gone.
pub(crate) fn sweep(parent: &Path, prefix: &str, data_folder: &Path) -> Result<()> {
    let abandoned: Vec<PathBuf> = {
        let _no_new_folders = lock_data_folder(data_folder)?;
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        let ours = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
        ours.map(|entry| entry.path()).filter(|folder| !is_in_use(folder)).collect()
    };
    // Another process may be removing the same folders, and what is left is tried again next time.
    abandoned.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
    Ok(())
}

/// When in doubt it is, because the data of a dead importer gets deleted.
fn is_in_use(folder: &Path) -> bool {
    match File::open(folder.join(LOCK)) {
        Ok(lock) => matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock | TryLockError::Error(_))),
        Err(error) => error.kind() != std::io::ErrorKind::NotFound,
    }
}

impl Store {
    /// For one import.
    pub fn scratch(&self) -> Result<Scratch> {
        let parent = self.folder().join(PARENT);
        create_private_folder(&parent)?;
        Scratch::create(&parent, IMPORT_PREFIX, self.folder())
    }

    pub(crate) fn sweep_scratch(&self) -> Result<()> {
        sweep(&self.folder().join(PARENT), IMPORT_PREFIX, self.folder())
    }

    pub(crate) fn importer_is_alive(&self, scratch_name: &str) -> bool {
        is_in_use(&self.folder().join(PARENT).join(scratch_name))
    }
}
