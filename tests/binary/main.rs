//! Tests of the real binary, through its command line and its HTTP API.

mod access;
mod analyze;
mod api;
mod check;
mod cli;
mod compare;
mod faults;
mod findings;
mod history;
mod keeping;
mod limits;
mod operators;
mod remote;
mod sharing;
mod support;
mod timeline;
mod watch;
