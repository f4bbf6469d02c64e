//! Tests of the real binary, through its command line and its HTTP API.

mod access;
mod analyze;
mod api;
mod cli;
mod faults;
mod keeping;
mod limits;
mod remote;
mod support;
mod watch;
