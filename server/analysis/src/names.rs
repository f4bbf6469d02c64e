//! Kernel names: their keys, their parts, and short forms that still tell siblings apart.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

/// Stands between the parts of a region's or a benchmark's name.
pub(crate) const PATH_SEPARATOR: &str = " / ";

const SHORT_LENGTH: usize = 56;
const STEM_LENGTH: usize = 36;
const MARK_LENGTH: usize = 28;
const MAX_MARKS: usize = 4;

/// Names a kernel or region in links. FNV-1a of the name without its spaces; it must never change.
pub fn key(name: &str) -> String {
    let bytes = name.bytes().filter(|byte| *byte != b' ');
    let hash =
        bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3));
    format!("{:012x}", (hash ^ hash >> 48) & 0xffff_ffff_ffff)
}

/// Each character with the number of brackets around it. A bracket counts as outside itself.
fn with_depth(name: &str) -> impl Iterator<Item = (usize, char, usize)> {
    name.char_indices().scan(0_usize, |depth, (index, c)| {
        if matches!(c, '>' | ')' | '}' | ']') {
            *depth = depth.saturating_sub(1);
        }
        let outside = *depth;
        *depth += usize::from(matches!(c, '<' | '(' | '{' | '['));
        Some((index, c, outside))
    })
}

/// The name without its return type and parameter list.
pub fn without_parameters(name: &str) -> &str {
    let last_open = with_depth(name).filter(|&(_, c, depth)| c == '(' && depth == 0).last();
    let name = match last_open {
        Some((index, ..)) if index > 0 && name.ends_with(')') && !name[..index].ends_with(' ') => &name[..index],
        _ => name,
    };
    name.strip_prefix("void ").unwrap_or(name)
}

/// The function's own name: no namespace, template arguments or parameters.
pub fn base_name(name: &str) -> &str {
    let name = without_parameters(name);
    let last_scope = with_depth(name).filter(|&(index, _, depth)| depth == 0 && name[index..].starts_with("::")).last();
    let own = last_scope.map_or(name, |(index, ..)| &name[index + 2..]);
    own.split('<').next().filter(|base| !base.is_empty()).unwrap_or(name)
}

