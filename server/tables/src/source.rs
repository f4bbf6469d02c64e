//! The runs that rows are read from.

use std::sync::Arc;

use profboard_api as api;
use profboard_store::{RunReader, RunRecord, Store};

use crate::{Error, Result};

/// One run. Only a table that needs more than its record opens it.
pub struct Source {
    pub store: Store,
    pub record: Arc<RunRecord>,
    pub listed: api::Run,
}

impl Source {
    pub(crate) fn open(&self) -> Result<RunReader> {
        let is_gone = || Error::Refused(format!("the run '{}' was removed while it was being read", self.listed.name));
        self.store.open_run(&self.record.id)?.ok_or_else(is_gone)
    }
}
