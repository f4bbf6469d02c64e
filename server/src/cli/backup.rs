use std::path::PathBuf;

use anyhow::ensure;
use profboard_api::format;
use profboard_store::Store;
use serde_json::json;

use super::Outcome;
use super::output::Format;
use super::target::{DataFolder, upgraded};

/// Copy the whole store to one new file, and check the copy; safe while a server runs
#[derive(clap::Args)]
pub struct Backup {
    file: PathBuf,
    #[command(flatten)]
    format: Format,
}

impl Backup {
    pub fn run(self, data: &DataFolder) -> Outcome {
        // A mistyped --data must not pass for a backup of the real store.
        let folder = data.path()?;
        ensure!(Store::exists_in(&folder), "{} holds no store", folder.display());
        data.open()?.back_up(&self.file)?;
        let (path, bytes) = (self.file.to_string_lossy(), self.file.metadata()?.len());
        self.format.print(&json!({ "path": path, "bytes": bytes }), |_| {
            format!("Wrote {path} ({}).", format::bytes(bytes as f64))
        })
    }
}

/// Check a backup, and make it the store of a data folder that has none
#[derive(clap::Args)]
pub struct Restore {
    file: PathBuf,
    #[command(flatten)]
    format: Format,
}

impl Restore {
    pub fn run(self, data: &DataFolder) -> Outcome {
        let store = upgraded(Store::restore(&self.file, &data.path()?)?)?;
        store.purge()?;
        let runs = store.runs()?.iter().filter(|run| run.deleted_at.is_none()).count() as u64;
        let folder = store.folder().to_string_lossy();
        self.format.print(&json!({ "path": folder, "runs": runs }), |_| {
            format!("Restored {} to {folder}.", format::counted(runs, "run"))
        })
    }
}
