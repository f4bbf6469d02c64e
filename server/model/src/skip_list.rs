//! TritonBench's YAML list of the operators and implementations that are not expected to run.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use yaml_rust2::scanner::{Scanner, TokenType};
use yaml_rust2::{Yaml, YamlLoader};

/// Keys that name no operator.
const FORWARD_ONLY: &str = "fwd_only_ops";
const BACKWARD_ARGUMENTS: &str = "bwd_args";
/// Nightly runs put these before an operator's name. `fp8_gemm` is an operator of its own.
const PRECISIONS: [&str; 4] = ["fp16_", "bf16_", "fp32_", "tf32_"];
const MAX_DEPTH: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SkipList {
    /// An operator with no implementations listed is skipped whole.
    operators: BTreeMap<String, BTreeSet<String>>,
    forward_only: BTreeSet<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SkipListError(String);

impl SkipList {
    pub fn parse(text: &str) -> Result<Self, SkipListError> {
        let text = text.trim_start_matches('\u{feff}');
        check_size(text)?;
        let mut list = Self::default();
        for document in YamlLoader::load_from_str(text).map_err(|error| SkipListError(error.to_string()))? {
            let entries = match document {
                Yaml::Hash(entries) => entries,
                Yaml::Null | Yaml::BadValue => continue,
                _ => return Err(SkipListError("it should list operators, each as `name:`".to_owned())),
            };
            for (key, value) in entries {
                match key.as_str().ok_or_else(|| SkipListError("an operator's name is not text".to_owned()))? {
                    BACKWARD_ARGUMENTS => {}
                    FORWARD_ONLY => list.forward_only.extend(names(FORWARD_ONLY, &value)?),
                    operator => list.add(operator, names(operator, &value)?),
                }
            }
        }
        Ok(list)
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

fn names(key: &str, value: &Yaml) -> Result<BTreeSet<String>, SkipListError> {
    let names = match value {
        Yaml::Null => Some(BTreeSet::new()),
        Yaml::Array(items) => items.iter().map(|item| item.as_str().map(str::to_owned)).collect(),
        _ => None,
    };
    names.ok_or_else(|| SkipListError(format!("'{key}' should have no value, or a list of names, each as `- name`")))
}

/// The loader copies what an alias refers to and recurses into what is nested, both without a bound.
fn check_size(text: &str) -> Result<(), SkipListError> {
    let mut depth = 0_usize;
    for token in Scanner::new(text.chars()) {
        let refuse = |cause: &str| Err(SkipListError(format!("line {}: {cause}", token.0.line())));
        match token.1 {
            TokenType::Alias(_) => return refuse("aliases are not read; write the list out"),
            TokenType::BlockSequenceStart
            | TokenType::BlockMappingStart
            | TokenType::FlowSequenceStart
            | TokenType::FlowMappingStart => depth += 1,
            TokenType::BlockEnd | TokenType::FlowSequenceEnd | TokenType::FlowMappingEnd => {
                depth = depth.saturating_sub(1)
            }
            _ => {}
        }
        if depth > MAX_DEPTH {
            return refuse("it is nested too deeply for a list of operators");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_skips_implementations_and_no_value_skips_the_operator() {
        let text =
            "gemm:\n  # no compiler\n  - cutlass\nsoftmax:\nfwd_only_ops: [rope]\nbwd_args:\n  gemm: [--causal]\n";
        let list = SkipList::parse(text).unwrap();
        assert!(list.skips("gemm", "fwd", Some("cutlass")) && list.skips("bf16_gemm", "bwd", Some("cutlass")));
        assert!(!list.skips("gemm", "fwd", Some("triton")) && !list.skips("gemm", "fwd", None));
        assert!(!list.skips("fp8_gemm", "fwd", Some("cutlass")));
        assert!(list.skips("softmax", "bwd", Some("any")) && list.skips("softmax", "fwd", None));
        assert!(list.skips("rope", "bwd", None) && !list.skips("rope", "fwd", None));
        assert_eq!(SkipList::parse("# nothing\n").unwrap(), SkipList::default());
    }

    #[test]
    fn other_yaml_is_refused_with_the_cause() {
        for (text, cause) in [
            ("gemm: cutlass", "'gemm' should have no value, or a list"),
            ("- gemm", "should list operators"),
            ("a: &x [b]\nc: *x", "line 2: aliases"),
            ("gemm: [a", "line 2"),
            (&"- ".repeat(10_000), "nested too deeply"),
        ] {
            let message = SkipList::parse(text).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
