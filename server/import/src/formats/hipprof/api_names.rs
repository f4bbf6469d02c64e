//! Names for host calls, which a database gives only as numbers.

use std::collections::BTreeMap;

use super::database::TraceDatabase;
use super::totals::Sum;

/// Numbers found beside their names in real traces. Those seen in both DTK 24.04 and 26.04 agree.
const KNOWN_HIP_CALLS: [(i64, &str); 14] = [
    (7, "hipMalloc"),
    (17, "__hipPopCallConfiguration"),
    (34, "hipMemcpyAsync"),
    (55, "hipStreamDestroy"),
    (56, "__hipPushCallConfiguration"),
    (67, "hipLaunchKernel"),
    (75, "hipStreamSynchronize"),
    (119, "hipGetLastError"),
    (127, "hipFree"),
    (143, "hipStreamCreate"),
    (157, "hipMemcpy"),
    (165, "hipDeviceSynchronize"),
    (193, "hipGetDeviceProperties"),
    (204, "hipGetDevice"),
];

/// A library, such as `HIP` or `HSA`, and the number of one of its functions.
pub(super) type Api = (String, i64);

/// What the files exported from a database reveal of its numbers.
#[derive(Clone, Default)]
pub(super) struct ApiNames {
    pub named: BTreeMap<Api, String>,
    /// Rows of the tables of host-call totals.
    pub totals: Vec<(String, Sum)>,
}

impl ApiNames {
    /// Names each number whose calls and time, to the nanosecond, are those of one row and of no other number.
    pub fn matched(mut self, databases: &[TraceDatabase]) -> Self {
        for database in databases.iter().filter(|_| !self.totals.is_empty()) {
            // A damaged database is reported when its events are read.
            let sums = database.api_sums().unwrap_or_default();
            for (api, sum) in &sums {
                let mut names = self.totals.iter().filter(|(_, total)| total == sum).map(|(name, _)| name);
                if let Some(name) = names.next()
                    && names.all(|other| other == name)
                    && sums.values().filter(|other| *other == sum).count() == 1
                {
                    self.named.entry(api.clone()).or_insert_with(|| name.clone());
                }
            }
        }
        self
    }

    pub fn name(&self, library: &str, number: i64) -> String {
        let known = || KNOWN_HIP_CALLS.iter().find(|(known, _)| library == "HIP" && *known == number);
        let name = self.named.get(&(library.to_owned(), number)).map(String::as_str).or_else(|| Some(known()?.1));
        name.map_or_else(|| format!("{library} call {number}"), str::to_owned)
    }
}
