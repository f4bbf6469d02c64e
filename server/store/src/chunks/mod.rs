//! Events and counter values as compressed columns.

pub(crate) mod codec;
pub(crate) mod events;
pub(crate) mod planes;
