//! Where a command does its work: in a data folder of this machine, or on a server.

use std::path::PathBuf;

use anyhow::{Context, Result};
use profboard_api as api;
use profboard_store::{Journal, Store};
use serde::de::DeserializeOwned;
use url::Url;

use super::output;
use super::remote::Remote;
use crate::operations::runs::{self, Named, Purpose};
use crate::operations::{self, kinds, upgrade};

#[derive(clap::Args)]
pub struct DataFolder {
    /// The folder that holds the store [default: profboard, in the platform's data folder]
    #[arg(long, global = true, env = "PROFBOARD_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
}

impl DataFolder {
    pub fn path(&self) -> Result<PathBuf> {
        let default = || Some(dirs::data_dir()?.join("profboard"));
        self.data.clone().or_else(default).context("there is no home folder to keep the store in; give --data DIR")
    }

    /// Where the user named one.
    pub fn given(&self) -> Option<&PathBuf> {
        self.data.as_ref()
    }

    pub fn open(&self) -> Result<Store> {
        upgraded(Store::open(&self.path()?)?)
    }

    /// For a command that writes: it also clears what dead imports and expired deletions left.
    pub fn open_to_write(&self) -> Result<Store> {
        upgraded(self.open_to_delete()?)
    }

    /// It upgrades no run, since that takes the room which deleting is to make.
    fn open_to_delete(&self) -> Result<Store> {
        let store = Store::open(&self.path()?)?;
        if let Journal::Rollback { file_system } = store.journal() {
            output::note(&format!(
                "The store is on {file_system}, so it uses a rollback journal: readers and writers take turns. \
                 A local disk (--data DIR) is quicker."
            ));
        }
        if let Err(error) = store.purge() {
            output::note(&format!("warning: old data could not be cleared: {error}"));
        }
        Ok(store)
    }
}

pub fn upgraded(store: Store) -> Result<Store> {
    let outdated = store.outdated_runs()?;
    if !outdated.is_empty() {
        output::note(&format!(
            "Upgrading {} of an earlier version.",
            api::format::counted(outdated.len() as u64, "run")
        ));
    }
    let damaged = upgrade::upgrade(&store, &outdated).context("the runs of an earlier version cannot be upgraded")?;
    damaged.iter().for_each(|damage| output::note(&format!("warning: {damage}")));
    if store.has_unapplied_kind_rules()? {
        kinds::apply(&store).context("the latest corrections of kinds cannot be applied to the runs")?;
    }
    Ok(store)
}

#[derive(clap::Args)]
pub struct TargetArgs {
    /// Work on this profboard server, and not on the local store
    #[arg(long, value_name = "URL", value_parser = crate::http::parse_base_url)]
    server: Option<Url>,
    /// The token for --server. Prefer the variable: other users of a machine can see arguments
    #[arg(long, env = "PROFBOARD_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

impl TargetArgs {
    pub fn open(&self, data: &DataFolder) -> Result<Target> {
        self.remote().unwrap_or_else(|| data.open().map(Target::Local))
    }

    pub fn open_to_write(&self, data: &DataFolder) -> Result<Target> {
        self.remote().unwrap_or_else(|| data.open_to_write().map(Target::Local))
    }

    pub fn open_to_delete(&self, data: &DataFolder) -> Result<Target> {
        self.remote().unwrap_or_else(|| data.open_to_delete().map(Target::Local))
    }

    pub fn server(&self) -> Option<&Url> {
        self.server.as_ref()
    }

    fn remote(&self) -> Option<Result<Target>> {
        self.server.clone().map(|server| Remote::new(server, self.token.clone()).map(Target::Remote))
    }
}

/// Each method takes a route below `/api/v1/`, and the operation that the route calls.
pub enum Target {
    Local(Store),
    Remote(Remote),
}

impl Target {
    pub fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        route: &str,
        operation: impl FnOnce(&Store) -> operations::Result<T>,
    ) -> Result<T> {
        match self {
            Self::Local(store) => Ok(operation(store)?),
            Self::Remote(remote) => remote.call(method, route),
        }
    }

    /// The same for a route that takes JSON.
    pub fn send<B: serde::Serialize, T: DeserializeOwned>(
        &self,
        (method, route): (&str, &str),
        body: &B,
        operation: impl FnOnce(&Store, &B) -> operations::Result<T>,
    ) -> Result<T> {
        match self {
            Self::Local(store) => Ok(operation(store, body)?),
            Self::Remote(remote) => remote.send(method, route, body),
        }
    }

    /// The id of the run that `text` names: an id, a unique name or a unique id prefix.
    pub fn run_id(&self, text: &str) -> Result<String> {
        self.resolve(text, Purpose::Read)
    }

    pub fn resolve(&self, text: &str, purpose: Purpose) -> Result<String> {
        let remote = match self {
            Self::Local(store) => return Ok(runs::resolve(store, text, purpose)?),
            Self::Remote(remote) => remote,
        };
        // Names hold slashes, which proxies decode in a path, so the choice is made here.
        let search = |deleted| {
            let query = api::link::query(&api::RunQuery { q: Some(text.to_owned()), deleted, ..Default::default() });
            remote.call::<api::Page<api::Run>>("GET", &format!("runs?{query}")).map(|page| (page.items, deleted))
        };
        let found = [search(false)?, search(true)?];
        let named = found.iter().flat_map(|(runs, is_deleted)| {
            runs.iter().map(|run| Named { id: &run.id, name: &run.name, is_deleted: *is_deleted })
        });
        Ok(runs::pick(&named.collect::<Vec<_>>(), text, purpose)?)
    }
}
