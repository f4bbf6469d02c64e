//! Who may use a server. The store sees only hashes of secrets.

use rusqlite::params;

use crate::error::Result;
use crate::tables::select;
use crate::{Store, now};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub name: String,
    pub can_edit: bool,
    /// In Unix seconds.
    pub created_at: i64,
}

impl Store {
    /// False where the name is taken.
    pub fn add_token(&self, name: &str, can_edit: bool, hash: &[u8]) -> Result<bool> {
        let insert = "INSERT OR IGNORE INTO tokens VALUES (?, ?, ?, ?)";
        self.write(|transaction| Ok(transaction.execute(insert, params![name, hash, can_edit, now()])? > 0))
    }

    /// Also ends the sessions that were opened with it. False where there is no such token.
    pub fn revoke_token(&self, name: &str) -> Result<bool> {
        self.write(|transaction| Ok(transaction.execute("DELETE FROM tokens WHERE name = ?", [name])? > 0))
    }

    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.tokens_where("true", [])
    }

    pub fn token(&self, hash: &[u8]) -> Result<Option<Token>> {
        Ok(self.tokens_where("hash = ?", [hash])?.pop())
    }

    pub fn open_session(&self, token: &Token, hash: &[u8], seconds: i64) -> Result<()> {
        self.write(|transaction| {
            transaction.execute("DELETE FROM sessions WHERE expires_at <= ?", [now()])?;
            transaction.execute("INSERT INTO sessions VALUES (?, ?, ?)", params![hash, token.name, now() + seconds])?;
            Ok(())
        })
    }

    /// The token that a live session was opened with.
    pub fn session_token(&self, hash: &[u8]) -> Result<Option<Token>> {
        let condition = "name IN (SELECT token FROM sessions WHERE hash = ? AND expires_at > ?)";
        Ok(self.tokens_where(condition, params![hash, now()])?.pop())
    }

    pub fn close_session(&self, hash: &[u8]) -> Result<()> {
        self.write(|transaction| Ok(transaction.execute("DELETE FROM sessions WHERE hash = ?", [hash]).map(drop)?))
    }

    fn tokens_where(&self, condition: &str, parameters: impl rusqlite::Params) -> Result<Vec<Token>> {
        let query = format!("SELECT name, can_edit, created_at FROM tokens WHERE {condition} ORDER BY name");
        select(&*self.snapshot()?, &query, parameters, |row| {
            let (name, can_edit, created_at) = row.try_into()?;
            Ok(Token { name, can_edit, created_at })
        })
    }
}
