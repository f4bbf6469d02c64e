//! Discussion of runs, saved views and regressions.

use profboard_api as api;
use profboard_store::{Comment, Store, Thread};

use super::runs::Purpose;
use super::{Error, Result, regressions, runs, views};

const MAX_BYTES: usize = 10_000;

/// Who is taken to act where nobody had to sign in.
pub fn own_user() -> Option<String> {
    whoami::fallible::username().ok()
}

fn thread(store: &Store, about: &str, purpose: Purpose) -> Result<Thread> {
    match about.split_once(':') {
        Some(("run", run)) => {
            Ok(Thread::Run(runs::open(store, &runs::resolve(store, run, purpose)?)?.record().id.clone()))
        }
        Some(("view", id)) => Ok(Thread::View(views::find(store, id)?.id)),
        Some(("regression", id)) => Ok(Thread::Regression(regressions::find(store, id)?.id)),
        _ => Err(Error::Invalid(format!("'{about}' is not run:ID, view:ID or regression:ID"))),
    }
}

pub(super) fn describe(Comment { id, author, text, created_at }: Comment) -> api::Comment {
    api::Comment { id, author, text, created_at: runs::rfc3339(created_at).unwrap_or_default() }
}

pub fn list(store: &Store, query: &api::CommentQuery) -> Result<api::Page<api::Comment>> {
    let comments = store.comments(&thread(store, &query.about, Purpose::Read)?)?;
    Ok(api::Paging::default().page(comments.into_iter().map(describe).collect()))
}

pub fn add(store: &Store, comment: &api::NewComment, author: Option<&str>) -> Result<api::Comment> {
    match comment.text.trim() {
        "" => Err(Error::invalid("a comment cannot be empty")),
        text if text.len() > MAX_BYTES => {
            Err(Error::Invalid(format!("a comment cannot be longer than {MAX_BYTES} bytes")))
        }
        text => Ok(describe(store.add_comment(&thread(store, &comment.about, Purpose::Change)?, author, text)?)),
    }
}
