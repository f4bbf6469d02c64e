use super::*;

fn with_globals(globals: &[(&str, &str)]) -> String {
    Cali::default().record("main", "sum#time.duration.ns=5").finish("spot", globals)
}

#[test]
fn globals_become_metadata_without_private_details() {
    let run = import(with_globals(&[
        ("launchdate", "1613059299"),
        ("size", "1048576.000000"),
        ("cells", "2e+06"),
        ("version", "2.10"),
        ("cmdline", "[./app,-n=4]"),
        ("uid", "someone"),
        ("user", "Some One,555-0100"),
        ("env.API_KEY", "secret"),
        ("settings", "[API_KEY=secret,PATH=/bin]"),
    ]));
    let metadata = run.run.metadata.iter().filter(|(name, _)| !name.starts_with("cali."));
    let metadata: Vec<_> = metadata.map(|(name, value)| format!("{name} {value}")).collect();
    assert_eq!(
        metadata,
        ["cells 2000000", "cmdline [./app,-n=4]", "launchdate 1613059299", "size 1048576", "version 2.10"]
    );
    assert_eq!((run.format, run.run.date), ("caliper", Some(1_613_059_299)));
    assert_eq!(import(with_globals(&[("user", "someone1")])).run.metadata["user"], "someone1");
}

#[test]
fn an_architecture_must_be_stated() {
    for (globals, arch) in [
        (&[("rocm_arch", "gfx942")][..], Some("gfx942")),
        (&[("cuda_arch", "80")], Some("sm_80")),
        (&[("tuning_cuda_arch", "700"), ("cluster", "gfx90a")], None),
        (&[("rocm_arch", "gfx942"), ("gpu", "gfx90a")], None),
        (&[("rocm_arch", "gfx942"), ("variant", "Base_Seq")], None),
    ] {
        let devices = import(with_globals(globals)).run.devices;
        assert_eq!(devices.first().and_then(|device| device.arch.as_ref()).map(|arch| arch.as_str()), arch);
    }
}

#[test]
fn random_and_generic_file_names_give_way_to_the_globals() {
    let globals = [("executablepath", "/bin/app"), ("cluster", "pine"), ("jobsize", "8"), ("launchdate", "86461")];
    let described = "app, 8 ranks, pine, 1970-01-02 00:01:01";
    for (file, name) in [
        ("after-tuning.cali", "after-tuning"),
        ("240102-030405_678_aB3dE5gH7jK9.cali", described),
        ("cabQ1R2stuvwxy3zz_0.cali", described),
        ("region_profile.cali", described),
        ("7.cali", described),
    ] {
        assert_eq!(Folder::new().file(file, with_globals(&globals)).only_run().name, name);
    }
    assert_eq!(Folder::new().file("big/rocm_profile.cali", with_globals(&[])).only_run().name, "big/rocm_profile");
}

#[test]
fn repeats_that_differ_only_in_their_date_are_two_runs() {
    let folder = Folder::new();
    folder
        .file("1/a.cali", with_globals(&[("launchdate", "10")]))
        .file("2/a.cali", with_globals(&[("launchdate", "11")]));
    let runs = folder.import().runs;
    assert_ne!(runs[0].id, runs[1].id);
}

#[test]
fn a_whole_file_without_records_is_skipped() {
    let folder = Folder::new();
    let outcome = folder.file("a.cali", Cali::default().finish("spot", &[])).file("b.cali", with_globals(&[])).import();
    assert_eq!((outcome.runs.len(), outcome.failed.len()), (1, 0));
    assert_eq!(outcome.skipped[0].text, "the file holds no Caliper measurements");
}
