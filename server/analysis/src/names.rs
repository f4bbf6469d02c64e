//! Kernel names: their keys, their parts, and short forms that still tell siblings apart.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use itertools::Itertools;
use profboard_api::format::is_generic_kernel;
use profboard_model::Run;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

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

/// Each byte with its place and the number of brackets around it. A bracket counts as outside itself.
fn with_depth(name: &str) -> impl Iterator<Item = (usize, u8, usize)> {
    name.bytes().enumerate().scan(0_usize, |depth, (index, byte)| {
        if matches!(byte, b'>' | b')' | b'}' | b']') {
            *depth = depth.saturating_sub(1);
        }
        let outside = *depth;
        *depth += usize::from(matches!(byte, b'<' | b'(' | b'{' | b'['));
        Some((index, byte, outside))
    })
}

/// The name without its return type and parameter list.
pub fn without_parameters(name: &str) -> &str {
    let last_open = || with_depth(name).filter(|&(_, byte, depth)| byte == b'(' && depth == 0).last();
    let name = match name.ends_with(')').then(last_open).flatten() {
        Some((index, ..)) if index > 0 && !name[..index].ends_with(' ') => &name[..index],
        _ => name,
    };
    name.strip_prefix("void ").unwrap_or(name)
}

/// The function's own name: no namespace, template arguments or parameters.
pub fn base_name(name: &str) -> &str {
    base_of_plain(without_parameters(name))
}

fn base_of_plain(name: &str) -> &str {
    let is_scope =
        |&(index, byte, depth): &(usize, u8, usize)| byte == b':' && depth == 0 && name[index..].starts_with("::");
    let last_scope = name.contains(':').then(|| with_depth(name).filter(is_scope).last()).flatten();
    let own = last_scope.map_or(name, |(index, ..)| &name[index + 2..]);
    own.split('<').next().filter(|base| !base.is_empty()).unwrap_or(name)
}

fn cut(text: &str, length: usize) -> Cow<'_, str> {
    match text.char_indices().nth(length) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// The [`short_names`] of all of a run's kernels. They are worked out once.
pub fn of_run(run: &Run) -> &[String] {
    let names = || Vec::from_iter(run.kernels.iter().map(|kernel| kernel.name.as_str()));
    run.kernels.memo().short_names.get_or_init(|| short_names(&names()))
}

/// A short form of each name. Different names get different ones.
pub fn short_names(names: &[&str]) -> Vec<String> {
    let mut distinct = IndexSet::<&str, FxBuildHasher>::with_capacity_and_hasher(names.len(), FxBuildHasher);
    let places = Vec::from_iter(names.iter().map(|name| distinct.insert_full(name).0));
    let plain = Vec::from_iter(distinct.iter().map(|name| without_parameters(name)));
    let is_short = |plain: &str| plain.chars().nth(SHORT_LENGTH).is_none();
    let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
    plain.iter().filter(|plain| is_short(plain)).for_each(|plain| *uses.entry(plain).or_default() += 1);
    let mut short = vec![String::new(); distinct.len()];
    let mut families: BTreeMap<Cow<str>, Vec<usize>> = BTreeMap::new();
    let mut taken: FxHashSet<Cow<str>> = FxHashSet::default();
    for (at, &plain) in plain.iter().enumerate() {
        if uses.get(plain) == Some(&1) {
            short[at] = plain.to_owned();
            taken.insert(plain.into());
        } else {
            families.entry(cut(base_of_plain(plain), STEM_LENGTH)).or_default().push(at);
        }
    }
    for (stem, mut family) in families {
        family.sort_unstable_by_key(|&at| distinct[at]);
        for (&at, marks) in family.iter().zip(marks(&Vec::from_iter(family.iter().map(|&at| distinct[at])))) {
            let base = || cut(base_of_plain(plain[at]), SHORT_LENGTH);
            let text = match (marks.is_empty(), plain[at].ends_with('>')) {
                (true, true) => match telling_argument(plain[at]) {
                    Some(argument) => format!("{}<…{}…>", base(), cut(argument, SHORT_LENGTH).trim_end_matches('…')),
                    None => format!("{}<…>", base()),
                },
                (true, false) if family.len() == 1 => base().into_owned(),
                (true, false) => stem.to_string(),
                (false, true) => format!("{stem}<…{}…>", marks.trim_end_matches('…')),
                (false, false) if stem.ends_with('…') => format!("{stem}{marks}"),
                (false, false) => format!("{stem} ({marks})"),
            };
            short[at] =
                if taken.insert(text.clone().into()) { text } else { format!("{text} #{}", &key(distinct[at])[..4]) };
        }
    }
    if short.len() == names.len() { short } else { places.into_iter().map(|at| short[at].clone()).collect() }
}

