use std::collections::BTreeMap;

use profboard_model::*;
use tempfile::TempDir;

use crate::tables::{DATASET_TABLES, ROWS_PER_TRANSACTION, select};
use crate::*;

fn new_store() -> (TempDir, Store) {
    let folder = TempDir::new().unwrap();
    let store = Store::open(folder.path()).unwrap();
    (folder, store)
}

fn describe(sink: &mut dyn Sink, dispatches: i64) -> Run {
    let mut builder = RunBuilder::new(sink);
    let kernels = ["_Z3fooPi", "bar"].map(|name| builder.kernel(name));
    let counter = builder.counter(Counter::named("SQ_WAVES"));
    builder.device(Device { arch: "gfx90a".parse().ok(), facts: [("dies".into(), 1.0)].into(), ..Device::default() });
    for row in 0..dispatches {
        let (start_ns, duration_ns) = (Some(row * 1000), (row % 5 > 0).then_some(row * row % 977));
        let kernel = kernels[usize::from(row % 3 == 0)];
        let index = builder.dispatch(Dispatch { kernel, start_ns, duration_ns, ..Dispatch::default() }).unwrap();
        builder.counter_value(index, counter, row as f64 / 4.0).unwrap();
    }
    let (label, lane) = (builder.label(direction::MEMSET), LaneId(0));
    let (start_ns, duration_ns, bytes) = (Some(50), Some(10), Some(64));
    builder.span(Span { kind: SpanKind::Copy, label, lane, start_ns, duration_ns, bytes, correlation: None }).unwrap();
    builder.run.metadata.insert("command".into(), "./app".into());
    let values = [("time".to_owned(), 0.1)].into_iter().collect();
    builder.run.regions.push(Region {
        path: ["main"].into_iter().collect(),
        rank: Some(3),
        values,
        ..Region::default()
    });
    builder.finish().unwrap()
}

fn summary() -> Summary {
    let stats = Stats { calls: Some(2), total_ns: Some(9), log_error: Some(0.5), ..Stats::default() };
    let (kernel, counter) = (KernelId(1), "SQ_WAVES".to_owned());
    Summary {
        dispatches: Some(2),
        kernels: vec![KernelSummary { kernel, stats }].into(),
        by_shape: [vec![], vec![(Shape::flat(Some(256), None), stats)]].into_iter().collect(),
        by_device: [vec![], vec![(DeviceId(0), stats)]].into_iter().collect(),
        counters: vec![CounterSummary { kernel, counter, unit: None, dispatches: Some(2), sum: None, mean: Some(1.5) }],
        ..Summary::default()
    }
}

fn publication<'a>(mut writer: DatasetWriter<'a>, id: &str, name: &str, dispatches: i64) -> Publication<'a> {
    let run = describe(&mut writer, dispatches);
    let dataset = writer.finish("test", run, summary()).unwrap();
    Publication {
        upload: Default::default(),
        dataset,
        id: id.into(),
        seating: None,
        name: name.into(),
        origin: name.into(),
        edit: RunEdit::default(),
    }
}

fn import(store: &Store, name: &str, dispatches: i64) {
    let scratch = store.scratch().unwrap();
    store.publish(vec![publication(store.begin_dataset(&scratch), "a1", name, dispatches)]).remove(0).unwrap();
}

fn count(store: &Store, table: &str) -> i64 {
    store.snapshot().unwrap().query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
}

#[test]
fn a_run_of_several_chunks_comes_back_whole_with_either_journal() {
    let mut expected = Collector::default();
    let run = describe(&mut expected, 70_000);
    for journal in [Journal::Wal, Journal::Rollback { file_system: "NFS" }] {
        let folder = TempDir::new().unwrap();
        let store = Store::open_with(folder.path(), journal).unwrap();
        import(&store, "first", 70_000);
        assert_eq!(folder.path().join("profboard.sqlite-wal").exists(), journal == Journal::Wal);

        let reader = store.open_run("a1").unwrap().unwrap();
        assert_eq!(reader.run_with_regions().unwrap(), run);
        let counters = reader.counter_summaries(None).unwrap();
        assert_eq!(Summary { counters, ..reader.summary_without_counters().unwrap() }, summary());
        assert_eq!(reader.counter(CounterId(0)).unwrap(), expected.counters[0]);
        let mut numbered: Vec<_> = (0..).map(DispatchIndex).zip(expected.dispatches.clone()).collect();
        assert!(reader.dispatches(None).unwrap() == numbered);
        numbered.retain(|(_, dispatch)| dispatch.kernel == KernelId(1));
        assert!(reader.dispatches(Some(KernelId(1))).unwrap() == numbered);
        let indices = Vec::from_iter(numbered.iter().map(|(index, _)| *index));
        assert!(reader.values(CounterId(0), &indices).unwrap() == expected.values(CounterId(0), &indices).unwrap());
        let mut timings = Vec::new();
        reader
            .scan_timings(&Reach { window_ns: Some(i64::MIN..=i64::MAX), lanes: None }, |dispatch| {
                timings.push(*dispatch)
            })
            .unwrap();
        assert!(timings == expected.dispatches);
        timings.clear();
        reader.scan_timings(&Reach::ALL, |dispatch| timings.push(*dispatch)).unwrap();
        assert!(timings.into_iter().eq(expected.dispatches.iter().map(|one| Dispatch { start_ns: None, ..*one })));
        let calls = numbered.iter().map(|(index, dispatch)| ((*index, dispatch.lane), dispatch.duration_ns));
        assert!(reader.calls(KernelId(1)).unwrap().iter().eq(calls));
        let scattered = [69_999, 0, 16_384, 16_383, 0];
        let found = reader.dispatches_at(&scattered.map(DispatchIndex)).unwrap();
        assert_eq!(found, scattered.map(|index| expected.dispatches[index as usize]));
        for (window, spans) in [(None, &expected.spans[..]), (Some(60..=70), &expected.spans), (Some(61..=70), &[])] {
            let mut found = Vec::new();
            reader
                .scan_spans(&Reach { window_ns: window, lanes: None }, |batch| found.extend_from_slice(batch))
                .unwrap();
            assert_eq!(found, spans);
        }
    }
}

