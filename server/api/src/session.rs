//! Who is asking.

use serde::{Deserialize, Serialize};

/// `GET /session`, which answers 401 where a sign-in is needed. `POST /session` with a [`SignIn`] sets the cookie and
/// answers the same; `DELETE /session` clears it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Session {
    /// The token's name; null on a server that needs no sign-in.
    pub name: Option<String>,
    pub can_edit: bool,
    /// What copied links start with, ending in `/`, where the server was given a public address.
    pub public_url: Option<String>,
    pub version: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct SignIn {
    pub token: String,
}
