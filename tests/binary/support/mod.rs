//! A sandbox to run the binary in, and files to give it.

mod files;
mod server;
mod stand_ins;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub use files::{Random, large_trace, sample, small_trace, steady_trace, tar, trace};
use rusqlite::Connection;
use serde_json::Value;
pub use server::{Server, multipart};
pub use stand_ins::{caliper_profile, hipprof_totals, nsys_export};

pub const BINARY: &str = env!("CARGO_BIN_EXE_profboard");

/// A working folder, with the data folder and the temporary folder inside it. Removed on drop.
pub struct Sandbox(tempfile::TempDir);

pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {}{}", self.stdout, self.stderr))
    }

    #[track_caller]
    pub fn assert_failed(&self, code: i32, message: &str) {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        assert_contains(&self.stderr, message);
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(sandbox.path("tmp")).unwrap();
        sandbox
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
        self
    }

    /// Writes a result folder that holds one kernel trace.
    pub fn results(&self, folder: &str, trace: &str) -> &Self {
        self.write(&format!("{folder}/1_kernel_trace.csv"), trace)
    }

    pub fn inside(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdin(Stdio::null()).env_remove("PROFBOARD_TOKEN");
        command.env("PROFBOARD_DATA", self.path("data")).env("TMPDIR", self.path("tmp"));
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.inside(BINARY);
        command.args(args);
        command
    }

    /// A command for which the disk is full once any file has this size.
    pub fn command_with_room(&self, kibibytes: u64, args: &[&str]) -> Command {
        let mut command = self.inside("sh");
        command.args(["-c", &format!("ulimit -f {}; exec \"$0\" \"$@\"", 2 * kibibytes), BINARY]).args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Finished {
        Finished::of(&mut self.command(args))
    }

    /// The stdout of a command that must succeed.
    #[track_caller]
    pub fn text(&self, args: &[&str]) -> String {
        let finished = self.run(args);
        assert_eq!(finished.code, Some(0), "{}{}", finished.stdout, finished.stderr);
        finished.stdout
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[args, &["--json"]].concat())).unwrap()
    }

    /// Writes and imports a result folder, and returns the run's id.
    #[track_caller]
    pub fn import(&self, folder: &str, trace: &str) -> String {
        self.results(folder, trace).json(&["import", folder])["runs"][0]["id"].as_str().unwrap().to_owned()
    }

    pub fn token(&self, name: &str, role: &str) -> String {
        self.text(&["token", "create", name, "--role", role]).trim().to_owned()
    }

    pub fn serve(&self, args: &[&str]) -> Server {
        Server::start(self.command(&[&["serve", "--listen", "127.0.0.1:0"], args].concat()))
    }

    pub fn store(&self) -> Connection {
        let connection = Connection::open(self.path("data/profboard.sqlite")).unwrap();
        connection.busy_timeout(Duration::from_secs(60)).unwrap();
        connection
    }

    pub fn count(&self, rows: &str) -> i64 {
        self.store().query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get(0)).unwrap()
    }

    /// Whether any file of the store holds this text, in use or not.
    pub fn store_holds(&self, text: &str) -> bool {
        let files = std::fs::read_dir(self.path("data")).unwrap().map(|file| file.unwrap().path());
        files.filter(|path| path.is_file()).any(|path| holds(&std::fs::read(path).unwrap(), text))
    }

    /// Writes a job's folder, with a rank for each of these durations of `gemm`.
    pub fn job(&self, folder: &str, durations: &[u64]) -> &Self {
        for (rank, &duration) in durations.iter().enumerate() {
            let own = format!("{folder}/node_global{rank}_local{rank}_pid{}", 100 + rank);
            self.results(&own, &steady_trace(&[("gemm", duration)]));
        }
        self
    }

    /// What the data folder and the temporary folder hold besides the store.
    pub fn stray_files(&self) -> Vec<PathBuf> {
        let own = ["lock", "reserve", "scratch", "profboard.sqlite", "profboard.sqlite-wal", "profboard.sqlite-shm"];
        let own = own.map(|name| self.path("data").join(name));
        let entries =
            ["data", "tmp"].into_iter().flat_map(|folder| walkdir::WalkDir::new(self.path(folder)).min_depth(1));
        entries.flatten().map(walkdir::DirEntry::into_path).filter(|path| !own.contains(path)).collect()
    }

    /// The store is intact, every row belongs to a run, every run has all its dispatches, and no file is left over.
    #[track_caller]
    pub fn assert_sound(&self) {
        assert_eq!(self.count("pragma_integrity_check WHERE integrity_check != 'ok'"), 0);
        assert_eq!(self.count("datasets"), self.count("runs"));
        for table in ["event_chunks", "event_columns", "counter_chunks", "kernels", "documents", "overviews"] {
            assert_eq!(self.count(&format!("{table} WHERE dataset NOT IN (SELECT dataset FROM runs)")), 0, "{table}");
        }
        let stored = "SELECT total(rows) FROM event_chunks WHERE dataset = overviews.dataset AND kind = 'dispatch'";
        assert_eq!(self.count(&format!("overviews WHERE dispatches != ({stored})")), 0);
        assert_eq!(self.stray_files(), [] as [&Path; 0]);
    }
}

/// One field of each item of a list.
pub fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}")).iter().map(|item| item[field].clone()).collect()
}

#[track_caller]
pub fn assert_contains(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "expected `{part}` in:\n{text}");
}

pub fn holds(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

/// The limit only ends a test that would otherwise hang.
#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
