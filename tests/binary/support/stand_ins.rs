//! Stand-ins for the profilers and for a launcher.

use std::process::Command;

use super::Sandbox;

impl Sandbox {
    /// Puts the stand-ins into `tools/bin`. Each profiled execution writes the next of these results.
    pub fn with_stand_ins(results: &[impl AsRef<[u8]>]) -> Self {
        let sandbox = Self::new();
        std::fs::create_dir_all(sandbox.path("tools/bin")).unwrap();
        for tool in ["rocprofv3", "hipprof", "nsys", "annotated", "mpirun"] {
            let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/binary/support/stand_in");
            std::os::unix::fs::symlink(script, sandbox.path("tools/bin").join(tool)).unwrap();
        }
        for (number, result) in results.iter().enumerate() {
            sandbox.write(&format!("pending/{number}"), result);
        }
        sandbox
    }

    /// `profboard record` with these flags, which spaces part. Only the stand-ins can be found, and no launcher is set.
    pub fn record(&self, flags: &str, program: &[&str]) -> Command {
        let mut command = self.command(&["record"]);
        let own: Vec<_> =
            command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned()))).collect();
        command.env_clear().envs(own).env("PATH", format!("{}:/usr/bin:/bin", self.path("tools/bin").display()));
        command.env("CALLS", self.path("calls")).env("RESULTS", self.path("pending"));
        command.args(shlex::split(flags).unwrap()).arg("--").args(program);
        command
    }

    /// How the stand-ins were called, a line each, with `~` for the sandbox.
    pub fn calls(&self) -> String {
        self.without_root(&std::fs::read_to_string(self.path("calls")).unwrap_or_default())
    }

    pub fn without_root(&self, text: &str) -> String {
        text.replace(self.path("").canonicalize().unwrap().to_str().unwrap(), "~")
    }
}

/// hipprof's kernel totals: two calls of `gemm`.
pub fn hipprof_totals(total_ns: u64) -> String {
    let header = r#""Name","Calls","TotalDurationNs","AverageNs","Percentage""#;
    let numbers = format!(r#""2","{total_ns}","{}","100.0""#, total_ns / 2);
    format!("{header}\n\"gemm\",{numbers}\n\"Total\",{numbers}\n")
}

/// A Caliper profile of one process, with one region.
pub fn caliper_profile(seconds: f64) -> String {
    format!(
        r#"{{"records": [{{"path": "main", "sum#time.duration": {seconds}}}], "globals": {{"cali.channel": "runtime-profile"}}}}"#
    )
}

/// An export of Nsight Systems with one call of `gemm`.
pub fn nsys_export(duration_ns: u64) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let tables = format!(
        "CREATE TABLE StringIds AS SELECT 1 AS id, 'gemm' AS value;
         CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value);
         CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS
         SELECT 0 AS start, {duration_ns} AS end, 0 AS deviceId, 5 << 24 AS globalPid, 1 AS demangledName"
    );
    rusqlite::Connection::open(file.path()).unwrap().execute_batch(&tables).unwrap();
    std::fs::read(file.path()).unwrap()
}
