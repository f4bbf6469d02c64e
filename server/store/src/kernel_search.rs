//! Finding kernels by name across runs.

use crate::Store;
use crate::error::Result;
use crate::tables::select;

pub struct KernelMatch {
    pub run_id: String,
    pub run_name: String,
    pub name: String,
}

impl Store {
    /// Kernels whose names hold all of `words` in any letter case, from the latest import back.
    pub fn kernels_named(&self, words: &[&str], limit: usize) -> Result<Vec<KernelMatch>> {
        let query = "SELECT runs.id, runs.name, kernels.name FROM runs CROSS JOIN kernels USING (dataset)
            WHERE deleted_at IS NULL
            AND NOT EXISTS (SELECT 1 FROM json_each(?1) WHERE instr(lower(kernels.name), lower(value)) = 0)
            ORDER BY dataset DESC LIMIT ?2";
        select(&*self.snapshot()?, query, (serde_json::to_string(words)?, limit), |row| {
            let (run_id, run_name, name) = row.try_into()?;
            Ok(KernelMatch { run_id, run_name, name })
        })
    }
}
