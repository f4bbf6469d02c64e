use anyhow::Result;
use profboard_api as api;
use profboard_store::DELETION_GRACE_SECONDS;

use super::Outcome;
use super::output::{self, Format};
use super::target::{DataFolder, Target, TargetArgs};
use crate::operations::edit;
use crate::operations::runs::Purpose;

/// Delete runs; `undelete` brings them back within seven days
#[derive(clap::Args)]
pub struct Delete {
    /// Ids, unique names, or the first 4 characters or more of an id (6 with --purge)
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<String>,
    /// Remove them for good, and give their disk space back now
    #[arg(long)]
    purge: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    target: TargetArgs,
}

impl Delete {
    pub fn run(self, data: &DataFolder) -> Outcome {
        let target = self.target.open_to_delete(data)?;
        // One wrong name stops the command before anything is deleted.
        let mut ids =
            self.runs.iter().map(|run| target.resolve(run, edit::deleting(self.purge))).collect::<Result<Vec<_>>>()?;
        ids.sort();
        ids.dedup();
        let deleted = match &target {
            Target::Local(store) => edit::delete(store, &ids, self.purge)?,
            Target::Remote(remote) => {
                let delete = |id| remote.call("DELETE", &format!("runs/{id}?purge={}", self.purge));
                ids.iter().map(delete).collect::<Result<_>>()?
            }
        };
        let days = DELETION_GRACE_SECONDS / (24 * 60 * 60);
        self.format.print(&deleted, |runs| match self.purge {
            true => lines("Removed", runs),
            false => format!("{}\n`profboard undelete ID` undoes this within {days} days.", lines("Deleted", runs)),
        })
    }
}

/// Bring deleted runs back; `runs --deleted` lists them
#[derive(clap::Args)]
pub struct Undelete {
    /// Ids, unique id prefixes or unique names
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    target: TargetArgs,
}

impl Undelete {
    pub fn run(self, data: &DataFolder) -> Outcome {
        let target = self.target.open(data)?;
        let undelete = |run: &String| {
            let id = target.resolve(run, Purpose::Restore)?;
            target.call("POST", &format!("runs/{id}/restore"), |store| edit::undelete(store, &id))
        };
        let restored = self.runs.iter().map(undelete).collect::<Result<Vec<_>>>()?;
        self.format.print(&restored, |runs| lines("Restored", runs))
    }
}

fn lines(verb: &str, runs: &[api::Run]) -> String {
    runs.iter().map(|run| output::clean(&format!("{verb} {} ({}).", run.id, run.name))).collect::<Vec<_>>().join("\n")
}
