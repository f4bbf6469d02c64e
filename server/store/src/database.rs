//! Opening the file, and the connections to it.

use std::fs::DirBuilder;
use std::ops::Deref;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};
use rusqlite_migration::{M, Migrations};

use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::record::RecordCache;
use crate::scratch;

/// Append only: a migration's position is its version.
const MIGRATIONS: [&str; 6] = [
    include_str!("../migrations/001_runs.sql"),
    include_str!("../migrations/002_team.sql"),
    include_str!("../migrations/003_views.sql"),
    include_str!("../migrations/004_timeline.sql"),
    include_str!("../migrations/005_devices.sql"),
    include_str!("../migrations/006_benchmarks.sql"),
];
pub(crate) const FILE_NAME: &str = "profboard.sqlite";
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
pub struct Store(Arc<Shared>);

struct Shared {
    folder: PathBuf,
    journal: Journal,
    idle_readers: Mutex<Vec<Connection>>,
    writer: Mutex<Connection>,
    records: Mutex<RecordCache>,
    memory: Memory,
}

/// A panic leaves nothing half done under these locks: transactions roll back, and the cache checks revisions.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Store {
    /// Creates the folder and the store where they are missing, and upgrades an older store.
    pub fn open(folder: &Path) -> Result<Self> {
        create_private_folder(folder)?;
        Self::open_with(folder, Journal::suited_to(folder))
    }

    pub(crate) fn open_with(folder: &Path, journal: Journal) -> Result<Self> {
        let folder = folder.canonicalize().map_err(Error::file(folder))?;
        let path = folder.join(FILE_NAME);
        let _only_opener = scratch::lock_data_folder(&folder)?;
        let mut writer = connect(&path)?;
        let version = known_version(&writer, &path)?;
        if version == 0 {
            // An empty file has nothing to roll back to, and a journal on the disk would take six more syncs.
            writer.pragma_update(None, "journal_mode", "MEMORY")?;
            writer.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
        }
        writer.pragma_update(None, "journal_mode", if journal == Journal::Wal { "WAL" } else { "DELETE" })?;
        writer.pragma_update(None, "journal_size_limit", 16 << 20)?;
        writer.pragma_update(None, "foreign_keys", true)?;
        if version == 0 {
            writer.pragma_update(None, "application_id", APPLICATION_ID)?;
        }
        if version < MIGRATIONS.len() {
            let migrations = Migrations::new(MIGRATIONS.map(M::up).into());
            migrations.to_latest(&mut writer).map_err(|error| Error::Migration(Box::new(error)))?;
        }
        let (idle_readers, records, memory) = Default::default();
        Ok(Self(Arc::new(Shared { folder, journal, idle_readers, writer: Mutex::new(writer), records, memory })))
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

fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(64);
    Ok(connection)
}

/// The store's version, which is 0 for an empty file. Any file that is not ours to change is refused.
pub(crate) fn known_version(connection: &Connection, path: &Path) -> Result<usize> {
    let query = "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_user_version, pragma_application_id";
    let header: rusqlite::Result<(usize, i32, u32)> = connection.query_row(query, [], |row| row.try_into());
    let refusal = match header {
        Ok((0, _, 0)) => return Ok(0),
        Ok((version, APPLICATION_ID, _)) if version <= MIGRATIONS.len() => return Ok(version),
        Ok((found, APPLICATION_ID, _)) => Error::Newer { path: path.to_owned(), found, known: MIGRATIONS.len() },
        Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => return Err(error.into()),
        _ => Error::Foreign(path.to_owned()),
    };
    // Closing would otherwise move the log's contents into the file.
    let has_log = path.with_extension("sqlite-wal").metadata().is_ok_and(|log| log.len() > 0);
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
