//! What people say of runs, saved views and regressions. Comments are only ever added.

use rusqlite::params;
use rusqlite::types::Value;

use crate::error::Result;
use crate::tables::{execute, select};
use crate::{Store, now};

/// What a comment is on.
#[derive(Clone, Debug, PartialEq)]
pub enum Thread {
    Run(String),
    View(String),
    Regression(i64),
}

impl Thread {
    fn column(&self) -> (&'static str, Value) {
        match self {
            Self::Run(id) => ("run", id.clone().into()),
            Self::View(id) => ("view", id.clone().into()),
            Self::Regression(id) => ("regression", (*id).into()),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comment {
    pub id: i64,
    pub author: Option<String>,
    pub text: String,
    pub created_at: i64,
}

impl Store {
    pub fn add_comment(&self, thread: &Thread, author: Option<&str>, text: &str) -> Result<Comment> {
        let ((column, key), created_at) = (thread.column(), now());
        self.write(|transaction| {
            let insert = format!("INSERT INTO comments ({column}, author, text, created_at) VALUES (?, ?, ?, ?)");
            execute(transaction, &insert, params![key, author, text, created_at])?;
            let id = transaction.last_insert_rowid();
            if let Thread::Run(run) = thread {
                // Its record counts its comments.
                execute(transaction, "UPDATE runs SET revision = random() WHERE id = ?", [run])?;
            }
            Ok(Comment { id, author: author.map(str::to_owned), text: text.to_owned(), created_at })
        })
    }

    /// The oldest first.
    pub fn comments(&self, thread: &Thread) -> Result<Vec<Comment>> {
        let (column, key) = thread.column();
        let query = format!("SELECT id, author, text, created_at FROM comments WHERE {column} = ? ORDER BY id");
        select(&*self.snapshot()?, &query, [key], |row| {
            let (id, author, text, created_at) = row.try_into()?;
            Ok(Comment { id, author, text, created_at })
        })
    }

    /// The latest comment on each run and regression that has one from after this time, with its project.
    pub fn comments_since(&self, time: i64) -> Result<Vec<(String, Thread, Comment)>> {
        let query = "SELECT project, comments.run, regression, max(comments.id), author, text, created_at
                     FROM comments LEFT JOIN regressions ON regressions.id = regression
                     JOIN run_projects ON run_projects.run = coalesce(comments.run, regressions.run)
                     JOIN runs ON runs.id = run_projects.run
                     WHERE created_at > ? AND deleted_at IS NULL GROUP BY comments.run, regression ORDER BY 4 DESC";
        select(&*self.snapshot()?, query, [time], |row| {
            let (project, run, regression, id, author, text, created_at): (_, Option<_>, Option<_>, _, _, _, _) =
                row.try_into()?;
            let thread = run.map_or_else(|| Thread::Regression(regression.unwrap_or_default()), Thread::Run);
            Ok((project, thread, Comment { id, author, text, created_at }))
        })
    }
}
