//! Tests of the real binary, through its command line and its HTTP API.

mod access;
mod analyze;
mod api;
mod benchmarks;
mod check;
mod cli;
mod compare;
mod export;
mod faults;
mod findings;
mod history;
mod keeping;
mod limits;
mod nsight;
mod operators;
mod record;
mod record_ranks;
mod released;
mod remote;
mod sharing;
mod sql;
mod support;
mod timeline;
mod trees;
mod watch;
