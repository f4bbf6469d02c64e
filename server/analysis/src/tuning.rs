//! What a kernel's name says of how it was tuned, and of the work that it does.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Regex, RegexBuilder};

use crate::Profile;
use crate::names::lower_case_words;

const MAX_COMPILED_BYTES: usize = 1 << 20;
/// Stands in a stem for what a rule took out.
const GAP: &str = "…";

/// rocFFT writes its whole plan into a name. Length, direction, precision and layout say what the work is.
const ROCFFT_PREFIX: &str = "fft_rtc_";
static ROCFFT_PLAN: LazyLock<Regex> = LazyLock::new(|| {
    let parts = r"_factors(_\d+)+|_(wgs|tpt|dim)_\d+|_halfLds|_twdbase\d+_\dstep|_dirReg|_intrinsic[A-Za-z]*";
    Regex::new(parts).expect("the pattern is valid")
});

const OPPOSITES: [[&[&str]; 2]; 2] =
    [[&["fwd", "forward"], &["back", "bwd", "backward", "inv", "inverse"]], [&["r2c", "d2z"], &["c2r", "z2d"]]];

pub fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).size_limit(MAX_COMPILED_BYTES).build()
}

/// The patterns of some runs' projects, and those that are built in.
pub(crate) struct PairingRules(Vec<Regex>);

impl PairingRules {
    pub fn of(runs: &[&Profile]) -> Self {
        let patterns = BTreeSet::from_iter(runs.iter().flat_map(|run| &run.listed.pairing_rules));
        Self(patterns.into_iter().filter_map(|pattern| compile(pattern).ok()).collect())
    }

    /// The name without its tuned parts. It is borrowed where it has none.
    pub fn stem<'a>(&self, name: &'a str) -> Cow<'a, str> {
        let mut stem = if name.starts_with(ROCFFT_PREFIX) { ROCFFT_PLAN.replace_all(name, "") } else { name.into() };
        for rule in &self.0 {
            // Two rules that each take a whole name must not make their kernels one.
            let gap = |found: &regex::Captures| if found[0] == *stem { rule.as_str() } else { GAP }.to_owned();
            if let Cow::Owned(shorter) = rule.replace_all(&stem, gap) {
                stem = shorter.into();
            }
        }
        stem
    }

    pub fn tuned_parts<'a>(&self, name: &'a str) -> Vec<&'a str> {
        let rules = name.starts_with(ROCFFT_PREFIX).then_some(&*ROCFFT_PLAN).into_iter().chain(&self.0);
        rules.flat_map(|rule| rule.find_iter(name)).map(|found| found.as_str().trim_matches('_')).collect()
    }

    /// Whether kernels that only one side has each show that the sides do different work, and not the same in another way.
    pub fn tell_other_work(&self, sides: [&[&str]; 2]) -> bool {
        let is_tuned = |name: &&str| matches!(self.stem(name), Cow::Owned(_));
        are_opposite(sides) || sides.iter().all(|names| names.iter().any(is_tuned))
    }
}

/// As a forward transform and an inverse one are.
pub(crate) fn are_opposite(sides: [&[&str]; 2]) -> bool {
    let words = sides.map(|names| BTreeSet::from_iter(names.iter().flat_map(|name| lower_case_words(name))));
    OPPOSITES.iter().any(|ways| {
        let [first, second] = words.each_ref().map(|own| ways.map(|way| way.iter().any(|word| own.contains(*word))));
        first[0] != first[1] && second == [first[1], first[0]]
    })
}

/// Runs of digits, runs of letters, and each other character.
pub(crate) fn tokens(name: &str) -> Vec<&str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)[0-9]+|\pL+|.").expect("the pattern is valid"));
    TOKEN.find_iter(name).map(|token| token.as_str()).collect()
}

pub(crate) fn is_number(token: &str) -> bool {
    token.starts_with(|letter: char| letter.is_ascii_digit())
}

/// A rule under which two names pair, if they have a word in common before they differ.
pub(crate) fn rule_for(names: [&str; 2]) -> Option<String> {
    let [first, second] = names.map(tokens);
    let is_word = |token: &&str| token.starts_with(char::is_alphabetic);
    let word_before = |at: usize| first[..at].iter().rposition(is_word);
    let literal = |token: &&str| if is_number(token) { r"\d+".to_owned() } else { regex::escape(token) };
    let differing = Vec::from_iter(first.iter().zip(&second).positions(|(own, other)| own != other));
    let pattern =
        if first.len() == second.len() && differing.iter().all(|&at| is_number(first[at]) && is_number(second[at])) {
            // The longest stretch after each word covers the shorter ones.
            let starts = differing.iter().rev().map(|&at| Some((word_before(at)?, at))).collect::<Option<Vec<_>>>()?;
            let stretches = starts.into_iter().dedup_by(|a, b| a.0 == b.0).collect_vec();
            stretches
                .into_iter()
                .rev()
                .map(|(start, end)| first[start..=end].iter().map(literal).join(""))
                .unique()
                .join("|")
        } else {
            let shared = differing.first().copied().unwrap_or(first.len().min(second.len()));
            let ending =
                first[shared..].iter().rev().zip(second[shared..].iter().rev()).take_while(|(a, b)| a == b).count();
            let after = first[first.len() - ending..].iter().copied().find(is_word).unwrap_or_default();
            format!("{}.*{after}", first[word_before(shared)?..shared].iter().map(literal).join(""))
        };
    let rules = PairingRules(vec![compile(&pattern).ok().filter(|rule| !rule.is_match(""))?]);
    (rules.stem(names[0]) == rules.stem(names[1])).then_some(pattern)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rocfft_name_keeps_what_the_work_is() {
        let stem = |name| PairingRules(Vec::new()).stem(name).into_owned();
        let plans = [
            "fft_rtc_fwd_len_256_factors_8_4_8_wgs_256_tpt_32_dp_op_CI_CI_sbcc_twdbase8_2step_dirReg",
            "fft_rtc_fwd_len_256_factors_4_4_4_4_wgs_64_tpt_64_halfLds_dim_2_dp_op_CI_CI_sbcc_twdbase6_3step",
        ];
        assert_eq!(plans.map(stem), ["fft_rtc_fwd_len_256_dp_op_CI_CI_sbcc"; 2]);
        assert_eq!(stem("reduce_dim_2"), "reduce_dim_2");
    }

    #[test]
    fn a_rule_is_made_of_what_differs() {
        let pairs = [
            ["mm_M64_N32_warps_4_fp16", "mm_M128_N32_warps_8_fp16"],
            ["Cijk_MT64x64x16_SN", "Cijk_MT64x128x32_SN"],
            ["conv_plan_4_4_f32", "conv_plan_2_2_2_2_f32"],
            ["gemm_naive", "gemm_tiled"],
            ["alpha", "beta"],
        ];
        let rules = [r"M\d+|warps_\d+", r"x\d+", "plan_.*f", "gemm_.*"].map(|rule| Some(rule.to_owned()));
        assert_eq!(pairs.map(rule_for)[..4], rules);
        assert_eq!(rule_for(pairs[4]), None);
    }

    #[test]
    fn only_one_way_against_the_other_is_opposite() {
        assert!(are_opposite([&["attn_fwd"], &["attnBwd"]]));
        assert!(!are_opposite([&["attn_fwd", "attn_bwd"], &["flash_bwd"]]));
        assert!(!are_opposite([&["attn_fwd"], &["flash_fwd"]]));
    }
}
