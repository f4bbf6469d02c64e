//! Events and counter values as compressed columns.

pub(crate) mod codec;
pub(crate) mod events;
pub(crate) mod planes;

use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};

thread_local! {
    // Setting a context up costs more than coding a short column, and a run can have thousands of those.
    pub(crate) static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(1).expect("level 1 is valid"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}
