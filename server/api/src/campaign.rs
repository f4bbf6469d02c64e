//! Tuning campaigns: any number of attempts at the same work, ranked.

use serde::{Deserialize, Serialize};

use crate::{Measure, RowName, Run, Subject, TimeKind, TrendWorkload, Verdict, format};

/// A run with this tag gave wrong results. Its value says why.
pub const INVALID_TAG: &str = "invalid";
/// Runs with the same value of this tag are repeats of one attempt.
pub const ATTEMPT_TAG: &str = "attempt";

/// The query of `GET /campaigns`, and of the page `/campaigns`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct CampaignQuery {
    /// Run ids, joined by commas. This and the next four choose the runs; all, when absent.
    pub runs: Option<String>,
    pub project: Option<String>,
    pub upload: Option<String>,
    pub q: Option<String>,
    pub tag: Vec<String>,
    /// A run's id keeps the runs that do the same work, and `all` keeps all. When absent, the work with most attempts.
    pub workload: Option<String>,
    /// The id of a run of the baseline. When absent, the attempt that is named as one, or else the first.
    pub base: Option<String>,
    /// Ranks by this measure, and not by time.
    pub metric: Option<String>,
    /// Ranks by the time of the kernel or region with this key.
    pub row: Option<String>,
    /// When absent, the first of `step`, `run` and `total` that fits.
    pub time: Option<TimeKind>,
    /// Makes every run an attempt, and pools no repeats.
    pub separate: bool,
}

/// `GET /campaigns`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Campaign {
    pub headline: String,
    #[serde(flatten)]
    pub diagnostics: crate::Diagnostics,
    /// What the attempts are ranked by. A time is in `ns`.
    pub figure: Measure,
    /// The best first. Those that cannot win come last.
    pub attempts: Vec<Attempt>,
    /// The tags, metadata and tuned parts of kernel names in which the attempts differ.
    pub settings: Vec<String>,
    /// The kernel that `resources` are of.
    pub kernel: Option<RowName>,
    pub subject: Subject,
    /// What the query's parameters can be. The workload in use comes first, as does the default time.
    pub workloads: Vec<TrendWorkload>,
    pub metrics: Vec<String>,
    pub rows: Vec<RowName>,
    pub times: Vec<TimeKind>,
}

impl Campaign {
    pub fn format(&self, value: f64) -> String {
        format::measure(value, self.figure.unit.as_deref().unwrap_or_default())
    }

    /// Such as `1.06× faster`, or for a measure `1.06× better`.
    pub fn change_text(&self, change: &AttemptChange) -> String {
        let is_rate = self.figure.is_higher_better == Some(true);
        let cost = change.ratio.map(|ratio| if is_rate { ratio.recip() } else { ratio });
        format::or_unknown(cost, if self.figure.name.is_empty() { format::time_ratio } else { format::cost_ratio })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Attempt {
    pub label: String,
    /// Its repeats.
    pub runs: Vec<Run>,
    /// From 1. Null where it cannot win.
    pub rank: Option<u64>,
    /// Why not.
    pub excluded: Option<String>,
    pub is_baseline: bool,
    pub value: Option<f64>,
    /// The least and the most of its repeats.
    pub range: Option<[f64; 2]>,
    /// Null for the baseline itself, and for the best itself.
    pub against_baseline: Option<AttemptChange>,
    pub against_best: Option<AttemptChange>,
    /// One for each of the campaign's.
    pub settings: Vec<Option<String>>,
    pub resources: AttemptResources,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct AttemptChange {
    /// The attempt's value over the other's.
    pub ratio: Option<f64>,
    /// `slower` if it is worse. Null between different GPU models.
    pub verdict: Option<Verdict>,
    pub work_may_differ: bool,
    /// Their comparison's page.
    pub link: String,
}

impl AttemptChange {
    /// Why the ratio cannot be taken as it stands. Empty where it can.
    pub fn doubt(&self) -> &'static str {
        match self.verdict {
            _ if self.work_may_differ => "work may differ",
            None | Some(Verdict::Slower | Verdict::Faster) => "",
            Some(Verdict::Unchanged) => "unchanged",
            Some(_) => "not confirmed",
        }
    }
}

/// The most that any launch of the campaign's `kernel` had.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct AttemptResources {
    pub vgprs: Option<u32>,
    pub sgprs: Option<u32>,
    pub lds_bytes: Option<u32>,
    pub scratch_bytes: Option<u32>,
}

/// `GET /next-steps`, with the runs of a [`CampaignQuery`], lists a page of these: what is worth opening for them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct NextStep {
    /// What a button would say.
    pub action: String,
    /// The runs that it is about.
    pub about: String,
    /// What it would show, in a sentence. May be empty.
    pub headline: String,
    pub link: String,
}
