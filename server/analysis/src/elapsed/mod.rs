//! Elapsed time: what each GPU did at every instant, why it was idle, and the steps that it ran.
//! `docs/timeline.md` explains the method.

mod activity;
mod describe;
mod host;
mod lengths;
pub(crate) mod log;
mod path;
pub mod steps;
mod stretch;
mod sweep;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod usage;

pub use activity::{Activities, lanes_of_gpus};
pub use describe::{main_idle_cause, raised_mean, run_time, sentences, time_parts};
pub(crate) use host::activity_of;
pub use log::{EventLog, kind_of};
pub use path::{Link, LinkKind, TooManyEvents, critical_path, shares_behind_host};
pub use stretch::{of_range, of_steps, whole};
pub use usage::{LONGEST_GAPS, Period, PeriodTally, SHORT_GAP_NS, measure};
