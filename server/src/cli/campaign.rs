use profboard_api::{self as api, Attempt, AttemptChange, Campaign, format, link};

use super::Outcome;
use super::output::{self, Format};
use super::target::{DataFolder, TargetArgs};
use crate::operations::campaigns;

/// Rank attempts at the same work
#[derive(clap::Args)]
pub struct Args {
    /// Words that must all occur in a run's names, notes, tags, devices or metadata
    #[arg(value_name = "WORD")]
    words: Vec<String>,
    /// Only runs of this project
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Only runs with this tag; may be repeated
    #[arg(long, value_name = "KEY[=VALUE]")]
    tag: Vec<String>,
    /// Rank the runs that do the same work as this one, or `all` of them
    #[arg(long, value_name = "RUN")]
    workload: Option<String>,
    /// A run of the baseline
    #[arg(long, value_name = "RUN")]
    base: Option<String>,
    /// Rank by this measure, and not by time
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Pool no repeats
    #[arg(long)]
    separate: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub fn run(self, data: &DataFolder) -> Outcome {
        let Self { words, project, tag, workload, base, metric, separate, format, target } = self;
        let target = target.open(data)?;
        let id = |run: String| if run == api::ALL_WORKLOADS { Ok(run) } else { target.run_id(&run) };
        let (workload, base, q) = (workload.map(id).transpose()?, base.map(id).transpose()?, Some(words.join(" ")));
        let query = api::CampaignQuery { q, project, tag, workload, base, metric, separate, ..Default::default() };
        format
            .print(&target.call("GET", &link::campaign(&query), |store| campaigns::campaign(store, &query))?, readable)
    }
}

fn readable(campaign: &Campaign) -> String {
    let change = |change: &Option<AttemptChange>, absent: &str| {
        let text = |change: &AttemptChange| format!("{} {}", campaign.change_text(change), change.doubt());
        change.as_ref().map_or_else(|| absent.to_owned(), text)
    };
    let row = |attempt: &Attempt| {
        let first = [
            format::or_unknown(attempt.rank, format::count),
            attempt.label.clone(),
            attempt.runs.len().to_string(),
            format::or_unknown(attempt.value, |value| campaign.format(value)),
            change(&attempt.against_baseline, if attempt.is_baseline { "baseline" } else { "" }),
            attempt.excluded.clone().unwrap_or_else(|| change(&attempt.against_best, "best")),
        ];
        first.into_iter().chain(attempt.settings.iter().map(|value| value.clone().unwrap_or_default())).collect()
    };
    let title = format!(">{}", campaign.figure.title);
    let headings = [">#", "Attempt", ">Runs", &title, "Against the baseline", "Against the best"];
    let headings = Vec::from_iter(headings.into_iter().chain(campaign.settings.iter().map(String::as_str)));
    let others = campaign.workloads.iter().skip(1).filter(|work| work.key != api::ALL_WORKLOADS);
    let others = others.map(|work| output::clean(&format!("other work: {} (--workload {})", work.label, work.key)));
    let first =
        [output::clean(&campaign.headline), String::new(), output::table(&headings, campaign.attempts.iter().map(row))];
    Vec::from_iter(first.into_iter().chain(output::diagnostics(&campaign.diagnostics)).chain(others)).join("\n")
}
