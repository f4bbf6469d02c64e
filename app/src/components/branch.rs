//! The branch of a tree that the parameter `focus` zooms in on.

use std::ops::Range;

use leptos::prelude::*;
use profboard_charts::parents;

use super::Scope;
use super::table::Nested;
use crate::address::Address;

/// The rows of the branch with this key, and links to the rows above it. The whole tree, if it has no such key.
pub fn branch(tree: &[Nested], key: &str) -> (Range<usize>, AnyView) {
    let Some(first) = tree.iter().position(|row| row.key == key) else { return (0..tree.len(), ().into_any()) };
    let below = tree[first + 1..].iter().take_while(|row| row.depth > tree[first].depth).count();
    let (address, parents) = (Address::current(), parents(tree.iter().map(|row| row.depth)));
    let above = std::iter::successors(parents[first], |&row| parents[row]);
    let mut steps: Vec<_> = above.map(|row| (tree[row].key.clone(), tree[row].name.clone())).collect();
    steps.push((String::new(), "Whole tree".to_owned()));
    let links = steps.into_iter().rev().map(|(key, name)| {
        view! { <a href=move || address.with(&[("focus", &key)]) data-noscroll>{name}</a>"›" }
    });
    let trail = view! { <nav class="trail" aria-label="Branch">{links.collect_view()}<strong>{tree[first].name.clone()}</strong></nav> };
    (first..first + 1 + below, trail.into_any())
}

/// For the charts and tables of the branch with this key.
pub fn branch_scope(tree: &[Nested], key: &str) -> Scope {
    let row = tree.iter().position(|row| row.key == key);
    Scope::current()
        .line("Branch", row.map(|row| super::table::paths(&tree[..=row]).swap_remove(row)).unwrap_or_default())
}

/// Where a click on a frame leads: into its branch, or back out of the one in focus.
pub fn zoom_link(key: &str, focus: &str) -> String {
    format!("?focus={}", if key == focus { "" } else { key })
}
