//! Opening the file, and the connections to it.

use std::fs::{self, DirBuilder, File, Permissions};
use std::ops::Deref;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};
use rusqlite_migration::{M, Migrations};

use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::record::RecordCache;
use crate::{Supervisor, room, scratch};

/// Append only: a migration's position is its version.
const MIGRATIONS: [&str; 11] = [
    include_str!("../migrations/001_runs.sql"),
    include_str!("../migrations/002_team.sql"),
    include_str!("../migrations/003_views.sql"),
    include_str!("../migrations/004_timeline.sql"),
    include_str!("../migrations/005_devices.sql"),
    include_str!("../migrations/006_benchmarks.sql"),
    include_str!("../migrations/007_editions.sql"),
    include_str!("../migrations/008_elapsed.sql"),
    include_str!("../migrations/009_wide_runs.sql"),
    include_str!("../migrations/010_work_models.sql"),
    include_str!("../migrations/011_projects.sql"),
];
pub(crate) const FILE_NAME: &str = "profboard.sqlite";
/// The endings of the files in which SQLite keeps what is not yet in the store's own.
pub(crate) const LOG_ENDINGS: [&str; 2] = ["-wal", "-journal"];
/// Earlier versions left their files readable, and what they deleted in them.
const FIRST_PRIVATE_VERSION: usize = 7;
/// "PRFB", in SQLite's header.
const APPLICATION_ID: i32 = 0x5052_4642;
const IDLE_READERS: usize = 16;
pub(crate) const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Journal {
    Wal,
    /// WAL needs shared memory, which the named network file system cannot give. Readers and writers take turns.
    Rollback {
        file_system: &'static str,
    },
}

impl Journal {
    fn suited_to(folder: &Path) -> Self {
        const NETWORKED: [(u32, &str); 8] = [
            (0x6969, "NFS"),
            (0x0BD0_0BD0, "Lustre"),
            (0x4750_4653, "GPFS"),
            (0x1983_0326, "BeeGFS"),
            (0x00C3_6400, "CephFS"),
            (0xAAD7_AAEA, "PanFS"),
            (0xFF53_4D42, "CIFS"),
            (0xFE53_4D42, "SMB"),
        ];
        let magic = rustix::fs::statfs(folder).ok().map(|stats| stats.f_type as u32);
        let networked = NETWORKED.iter().find(|(known, _)| Some(*known) == magic);
        networked.map_or(Self::Wal, |&(_, file_system)| Self::Rollback { file_system })
    }
}

/// A data folder. Cheap to clone; every method blocks.
#[derive(Clone)]
pub struct Store(Arc<Shared>, pub(crate) Option<Arc<dyn Supervisor>>);

struct Shared {
    folder: PathBuf,
    journal: Journal,
    idle_readers: Mutex<Vec<Connection>>,
    writer: Mutex<Connection>,
    records: Mutex<RecordCache>,
    memory: Memory,
    /// Last, because closing it releases the locks that the connections above hold on the same file.
    file: File,
}

/// A panic leaves nothing half done under these locks: transactions roll back, and the cache checks revisions.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Store {
    /// Creates the folder and the store where they are missing, and upgrades an older store.
    pub fn open(folder: &Path) -> Result<Self> {
        create_private_folder(folder)?;
        let open = || Self::open_with(folder, Journal::suited_to(folder));
        let store = match open() {
            Err(Error::Full(_)) if room::release_reserve(folder) => open(),
            opened => opened,
        }?;
        room::keep_reserve(folder);
        Ok(store)
    }

    pub(crate) fn open_with(folder: &Path, journal: Journal) -> Result<Self> {
        let folder = folder.canonicalize().map_err(Error::file(folder))?;
        let path = folder.join(FILE_NAME);
        let _only_opener = scratch::lock_data_folder(&folder)?;
        create_if_missing(&path)?;
        let mut writer = connect(&path)?;
        let version = known_version(&writer, &path)?;
        writer.pragma_update(None, "journal_mode", if journal == Journal::Wal { "WAL" } else { "DELETE" })?;
        writer.pragma_update(None, "journal_size_limit", 16 << 20)?;
        writer.pragma_update(None, "foreign_keys", true)?;
        // This blanks deleted rows. Whole pages that fall free are overwritten or cut off when the file shrinks.
        writer.pragma_update(None, "secure_delete", "FAST")?;
        if version < FIRST_PRIVATE_VERSION {
            close_to_others(&folder);
        }
        migrate(&mut writer, version)?;
        let file = File::options().write(true).open(&path).map_err(Error::file(&path))?;
        let (idle_readers, records, memory) = Default::default();
        Ok(Self(
            Arc::new(Shared { folder, journal, idle_readers, writer: Mutex::new(writer), records, memory, file }),
            None,
        ))
    }

    pub fn exists_in(folder: &Path) -> bool {
        folder.join(FILE_NAME).exists()
    }

    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    pub fn journal(&self) -> Journal {
        self.0.journal
    }

    /// Fails where the store cannot be read.
    pub fn check_readable(&self) -> Result<()> {
        Ok(self.snapshot()?.query_row("SELECT EXISTS (SELECT 1 FROM runs)", [], |_| Ok(()))?)
    }

    pub(crate) fn snapshot(&self) -> Result<Snapshot> {
        let idle = lock(&self.0.idle_readers).pop();
        let connection = idle.map_or_else(|| connect(&self.folder().join(FILE_NAME)), Ok)?;
        connection.execute_batch("BEGIN")?;
        Ok(Snapshot { store: self.clone(), connection: Some(connection) })
    }

    /// Puts every earlier transaction on the disk.
    pub fn sync(&self) -> Result<()> {
        // SQLite syncs only for a transaction that writes something.
        self.write(|transaction| Ok(transaction.pragma_update(None, "application_id", APPLICATION_ID)?))
    }

    /// One transaction, which is on the disk when this returns.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        self.transact("FULL", work)
    }

    /// For work that nobody has been promised: a power cut may undo it, until a later [`Self::write`].
    pub(crate) fn write_unsynced<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        self.transact(if self.journal() == Journal::Wal { "NORMAL" } else { "FULL" }, work)
    }

    fn transact<T>(&self, synchronous: &str, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let mut writer = self.writer();
        writer.pragma_update(None, "synchronous", synchronous)?;
        let transaction = writer.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let outcome = work(&transaction)?;
        if self.journal() == Journal::Wal {
            room::claim_pages(&self.0.file, &transaction)?;
        }
        transaction.commit()?;
        Ok(outcome)
    }

    pub(crate) fn writer(&self) -> MutexGuard<'_, Connection> {
        lock(&self.0.writer)
    }

    pub(crate) fn record_cache(&self) -> MutexGuard<'_, RecordCache> {
        lock(&self.0.records)
    }

    pub(crate) fn memory(&self) -> &Memory {
        &self.0.memory
    }
}