#[test]
fn importing_again_swaps_the_data_and_keeps_what_people_said() {
    let (_folder, store) = new_store();
    import(&store, "first", 3);
    let tags = BTreeMap::from([("commit".to_owned(), Some("abc".to_owned()))]);
    let edit = RunEdit { name: Some("mine".into()), tags, arch: Some("gfx942".parse().ok()), ..RunEdit::default() };
    assert_eq!(store.runs().unwrap()[0].name, "first");
    store.edit_run("a1", &edit).unwrap();
    let earlier = store.open_run("a1").unwrap().unwrap();
    import(&store, "second", 5);

    assert_eq!(earlier.dispatches(None).unwrap().len(), 3);
    assert_eq!(store.open_run("a1").unwrap().unwrap().dispatches(None).unwrap().len(), 5);
    let [record] = &store.runs().unwrap()[..] else { panic!("not one run") };
    assert_eq!((record.name.as_str(), record.tags["commit"].as_str()), ("mine", "abc"));
    assert_eq!(record.other_names, ["first", "second"]);
    assert_eq!(record.devices[0].arch.as_ref().unwrap().as_str(), "gfx942");
    assert_eq!(count(&store, "datasets"), 1);
}

#[test]
fn a_purge_spares_a_live_import_and_removes_a_dead_one() {
    let (_folder, store) = new_store();
    let scratch = store.scratch().unwrap();
    let late = publication(store.begin_dataset(&scratch), "a1", "late", 3);
    store.purge().unwrap();
    assert_eq!((count(&store, "datasets"), scratch.path().exists()), (1, true));
    assert!(store.runs().unwrap().is_empty());

    std::fs::remove_file(scratch.path().join("lock")).unwrap();
    store.purge().unwrap();
    assert_eq!((count(&store, "datasets"), scratch.path().exists()), (0, false));
    assert!(store.publish(vec![late])[0].is_err());
    assert_eq!(DATASET_TABLES.map(|table| count(&store, table)), [0; DATASET_TABLES.len()]);
}

#[test]
fn a_run_that_cannot_be_published_costs_none_beside_it() {
    let (_folder, store) = new_store();
    let [live, dead] = [(); 2].map(|()| store.scratch().unwrap());
    let group = [(&live, "a1", 3), (&dead, "b2", 4), (&live, "c3", 5)]
        .map(|(scratch, id, dispatches)| publication(store.begin_dataset(scratch), id, id, dispatches));
    std::fs::remove_file(dead.path().join("lock")).unwrap();
    store.purge().unwrap();

    let outcomes = store.publish(group.into());
    assert_eq!(Vec::from_iter(outcomes.iter().map(Result::is_ok)), [true, false, true]);
    assert_eq!(Vec::from_iter(store.runs().unwrap().iter().map(|run| run.id.clone())), ["c3", "a1"]);
    assert_eq!(store.open_run("c3").unwrap().unwrap().dispatches(None).unwrap().len(), 5);
    assert_eq!((count(&store, "datasets"), count(&store, "documents WHERE name = 'regions'")), (2, 2));
}

#[test]
fn tables_too_large_for_one_transaction_are_whole_or_gone() {
    let (_folder, store) = new_store();
    let scratch = store.scratch().unwrap();
    let run = Run { kernels: vec![Kernel::default(); ROWS_PER_TRANSACTION + 1].into(), ..Run::default() };
    let finished = || store.begin_dataset(&scratch).finish("test", run.clone(), Summary::default()).unwrap();
    drop(finished());
    assert_eq!((count(&store, "datasets"), count(&store, "kernels")), (0, 0));

    let [id, name, origin] = ["a1"; 3].map(String::from);
    store
        .publish(vec![Publication {
            upload: Default::default(),
            dataset: finished(),
            id,
            seating: None,
            name,
            origin,
            edit: RunEdit::default(),
        }])
        .remove(0)
        .unwrap();
    assert!(store.open_run("a1").unwrap().unwrap().run_with_regions().unwrap() == run);
}

#[test]
fn a_deleted_run_is_purged_only_after_the_grace_period() {
    let (_folder, store) = new_store();
    import(&store, "first", 3);
    store.set_deleted("a1", true).unwrap();
    store.purge().unwrap();
    assert!(store.runs().unwrap()[0].deleted_at.is_some());

    store.writer().execute("UPDATE runs SET deleted_at = deleted_at - ?", [DELETION_GRACE_SECONDS]).unwrap();
    store.purge().unwrap();
    assert!(store.runs().unwrap().is_empty());
    assert_eq!(count(&store, "origins") + count(&store, "event_columns"), 0);
}

#[test]
fn a_purge_knows_every_table_that_holds_a_dataset() {
    let (_folder, store) = new_store();
    let query = "SELECT tables.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
                 WHERE columns.name = 'dataset' AND tables.name != 'runs' ORDER BY 1";
    let tables: Vec<String> = select(&store.snapshot().unwrap(), query, [], |row| Ok(row.get(0)?)).unwrap();
    let mut known = DATASET_TABLES;
    known.sort_unstable();
    assert_eq!(tables, known);
}
