//! TritonBench's YAML list of the operators and implementations that are not expected to run.

use std::collections::BTreeSet;

use profboard_model::SkipList;
use yaml_rust2::scanner::{Scanner, TokenType};
use yaml_rust2::{Yaml, YamlLoader};

/// Keys that name no operator.
const FORWARD_ONLY: &str = "fwd_only_ops";
const BACKWARD_ARGUMENTS: &str = "bwd_args";
const MAX_DEPTH: usize = 16;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SkipListError(String);

pub fn parse_skip_list(text: &str) -> Result<SkipList, SkipListError> {
    let text = text.trim_start_matches('\u{feff}');
    check_size(text)?;
    let mut list = SkipList::default();
    for document in YamlLoader::load_from_str(text).map_err(|error| SkipListError(error.to_string()))? {
        let entries = match document {
            Yaml::Hash(entries) => entries,
            Yaml::Null | Yaml::BadValue => continue,
            _ => return Err(SkipListError("it should list operators, each as `name:`".to_owned())),
        };
        for (key, value) in entries {
            match key.as_str().ok_or_else(|| SkipListError("an operator's name is not text".to_owned()))? {
                BACKWARD_ARGUMENTS => {}
                FORWARD_ONLY => list.add_forward_only(names(FORWARD_ONLY, &value)?),
                operator => list.add(operator, names(operator, &value)?),
            }
        }
    }
    Ok(list)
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
        let list = parse_skip_list(text).unwrap();
        assert!(list.skips("gemm", "fwd", Some("cutlass")) && list.skips("bf16_gemm", "bwd", Some("cutlass")));
        assert!(!list.skips("gemm", "fwd", Some("triton")) && !list.skips("gemm", "fwd", None));
        assert!(!list.skips("fp8_gemm", "fwd", Some("cutlass")));
        assert!(list.skips("softmax", "bwd", Some("any")) && list.skips("softmax", "fwd", None));
        assert!(list.skips("rope", "bwd", None) && !list.skips("rope", "fwd", None));
        assert_eq!(parse_skip_list("# nothing\n").unwrap(), SkipList::default());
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
            let message = parse_skip_list(text).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
