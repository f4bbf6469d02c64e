//! Progress bars. They draw on stderr, and only where that is a terminal.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use profboard_import::Progress;

const REFRESH: Duration = Duration::from_millis(100);

/// Counts bytes, and is cleared on drop.
pub fn bar(activity: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {msg} [{bar:30}] {bytes} of {total_bytes}, {elapsed}");
    let style = style.expect("the template is valid").progress_chars("=> ");
    ProgressBar::no_length().with_style(style).with_message(activity).with_finish(ProgressFinish::AndClear)
}

/// A total of 0 is not known yet.
pub fn show(bar: &ProgressBar, done_bytes: u64, total_bytes: u64) {
    if total_bytes == 0 {
        bar.unset_length()
    } else {
        bar.set_length(total_bytes)
    }
    bar.set_position(done_bytes);
    bar.tick();
}

/// Shows an import's progress for as long as `work` runs.
pub fn during<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    let (working, finished) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let bar = bar("Reading");
            while finished.recv_timeout(REFRESH) == Err(RecvTimeoutError::Timeout) {
                let (done_bytes, total_bytes) = progress.bytes();
                show(&bar, done_bytes, total_bytes);
            }
        });
        let _working = working;
        work()
    })
}