/// The longest identifier among the template arguments of a kernel whose own name says nothing.
fn telling_argument(plain: &str) -> Option<&str> {
    let (_, arguments) = plain.split_once('<').filter(|_| is_generic_kernel(base_of_plain(plain)))?;
    let identifiers = arguments.split(|c: char| !c.is_alphanumeric() && c != '_');
    let telling = identifiers.filter(|word| {
        word.len() > 3
            && !is_generic_kernel(word)
            && !word.starts_with("gpu_kernel")
            && !word.starts_with("TensorIterator")
    });
    telling.rev().max_by_key(|word| word.len())
}

/// For each name, a few of its words that the others lack, with spaces between.
fn marks(family: &[&str]) -> Vec<String> {
    let mut texts = IndexSet::<&str, FxBuildHasher>::default();
    let mut numbered = |name| Vec::from_iter(words(name).into_iter().map(|word| texts.insert_full(word).0));
    let words = Vec::from_iter(family.iter().map(|name| numbered(name)));
    // By word: how many names of the group have it, and the last of them that was counted.
    let mut holders = vec![(0, None); texts.len()];
    let mut marks = vec![String::new(); family.len()];
    let mut groups = vec![Vec::from_iter(0..family.len())];
    for _ in 0..MAX_MARKS {
        let mut next = Vec::new();
        for group in groups.into_iter().filter(|group| group.len() > 1) {
            let held = || group.iter().flat_map(|&member| words[member].iter().map(move |&word| (member, word)));
            held().for_each(|(_, word)| holders[word] = (0, None));
            for (member, word) in held() {
                let (count, last) = &mut holders[word];
                *count += usize::from(last.replace(member) != Some(member));
            }
            let differs =
                |member: usize, at: usize| words[member].get(at).is_none_or(|own| Some(own) != words[group[0]].get(at));
            let fork = (0_usize..).find(|&at| group.iter().any(|&member| differs(member, at)));
            let marked = group.iter().map(|&member| {
                let own = words[member].iter().copied().filter(|&word| holders[word].0 < group.len());
                let rarest = own.min_by_key(|&word| (holders[word].0, texts[word].len() < 4));
                let mark = rarest.or_else(|| words[member].get(fork?).copied());
                if let Some(word) = mark {
                    let gap = if marks[member].is_empty() { "" } else { " " };
                    marks[member].extend([gap, &cut(texts[word], MARK_LENGTH)]);
                }
                (mark, member)
            });
            let marked = marked.sorted_unstable();
            let parts =
                marked.as_slice().chunk_by(|a, b| a.0 == b.0).filter(|part| (2..group.len()).contains(&part.len()));
            next.extend(parts.map(|part| Vec::from_iter(part.iter().map(|(_, member)| *member))));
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

/// From this [`likeness`] on, two names may be of one kernel.
pub(crate) const LIKE_NAMES: f64 = 0.4;

pub(crate) fn word_set(kernel: &str) -> BTreeSet<String> {
    lower_case_words(without_parameters(kernel)).into_iter().collect()
}

/// From 0 for no word in common to 1 for all.
pub(crate) fn likeness(a: &BTreeSet<String>, b: &BTreeSet<String>) -> f64 {
    2.0 * a.intersection(b).count() as f64 / (a.len() + b.len()).max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapper_is_named_by_what_it_wraps() {
        let name = "void cutlass::Kernel2<cutlass_80_tensorop_bf16_s16816gemm_relu_bf16_64x256_tn>(Params)";
        assert_eq!(short_names(&[name]), ["Kernel2<…cutlass_80_tensorop_bf16_s16816gemm_relu_bf16_64x256_tn…>"]);
    }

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
