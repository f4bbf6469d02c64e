use profboard_api::{self as api, RegressionState, link};

use super::Outcome;
use super::output::{self, Format};
use super::target::{DataFolder, TargetArgs};
use crate::operations::{comments, regressions};

/// List the open regressions, or accept one
#[derive(clap::Args)]
pub struct Args {
    /// Only those of this project
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Also list those that were accepted or went away
    #[arg(long)]
    all: bool,
    /// First accept the regression with this id
    #[arg(long, value_name = "ID")]
    accept: Option<i64>,
    /// First take back the acceptance of this one
    #[arg(long, value_name = "ID")]
    reopen: Option<i64>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub fn run(self, data: &DataFolder) -> Outcome {
        let target = self.target.open(data)?;
        for (id, accepted) in self.accept.map(|id| (id, true)).into_iter().chain(self.reopen.map(|id| (id, false))) {
            let edit =
                |store: &_, edit: &_| regressions::edit(store, &id.to_string(), edit, comments::own_user().as_deref());
            target.send(("PATCH", &link::regression(id)), &api::RegressionEdit { accepted }, edit)?;
        }
        let query = api::RegressionQuery { project: self.project, state: (!self.all).then_some(RegressionState::Open) };
        let found = target.call("GET", &format!("regressions?{}", link::query(&query)), |store| {
            regressions::refresh(store, |_| true)?;
            regressions::list(store, &query)
        })?;
        let line = |one: &api::Regression| {
            let place = one.project.as_ref().unwrap_or(&one.finding.workload);
            output::clean(&format!("{} ({}) {place}: {}", one.id, one.state.word(), one.finding.headline))
        };
        self.format.print(&found.items, |all| match &all[..] {
            [] => format!("There is no {}regression.", if self.all { "" } else { "open " }),
            all => Vec::from_iter(all.iter().map(line)).join("\n"),
        })
    }
}