fn cut(text: &str, length: usize) -> String {
    match text.char_indices().nth(length) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A short form of each name. Different names get different ones.
pub fn short_names(names: &[&str]) -> Vec<String> {
    let plain: Vec<&str> = names.iter().map(|name| without_parameters(name)).collect();
    let mut uses: FxHashMap<&str, FxHashSet<&str>> = FxHashMap::default();
    for (plain, name) in plain.iter().zip(names) {
        uses.entry(plain).or_default().insert(name);
    }
    let mut short: FxHashMap<&str, String> = FxHashMap::default();
    let mut families: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (plain, originals) in uses {
        for &name in &originals {
            if originals.len() == 1 && plain.chars().count() <= SHORT_LENGTH {
                short.insert(name, plain.to_owned());
            } else {
                families.entry(cut(base_name(name), STEM_LENGTH)).or_default().push(name);
            }
        }
    }
    let mut taken: FxHashSet<String> = short.values().cloned().collect();
    for (stem, mut family) in families {
        family.sort_unstable();
        for (name, marks) in family.iter().zip(marks(&family)) {
            let is_template = without_parameters(name).ends_with('>');
            let text = match (marks.is_empty(), is_template) {
                (true, true) => format!("{}<…>", cut(base_name(name), SHORT_LENGTH)),
                (true, false) if family.len() == 1 => cut(base_name(name), SHORT_LENGTH),
                (true, false) => stem.clone(),
                (false, true) => format!("{stem}<…{}…>", marks.join(" ")),
                (false, false) if stem.ends_with('…') => format!("{stem}{}", marks.join(" ")),
                (false, false) => format!("{stem} ({})", marks.join(" ")),
            };
            let text = if taken.insert(text.clone()) { text } else { format!("{text} #{}", &key(name)[..4]) };
            short.insert(name, text);
        }
    }
    names.iter().map(|name| short[name].clone()).collect()
}

/// For each name, a few of its words that the others lack.
fn marks(family: &[&str]) -> Vec<Vec<String>> {
    let words: Vec<Vec<&str>> = family.iter().map(|name| words(name)).collect();
    let mut marks = vec![Vec::new(); family.len()];
    let mut groups = vec![(0..family.len()).collect::<Vec<_>>()];
    for _ in 0..MAX_MARKS {
        let mut next = Vec::new();
        for group in groups.into_iter().filter(|group| group.len() > 1) {
            let mut holders: FxHashMap<&str, usize> = FxHashMap::default();
            for &member in &group {
                for word in words[member].iter().collect::<FxHashSet<_>>() {
                    *holders.entry(word).or_default() += 1;
                }
            }
            let differs =
                |member: usize, at: usize| words[member].get(at).is_none_or(|own| Some(own) != words[group[0]].get(at));
            let fork = (0_usize..).find(|&at| group.iter().any(|&member| differs(member, at)));
            let mut split: BTreeMap<Option<&str>, Vec<usize>> = BTreeMap::new();
            for &member in &group {
                let own = words[member].iter().copied().filter(|word| holders[word] < group.len());
                let rarest = own.min_by_key(|word| (holders[word], word.len() < 4));
                let mark = rarest.or_else(|| words[member].get(fork?).copied());
                marks[member].extend(mark.map(|mark| cut(mark, MARK_LENGTH)));
                split.entry(mark).or_default().push(member);
            }
            next.extend(split.into_values().filter(|part| part.len() < group.len()));
        }
        groups = next;
    }
    marks
}

/// Identifiers and numbers. Generated names such as `fft_len_256_wgs_64` are one long identifier, and are split
/// before each word so that numbers stay with theirs.
fn words(name: &str) -> Vec<&str> {
    let identifiers = name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let mut words = Vec::new();
    for identifier in identifiers {
        let mut start = 0;
        if identifier.len() > STEM_LENGTH {
            for (index, _) in identifier.match_indices('_') {
                if identifier[index + 1..].starts_with(char::is_alphabetic) && index > start {
                    words.push(&identifier[start..index]);
                    start = index + 1;
                }
            }
        }
        words.push(&identifier[start..]);
    }
    words
}

/// In lower case, split at punctuation and at the capitals of camel case.
pub(crate) fn lower_case_words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut previous = ' ';
    for c in name.chars() {
        if !c.is_alphanumeric() || c.is_uppercase() && previous.is_lowercase() {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| c.is_alphanumeric()) {
            word.extend(c.to_lowercase());
        }
        previous = c;
    }
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_fixed_for_good() {
        assert_eq!(key("foo(int*, float)"), key("foo(int*,float)"));
        assert_eq!(key("foo"), "7518fed909c5");
    }

    #[test]
    fn parts_of_a_name() {
        let name = "void at::native::(anonymous namespace)::fill<4, f(int)::{lambda()#1}>(int, float*)";
        assert_eq!(without_parameters(name), "at::native::(anonymous namespace)::fill<4, f(int)::{lambda()#1}>");
        assert_eq!(base_name(name), "fill");
        assert_eq!(base_name("Memcpy HtoD (Pageable)"), "Memcpy HtoD (Pageable)");
    }

    #[test]
    fn siblings_are_told_apart_by_what_differs() {
        let elementwise = |functor: &str| {
            format!(
                "void at::native::vectorized_elementwise_kernel<4, at::native::{functor}<float>, at::detail::Array<char*, 1> >(int)"
            )
        };
        let fft =
            |factors: &str| format!("fft_rtc_fwd_len_256_precision_double_layout_complex_factors_{factors}_wgs_256");
        let names = [
            elementwise("FillFunctor"),
            elementwise("MulFunctor"),
            fft("4_4"),
            fft("8_2"),
            "void add(int*)".into(),
            "f(int)".into(),
            "f(float)".into(),
        ];
        assert_eq!(
            short_names(&names.each_ref().map(String::as_str)),
            [
                "vectorized_elementwise_kernel<…FillFunctor…>",
                "vectorized_elementwise_kernel<…MulFunctor…>",
                "fft_rtc_fwd_len_256_precision_double…factors_4_4",
                "fft_rtc_fwd_len_256_precision_double…factors_8_2",
                "add",
                "f (int)",
                "f (float)"
            ]
        );
    }

    #[test]
    fn names_with_the_same_words_still_differ() {
        let short = short_names(&["f(int*)", "f(int&)", "f(int*)"]);
        assert_ne!(short[0], short[1]);
        assert_eq!(short[0], short[2]);
    }
}
