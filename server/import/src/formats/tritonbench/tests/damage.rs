use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn samples() -> [String; 4] {
    [CSV.into(), PRINTED.into(), JSON.into(), helion("NVIDIA H100", "gemm", &[("triton_latency", [0.125, 1.75])])]
}

fn config(seed: u64) -> Config {
    Config { cases: 150, rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() }
}

#[test]
fn a_cut_file_is_refused_or_read_right_with_a_warning() {
    for text in samples() {
        let whole = only_benchmark("a.txt", &text).cells;
        proptest!(config(7), |(length in 0..text.len())| {
            let outcome = Folder::new().file("a.txt", &text.as_bytes()[..length]).import();
            let Some(imported) = outcome.runs.first() else {
                prop_assert!(!outcome.failed.is_empty());
                return Ok(());
            };
            let cells = &imported.run.benchmarks[0].cells;
            prop_assert!(whole.starts_with(cells), "{:?}", cells);
            prop_assert!(*cells == whole || !imported.run.warnings().is_empty());
        });
    }
}

#[test]
fn a_changed_byte_causes_no_panic() {
    for text in samples() {
        proptest!(config(8), |(at in 0..text.len(), byte: u8)| {
            let mut changed = text.clone().into_bytes();
            changed[at] = byte;
            let outcome = Folder::new().file("a.txt", changed).import();
            prop_assert_eq!(outcome.runs.len() + outcome.failed.len(), 1);
        });
    }
}

#[test]
fn a_damaged_number_or_header_is_named() {
    for (text, cause) in [
        (CSV.replace("0.025", "0.0x25"), "line 2: eager-latency"),
        (CSV.replace("0.025", "0,025"), "another decimal mark"),
        (CSV.replace("eager-gbps", "eager-latency"), "twice"),
        (JSON.replace("120.5", "\"12o.5\""), "(64, 128)-eager"),
    ] {
        let refusal = Folder::new().file("a.txt", text).refusal();
        assert!(refusal.contains("a.txt") && refusal.contains(cause), "{refusal}");
    }
}
