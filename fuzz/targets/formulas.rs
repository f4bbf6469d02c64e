//! Parses a user's formula.

#![no_main]

use std::sync::LazyLock;

use profboard_analysis::metrics::{Catalogue, Family};
use profboard_model::Run;

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| Catalogue::new(Family::Gfx90a, Default::default()));

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let _ = CATALOGUE.formula(&String::from_utf8_lossy(data), &Run::default());
});
