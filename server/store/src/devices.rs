//! The GPU models that users added to the catalogue or changed in it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Store;
use crate::error::Result;
use crate::tables::{json_column, select};

impl Store {
    pub fn device_models<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        select(&*self.snapshot()?, "SELECT model FROM device_models ORDER BY key", [], |row| json_column(row, 0))
    }

    pub fn set_device_model(&self, key: &str, model: &impl Serialize) -> Result<()> {
        let (insert, model) = ("INSERT OR REPLACE INTO device_models VALUES (?, ?)", serde_json::to_string(model)?);
        self.write(|transaction| Ok(transaction.execute(insert, [key, &model]).map(drop)?))
    }

    /// Says whether there was one.
    pub fn delete_device_model(&self, key: &str) -> Result<bool> {
        self.write(|transaction| Ok(transaction.execute("DELETE FROM device_models WHERE key = ?", [key])? > 0))
    }
}
