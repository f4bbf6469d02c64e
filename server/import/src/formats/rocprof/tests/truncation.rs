//! A file that is cut off never passes for a whole one, wherever the cut can be seen.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Rocpd, legacy, rpd, v3_csv, v3_json};
use crate::testing::Folder;

fn database(sql: &str) -> Vec<u8> {
    std::fs::read(Folder::new().database("a.db", sql).path("a.db")).unwrap()
}

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("a_results.db", database(&Rocpd::new("_a").dispatch(1, 10, 5, &[(1, 2.0)]).sql())),
        ("a.rpd", database(rpd::TRACE)),
        ("results.db", database(legacy::DATABASE)),
        ("a_results.json", v3_json::results(&["kernel_dispatch", "counter_collection", "spans"]).into()),
        ("a_kernel_trace.csv", v3_csv::TRACE.into()),
        ("a_counter_collection.csv", v3_csv::COUNTERS.into()),
        ("a_kernel_stats.csv", v3_csv::STATS.into()),
        ("results.csv", legacy::V1.into()),
        ("results_a.csv", legacy::V2.into()),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_cut_is_reported(at: prop::sample::Index) {
        for (name, whole) in samples() {
            let kept = &whole[..at.index(whole.len())];
            let outcome = Folder::new().file(name, kept).import();
            let is_reported = !outcome.failed.is_empty() || outcome.runs.iter().all(|run| !run.run.warnings().is_empty());
            // Nothing in a list of events says how many rows there were. A summary's shares do.
            let is_invisible = name.ends_with(".csv") && !name.contains("stats") && kept.ends_with(b"\n");
            prop_assert!(is_reported || is_invisible, "{name} cut to {} bytes", kept.len());
        }
    }

    #[test]
    fn a_changed_byte_ends_in_a_run_or_a_failure(at: prop::sample::Index, byte: u8) {
        for (name, mut bytes) in samples() {
            *at.get_mut(&mut bytes) = byte;
            let outcome = Folder::new().file(name, bytes).import();
            prop_assert_eq!(outcome.runs.len() + outcome.failed.len(), 1, "{}", name);
        }
    }
}

#[test]
fn a_cut_between_the_counters_of_a_dispatch_is_reported() {
    let kept: String = v3_csv::COUNTERS.split_inclusive('\n').take(4).collect();
    assert!(Folder::new().file("a_counter_collection.csv", kept).only_run().warns("may be cut off"));
}
