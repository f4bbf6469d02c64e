//! Cleans and shortens kernel names, one on each line of the input.

#![no_main]

use std::collections::BTreeSet;

use profboard_analysis::names;
use profboard_model::clean_kernel_name;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let cleaned: BTreeSet<String> = String::from_utf8_lossy(data).lines().map(clean_kernel_name).collect();
    let full: Vec<&str> = cleaned.iter().map(String::as_str).collect();
    for name in &full {
        assert!(name.contains(names::without_parameters(name)) && name.contains(names::base_name(name)));
    }
    assert_eq!(names::short_names(&full).len(), full.len());
});
