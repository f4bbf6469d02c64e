//! Events and counter values as compressed columns.

pub(crate) mod codec;
pub(crate) mod events;

use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};

thread_local! {
    // Setting a context up costs more than coding a short column, and a run can have thousands of those.
    pub(crate) static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(compressor().expect("the settings are valid"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// Without checksums, a damaged frame often decodes to other numbers.
fn compressor() -> std::io::Result<Compressor<'static>> {
    let mut compressor = Compressor::new(1)?;
    compressor.include_checksum(true)?;
    Ok(compressor)
}
