//! What the server and its clients say to each other. Plain serde types, so the crate also builds for the browser.
//!
//! Routes lie under `/api/v1`, and each type names the routes that carry it. Times are integer nanoseconds, dates are
//! RFC 3339 text, and unknown is `null`, never 0.

mod architectures;
mod benchmarks;
mod campaign;
mod check;
mod collectives;
mod comments;
mod compare;
mod devices;
mod diagnostic;
mod efficiency;
mod ensemble;
mod find;
mod findings;
pub mod format;
mod groups;
mod hotspots;
mod import;
mod kernel;
pub mod link;
mod measure;
mod metrics;
mod page_link;
mod projects;
mod ranks;
mod roofline;
mod run;
mod run_list;
mod selection;
mod session;
pub mod sheet;
mod sql;
mod steps;
pub mod timeline;
mod totals;
mod tree;
mod trends;
mod views;
mod work_models;

pub use architectures::*;
pub use benchmarks::*;
pub use campaign::*;
pub use check::*;
pub use collectives::*;
pub use comments::*;
pub use compare::*;
pub use devices::*;
pub use diagnostic::*;
pub use efficiency::*;
pub use ensemble::*;
pub use find::*;
pub use findings::*;
pub use groups::*;
pub use hotspots::*;
pub use import::*;
pub use kernel::*;
pub use measure::*;
pub use metrics::*;
pub use page_link::*;
pub use projects::*;
pub use ranks::*;
pub use roofline::*;
pub use run::*;
pub use run_list::*;
pub use selection::*;
use serde::{Deserialize, Serialize};
pub use session::*;
pub use sql::*;
pub use steps::*;
pub use totals::*;
pub use tree::*;
pub use trends::*;
pub use views::*;
pub use work_models::*;

/// Part of a list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Page<T> {
    #[schema(inline)]
    pub items: Vec<T>,
    /// The length of the whole list.
    pub total: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct Paging {
    /// All, when absent.
    pub limit: Option<u64>,
    pub offset: Option<u64>,
}

impl Paging {
    pub fn page<T>(&self, all: Vec<T>) -> Page<T> {
        let count = |value: u64| usize::try_from(value).unwrap_or(usize::MAX);
        let total = all.len() as u64;
        let items = all.into_iter().skip(self.offset.map_or(0, count)).take(self.limit.map_or(usize::MAX, count));
        Page { items: items.collect(), total }
    }
}

/// Asks for a page of a table that can be long.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct TableQuery {
    /// All, when absent.
    pub limit: Option<u64>,
    pub offset: Option<u64>,
    /// A column's heading on the page, in lower case and with `-` between its words. A leading `-` puts the largest first.
    pub sort: Option<String>,
    /// Words that a row must all have, in either case.
    pub q: Option<String>,
    /// A row's key. The page that holds this row is given, in place of that at `offset`.
    pub at: Option<String>,
}

/// Shortens the long lists within an answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct ListLimit {
    /// How many of their first items to give. All, when absent.
    pub limit: Option<u64>,
}

impl From<ListLimit> for TableQuery {
    fn from(ListLimit { limit }: ListLimit) -> Self {
        Self { limit, ..Self::default() }
    }
}

/// The body of every answer that is not a success. A deleted run answers 410, and an unknown one 404.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ApiError {
    pub error: String,
    /// Only where a formula is refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub formula: Option<FormulaFault>,
}
