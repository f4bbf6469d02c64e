//! The operators and implementations that are not expected to run.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// Nightly runs put these before an operator's name. `fp8_gemm` is an operator of its own.
const PRECISIONS: [&str; 4] = ["fp16_", "bf16_", "fp32_", "tf32_"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SkipList {
    /// An operator with no implementations listed is skipped whole.
    operators: BTreeMap<String, BTreeSet<String>>,
    forward_only: BTreeSet<String>,
}

impl SkipList {
    /// Skips the backward passes of these operators.
    pub fn add_forward_only(&mut self, operators: BTreeSet<String>) {
        self.forward_only.extend(operators);
    }

    /// Skips these implementations, or the whole operator if there are none.
    pub fn add(&mut self, operator: &str, implementations: BTreeSet<String>) {
        match self.operators.get_mut(operator) {
            Some(known) if known.is_empty() || implementations.is_empty() => known.clear(),
            Some(known) => known.extend(implementations),
            None => drop(self.operators.insert(operator.to_owned(), implementations)),
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.operators.iter().for_each(|(operator, names)| self.add(operator, names.clone()));
        self.forward_only.extend(other.forward_only.iter().cloned());
    }

    /// Without an implementation, whether the operator is skipped whole in this mode.
    pub fn skips(&self, operator: &str, mode: &str, implementation: Option<&str>) -> bool {
        let bare = PRECISIONS.iter().find_map(|precision| operator.strip_prefix(precision));
        let covers = |names: &BTreeSet<String>| names.is_empty() || implementation.is_some_and(|it| names.contains(it));
        [operator].into_iter().chain(bare).any(|operator| {
            self.operators.get(operator).is_some_and(covers)
                || mode.ends_with("bwd") && self.forward_only.contains(operator)
        })
    }
}
