//! Secrets for signing in.

use profboard_store::{Store, Token};

use super::{Error, Result, edit};

pub const SESSION_SECONDS: i64 = 30 * 24 * 60 * 60;

/// 256 random bits, in hex.
pub fn random_secret() -> String {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A secret is too long to guess, so a quick hash without salt is enough.
fn hash(secret: &str) -> [u8; 32] {
    blake3::hash(secret.trim().as_bytes()).into()
}

/// Returns the secret, which cannot be had again.
pub fn create(store: &Store, name: &str, can_edit: bool) -> Result<String> {
    let (name, secret) = (edit::label("a token's name", name)?, format!("pb_{}", random_secret()));
    match store.add_token(&name, can_edit, &hash(&secret))? {
        true => Ok(secret),
        false => Err(Error::Invalid(format!("there is a token named '{name}' already; revoke it first"))),
    }
}

pub fn revoke(store: &Store, name: &str) -> Result<()> {
    store.revoke_token(name)?.then_some(()).ok_or_else(|| Error::NotFound(format!("there is no token named '{name}'")))
}

pub fn find(store: &Store, secret: &str) -> Result<Option<Token>> {
    Ok(store.token(&hash(secret))?)
}

/// Returns the session's own secret, so that a browser never keeps the token.
pub fn open_session(store: &Store, token: &Token) -> Result<String> {
    let secret = random_secret();
    store.open_session(token, &hash(&secret), SESSION_SECONDS)?;
    Ok(secret)
}

pub fn find_by_session(store: &Store, secret: &str) -> Result<Option<Token>> {
    Ok(store.session_token(&hash(secret))?)
}

pub fn close_session(store: &Store, secret: &str) -> Result<()> {
    Ok(store.close_session(&hash(secret))?)
}
