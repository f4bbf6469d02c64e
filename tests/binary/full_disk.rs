//! A disk that is really full.

use crate::support::*;

/// Runs a script in which `$P` is profboard, and its data folder is a disk of 8 MB.
fn on_a_small_disk(sandbox: &Sandbox, script: &str) -> String {
    let script = format!("mkdir data && mount -t tmpfs -o size=8m disk data && {script}");
    let mut command = sandbox.inside("unshare");
    let finished = Finished::of(command.env("P", BINARY).args(["--map-root-user", "--mount", "sh", "-ec", &script]));
    assert_eq!(finished.code, Some(0), "{}{}", finished.stdout, finished.stderr);
    finished.stdout + &finished.stderr
}

#[test]
#[ignore = "needs a mount namespace; `make test` runs it where there is one"]
fn an_import_that_does_not_fit_gives_its_space_back_and_a_full_disk_can_be_freed() {
    let sandbox = Sandbox::new();
    sandbox.results("kept", &large_trace(100_000, 1)).results("huge", &large_trace(700_000, 2));
    sandbox.results("next", &large_trace(10_000, 3));
    let output = on_a_small_disk(
        &sandbox,
        r#"used() { df -k --output=used data | tail -n 1; }
        $P import kept; before=$(used)
        $P import huge && exit 1
        test "$(used)" -le $((before + 16))
        cat /dev/zero > data/filler || true
        $P delete --purge kept
        $P import next
        $P runs --json"#,
    );
    assert_contains(&output, "disk or the quota is full");
    assert_contains(&output, "\"dispatches\": 10000");
}
