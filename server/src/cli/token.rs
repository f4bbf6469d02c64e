use profboard_api::format;
use serde::Serialize;

use super::Outcome;
use super::output::{self, Format};
use super::target::DataFolder;
use crate::operations::{runs, tokens};

/// Make, list and revoke the tokens that people and scripts sign in with
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Print one JSON value on stdout, and nothing else
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a token and print it, this once
    Create {
        /// Whose it is, or what it is for
        name: String,
        #[arg(long, value_enum, default_value_t = Role::Viewer)]
        role: Role,
    },
    /// List the tokens' names and roles
    List,
    /// Revoke a token, and sign out every browser that used it
    Revoke { name: String },
}

#[derive(Clone, Copy, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
enum Role {
    /// Reads everything
    Viewer,
    /// Also imports, edits and deletes
    Editor,
}

#[derive(Serialize)]
struct Created {
    name: String,
    role: Role,
    token: String,
}

#[derive(Serialize)]
struct Listed {
    name: String,
    role: Role,
    created_at: Option<String>,
}

impl Args {
    pub fn run(self, data: &DataFolder) -> Outcome {
        let (store, output) = (data.open()?, Format { json: self.json });
        match self.action {
            Action::Create { name, role } => {
                let token = tokens::create(&store, &name, role == Role::Editor)?;
                output::note("Keep this token: it is not shown again. A browser signs in at <server>/#token=<token>.");
                output.print(&Created { name, role, token }, |created| created.token.clone())
            }
            Action::List => {
                let listed = store.tokens()?.into_iter().map(|token| Listed {
                    name: token.name,
                    role: if token.can_edit { Role::Editor } else { Role::Viewer },
                    created_at: runs::rfc3339(token.created_at),
                });
                let row = |token: &Listed| {
                    let role = if token.role == Role::Editor { "editor" } else { "viewer" };
                    vec![token.name.clone(), role.into(), format::or_unknown(token.created_at.as_deref(), format::date)]
                };
                output.print(&listed.collect::<Vec<_>>(), |all| {
                    output::table(&["Name", "Role", "Created (UTC)"], all.iter().map(row))
                })
            }
            Action::Revoke { name } => {
                tokens::revoke(&store, &name)?;
                output.print(&serde_json::json!({ "revoked": name }), |_| format!("Revoked '{name}'."))
            }
        }
    }
}