/// Other users of a shared machine must not read runs that the server asks a token for.
pub(crate) fn create_private_folder(folder: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::file(folder))
}

/// Makes an empty file that only its owner can use. SQLite gives its logs the mode of the file that they belong to.
pub(crate) fn create_private_file(path: &Path) -> Result<File> {
    File::options().write(true).create(true).truncate(true).mode(0o600).open(path).map_err(Error::file(path))
}

pub(crate) fn beside(path: &Path, ending: &str) -> PathBuf {
    path.with_file_name(format!("{FILE_NAME}{ending}"))
}

/// A new store appears whole, so an empty file, or a log without its file, is a store that was lost.
fn create_if_missing(path: &Path) -> Result<()> {
    let length = |path: &Path| path.metadata().ok().map(|file| file.len());
    let log = LOG_ENDINGS.map(|ending| beside(path, ending)).into_iter().find(|log| length(log) > Some(0));
    match (length(path), log) {
        (Some(1..), _) => return Ok(()),
        (Some(0), _) => return Err(Error::Lost { path: path.to_owned(), state: "is empty" }),
        (None, Some(log)) => return Err(Error::Lost { path: log, state: "lacks the store that it belongs to" }),
        (None, None) => {}
    }
    let draft = beside(path, "-new");
    let file = create_private_file(&draft)?;
    let mut connection = Connection::open(&draft)?;
    connection
        .execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL")?;
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    migrate(&mut connection, 0)?;
    drop(connection);
    file.sync_all().and_then(|()| fs::rename(&draft, path)).map_err(Error::file(path))
}

fn migrate(connection: &mut Connection, version: usize) -> Result<()> {
    if version == MIGRATIONS.len() {
        return Ok(());
    }
    let mut steps = MIGRATIONS.map(M::up);
    if version > 0 {
        let mark_residue = |transaction: &Transaction| Ok(transaction.execute_batch(crate::purge::MARK_RESIDUE)?);
        steps[FIRST_PRIVATE_VERSION - 1] = M::up_with_hook(MIGRATIONS[FIRST_PRIVATE_VERSION - 1], mark_residue);
    }
    Migrations::new(steps.into()).to_latest(connection).map_err(|error| match error {
        rusqlite_migration::Error::RusqliteError { err, .. } => err.into(),
        other => Error::Migration(Box::new(other)),
    })
}

/// A group that may write was let in on purpose, and stays. Files of another owner cannot be changed, and stay too.
fn close_to_others(folder: &Path) {
    let store = folder.join(FILE_NAME);
    for path in [beside(&store, "-wal"), beside(&store, "-shm"), folder.join(scratch::LOCK), store] {
        if let Ok(mode) = path.metadata().map(|file| file.permissions().mode()) {
            let allowed = if mode & 0o020 == 0 { 0o700 } else { 0o770 };
            let _ = fs::set_permissions(path, Permissions::from_mode(mode & allowed));
        }
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(64);
    Ok(connection)
}

/// The store's version. Any file that is not ours to change is refused.
pub(crate) fn known_version(connection: &Connection, path: &Path) -> Result<usize> {
    let query = "SELECT user_version, application_id FROM pragma_user_version, pragma_application_id";
    let header: rusqlite::Result<(usize, i32)> = connection.query_row(query, [], |row| row.try_into());
    let refusal = match header {
        Ok((version, APPLICATION_ID)) if version <= MIGRATIONS.len() => return Ok(version),
        Ok((found, APPLICATION_ID)) => Error::Newer { path: path.to_owned(), found, known: MIGRATIONS.len() },
        Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => return Err(error.into()),
        _ => Error::Foreign(path.to_owned()),
    };
    // Closing would otherwise move the log's contents into the file.
    let has_log = beside(path, "-wal").metadata().is_ok_and(|log| log.len() > 0);
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log)?;
    Err(refusal)
}

/// A pooled connection in a read transaction: every query sees the same state of the store.
pub(crate) struct Snapshot {
    store: Store,
    connection: Option<Connection>,
}

impl Snapshot {
    pub fn store(&self) -> &Store {
        &self.store
    }
}

impl Deref for Snapshot {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection.as_ref().expect("the connection is taken only on drop")
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        let connection = self.connection.take().filter(|connection| connection.execute_batch("ROLLBACK").is_ok());
        let mut idle = lock(&self.store.0.idle_readers);
        if idle.len() < IDLE_READERS {
            idle.extend(connection);
        }
    }
}
