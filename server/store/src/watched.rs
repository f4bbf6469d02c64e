//! What has been imported from watched folders.

use std::collections::HashMap;

use crate::Store;
use crate::error::Result;
use crate::tables::select;

impl Store {
    /// The fingerprint that each path had when it was last imported.
    pub fn watched(&self) -> Result<HashMap<String, String>> {
        select(&*self.snapshot()?, "SELECT path, fingerprint FROM watched", [], |row| Ok(row.try_into()?))
    }

    pub fn set_watched(&self, path: &str, fingerprint: &str) -> Result<()> {
        let insert = "INSERT OR REPLACE INTO watched VALUES (?, ?)";
        self.write(|transaction| Ok(transaction.execute(insert, [path, fingerprint]).map(drop)?))
    }
}
