//! Waits for the profiler. One that is told to stop still writes its results, so profboard must outlast the signal.

use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};
use tokio::signal::unix::{SignalKind, signal};

/// A shell's exit code for a process that a signal ended is this plus the signal's number.
const SIGNALLED: i32 = 128;

pub struct Supervisor {
    running: Arc<Mutex<Running>>,
}

#[derive(Default)]
struct Running {
    child: Option<Pid>,
    was_interrupted: bool,
}

/// Ctrl-C has reached the whole foreground group already, and a second one makes some profilers give up.
fn is_from_keyboard(signal: Signal) -> bool {
    signal == Signal::INT && (io::stdin().is_terminal() || io::stderr().is_terminal())
}

impl Supervisor {
    /// From now on SIGINT and SIGTERM go to the running child. While there is none, they end this process.
    pub fn start() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let (mut interrupts, mut terminations) = {
            let _inside = runtime.enter();
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
        };
        let running = Arc::<Mutex<Running>>::default();
        let watched = Arc::clone(&running);
        std::thread::spawn(move || {
            loop {
                let signal = runtime.block_on(async {
                    tokio::select! {
                        _ = interrupts.recv() => Signal::INT,
                        _ = terminations.recv() => Signal::TERM,
                    }
                });
                let mut running = watched.lock().unwrap_or_else(PoisonError::into_inner);
                running.was_interrupted = true;
                match running.child {
                    Some(_) if is_from_keyboard(signal) => {}
                    Some(child) => _ = kill_process(child, signal),
                    None => std::process::exit(SIGNALLED + signal.as_raw()),
                }
            }
        });
        Ok(Self { running })
    }

    fn state(&self) -> std::sync::MutexGuard<'_, Running> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the exit code.
    pub fn run(&self, mut command: Command) -> Result<u8> {
        let mut child = {
            let mut running = self.state();
            let child =
                command.spawn().with_context(|| format!("{} cannot be started", command.get_program().display()))?;
            running.child = Some(Pid::from_child(&child));
            child
        };
        let status = child.wait();
        self.state().child = None;
        let status = status.context("lost track of the program")?;
        Ok(status.code().or(status.signal().map(|signal| SIGNALLED + signal)).unwrap_or(1) as u8)
    }

    /// A program may answer a signal by ending early with exit code 0.
    pub fn was_interrupted(&self) -> bool {
        self.state().was_interrupted
    }
}
