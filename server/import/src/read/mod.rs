//! Readers that formats share. Each deals once with the ways in which files get saved, cut off or oversized.

pub(crate) mod database;
pub(crate) mod json;
pub(crate) mod number;
pub(crate) mod sqlite;
pub(crate) mod table;
pub(crate) mod text;
