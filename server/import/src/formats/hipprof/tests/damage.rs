use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::testing::Imported;

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let launches = [("gemm", 10, 12_345), ("norm", 20_000, 678)];
    let source = Folder::new();
    source.database("a.db", &database(40, 0, &launches));
    let text = counter_block("gemm", "0.000021", READ_SET) + &counter_block("norm", "0.000133", READ_SET);
    vec![
        ("a.db", std::fs::read(source.path("a.db")).unwrap()),
        ("a.json", trace(&[40], &launches.map(|launch| event("HIPOPS", 40, launch))).into()),
        ("a.hipkernel.csv", totals(&[("gemm", 12, 12_345), ("norm", 34, 678)]).into()),
        ("renamed.csv", totals(&[("gemm", 12, 12_345), ("norm", 34, 678)]).into()),
        ("counters.csv", COUNTER_CSV.into()),
        ("counters.txt", text.into()),
    ]
}

/// Everything that was read of each kernel.
fn results(imported: &Imported) -> Vec<String> {
    let describe = |(index, kernel): (usize, &profboard_model::Kernel)| {
        let counters = imported.events.counters.iter().map(|column| column.values.get(index)).collect::<Vec<_>>();
        format!("{} {:?} {counters:?}", kernel.name, imported.kernel(&kernel.name))
    };
    imported.run.kernels.iter().enumerate().map(describe).collect()
}

#[test]
fn a_cut_file_is_refused_or_read_right() {
    let config = Config { cases: 120, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    for (name, bytes) in samples() {
        let whole = results(&Folder::new().file(name, &bytes).only_run());
        proptest!(config.clone(), |(length in 0..bytes.len())| {
            let outcome = Folder::new().file(name, &bytes[..length]).import();
            match outcome.runs.first() {
                None => prop_assert!(!outcome.failed.is_empty()),
                // Counter files have no count and no end mark, so a cut between two dispatches cannot be seen.
                Some(run) if name.starts_with("counters") => prop_assert!(whole.starts_with(&results(run)), "{name}"),
                Some(run) => prop_assert_eq!(&results(run), &whole, "{}", name),
            }
        });
    }
}

#[test]
fn a_changed_byte_causes_no_panic() {
    let config = Config { cases: 80, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() };
    for (name, bytes) in samples() {
        proptest!(config.clone(), |(at in 0..bytes.len(), byte: u8)| {
            let mut changed = bytes.clone();
            changed[at] = byte;
            let outcome = Folder::new().file(name, changed).import();
            prop_assert_eq!(outcome.runs.len() + outcome.failed.len(), 1);
        });
    }
}

#[test]
fn a_column_name_that_is_not_text_is_refused() {
    let (name, mut bytes) = samples().swap_remove(0);
    let at = bytes.windows(7).position(|window| window == b"BeginNs").unwrap();
    bytes[at] = 0xff;
    assert!(Folder::new().file(name, bytes).refusal().ends_with("has a name that is not text"));
}

#[test]
fn a_missing_column_is_named() {
    let table = totals(&[("gemm", 1, 100)]).replace("Calls", "Count");
    assert!(Folder::new().file("a.csv", table).refusal().ends_with("its header has no column Calls"));
    let counters = COUNTER_CSV.replace("KernelName", "What");
    assert!(Folder::new().file("a.csv", counters).refusal().ends_with("its header has no column KernelName"));
}

#[test]
fn a_damaged_export_fails_beside_its_good_database() {
    let table = totals(&[("gemm", 1, 100)]);
    let json = trace(&[40], &[event("HIPOPS", 40, ("gemm", 10, 100)), event("HIPOPS", 40, ("gemm", 200, 100))]);
    let outcome = Folder::new()
        .database("a.db", &database(40, 0, &[("gemm", 10, 100)]))
        .file("a.hipkernel.csv", &table[..table.len() - 20])
        .file("a.json", &json[..json.len() - 20])
        .import();
    assert_eq!((outcome.runs.len(), outcome.failed.len()), (1, 2));
    assert!(outcome.failed.iter().all(|note| note.text.contains("cut off")), "{:?}", outcome.failed);
}
