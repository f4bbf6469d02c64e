//! Saved views.

use rusqlite::params;

use crate::error::Result;
use crate::tables::select;
use crate::{Store, now};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    pub id: String,
    pub title: String,
    pub note: String,
    pub link: String,
    /// In Unix seconds.
    pub created_at: i64,
    pub comments: u64,
}

impl Store {
    /// Leaves a view that already has this id as it is.
    pub fn add_view(&self, id: &str, title: &str, note: &str, link: &str) -> Result<()> {
        let insert = "INSERT OR IGNORE INTO views VALUES (?, ?, ?, ?, ?)";
        self.write(|transaction| Ok(transaction.execute(insert, params![id, title, note, link, now()]).map(drop)?))
    }

    pub fn delete_view(&self, id: &str) -> Result<()> {
        self.write(|transaction| Ok(transaction.execute("DELETE FROM views WHERE id = ?", [id]).map(drop)?))
    }

    /// The latest first.
    pub fn views(&self) -> Result<Vec<View>> {
        self.views_where("true", [])
    }

    pub fn view(&self, id: &str) -> Result<Option<View>> {
        Ok(self.views_where("id = ?", [id])?.pop())
    }

    fn views_where(&self, condition: &str, parameters: impl rusqlite::Params) -> Result<Vec<View>> {
        let query = format!(
            "SELECT id, title, note, link, created_at, (SELECT count(*) FROM comments WHERE view = views.id)
                     FROM views WHERE {condition} ORDER BY rowid DESC"
        );
        select(&*self.snapshot()?, &query, parameters, |row| {
            let (id, title, note, link, created_at, comments) = row.try_into()?;
            Ok(View { id, title, note, link, created_at, comments })
        })
    }
}
