//! SQLite's `-wal` and `-journal` files, which hold part of the database beside them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const ENDINGS: [&str; 2] = ["-wal", "-journal"];

pub(crate) struct Sidecar {
    pub ending: &'static str,
    pub location: PathBuf,
}

pub(super) fn beside(database: &Path, ending: &str) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(ending);
    path.into()
}

/// A database named alone brings its sidecars along, or rows would go missing in silence.
pub(super) fn with_sidecars(path: &Path) -> Vec<PathBuf> {
    let sidecars = ENDINGS.iter().map(|ending| beside(path, ending)).filter(|sidecar| sidecar.is_file());
    sidecars.chain([path.to_owned()]).collect()
}

/// Every file that is not a sidecar, with its sidecar if that holds anything.
pub(super) fn pair_up(mut files: BTreeMap<String, PathBuf>) -> Vec<(String, PathBuf, Option<Sidecar>)> {
    let mut paired = Vec::new();
    while let Some((path, location)) = files.pop_first() {
        files.remove(&format!("{path}-shm"));
        let sidecars =
            ENDINGS.map(|ending| files.remove(&format!("{path}{ending}")).map(|location| Sidecar { ending, location }));
        let has_data = |sidecar: &Sidecar| sidecar.location.metadata().is_ok_and(|file| file.len() > 0);
        paired.push((path, location, sidecars.into_iter().flatten().find(has_data)));
    }
    paired
}
