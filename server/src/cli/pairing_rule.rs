use profboard_api::{self as api, link};

use super::Outcome;
use super::output::{self, Format};
use super::target::{DataFolder, TargetArgs};
use crate::operations::projects;

/// Pair a project's kernels whose names differ only in tuned parameters, and list such rules
#[derive(clap::Args)]
pub struct Args {
    /// A regular expression for the tuned part of a name, such as 'BLOCK_\d+'. Without it, the rules are only listed
    pattern: Option<String>,
    /// Without it, the rule is for the runs that are in no project
    #[arg(long, value_name = "NAME", requires = "pattern")]
    project: Option<String>,
    /// Remove the rule
    #[arg(long, requires = "pattern")]
    remove: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub fn run(self, data: &DataFolder) -> Outcome {
        const ROUTE: &str = "pairing-rules";
        let target = self.target.open(data)?;
        match self.pattern.map(|pattern| api::PairingRule { project: self.project, pattern }) {
            Some(rule) if self.remove => {
                let route = format!("{ROUTE}?{}", link::query(&rule));
                target.call("DELETE", &route, |store| projects::remove_pairing_rule(store, &rule))?;
            }
            Some(rule) => drop(target.send(("POST", ROUTE), &rule, projects::add_pairing_rule)?),
            None => {}
        }
        let all =
            target.call("GET", ROUTE, |store| Ok(api::Paging::default().page(projects::pairing_rules(store)?)))?;
        let row = |rule: &api::PairingRule| vec![rule.project.clone().unwrap_or_default(), rule.pattern.clone()];
        self.format.print(&all.items, |all| match &all[..] {
            [] => "There are no rules.".to_owned(),
            all => output::table(&["Project", "Pattern"], all.iter().map(row)),
        })
    }
}
